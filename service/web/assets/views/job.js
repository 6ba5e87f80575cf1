// One job, live until it ends.

import { API, get, newKey, pause, send, submit } from "../api.js";
import { action, alertLine, fill, go, h, heading, link, refill } from "../dom.js";
import { overviewPanel } from "../overview.js";
import { codeBlock, snippetPanel, workerSnippet } from "../snippets.js";
import { withoutDefaults } from "../specs.js";
import { aboutOf, time, titleOf } from "../words.js";
import { trialPanel } from "./trials.js";

const isLive = (job) => ["queued", "running"].includes(job.state);

export async function jobView(root, { name, signal }) {
  const path = `/jobs/${name}`;
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const [top, help, links, errors] = [h("div"), h("div"), h("div"), alertLine()];
  const panel = overviewPanel(signal, bar, help);
  let job = await get(path, signal);
  const trials = trialPanel(job, signal);
  const ending = [job.kind !== "run" && trials.element, request(job, signal, errors)];
  fill(root, top, errors, panel.element, links);

  async function show() {
    refill(top, job.state, () => heading(titleOf(job), about(job), actions(job, errors)));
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

function request(job, signal, errors) {
  const snippets = snippetPanel();
  const show = (catalog) =>
    snippets.show(withoutDefaults(job.spec, catalog), { local: isLocal(job) });
  const ontoggle = () => get("/catalog", signal).then(show, (error) => fill(errors, error.message));
  return h(
    "details",
    { class: "card", ontoggle },
    h("summary", {}, "The request"),
    snippets.element,
  );
}

function about(job) {
  const source = (kind, name) => name && [` · ${kind} `, link(`#/${kind}s/${name}`, name)];
  const version = job.dataset_version > 1 && `, version ${job.dataset_version}`;
  const sources = [source("dataset", job.dataset), version, source("schedule", job.schedule)];
  return [aboutOf(job), sources, " · ", time(job.created_at)];
}

function actions(job, errors) {
  const key = newKey();
  const rerun = async () => go(`/jobs/${(await submit(job.spec, key)).id}`);
  async function remove() {
    if (!confirm("Delete this job, with its trials and logs?")) return;
    await send("DELETE", `/jobs/${job.id}`);
    go("/jobs");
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
  const dashboard = job.kind === "compare" ? "/dashboard" : `/dashboard/studies/${id}`;
  const file = (path, text) =>
    link(`${API}/jobs/${job.id}/${path}`, text, { class: "button", download: true });
  return h(
    "div",
    { class: "actions pass-on" },
    !isLive(job) && file("report", "Download the report"),
    id && file("trials.csv", "Trials as CSV"),
    id && link(dashboard, "Open in the Optuna dashboard", { class: "button" }),
  );
}

const workerHelp = (job) => [
  h("p", {}, "Your own code runs these trials. Start any number of workers like this:"),
  codeBlock(workerSnippet(job.id)),
];
