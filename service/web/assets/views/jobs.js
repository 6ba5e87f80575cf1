// The list of jobs, a page at a time.

import { get, keepUp, latestOnly } from "../api.js";
import { card, empty, fill, h, heading, link, muted, refill, table } from "../dom.js";
import { field, select } from "../form/fields.js";
import { aboutOf, answerOf, backingOf, badge, drifted, time, titleOf } from "../words.js";
import { selection } from "./selection.js";

const STATES = ["queued", "running", "succeeded", "failed", "cancelled"];
const FILTERS = ["text", "state", "kind", "dataset", "schedule", "before"];

/** The list as it was last shown, with its search and page. */
export let lastList = "/jobs";

/** `box(job)` makes a row's check box, and `zone` is that of the times. */
export function jobTable(jobs, catalog, { box, zone }) {
  const rows = jobs.map((job) => [
    [box?.(job), link(`#/jobs/${job.id}`, titleOf(job)), muted(aboutOf(job, catalog))],
    [badge(job.state), drifted(job) && [" ", badge("drift")]],
    [answerOf(job), muted(backingOf(job))],
    [time(job.created_at, zone), job.dataset && muted(`dataset version ${job.dataset_version}`)],
  ]);
  return h("div", { class: "stacked" }, table("Jobs", ["Job", "State", "Answer", "Made"], rows));
}

export async function jobList(root, { query, signal, go, rewrite }) {
  const catalog = await get("/catalog", signal);
  const list = h("div");
  const load = latestOnly(signal, show);
  const chosen = selection(load, go);

  async function show(signal) {
    lastList = query.size ? `/jobs?${query}` : "/jobs";
    const wanted = Object.fromEntries(FILTERS.map((name) => [name, query.get(name)]));
    const page = await get("/jobs", signal, wanted);
    chosen.keepAmong(page.jobs);
    const rows = () => jobTable(page.jobs, catalog, chosen);
    const listing = () => (page.jobs.length ? [rows(), pages(page, query)] : none(query));
    refill(list, [page.jobs.map(withoutCurves), page.next, wanted], listing);
  }

  function oninput({ target }) {
    query.delete("before");
    target.value ? query.set(target.name, target.value) : query.delete(target.name);
    rewrite(`/jobs?${query}`);
    load().catch(() => {}); // The next regular load meets the same trouble, and reports it.
  }

  const search = h("input", { type: "search", name: "text", value: query.get("text") });
  search.maxLength = 200;
  const choice = (name, values) => select(name, [["", "any"], ...values], query.get(name));
  const filters = h(
    "search",
    { class: "fields", oninput },
    field("Name, script or dataset", search),
    field("State", choice("state", STATES)),
    field("Kind", choice("kind", ["study", "scale", "run", "compare"])),
  );
  const only = ["dataset", "schedule"].filter((name) => query.get(name));
  const about = only.map((name) => [`Of the ${name} ${query.get(name)}. `, link("#/jobs", "All")]);
  const start = link("#/", "New job", { class: "button primary" });
  fill(root, heading("Jobs", about, start), card("", filters, chosen.element, list));
  await keepUp(signal, load);
}

/** A row is not drawn again under the pointer for news that it does not show. */
const withoutCurves = (job) => ({ ...job, progress: job.progress.message });

const none = (query) =>
  query.size
    ? empty("No job matches. Change the filters, or ", link("#/jobs", "clear them"), ".")
    : empty("No jobs yet. ", link("#/", "Start a study"), ", or run halfstep tune.");

function pages({ next }, query) {
  function pageLink(text, before) {
    const there = new URLSearchParams(query);
    before ? there.set("before", before) : there.delete("before");
    return link(`#/jobs?${there}`, text, { class: "button" });
  }
  const ways = [query.has("before") && pageLink("Newest"), next && pageLink("Older", next)];
  return h("div", { class: "actions" }, ways);
}
