// The same request for the command line, curl and Python, ready to copy.

import { API } from "./api.js";
import { copyButton, fill, h } from "./dom.js";

const COMMANDS = { study: "tune", run: "run", compare: "compare" };
const FLAGS = {
  "problem.expression": "--formula",
  "problem.command": "--command",
  "problem.target": "--target",
  "optimizer.name": "--optimizer",
  "search.name": "--search",
  "constraint.name": "--constraint",
  steps: "--steps",
  batch_size: "--batch-size",
  seed: "--seed",
  name: "--name",
};
const PARTS = ["problem", "optimizer", "search", "constraint"];

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** A spec's values by their dotted paths, without those that are unset. */
export const flattened = (spec) =>
  Object.entries(spec)
    .flatMap(([key, value]) =>
      PARTS.includes(key) && value
        ? Object.entries(value).map(([inner, each]) => [`${key}.${inner}`, each])
        : [[key, value]],
    )
    .filter(([, value]) => value != null && JSON.stringify(value).replace(/\[]|{}/, ""));

function commandLine({ kind = "study", problem, ...rest }, { local }) {
  const { name, dataset, argv = [], ...settings } = problem;
  const named = settings.expression || settings.command || argv.length ? [] : [name];
  const groups = [
    ["halfstep", COMMANDS[kind], ...(dataset ? [dataset, "--model", name] : named)],
    ...flattened({ problem: settings, ...rest }).map(([path, value]) =>
      path in FLAGS ? [FLAGS[path], String(value)] : ["--set", `${path}=${JSON.stringify(value)}`],
    ),
    local ? argv.length && ["--", ...argv] : ["--server", location.origin],
  ];
  return groups.filter(Boolean).map((words) => words.map(quoted).join(" ")).join(" \\\n  ");
}

const curl = (spec) =>
  [
    `curl '${location.origin}${API}/jobs?wait=600'`,
    '-H "Authorization: Bearer $(halfstep token)"',
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(spec, null, 1).replace(/\n */g, " "))}`,
  ].join(" \\\n  ");

function pythonValue(value) {
  if (Array.isArray(value)) return `[${value.map(pythonValue).join(", ")}]`;
  if (value && typeof value === "object") return `{${pythonItems(value).join(", ")}}`;
  if (typeof value === "boolean") return value ? "True" : "False";
  return value === null ? "None" : JSON.stringify(value);
}

const pythonItems = (object) =>
  Object.entries(object).map(([key, value]) => `${JSON.stringify(key)}: ${pythonValue(value)}`);

const withClient = (before, line) =>
  `from halfstep.service.client import Client\n\n${before}` +
  `with Client(${JSON.stringify(location.origin)}) as client:\n    ${line}`;

function python(spec, { local }) {
  const given = `spec = {\n${pythonItems(spec).map((item) => `    ${item},\n`).join("")}}\n`;
  if (local) return `from halfstep.studies import tune\n\n${given}print(tune(spec))`;
  return (spec.kind ?? "study") === "study"
    ? withClient(given, "print(client.tune(spec).recommended)")
    : withClient(given, "job = client.jobs.submit(spec)\n    print(client.jobs.wait(job.id).result)");
}

export const workerSnippet = (id) =>
  withClient("def train(step_size):\n    ...  # yield each loss\n\n", `client.work("${id}", train)`);

export const recommendationSnippet = (name) =>
  withClient("", `step_size = client.schedules.recommendation("${name}").recommended`);

export function codeBlock(text) {
  const code = h("pre", {}, text);
  return h("div", { class: "code" }, code, copyButton(code));
}

const WRITERS = { "Command line": commandLine, curl, Python: python };

/** An element, and `show` to put a spec in it. A `local` one cannot be sent to a server. */
export function snippetPanel() {
  const code = h("pre");
  let request;
  const options = Object.keys(WRITERS).map((value, index) =>
    h("label", {}, h("input", { type: "radio", name: "snippet", value, checked: !index }), value),
  );
  const group = { class: "tabs", role: "radiogroup", "aria-label": "Language" };
  const tabs = h("div", { ...group, onchange: () => show(...request) }, options);

  function show(spec, how = {}) {
    request = [spec, how];
    options[1].hidden = Boolean(how.local);
    fill(code, WRITERS[tabs.querySelector(":checked").value](spec, how));
  }

  const bar = h("div", { class: "heading" }, tabs, copyButton(code));
  return { element: h("div", { class: "snippets" }, bar, code), show };
}
