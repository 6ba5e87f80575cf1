// One job, live until it ends.

import { API, get, newKey, pause, send, submit } from "../api.js";
import { action, alertLine, codeBlock, fill, h, heading, link, refill } from "../dom.js";
import { overviewPanel } from "../overview.js";
import { snippetPanel, workerSnippet } from "../snippets.js";
import { withoutDefaults } from "../specs.js";
import { aboutOf, time, titleOf } from "../words.js";
import { lastList } from "./jobs.js";
import { trialPanel } from "./trials.js";

const isLive = (job) => ["queued", "running"].includes(job.state);

export async function jobView(root, { name, signal, go }) {
  const path = `/jobs/${name}`;
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const [top, help, links, errors] = [h("div"), h("div"), h("div"), alertLine()];
  const panel = overviewPanel(signal, bar, help);
  let [job, catalog] = await Promise.all([get(path, signal), get("/catalog", signal)]);
  const trials = trialPanel(job, signal);
  const ending = [job.kind !== "run" && trials.element, request(job, catalog)];
  fill(root, top, errors, panel.element, links);

  async function rename() {
    const typed = prompt("A name for this job:", titleOf(job));
    if (typed === null) return;
    const { name } = await send("POST", `${path}/rename`, { name: typed.trim() });
    signal.throwIfAborted();
    // Only the name: a state taken from here would end the loop below before it drew that state.
    job = { ...job, name };
    showTop();
  }

  function showTop() {
    const buttons = () => [action("Rename", errors, rename), actions(job, errors, go)];
    refill(top, [job.state, job.name], () => heading(titleOf(job), about(job, catalog), buttons()));
  }

  async function show() {
    showTop();
    const [overview, { studies }] = await Promise.all([
      get(`${path}/overview`, signal),
      get(`${path}/trials`, signal, { limit: 1 }),
    ]);
    Object.assign(bar, { hidden: !isLive(job), value: job.progress.fraction });
    refill(help, isLive(job), () => isLive(job) && job.runs_on === "external" && workerHelp(job));
    refill(links, [studies, isLive(job)], () => passOn(job, studies));
    root.append(...ending.splice(0).filter(Boolean));
    await Promise.all([panel.show(overview), trials.refresh()]);
  }

  await show();
  while (isLive(job)) {
    while (document.hidden) await pause(500, signal);
    const before = JSON.stringify([job.state, job.progress]);
    job = await get(path, signal, { wait: 0.7 });
    if (JSON.stringify([job.state, job.progress]) !== before) await show();
    await pause(50, signal);
  }
}

/** Whether it names a file or a program, which only the command line may do. */
const isLocal = ({ spec: { problem }, dataset }) =>
  Boolean(problem.argv?.length || (problem.dataset && !dataset));

function request(job, catalog) {
  const snippets = snippetPanel();
  snippets.show(withoutDefaults(job.spec, catalog), { local: isLocal(job) });
  return h("details", { class: "card" }, h("summary", {}, "The request"), snippets.element);
}

function about(job, catalog) {
  const source = (kind, name) => name && [` · ${kind} `, link(`#/${kind}s/${name}`, name)];
  const version = job.dataset && `, version ${job.dataset_version}`;
  const sources = [source("dataset", job.dataset), version, source("schedule", job.schedule)];
  return [aboutOf(job, catalog), sources, " · ", time(job.created_at)];
}

function actions(job, errors, go) {
  const key = newKey();
  const rerun = async () => go(`/jobs/${(await submit({ ...job.spec, name: job.name }, key)).id}`);
  async function remove() {
    if (!confirm("Delete this job, with its trials and logs?")) return;
    await send("DELETE", `/jobs/${job.id}`);
    go(lastList);
  }
  if (isLive(job)) return action("Cancel", errors, () => send("POST", `/jobs/${job.id}/cancel`));
  const edit = link(`#/?job=${job.id}`, "Edit and run", { class: "button" });
  return [
    !isLocal(job) && [action("Run again", errors, rerun), edit],
    action("Delete", errors, remove),
  ];
}

function passOn(job, studies) {
  const id = studies[job.result?.optuna_study] ?? Object.values(studies).at(-1);
  const dashboard = (id, text) => link(`/dashboard/studies/${id}`, text, { class: "button" });
  const part = ([name, id]) => dashboard(id, name.slice(job.id.length + 1));
  const parts = Object.entries(studies).map(part);
  const file = (path, text) =>
    link(`${API}/jobs/${job.id}/${path}`, text, { class: "button", download: true });
  return h(
    "div",
    { class: "actions pass-on" },
    !isLive(job) && file("report", "Download the report"),
    id && file("trials.csv", "Trials as CSV"),
    job.kind !== "study"
      ? id && [h("span", { class: "muted" }, "In the Optuna dashboard:"), parts]
      : id && dashboard(id, "Open in the Optuna dashboard"),
  );
}

const workerHelp = (job) => [
  h("p", {}, "Your own code runs these trials. Start any number of workers like this:"),
  codeBlock(workerSnippet(job)),
];
