// The list of schedules, and one schedule with its recommendation over time.

import { get, keepUp, latestOnly, send } from "../api.js";
import { action, alertLine, card, empty, fill, h, heading, link } from "../dom.js";
import { codeBlock, refill, warning } from "../dom.js";
import { overviewPanel } from "../overview.js";
import { recommendationSnippet } from "../snippets.js";
import { badge, number, time } from "../words.js";
import { jobTable } from "./jobs.js";
import { namedList } from "./named-list.js";

const COLUMNS = ["Schedule", "Recommended", "Last run", "When", "Next"];
const LATEST_RUNS = 10;

const when = ({ cron, timezone }) => [h("code", {}, cron), ` in ${timezone}`];

const nextOf = ({ paused, timezone, next_due: [due] }) =>
  paused ? badge("paused") : due && time(due, timezone);

const cellsOf = (schedule) => [
  link(`#/schedules/${schedule.name}`, schedule.name),
  [
    schedule.recommended ? `γ = ${number(schedule.recommended)}` : "no answer yet",
    schedule.alarm && [" ", badge("drift")],
  ],
  schedule.last_run ? badge(schedule.last_run.state) : "not run yet",
  when(schedule),
  nextOf(schedule),
];

export async function scheduleList(root, { signal }) {
  const nothing = ["No schedules yet. ", link("#/?repeat", "Set up a study that repeats"), "."];
  const list = namedList("Schedules", COLUMNS, cellsOf, nothing);
  const about = "Studies that repeat, so that the learning rate keeps up with the data.";
  const start = link("#/?repeat", "New schedule", { class: "button primary" });
  fill(root, heading("Schedules", about, start), card("", list.element));
  await keepUp(signal, async () => list.show(await get("/schedules", signal)));
}

export async function scheduleView(root, { name, signal, go }) {
  const path = `/schedules/${name}`;
  const catalog = await get("/catalog", signal);
  const [top, drift, runs, use, errors] = [h("div"), h("div"), h("div"), h("div"), alertLine()];
  const post = (verb) => () => send("POST", `${path}/${verb}`).then(load);
  const panel = overviewPanel(signal);
  const load = latestOnly(signal, show);
  let shown;

  async function show(signal) {
    const schedule = await get(path, signal);
    // With the minute, since the answer ages.
    const state = JSON.stringify([schedule, new Date().getMinutes()]);
    if (state === shown) return;
    const [overview, { jobs, next }] = await Promise.all([
      get(`${path}/overview`, signal),
      get(`${path}/history`, signal, { limit: LATEST_RUNS }),
    ]);
    const { subject, spec, alarm, timezone: zone } = schedule;
    const about = [spec.name ?? subject, " · ", when(schedule), " · next: ", nextOf(schedule)];
    refill(top, [schedule.next_due, schedule.spec], () => heading(name, about, actions(schedule)));
    refill(use, spec, () => codeBlock(recommendationSnippet(name, spec)));
    refill(drift, alarm, () => alarm && driftWarning(alarm, zone));
    refill(runs, jobs, () => [
      jobs.length ? jobTable(jobs, catalog, { zone }) : empty("None yet. Press “Run now”."),
      next && link(`#/jobs?schedule=${name}`, "All its runs"),
    ]);
    shown = state;
    await panel.show(overview);
  }

  function driftWarning({ job, at, step_size, dataset_version }, zone) {
    const words = [
      `Drift: γ = ${number(step_size)}, which this schedule had recommended, is no longer known`,
      [" to be stable. Found by ", link(`#/jobs/${job}`, "the run"), " of ", time(at, zone)],
      dataset_version ? `, on dataset version ${dataset_version}.` : ".",
    ];
    const seen = action("I have seen this", errors, post(`acknowledge?job=${job}`));
    return warning(h("p", { role: "alert" }, words), seen);
  }

  function actions({ paused }) {
    async function remove() {
      if (!confirm(`Delete the schedule ${name}? Its jobs stay.`)) return;
      await send("DELETE", path);
      go("/schedules");
    }
    return [
      action("Run now", errors, post("run"), { class: "primary" }),
      action(paused ? "Resume" : "Pause", errors, post(paused ? "resume" : "pause")),
      link(`#/?schedule=${name}`, "Edit", { class: "button" }),
      action("Delete", errors, remove),
    ];
  }

  const reading = card("Read it from your training script", use);
  fill(root, top, errors, drift, panel.element, card("Latest runs", runs), reading);
  await keepUp(signal, load, 1000);
}
