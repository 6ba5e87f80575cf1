// The same request for the command line, curl and Python, ready to copy.
// Each writer takes a spec, and `how` to send it: as a `schedule`, or `local`, with no server.

import { API } from "./api.js";
import { copyButton, fill, h } from "./dom.js";
import { varyWord } from "./ranges.js";
import { flattened } from "./specs.js";

const COMMANDS = { study: "tune", run: "run", compare: "compare", scale: "scale" };
const FLAGS = {
  "problem.expression": "--formula",
  "problem.command": "--command",
  "problem.target": "--target",
  "optimizer.name": "--optimizer",
  "search.name": "--search",
  "search.current": "--current",
  "search.max_runs": "--max-runs",
  "constraint.name": "--constraint",
  optimizers: "--optimizers",
  "hyperparameters.sampler": "--sampler",
  "scale.to": "--to",
  steps: "--steps",
  batch_size: "--batch-size",
  seed: "--seed",
  name: "--name",
};

const quoted = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
const shell = (words) => words.map(quoted).join(" ");
const continued = (lines) => lines.filter(Boolean).join(" \\\n  ");
const spaced = (value) => quoted(JSON.stringify(value, null, 1).replace(/\n */g, " "));

function option([path, value]) {
  if (path === "scale.check") return value && "--check";
  if (path === "hyperparameters.space") {
    const words = Object.entries(value).map(([name, range]) => varyWord(name, range));
    if (words.every(Boolean)) return continued(words.map((word) => shell(["--vary", word])));
  }
  const isPlain = [value].flat().every((item) => typeof item !== "object");
  if (path in FLAGS && isPlain) return shell([FLAGS[path], String(value)]);
  return shell(["--set", `${path}=${JSON.stringify(value)}`]);
}

function commandLine(spec, { local, schedule }) {
  const server = !local && shell(["--server", location.origin]);
  if (schedule) {
    return continued([
      shell(["halfstep", "schedules", "put", schedule.name]),
      shell(["--cron", schedule.cron, "--timezone", schedule.timezone]),
      `--spec <(printf %s ${spaced(spec)})`,
      server,
    ]);
  }
  const { kind = "study", problem, scale, ...rest } = spec;
  const { over, sizes = [], ...target } = scale ?? {};
  const { name, dataset, argv, ...settings } = problem;
  const named = settings.expression || settings.command || argv ? [] : [name];
  return continued([
    shell(["halfstep", COMMANDS[kind], ...(dataset ? [dataset] : named)]),
    dataset && shell(["--model", name]),
    over && shell(["--over", `${over}=${sizes}`]),
    ...flattened({ scale: target }).map(option),
    ...flattened({ problem: settings, ...rest }).map(option),
    server,
    argv && shell(["--", ...argv]),
  ]);
}

function curl(spec, { schedule }) {
  const { name, ...when } = schedule || {};
  const path = schedule ? `/schedules/${encodeURIComponent(name)}` : "/jobs?wait=600";
  return continued([
    shell(["curl", "-X", schedule ? "PUT" : "POST", location.origin + API + path]),
    '-H "Authorization: Bearer $(halfstep token)"',
    "-H 'Content-Type: application/json'",
    `-d ${spaced(schedule ? { ...when, spec } : spec)}`,
  ]);
}

function literal(value) {
  if (JSON.isRawJSON?.(value)) return value.rawJSON;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (value && typeof value === "object") return `{${items(value).join(", ")}}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : JSON.stringify(value);
}

const items = (object) =>
  Object.entries(object).map(([key, value]) => `${literal(key)}: ${literal(value)}`);

const withClient = (before, ...lines) =>
  `from halfstep.service.client import Client\n\n${before}` +
  [`with Client(${literal(location.origin)}) as client:`, ...lines].join("\n    ");

function python(spec, { local, schedule }) {
  const given = `spec = {\n${items(spec)
    .map((item) => `    ${item},\n`)
    .join("")}}\n`;
  if (local) return `from halfstep.studies import tune\n\n${given}print(tune(spec))`;
  if (schedule) {
    const [name, cron, zone] = [schedule.name, schedule.cron, schedule.timezone].map(literal);
    return withClient(given, `client.schedules.put(${name}, ${cron}, spec, ${zone})`);
  }
  const scale = spec.scale?.check ? "recommended" : "predicted";
  const answer = { run: "loss", compare: "best", scale }[spec.kind];
  if (spec.hyperparameters) {
    const both = 'print(result.recommended, result.details["setting"])';
    return withClient(given, "result = client.tune(spec)", both);
  }
  if (!answer) return withClient(given, "print(client.tune(spec).recommended)");
  const printed = `print(client.jobs.wait(job.id).result["${answer}"])`;
  return withClient(given, "job = client.jobs.submit(spec)", printed);
}

export function workerSnippet({ id, spec }) {
  const names = Object.keys(spec.hyperparameters?.space ?? {}).map(literal);
  const head = names.length
    ? `def train(step_size, **setting):  # setting has ${names.join(", ")}`
    : "def train(step_size):";
  const body = '...  # yield {"loss": …} as it goes, now and then with "val_loss"';
  return withClient(`${head}\n    ${body}\n\n`, `client.work("${id}", train)`);
}

export function recommendationSnippet(name, spec) {
  const call = `client.schedules.recommendation("${name}")`;
  if (!spec.hyperparameters) return withClient("", `step_size = ${call}.recommended`);
  const both = 'step_size, setting = answer.recommended, answer.details["setting"]';
  return withClient("", `answer = ${call}`, both);
}

const WRITERS = { "Command line": commandLine, curl, Python: python };

/** An element, and `show` to put a request in it. */
export function snippetPanel() {
  const code = h("pre");
  let request;
  const options = Object.keys(WRITERS).map((value, index) =>
    h("label", {}, h("input", { type: "radio", name: "snippet", value, checked: !index }), value),
  );
  const group = { class: "tabs", role: "radiogroup", "aria-label": "Language" };
  const tabs = h("div", { ...group, onchange: () => show(...request) }, options);

  function show(spec, how) {
    request = [spec, how];
    options[1].hidden = Boolean(how.local);
    fill(code, WRITERS[tabs.querySelector(":checked").value](spec, how));
  }

  const bar = h("div", { class: "heading" }, tabs, copyButton(code));
  return { element: h("div", { class: "snippets" }, bar, code), show };
}
