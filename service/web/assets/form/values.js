// Between what is typed and the JSON of a setting, as its schema in the catalog says.
// Text that cannot be read is sent as it is, and the server says what is wrong with it.

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^\d{1,3}([, _]\d{3})+$/;

const forms = (schema) => schema.anyOf ?? [schema];

export const formOf = (schema, type) => forms(schema).find((form) => form.type === type);

/** The few values that a setting can take, if it is such a one. */
export const optionsOf = (schema) =>
  formOf(schema, "boolean") ? [true, false] : forms(schema).find((form) => form.enum)?.enum;

export function parsed(text, schema) {
  const list = formOf(schema, "array");
  if (formOf(schema, "boolean")) return text === "yes";
  if ((list || formOf(schema, "object")) && /^\s*[[{]/.test(text)) return jsonOr(text);
  const scalar = formOf(schema, "number") ?? formOf(schema, "integer");
  if (list && (!scalar || text.includes(","))) {
    const items = text.split(formOf(list.items, "string") ? "," : /[,\s]+/);
    return items
      .map((item) => item.trim())
      .filter(Boolean)
      .map((item) => parsed(item, list.items));
  }
  if (formOf(schema, "integer") && !formOf(schema, "string") && GROUPED.test(text.trim())) {
    return Number(text.replace(/\D/g, ""));
  }
  // A column may be named by a number. The server takes the text for a name, or else a position.
  if (formOf(schema, "string") && !formOf(schema, "number")) return text;
  return NUMBER.test(text.trim()) && Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

function jsonOr(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

export function typed(value) {
  if (value == null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "object") return String(value);
  const plain = (item) =>
    typeof item === "number" || /^[\w.-]+( [\w.-]+)*$/.test(item?.trim?.() ?? "");
  return Array.isArray(value) && value.every(plain) ? value.join(", ") : JSON.stringify(value);
}
