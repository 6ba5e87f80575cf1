// The list of jobs, a page at a time.

import { get, keepUp } from "../api.js";
import { card, empty, fill, h, heading, link, muted, refill, table } from "../dom.js";
import { field, select } from "../form/fields.js";
import { aboutOf, answerOf, badge, time, titleOf } from "../words.js";

const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];
const FILTERS = ["text", "state", "kind", "dataset", "schedule", "before"];

export function jobTable(jobs) {
  const rows = jobs.map((job) => [
    [link(`#/jobs/${job.id}`, titleOf(job)), muted(aboutOf(job))],
    badge(job.state),
    answerOf(job),
    time(job.created_at),
  ]);
  return h("div", { class: "stacked" }, table("Jobs", ["Job", "State", "Answer", "Made"], rows));
}

export async function jobList(root, { query, signal }) {
  const list = h("div");
  let asked = 0;

  async function load() {
    const turn = ++asked;
    const wanted = Object.fromEntries(FILTERS.map((name) => [name, query.get(name)]));
    const page = await get("/jobs", signal, wanted);
    if (turn === asked) refill(list, [page, wanted], () => listing(page, query));
  }

  function oninput({ target }) {
    query.delete("before");
    target.value ? query.set(target.name, target.value) : query.delete(target.name);
    history.replaceState(null, "", `#/jobs?${query}`);
    load().catch(() => {}); // The next regular load meets the same trouble, and reports it.
  }

  const search = h("input", { type: "search", name: "text", value: query.get("text") });
  search.maxLength = 200;
  const choice = (name, values) => select(name, [["", "any"], ...values], query.get(name));
  const filters = h(
    "search",
    { class: "fields", oninput },
    field("Name, problem or dataset", search),
    field("State", choice("state", STATES)),
    field("Kind", choice("kind", ["study", "run", "compare"])),
  );
  const only = ["dataset", "schedule"].filter((name) => query.get(name));
  const about = only.map((name) => [`Of the ${name} ${query.get(name)}. `, link("#/jobs", "All")]);
  const start = link("#/", "New job", { class: "button primary" });
  fill(root, heading("Jobs", about, start), card("", filters, list));
  await keepUp(signal, load);
}

function listing({ jobs, next }, query) {
  if (!jobs.length) {
    return query.size
      ? empty("No job matches. Change the filters, or ", link("#/jobs", "clear them"), ".")
      : empty("No jobs yet. ", link("#/", "Start a study"), ", or run halfstep tune.");
  }
  function pageLink(text, before) {
    const there = new URLSearchParams(query);
    before ? there.set("before", before) : there.delete("before");
    return link(`#/jobs?${there}`, text, { class: "button" });
  }
  const pages = [query.has("before") && pageLink("Newest"), next && pageLink("Older", next)];
  return [jobTable(jobs), h("div", { class: "actions" }, pages)];
}
