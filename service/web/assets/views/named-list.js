// A list of things with names, which a search box narrows.

import { empty, h, refill, table } from "../dom.js";
import { field } from "../form/fields.js";

/** An element, and `show` to put items in it. `nothing` says what to do when there are none. */
export function namedList(title, columns, cellsOf, nothing) {
  let items = [];
  const search = h("input", { type: "search", name: "name", oninput: () => show(items) });
  const filter = h("search", { class: "fields", hidden: true }, field("Filter by name", search));
  const list = h("div", { class: "stacked" });

  function show(all) {
    items = all;
    filter.hidden = !all.length;
    const found = all.filter(({ name }) => name.toLowerCase().includes(search.value.toLowerCase()));
    refill(list, [found, all.length], () => {
      if (found.length) return table(title, columns, found.map(cellsOf));
      return empty(all.length ? "No name matches. Change or clear the filter." : nothing);
    });
  }

  return { element: h("div", {}, filter, list), show };
}
