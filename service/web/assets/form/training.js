// The second half of the form: what to find out, and how to train.

import { h } from "../dom.js";
import { fields, folded } from "./builder.js";
import { choices } from "./fields.js";

const KINDS = [
  ["study", "The learning rate", "The best one that is safely stable"],
  ["compare", "The best optimizer", "Tune several, and rank them"],
  ["run", "How one run goes", "At a learning rate that you give"],
];
const integer = (description, more) => ({ type: "integer", description, ...more });
const SCHEMAS = {
  steps: integer("Use as many as you will train for.", { default: 1000 }),
  batch_size: integer("Rows to a step. By default all."),
  seed: integer("The same seed gives the same answer.", { default: 0 }),
  name: { type: "string", description: "A label, to find the job by." },
  validation: { type: "number", description: "The share of rows to hold out, to rank settings." },
  hyperparameters: {
    type: "object",
    description: 'Other settings to search, as JSON: {"space": {"beta": [0.5, 0.9]}}',
  },
};
/** The search's settings that are not folded away. */
const UP_FRONT = { own: ["current", "max_runs", "thorough"], builtIn: ["current"] };
const LASSO_MODELS = ["least_squares", "logistic", "softmax"];
/** The fields on which it depends which optimizer is preselected. */
export const STEERING = ["problem.l1", "batch_size", "hyperparameters"];
const OWN_STEPS = integer("By default your code runs to its end.");

export function trainingSection(builder, catalog) {
  const { draft } = builder;
  const [ownCode, hasRows] = [draft.source === "code", draft.source === "data"];
  const kind = ownCode ? "study" : (draft.kind ?? "study");
  const top = (key, schema = SCHEMAS[key]) => builder.setting(key, schema);
  builder.provide("kind", () => (kind === "study" ? undefined : kind));
  const [method, ofMethod] = ownCode ? [] : optimizers(builder, catalog, kind);
  const length = [top("steps", ownCode ? OWN_STEPS : undefined), hasRows && top("batch_size")];
  const [search, ofSearch] = kind === "run" ? [] : searches(builder, catalog, kind, ownCode);
  const others = kind === "study" &&
    !ownCode && [top("hyperparameters"), hasRows && top("validation")];
  return [
    ownCode
      ? h("h2", {}, "How to search")
      : choices("radio", "kind", "What do you want to know?", KINDS, [kind]),
    fields(method, length, search, top("name")),
    folded("Optimizer settings", draft, fields(ofMethod)),
    folded("Search", draft, fields(ofSearch)),
    folded(
      ownCode ? "Seed" : "Constraint, seed and more",
      draft,
      fields(!ownCode && constraints(builder, catalog)),
      fields(top("seed"), others),
    ),
  ];
}

function constraints(builder, { constraints }) {
  const [choice, entry] = builder.part("constraint", "Constraint", constraints, { none: "none" });
  return [choice, builder.settings("constraint", entry)];
}

/** The fields to show at once, and those to fold away. */
function searches(builder, catalog, kind, ownCode) {
  const [choice, entry] = builder.part("search", "Search", catalog.searches);
  const first = kind === "study" ? UP_FRONT[ownCode ? "own" : "builtIn"] : [];
  const those = (shown) => builder.settings("search", entry, (k) => first.includes(k) === shown);
  return [those(true), [choice, those(false)]];
}

/** As the server chooses for a spec that names no optimizer. */
function usualOptimizer({ draft }) {
  const lasso = draft.source === "data" && LASSO_MODELS.includes(draft["problem.name"]);
  const plain = !draft.batch_size && !draft.hyperparameters;
  return lasso && plain && Number(draft["problem.l1"]) > 0 ? "fista" : "gd";
}

/** The fields to show at once, and those to fold away. */
function optimizers(builder, catalog, kind) {
  if (kind === "compare") return [contenders(builder, catalog)];
  const usable = catalog.optimizers.filter(({ tunable }) => tunable || kind === "run");
  const usual = usualOptimizer(builder);
  const [choice, entry] = builder.part("optimizer", "Optimizer", usable, { usual });
  const stepSize =
    kind === "run" && builder.settings("optimizer", entry, (key) => key === "step_size");
  return [[choice, stepSize], builder.settings("optimizer", entry, (key) => key !== "step_size")];
}

function contenders(builder, catalog) {
  const { draft } = builder;
  const nameOf = (entry) => entry.name ?? entry;
  const options = catalog.optimizers.map(({ name }) => [name, name]);
  const legend = "Optimizers: tick none for all that apply";
  const boxes = choices(
    "checkbox",
    "optimizers",
    legend,
    options,
    draft.optimizers?.map(nameOf) ?? [],
  );
  // Entries from an earlier job keep their settings.
  boxes.addEventListener("input", ({ target: { value, checked } }) => {
    const others = (draft.optimizers ?? []).filter((entry) => nameOf(entry) !== value);
    draft.optimizers = checked ? [...others, value] : others;
  });
  builder.provide("optimizers", () => (draft.optimizers?.length ? draft.optimizers : undefined));
  boxes.classList.add("wide");
  return boxes;
}
