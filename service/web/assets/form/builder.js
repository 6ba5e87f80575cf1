// Makes the controls of a spec from a draft and the catalog's schemas, and reads the spec back.

import { h } from "../dom.js";
import { field, select } from "./fields.js";
import { formOf, optionsOf, parsed, typed } from "./values.js";

const LABELS = {
  x0: "Start point",
  f_star: "Least loss f*",
  expression: "Formula",
  current: "Current learning rate",
  step_size: "Learning rate",
};

/** One drawing of the form. Only the controls that it made count towards the spec. */
export class Builder {
  #readers = new Map();

  constructor(draft) {
    this.draft = draft;
  }

  /** The spec as it stands. What is left at its default is left out. */
  spec() {
    const spec = {};
    for (const [path, read] of this.#readers) {
      const [value, [part, key]] = [read(), path.split(".")];
      if (value !== undefined) spec[part] = key ? { ...spec[part], [key]: value } : value;
    }
    return spec;
  }

  provide(path, read) {
    this.#readers.set(path, read);
  }

  /** A choice among entries of the catalog, and the entry that is chosen. */
  part(part, label, entries, { none, help, usual } = {}) {
    const path = `${part}.name`;
    const wanted = this.draft[path] ?? usual;
    const entry = entries.find(({ name }) => name === wanted) ?? (none ? null : entries[0]);
    const names = entries.map(({ name }) => name);
    const control = select(path, none ? [["", none], ...names] : names, entry?.name);
    control.dataset.redraws = "";
    this.provide(path, () => entry?.name);
    return [field(label, control, [entry?.description, help && ` ${help}`]), entry];
  }

  /** The controls of those of an entry's settings that are `wanted`. */
  settings(part, entry, wanted = () => true) {
    return Object.entries(entry?.settings ?? {})
      .filter(([key, schema]) => wanted(key) && schema.type !== "null")
      .map(([key, schema]) => this.setting(`${part}.${key}`, schema));
  }

  setting(path, schema, { options = optionsOf(schema)?.map(typed), example } = {}) {
    const usual = typed(schema.default);
    const given = this.draft[path] === usual ? "" : (this.draft[path] ?? "");
    const listed = [...new Set([...(options ?? []), given])].filter(
      (text) => text && text !== usual,
    );
    const placeholder = example ?? usual;
    const control = options
      ? select(path, [["", placeholder || "automatic"], ...listed], given)
      : h("input", {
          name: path,
          value: given,
          placeholder,
          autocomplete: "off",
          spellcheck: "false",
        });
    this.provide(path, () => (control.value.trim() ? parsed(control.value, schema) : undefined));
    const isList = formOf(schema, "array") && !usual;
    return field(labelOf(path, schema), control, [schema.description, isList && " Use commas."]);
  }
}

function labelOf(path, schema) {
  const key = path.split(".").at(-1);
  return LABELS[key] ?? schema.label ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
}

export const fields = (...children) => h("div", { class: "fields" }, children);

/** Fields that are folded away, unless one of them has been filled in. */
export function folded(title, draft, ...children) {
  const body = h("div", {}, children);
  if (!body.querySelector(".field")) return null;
  const filled = [...body.querySelectorAll("[name]")].some((control) =>
    control.options ? control.selectedIndex > 0 : control.value,
  );
  const open = filled || draft[title];
  const ontoggle = ({ target }) => (draft[title] = target.open);
  return h("details", { open, ontoggle }, h("summary", {}, title), body);
}
