// The list of schedules, and one schedule with its recommendation over time.

import { get, keepUp, send } from "../api.js";
import { action, alertLine, card, empty, fill, go, h, heading, link, refill } from "../dom.js";
import { overviewPanel } from "../overview.js";
import { codeBlock, recommendationSnippet } from "../snippets.js";
import { badge, number, problemOf, time } from "../words.js";
import { jobTable } from "./jobs.js";
import { namedList } from "./named-list.js";

const COLUMNS = ["Schedule", "Recommended", "Last run", "When", "Next"];
const LATEST_RUNS = 10;

const when = ({ cron, timezone }) => [h("code", {}, cron), ` in ${timezone}`];

const nextOf = ({ paused, next_due: [due] }) => (paused ? badge("paused") : due && time(due));

const cellsOf = (schedule) => [
  link(`#/schedules/${schedule.name}`, schedule.name),
  schedule.recommended ? `γ = ${number(schedule.recommended)}` : "no answer yet",
  schedule.last_run ? badge(schedule.last_run.state) : "not run yet",
  when(schedule),
  nextOf(schedule),
];

export async function scheduleList(root, { signal }) {
  const nothing = ["No schedules yet. ", link("#/?repeat", "Set up a study that repeats"), "."];
  const list = namedList("Schedules", COLUMNS, cellsOf, nothing);
  const about = "Studies that repeat, so that the step size keeps up with the data.";
  const start = link("#/?repeat", "New schedule", { class: "button primary" });
  fill(root, heading("Schedules", about, start), card("", list.element));
  await keepUp(signal, async () => list.show(await get("/schedules", signal)));
}

export async function scheduleView(root, { name, signal }) {
  const path = `/schedules/${name}`;
  const [top, runs, errors] = [h("div"), h("div"), alertLine()];
  const panel = overviewPanel(signal);
  let shown;

  async function load() {
    const schedule = await get(path, signal);
    if (shown === (shown = JSON.stringify(schedule))) return;
    const [overview, { jobs, next }] = await Promise.all([
      get(`${path}/overview`, signal),
      get(`${path}/history`, signal, { limit: LATEST_RUNS }),
    ]);
    const about = [problemOf(schedule.spec), " · ", when(schedule), " · next: ", nextOf(schedule)];
    refill(top, [schedule.next_due, schedule.spec], () => heading(name, about, actions(schedule)));
    refill(runs, jobs, () => [
      jobs.length ? jobTable(jobs) : empty("None yet. “Run now” starts the first."),
      next && link(`#/jobs?schedule=${name}`, "All its runs"),
    ]);
    await panel.show(overview);
  }

  function actions({ paused }) {
    const post = (verb) => () => send("POST", `${path}/${verb}`).then(load);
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

  const use = card("Read it from your training script", codeBlock(recommendationSnippet(name)));
  fill(root, top, errors, panel.element, card("Latest runs", runs), use);
  await keepUp(signal, load, 1000);
}
