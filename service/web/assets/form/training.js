// The second half of the form: what to find out, and how to train.

import { h } from "../dom.js";
import { isNumber } from "../ranges.js";
import { fields, folded } from "./builder.js";
import { choices, field, select } from "./fields.js";
import { kindOf, kindsFor } from "./kinds.js";
import { varies, varyRows } from "./vary.js";

const integer = (description, more) => ({ type: "integer", description, ...more });
const SCHEMAS = {
  steps: integer("Use as many as you will train for.", { default: 1000 }),
  batch_size: integer("Rows to a step. By default all."),
  seed: integer("The same seed gives the same answer.", { default: 0 }),
  name: { type: "string", description: "A label, to find the job by." },
  validation: { type: "number", description: "The share of rows to hold out, to rank settings." },
  "hyperparameters.sampler": {
    enum: ["tpe", "random", "grid"],
    description: "Optuna’s sampler, to choose the values.",
  },
  "hyperparameters.trials": integer("The most combinations to try.", { label: "Combinations" }),
  "scale.sizes": {
    type: "array",
    items: { type: "number" },
    label: "Sizes to tune at",
    description: "At least three.",
  },
  "scale.to": { type: "number", label: "Size to predict at" },
  "scale.check": {
    type: "boolean",
    default: false,
    label: "Check the prediction",
    description: "Also search at that size, for a measured answer.",
  },
};
const ABOUT_NAMES = {
  command: "The server’s config.toml says which may vary.",
  external: "A keyword of your function, such as weight_decay.",
  builtIn: "A setting such as beta, l2 or batch_size.",
};
/** The search's settings that are not folded away. */
const UP_FRONT = { own: ["current", "max_runs", "thorough"], builtIn: ["current"] };
const LASSO_MODELS = ["least_squares", "logistic", "softmax"];
/** The fields on which it depends which optimizer is preselected. */
export const STEERING = ["problem.l1", "batch_size"];
const OWN_STEPS = integer("By default your code runs to its end.");

export function trainingSection(builder, catalog) {
  const { draft } = builder;
  const [ownCode, hasRows] = [draft.source === "code", draft.source === "data"];
  const [kind, kinds] = [kindOf(draft), kindsFor(draft)];
  const top = (key, schema = SCHEMAS[key]) => builder.setting(key, schema);
  builder.provide("kind", () => (kind === "study" ? undefined : kind));
  const command = catalog.commands.find(({ name }) => name === builder.spec().problem.command);
  const [method, ofMethod] = ownCode ? [] : optimizers(builder, catalog, kind);
  const sizes = kind === "scale" && ladder(builder, command);
  const fixed = (key) => builder.spec().scale?.over !== key;
  const length = [
    fixed("steps") && top("steps", ownCode ? OWN_STEPS : undefined),
    hasRows && fixed("batch_size") && top("batch_size"),
  ];
  const [search, ofSearch] = kind === "run" ? [] : searches(builder, catalog, kind, ownCode);
  const holdsOut = hasRows && (kind === "study" || kind === "scale");
  return [
    kinds.length > 1
      ? choices("radio", "kind", "What do you want to know?", kinds, [kind])
      : h("h2", {}, "How to search"),
    fields(sizes),
    fields(method, length, search, top("name")),
    kind === "study" &&
      folded("Weight decay and other hyperparameters", draft, others(builder, command, ownCode)),
    folded("Optimizer settings", draft, fields(ofMethod)),
    folded("Search", draft, fields(ofSearch)),
    folded(
      ownCode ? "Seed" : "Constraint, seed and more",
      draft,
      fields(!ownCode && constraints(builder, catalog)),
      fields(top("seed"), holdsOut && top("validation")),
    ),
  ];
}

function others(builder, command, ownCode) {
  const about = ABOUT_NAMES[command ? "command" : ownCode ? "external" : "builtIn"];
  const rows = varyRows(builder, { offered: command?.vary, about, ownCode });
  const more = ["hyperparameters.sampler", "hyperparameters.trials"];
  const how = () => fields(more.map((path) => builder.setting(path, SCHEMAS[path])));
  return [rows, varies(builder.draft) && how()];
}

function ladder(builder, command) {
  const { source, "problem.name": problem } = builder.draft;
  const offered = Object.entries(command?.vary ?? {});
  const all = (are) =>
    offered.filter(([, { values, low, high }]) => (values ?? [low, high]).every(are));
  // A size is mostly a whole number, so those come first.
  const numbers = [...all(Number.isInteger), ...all(isNumber)].map(([name]) => name);
  const ofTables = source === "data" ? [problem === "mlp" && "hidden", "batch_size"] : [];
  const names = [...numbers, ...ofTables, "steps"].filter(Boolean);
  const over = select("scale.over", [...new Set(names)], builder.draft["scale.over"]);
  over.dataset.redraws = "";
  builder.provide("scale.over", () => over.value);
  const setting = (path, example) => builder.setting(path, SCHEMAS[path], { example });
  return [
    field("What grows", over),
    setting("scale.sizes", "such as 32, 64, 128"),
    setting("scale.to", "such as 512"),
    setting("scale.check"),
  ];
}

function constraints(builder, { constraints }) {
  const [choice, entry] = builder.part("constraint", "Constraint", constraints, { none: "none" });
  return [choice, builder.settings("constraint", entry)];
}

/** The fields to show at once, and those to fold away. */
function searches(builder, catalog, kind, ownCode) {
  const [choice, entry] = builder.part("search", "Search", catalog.searches);
  const first = kind === "compare" ? [] : UP_FRONT[ownCode ? "own" : "builtIn"];
  const those = (shown) => builder.settings("search", entry, (k) => first.includes(k) === shown);
  return [those(true), [choice, those(false)]];
}

/** As the server chooses for a spec that names no optimizer. */
function usualOptimizer({ draft }) {
  const lasso = draft.source === "data" && LASSO_MODELS.includes(draft["problem.name"]);
  const plain = !draft.batch_size && !varies(draft);
  return lasso && plain && Number(draft["problem.l1"]) > 0 ? "fista" : "gd";
}

/** The fields to show at once, and those to fold away. */
function optimizers(builder, catalog, kind) {
  if (kind === "compare") return [contenders(builder, catalog)];
  const needsNoRate = kind === "run" || (kind === "study" && varies(builder.draft));
  const usable = catalog.optimizers.filter(({ tunable }) => tunable || needsNoRate);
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
