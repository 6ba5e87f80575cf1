// A job's trials, a page at a time, and what a command printed in each.

import { get } from "../api.js";
import { action, alertLine, empty, fill, h, refill, table } from "../dom.js";
import { badge, number, whole } from "../words.js";

const PAGE = 50;
const LOG_BYTES = 200_000;
const COLUMNS = ["Trial", "Step size", "Verdict", "Final loss", "Steps", "Purpose"];

/** An element that loads the trials once it is opened, and `refresh` to load them again. */
export function trialPanel(job, signal) {
  const hasLogs = job.spec.problem.name === "command";
  const [list, errors] = [h("div"), alertLine()];
  const ontoggle = () => refresh().catch((error) => fill(errors, error.message));
  const summary = h("summary", {}, hasLogs ? "Trials and their logs" : "Trials");
  const element = h("details", { class: "card", ontoggle }, summary, errors, list);
  let offset = 0;

  async function refresh() {
    if (!element.open) return;
    const page = await get(`/jobs/${job.id}/trials`, signal, { offset, limit: PAGE });
    refill(list, page, () => (page.total ? listing(page) : empty("No trial has been stored.")));
  }

  function listing({ trials, total }) {
    const turn = (text, by) => action(text, errors, () => ((offset += by), refresh()));
    const more = hasLogs || trials.some((trial) => trial.message);
    const rows = trials.map((trial) => [...cells(trial), ...(more ? [output(trial)] : [])]);
    return [
      table("Trials", more ? [...COLUMNS, "Output"] : COLUMNS, rows),
      h(
        "div",
        { class: "actions" },
        offset + PAGE < total && turn("Later", PAGE),
        offset > 0 && turn("Earlier", -PAGE),
        `${whole(offset + 1)} to ${whole(offset + trials.length)} of ${whole(total)}`,
      ),
    ];
  }

  function output(trial) {
    const named = { "aria-label": `Log of trial ${trial.number}`, class: "small" };
    return [hasLogs && action("Log", errors, () => showLog(trial), named), " ", trial.message];
  }

  async function showLog(trial) {
    const path = `/jobs/${job.id}/trials/${trial.number}/log`;
    const log = await get(path, signal, { tail: LOG_BYTES });
    const title = `Trial ${trial.number}, at γ = ${number(trial.step_size)}`;
    const text = h("pre", { tabindex: 0 }, readable(log) || "It printed nothing.");
    const close = h("button", { onclick: () => dialog.close() }, "Close");
    const top = h("div", { class: "heading" }, h("h2", {}, title), close);
    const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, top, text);
    element.append(dialog);
    dialog.showModal();
    text.scrollTop = text.scrollHeight;
  }

  return { element, refresh };
}

const cells = (trial) => [
  `${trial.study.split("/")[1] ?? ""} ${trial.number}`,
  number(trial.step_size),
  badge(trial.verdict ?? "running"),
  number(trial.loss),
  whole(trial.steps),
  trial.purpose,
];

/** As a terminal would leave it: no colour codes, and only the last state of a progress bar. */
const readable = (log) =>
  log
    .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
