// What has been typed into the form, by dotted path. It outlives a reload and a visit elsewhere.

import { flattened, withoutDefaults } from "../specs.js";
import { typed } from "./values.js";

const KEY = "halfstep-draft";

export const savedDraft = () => JSON.parse(sessionStorage.getItem(KEY)) ?? {};

export const saveDraft = (draft) => sessionStorage.setItem(KEY, JSON.stringify(draft));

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
  return { ...draft, source: sourceOf(problem), modelChosen: true, optimizers: spec.optimizers };
}
