// Numbers, times and jobs, in a few words.

import { h } from "./dom.js";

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

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const time = (iso) => h("time", { datetime: iso }, TIME.format(new Date(iso)));

export const badge = (state) => h("span", { class: `badge ${state}` }, state);

export function problemOf({ problem }) {
  const { name, dataset, expression, command } = problem;
  return dataset ? `${name} on ${dataset}` : (expression ?? command ?? name).slice(0, 120);
}

export const titleOf = (job) => job.name || problemOf(job.spec);

export function aboutOf({ spec }) {
  const kind = { study: "Study", run: "Run", compare: "Comparison" }[spec.kind];
  const parts = [
    spec.name ? `${kind} of ${problemOf(spec)}` : kind,
    spec.optimizer?.name,
    spec.kind === "run" && spec.optimizer.step_size && `γ = ${spec.optimizer.step_size}`,
    spec.search && `${spec.search.name} search`,
    spec.constraint && `in ${spec.constraint.name}`,
    spec.steps && counted(spec.steps, "step"),
    spec.batch_size && `batches of ${whole(spec.batch_size)}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function answerOf({ result, state, progress }) {
  if (!result) return state === "running" ? progress.message : "–";
  if (result.kind === "compare") return result.best ?? "no answer";
  if (result.kind === "run") {
    return result.stop_reason === "diverged" ? "diverged" : `loss ${number(result.loss)}`;
  }
  return result.recommended ? `γ = ${number(result.recommended)}` : "no answer";
}
