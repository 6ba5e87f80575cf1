// The jobs that are ticked in the list, and what can be done with them.

import { send } from "../api.js";
import { action, alertLine, fill, h } from "../dom.js";
import { counted, titleOf } from "../words.js";

const MOST_COMPARED = 12;

/** An element with the actions, and a `box` for each row. `reload` shows the list again. */
export function selection(reload, go) {
  const ids = new Set();
  const [errors, count] = [alertLine(), h("span", { class: "muted", role: "status" })];
  const compare = action("Compare", errors, () =>
    go(`/side-by-side?${new URLSearchParams([...ids].map((id) => ["job", id]))}`),
  );
  const remove = action("Delete", errors, async () => {
    if (!confirm(`Delete ${counted(ids.size, "job")}, with their trials and logs?`)) return;
    for (const id of [...ids]) await send("DELETE", `/jobs/${id}`);
    await reload();
  });
  const bar = h("div", { class: "actions selection" }, compare, remove, count);

  function update() {
    compare.disabled = ids.size < 2 || ids.size > MOST_COMPARED;
    remove.disabled = !ids.size;
    const hint = `Tick 2 to ${MOST_COMPARED} jobs to compare them.`;
    fill(count, ids.size && `${ids.size} ticked. `, compare.disabled && hint);
  }

  function box(job) {
    const onchange = ({ target }) => (ids[target.checked ? "add" : "delete"](job.id), update());
    const input = h("input", { type: "checkbox", "aria-label": `Tick ${titleOf(job)}`, onchange });
    return Object.assign(input, { checked: ids.has(job.id) });
  }

  /** What is out of sight must not be deleted. */
  function keepAmong(jobs) {
    for (const id of ids) if (!jobs.some((job) => job.id === id)) ids.delete(id);
    bar.hidden = !jobs.length;
    update();
  }

  keepAmong([]);
  return { element: h("div", {}, bar, errors), box, keepAmong };
}
