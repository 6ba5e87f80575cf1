// A job's trials, a page at a time.

import { get, latestOnly } from "../api.js";
import { action, alertLine, empty, fill, h, refill, table } from "../dom.js";
import { badge, whole } from "../words.js";
import { showLog } from "./log.js";

const PAGE = 50;

/** An element that loads the trials once it is opened, and `refresh` to load them again. */
export function trialPanel(job, signal) {
  const hasLogs = job.spec.problem.name === "command";
  const [list, errors] = [h("div"), alertLine()];
  const ontoggle = () => refresh().catch((error) => fill(errors, error.message));
  const summary = h("summary", {}, hasLogs ? "Trials and their logs" : "Trials");
  const element = h("details", { class: "card", ontoggle }, summary, errors, list);
  const refresh = latestOnly(signal, show);
  const openLog = latestOnly(signal, (signal, trial) => showLog(element, job, trial, signal));
  let offset = 0;

  async function show(signal) {
    if (!element.open) return;
    const page = await get(`/jobs/${job.id}/table`, signal, { offset, limit: PAGE });
    refill(list, page, () => (page.total ? listing(page) : empty("No trial has been stored.")));
  }

  function listing({ columns, rows, numbers, total }) {
    const turn = (text, to) => action(text, errors, () => ((offset = to), refresh()));
    const [trial, verdict] = [columns.indexOf("Trial"), columns.lastIndexOf("Verdict")];
    const cells = rows.map((row, index) => {
      const log = hasLogs && logButton(trial ? row[0] : "", numbers[index], row[trial + 1]);
      return row.with(trial, [row[trial], " ", log]).with(verdict, badge(row[verdict]));
    });
    return [
      table("Trials", columns, cells),
      h(
        "div",
        { class: "actions" },
        offset + PAGE < total && turn("Later", offset + PAGE),
        offset > 0 && turn("Earlier", offset - PAGE),
        `${whole(offset + 1)} to ${whole(offset + rows.length)} of ${whole(total)}`,
      ),
    ];
  }

  function logButton(study, number, stepSize) {
    // Each size of a prediction has a study such as `width=32`, which counts its trials from 0.
    const size = job.kind === "scale" ? parseFloat(study.split("=").at(-1)) : undefined;
    const label = study ? `${number} of ${study}` : `${number}`;
    const trial = { number, label, size, stepSize };
    const named = { "aria-label": `Log of trial ${label}`, class: "small" };
    return action("Log", errors, () => openLog(trial), named);
  }

  return { element, refresh };
}
