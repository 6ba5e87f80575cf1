// Numbers, times and jobs, in a few words.

import { h } from "./dom.js";
import { textOf } from "./ranges.js";
import { flattened, withoutDefaults } from "./specs.js";

/** Four digits, as the server writes them. */
export function number(value) {
  if (value == null) return "–";
  const rounded = Number(value.toPrecision(4));
  const size = Math.abs(rounded);
  if (size === 0 || (size >= 1e-4 && size < 1e4)) return String(rounded);
  return rounded.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}

export const whole = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

export function bytes(size) {
  const power = Math.min(Math.floor(Math.log10(size || 1) / 3), 3);
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

const DAY = { year: "numeric", month: "short", day: "numeric" };
const CLOCK = { hour: "numeric", minute: "2-digit", timeZoneName: "short" };

/** A time with its zone, which is the browser's unless one is given. */
export function time(iso, timeZone) {
  const text = new Date(iso).toLocaleString(undefined, { ...DAY, ...CLOCK, timeZone });
  return h("time", { datetime: iso }, text);
}

export const badge = (state) => h("span", { class: `badge ${state}` }, state);

export const titleOf = (job) => job.name || job.subject;

export const drifted = (job) => job.result?.drift?.previous_would_diverge;

const KINDS = { study: "Study", run: "Run", compare: "Comparison", scale: "Prediction" };
const PHRASES = {
  "optimizer.name": (name) => name,
  "optimizer.step_size": (size) => `γ = ${size}`,
  "search.name": (name) => name !== "edge" && `${name} search`,
  "constraint.name": (name) => `in ${name}`,
  "problem.argv": (argv) => argv.map((word) => word.replace(/^\/\S*\//, "")).join(" "),
  "hyperparameters.space": (space) => `also tunes ${Object.keys(space).join(", ")}`,
  "scale.sizes": (sizes, { scale }) => `${scale.over} ${sizes.join(", ")} → ${scale.to}`,
  "scale.check": (check) => check && "checked",
  optimizers: (all) => all.map(({ name }) => name).join(", "),
  steps: (steps) => counted(steps, "step"),
  batch_size: (size) => `batches of ${whole(size)}`,
  seed: (seed) => seed && `seed ${seed}`,
};
/** The title says these, or they are no part of the question. */
const UNSAID =
  /^(kind|name|scale\.(over|to)|search\.start|problem\.(name|dataset|expression|command|cwd|env))$/;
const LONGEST = 100;

/** What sets a job apart: each of its settings that is not at its default. */
export function aboutOf({ name, subject, spec }, catalog) {
  const settings = flattened(withoutDefaults(spec, catalog))
    .filter(([path, value]) => value != null && !UNSAID.test(path))
    .map(([path, value]) => (path in PHRASES ? PHRASES[path](value, spec) : setting(path, value)))
    .filter(Boolean)
    .map((text) => (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text));
  return [KINDS[spec.kind] + (name ? ` of ${subject}` : ""), ...settings].join(" · ");
}

function setting(path, value) {
  const key = path.split(".").at(-1);
  if (value === true) return key;
  return `${key} ${typeof value === "string" ? value : JSON.stringify(value)}`;
}

const valueText = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? number(value) : textOf(value);

const settingOf = ({ details }) =>
  Object.entries(details?.setting ?? {})
    .map(([name, value]) => `${name} = ${valueText(value)}`)
    .join(", ");

/** A listed result leaves out the study that checked it, and has null where there is none. */
const isUnchecked = (result) => result.checked === null;

export function answerOf({ result, state, progress }) {
  if (!result) return state === "running" ? progress.message : "–";
  if (result.kind === "compare") {
    return result.winners?.join(", ") || (result.best ?? "no answer");
  }
  if (result.kind === "run") {
    return result.stop_reason === "diverged" ? "diverged" : `loss ${number(result.loss)}`;
  }
  if (result.recommended) return `γ = ${number(result.recommended)}`;
  if (isUnchecked(result)) {
    return result.predicted ? `γ ≈ ${number(result.predicted)}` : "no prediction";
  }
  // An optimizer that needs no rate answers with a setting.
  return (result.score && settingOf(result)) || "no answer";
}

/** A study's score and edge, and what qualifies an answer. */
export function backingOf({ result }) {
  if (!result || result.kind === "run") return "";
  if (result.kind === "scale") {
    if (isUnchecked(result)) return result.predicted && "predicted, not run";
    return result.recommended && "measured";
  }
  const { name, at_recommended } = result.score ?? { name: "loss", ...result.loss };
  const parts = [
    result.recommended && settingOf(result),
    at_recommended != null && `${name} ${number(at_recommended)}`,
    result.gamma_div && `diverges at ${number(result.gamma_div)}`,
    result.winners?.length > 1 && "a tie",
    result.complete === false && "ended early",
  ];
  return parts.filter(Boolean).join(" · ");
}
