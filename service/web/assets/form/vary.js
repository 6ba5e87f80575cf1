// The other hyperparameters to search: a row for each, and an empty one for the next.

import { h } from "../dom.js";
import { rangeOf, rangeText, textOf, valueOf } from "../ranges.js";
import { fields } from "./builder.js";
import { field, select } from "./fields.js";

const MOST = 16;
const FORMS = "Such as 1e-4:1:log, 0:0.5 or 0,100,500.";

const pathOf = (row, part) => `vary.${row}.${part}`;

/** The draft's name in each row, up to the last that has one. */
function namesIn(draft) {
  const names = Array.from({ length: MOST }, (_, row) => draft[pathOf(row, "name")]?.trim() ?? "");
  return names.slice(0, names.findLastIndex(Boolean) + 1);
}

export const varies = (draft) => namesIn(draft).length > 0;

/** The part of a draft that gives this `hyperparameters.space`. */
export const draftOfSpace = (space = {}) =>
  Object.fromEntries(
    Object.entries(space).flatMap(([name, range], row) => [
      [pathOf(row, "name"), name],
      [pathOf(row, "values"), rangeText(range)],
      [pathOf(row, "current"), range.current == null ? "" : textOf(range.current)],
    ]),
  );

/** `offered` is what a server's command lets a request vary; `about` helps to name one. */
export function varyRows(builder, { offered, about, ownCode }) {
  const { draft } = builder;
  const names = [...namesIn(draft), ""].slice(0, MOST);
  const text = (row, part, placeholder) => {
    const name = pathOf(row, part);
    return h("input", { name, value: draft[name], placeholder, autocomplete: "off" });
  };
  const rows = names.map((name, row) => {
    const allowed = offered?.[name];
    const free = Object.keys(offered ?? {}).filter((key) => key === name || !names.includes(key));
    const options = [["", "none"], ...new Set([...free, name].filter(Boolean))];
    const control = offered ? select(pathOf(row, "name"), options, name) : text(row, "name");
    control.dataset.redraws = "";
    const values = text(row, "values", allowed && rangeText(allowed));
    const current = text(row, "current", allowed?.current == null ? "" : textOf(allowed.current));
    const controls = [field(row ? "And" : "Also tune", control, !row && about)];
    if (name) {
      const help = allowed ? `By default all that is allowed: ${rangeText(allowed)}` : FORMS;
      controls.push(faultsAt(field(`Values of ${name}`, values, help), name));
      if (ownCode) controls.push(faultsAt(field(`Current ${name}`, current), `${name}.current`));
    }
    const read = () => [name, rangeIn(values.value.trim() || values.placeholder, current.value)];
    return { element: (name || !offered || free.length) && fields(controls), read: name && read };
  });
  const filled = rows.filter(({ read }) => read);
  if (filled.length) {
    builder.provide("hyperparameters.space", () =>
      Object.fromEntries(filled.map(({ read }) => read())),
    );
  }
  return rows.map(({ element }) => element);
}

/** Text that cannot be read is sent as it is, and the server says what is wrong with it. */
function rangeIn(values, current) {
  const range = rangeOf(values);
  return range ? { ...range, ...(current.trim() && { current: valueOf(current) }) } : values;
}

function faultsAt(element, name) {
  element.dataset.path = `hyperparameters.space.${name}`;
  return element;
}
