// The form that starts a job or saves a schedule.

import { get, newKey, submit } from "../api.js";
import { card, fill, guarded, h, heading } from "../dom.js";
import { Builder } from "../form/builder.js";
import { Data } from "../form/data.js";
import { draftOf, dropDraft, forgetProblem, savedDraft, saveDraft } from "../form/draft.js";
import { clearFaults, showFaults } from "../form/fields.js";
import { problemSection } from "../form/problem.js";
import { lastSection, repeats, saveSchedule, scheduleOf } from "../form/repeat.js";
import { STEERING, trainingSection } from "../form/training.js";
import { snippetPanel } from "../snippets.js";

const ABOUT =
  "halfstep finds the learning rate (step size γ) at which training diverges," +
  " then measures the best one below it.";
const TYPING_MS = 500;

export async function startView(root, { query, signal, go, rewrite }) {
  const [catalog, datasets] = await Promise.all([
    get("/catalog", signal),
    get("/datasets", signal),
  ]);
  const draft = await firstDraft(query, catalog, signal);
  // An edit keeps its address, so that it outlives a reload. Leaving it ends it.
  if (draft.editing) signal.addEventListener("abort", () => dropDraft(draft.editing));
  else rewrite("/");
  const data = new Data(draft, datasets, signal, redraw);
  const snippets = snippetPanel();
  // It outlives each drawing of the form, so that it stays busy while a job is being started.
  const button = h("button", { class: "primary" });
  let builder, key, typing;

  function redraw(delay = 0) {
    const focused = document.activeElement;
    const { selectionStart, selectionEnd } = focused;
    builder = new Builder(draft);
    const sections = [problemSection(builder, catalog, data), trainingSection(builder, catalog)];
    fill(
      form,
      [...sections, lastSection(draft, button)].map((section) => card("", section)),
    );
    const stops = [...form.querySelectorAll("input, select, summary, button")];
    const again = stops.find((stop) => identity(stop) === identity(focused));
    again?.focus({ preventScroll: true });
    if (again && selectionStart != null) again.setSelectionRange(selectionStart, selectionEnd);
    changed(delay);
  }

  function changed(delay) {
    key = newKey();
    saveDraft(draft);
    snippets.show(builder.spec(), { schedule: repeats(draft) && scheduleOf(draft) });
    clearTimeout(typing);
    typing = setTimeout(() => data.follow(builder.spec().problem), delay);
  }

  function oninput({ target }) {
    const { name, type, value } = target;
    if (!name) return; // The drop zone looks after its own controls.
    if (name === "problem.dataset") return data.choose(value);
    if (name !== "optimizers") draft[name] = name === "repeat" ? target.checked : value;
    if (name === "problem.name") draft.modelChosen = true;
    if (name === "source") draft.modelChosen = false;
    const picksAnother = name === "problem.name" && draft.source !== "data";
    if (picksAnother || name === "source" || name === "problem.command") forgetProblem(draft);
    data.touch(name);
    const redraws = type === "radio" || name === "repeat" || "redraws" in target.dataset;
    if (STEERING.includes(name)) return redraw(TYPING_MS);
    redraws ? redraw() : changed(type === "text" ? TYPING_MS : 0);
  }

  async function start() {
    clearFaults(form);
    if (draft.source === "data" && !(await data.zone.settled())) return;
    // The model may yet be chosen for the user, by a reading that is under way.
    await data.follow(builder.spec().problem);
    signal.throwIfAborted();
    if (!repeats(draft)) return go(`/jobs/${(await submit(builder.spec(), key)).id}`);
    const name = await saveSchedule(draft, builder.spec(), signal);
    signal.throwIfAborted();
    saveDraft({ ...draft, repeat: false });
    go(`/schedules/${name}`);
  }

  const onsubmit = guarded(start, (error) => showFaults(form, error));
  const form = h("form", { novalidate: true, oninput, onsubmit });
  const aside = card("The same request, to copy", snippets.element);
  const title = draft.editing ? `Edit the schedule ${draft.editing}` : "Which learning rate?";
  fill(root, heading(title, ABOUT), h("div", { class: "start" }, form, aside));
  query.has("dataset") ? data.choose(query.get("dataset")) : redraw();
}

/** What a control has in common with its successor, when the form is drawn again. */
function identity({ tagName, name, type, value, textContent }) {
  const isChoice = type === "radio" || type === "checkbox";
  return [tagName, name, isChoice && value, tagName === "SUMMARY" && textContent].join();
}

async function firstDraft(query, catalog, signal) {
  const find = (kind) => get(`/${kind}s/${encodeURIComponent(query.get(kind))}`, signal);
  if (query.has("job")) {
    const { spec, name } = await find("job");
    return draftOf({ ...spec, name }, catalog);
  }
  if (query.has("schedule")) {
    const { name, cron, timezone, spec } = await find("schedule");
    const own = { "schedule.name": name, "schedule.cron": cron, "schedule.timezone": timezone };
    return savedDraft(name) ?? { ...draftOf(spec, catalog), ...own, repeat: true, editing: name };
  }
  if (query.has("dataset")) return { source: "data" };
  const draft = { "problem.name": "rosenbrock", ...savedDraft() };
  return query.has("repeat") ? { ...draft, kind: "study", repeat: true } : draft;
}
