// The first half of the form: what to train.

import { codeBlock, h, muted } from "../dom.js";
import { fields, folded } from "./builder.js";
import { sourceOf } from "./draft.js";
import { choices, field, select } from "./fields.js";

const SOURCES = [
  ["test", "Test problem", "To try it out"],
  ["formula", "Formula", "A loss in x1, x2, …"],
  ["data", "Data file", "Fit a model to a table"],
  ["code", "Your code", "Any training loop"],
];
/** A request may set no more of a command than this: the rest is in the server's config.toml. */
const OF_COMMANDS = ["metric", "maximize", "timeout"];
const INSTALL = [
  "To get the command, run ",
  h("code", {}, "pipx install ."),
  " in a clone of halfstep. A PyTorch script is tuned as it is; give any other its rate as",
  " {step_size}. This page lists the study if it runs on the server’s machine, with the same home.",
];

/** `data` holds the uploads, the drop zone and the preview, which outlive each drawing. */
export function problemSection(builder, catalog, data) {
  const source = (builder.draft.source ??= "test");
  const entries = catalog.problems.filter((entry) => sourceOf(entry) === source);
  const body = { test, formula, data: table, code }[source](builder, entries, { catalog, data });
  return [choices("radio", "source", "What do you want to train?", SOURCES, [source]), body];
}

function test(builder, entries) {
  const [choice, entry] = builder.part("problem", "Problem", entries);
  return fields(choice, builder.settings("problem", entry));
}

function formula(builder, [entry]) {
  builder.provide("problem.name", () => entry.name);
  const example = "such as abs(x1) + x2^2";
  const expression = builder.setting("problem.expression", entry.settings.expression, { example });
  expression.classList.add("wide");
  return fields(
    expression,
    builder.settings("problem", entry, (key) => key !== "expression"),
  );
}

function table(builder, entries, { data }) {
  const chosen = builder.draft["problem.dataset"] ?? "";
  const names = new Set([...data.names(), chosen].filter(Boolean));
  const control = select("problem.dataset", [["", "choose one…"], ...names], chosen);
  const upload = field(
    "Dataset",
    control,
    !chosen && "Upload a file above, or pick an earlier one.",
  );
  const [model, entry] = builder.part("problem", "Model", entries, { help: data.suggestModel() });
  builder.provide("problem.dataset", () => chosen || undefined);
  if (!chosen) return [data.zone.element, fields(upload)];
  const { target, standardize } = entry.settings;
  const columns = target && data.columns();
  const main = [
    columns && builder.setting("problem.target", target, { options: columns }),
    standardize && builder.setting("problem.standardize", standardize),
  ];
  const shown = ["dataset", "standardize", columns && "target"];
  const rest = builder.settings("problem", entry, (key) => !shown.includes(key));
  const more = folded("Reading, columns and penalties", builder.draft, fields(rest));
  return [data.zone.element, fields(upload, main[0], model, main[1]), data.showFor(target), more];
}

function code(builder, entries, { catalog }) {
  const commands = catalog.commands.map(({ name }) => name);
  const usable = entries.filter(({ name }) => name !== "command" || commands.length);
  const [choice, entry] = builder.part("problem", "How it runs", usable);
  builder.draft["problem.name"] = entry.name;
  const isCommand = entry.name === "command";
  const control = select("problem.command", commands, builder.draft["problem.command"]);
  control.dataset.redraws = "";
  if (isCommand) builder.provide("problem.command", () => control.value);
  const wanted = (key) => (isCommand ? OF_COMMANDS.includes(key) : key !== "resources");
  const command = isCommand && field("Command", control, "From the server’s config.toml.");
  return [
    h("p", { class: "lead" }, "Run this beside your script, and watch the study under Jobs:"),
    codeBlock("halfstep tune -- python train.py"),
    muted(INSTALL),
    h("p", { class: "lead" }, "Or start a study from here:"),
    fields(choice, command, builder.settings("problem", entry, wanted)),
  ];
}
