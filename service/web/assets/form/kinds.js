// What the form can be asked to find out.

const KINDS = [
  ["study", "The learning rate", "The best one that is safely stable"],
  ["scale", "For a larger size", "Tune small, and predict the rate"],
  ["compare", "The best optimizer", "Tune several, and rank them"],
  ["run", "How one run goes", "At a learning rate that you give"],
];

/** Those that apply to the draft's problem. */
export function kindsFor({ source, "problem.name": problem }) {
  if (source !== "code") return KINDS;
  return KINDS.slice(0, problem === "command" ? 2 : 1);
}

export const kindOf = (draft) =>
  kindsFor(draft).some(([kind]) => kind === draft.kind) ? draft.kind : "study";
