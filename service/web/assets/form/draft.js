// What has been typed into the form, by dotted path. It outlives a reload and a visit elsewhere.

import { flattened, withoutDefaults } from "../specs.js";
import { typed } from "./values.js";
import { draftOfSpace } from "./vary.js";

const OF_ONE_PROBLEM =
  /^(problem\.x0|constraint\..*|search\.(low|high|start)|(hyperparameters|vary)\..*|scale\.over)$/;

/** A schedule that is being `edited` has a draft of its own. */
const keyOf = (edited = "") => `halfstep-draft/${edited}`;

export const savedDraft = (edited) => JSON.parse(sessionStorage.getItem(keyOf(edited)));

export const saveDraft = (draft) =>
  sessionStorage.setItem(keyOf(draft.editing), JSON.stringify(draft));

export const dropDraft = (edited) => sessionStorage.removeItem(keyOf(edited));

/** Take out what was meant for another problem, such as its start point and constraint. */
export function forgetProblem(draft) {
  for (const path of Object.keys(draft)) if (OF_ONE_PROBLEM.test(path)) delete draft[path];
}

/** Which of the form's four ways to give a problem holds this entry of the catalog. */
export function sourceOf({ name, settings }) {
  if ("dataset" in settings) return "data";
  if ("expression" in settings) return "formula";
  return ["command", "external"].includes(name) ? "code" : "test";
}

/** The draft that gives a stored spec. */
export function draftOf(spec, catalog) {
  const given = flattened(withoutDefaults(spec, catalog));
  const draft = Object.fromEntries(given.map(([path, value]) => [path, typed(value)]));
  const problem = catalog.problems.find(({ name }) => name === spec.problem.name);
  const chosen = { source: sourceOf(problem), modelChosen: true, optimizers: spec.optimizers };
  return { ...draft, ...draftOfSpace(spec.hyperparameters?.space), ...chosen };
}
