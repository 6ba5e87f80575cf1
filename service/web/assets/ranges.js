// A hyperparameter's range, as `--vary` writes it: 1e-4:1:log, 0:0.5 or 0,100,500.

const NUMBER = /^[+-]?(?!0\d)(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const WORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** Whole ends ask for whole numbers, so 10.0 must not turn into 10 on its way through JSON. */
const real = (value) => (Number.isSafeInteger(value) && JSON.rawJSON?.(`${value}.0`)) || value;

export const isNumber = (value) => Number.isFinite(value) || Boolean(JSON.isRawJSON?.(value));

/** For `JSON.parse`. Only a range has `log`. */
export function keepingRealEnds(key, value, context) {
  const isEnd = (key === "low" || key === "high") && "log" in this;
  return isEnd && context?.source?.includes(".") ? real(value) : value;
}

export function valueOf(text) {
  const word = text.trim();
  return NUMBER.test(word) ? Number(word) : WORDS.has(word) ? WORDS.get(word) : word;
}

export const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** Null if the text is no range. What has no short form is written as JSON. */
export function rangeOf(text) {
  const parts = text.split(":").map((part) => part.trim());
  try {
    if (text.startsWith("{")) return JSON.parse(text, keepingRealEnds);
    if (text.startsWith("[")) return { values: JSON.parse(`[${text}]`) };
  } catch {
    return null;
  }
  if (parts.length === 1 || !parts.some((part) => NUMBER.test(part))) {
    const values = text.split(",").map(valueOf);
    return values.includes("") ? null : { values };
  }
  const [ends, scale] = [parts.slice(0, 2), parts.slice(2).join(":")];
  if (!ends.every((end) => NUMBER.test(end)) || !["", "log"].includes(scale)) return null;
  const [low, high] = ends.map((end) => (/[.e]/i.test(end) ? real(+end) : +end));
  return { low, high, log: Boolean(scale) };
}

export function rangeText({ values, low, high, log }) {
  if (!values) return [textOf(low), textOf(high), ...(log ? ["log"] : [])].join(":");
  const [short, whole] = [values.map(textOf).join(","), JSON.stringify({ values })];
  return JSON.stringify(rangeOf(short)) === whole ? short : whole;
}

/** The word after `--vary`, unless that would be read as something else. */
export function varyWord(name, range) {
  const [text, current] = [rangeText(range), range.current ?? null];
  const inUse = current === null ? "" : textOf(current);
  const exact = current === null || (valueOf(inUse) === current && !/[,@]/.test(inUse));
  const plain = exact && !name.includes("=") && !/^\{|@/.test(text);
  return plain && `${name}=${text}${inUse && `@${inUse}`}`;
}
