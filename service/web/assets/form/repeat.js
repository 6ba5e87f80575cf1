// The end of the form: start the job now, or save it as a schedule.

import { get, Refusal, send } from "../api.js";
import { h } from "../dom.js";
import { fields } from "./builder.js";
import { field } from "./fields.js";
import { kindOf } from "./kinds.js";

const USUAL = {
  "schedule.cron": "0 3 * * *",
  "schedule.timezone": Intl.DateTimeFormat().resolvedOptions().timeZone,
};

const VERBS = { run: "Run", compare: "Compare", scale: "Predict the learning rate" };

export const repeats = (draft) => Boolean(draft.repeat) && kindOf(draft) === "study";

export function lastSection(draft, button) {
  const text = (label, name, help) =>
    field(label, h("input", { name, value: draft[name], placeholder: USUAL[name] }), help);
  const box = h("input", { type: "checkbox", name: "repeat", checked: repeats(draft) });
  const verb = VERBS[kindOf(draft)];
  button.textContent = repeats(draft) ? "Save the schedule" : (verb ?? "Find the learning rate");
  return [
    !verb && h("label", { class: "tick" }, box, "Repeat on a schedule"),
    repeats(draft) &&
      fields(
        text("Schedule name", "schedule.name", "Letters, digits, dots and dashes."),
        text("When", "schedule.cron", "Minute, hour, day, month and weekday; or @daily, @hourly."),
        text("Time zone", "schedule.timezone"),
      ),
    h("p", { class: "error general", role: "alert" }),
    button,
  ];
}

export function scheduleOf(draft) {
  const given = (key) => draft[`schedule.${key}`]?.trim() || (USUAL[`schedule.${key}`] ?? "");
  return { name: given("name"), cron: given("cron"), timezone: given("timezone") };
}

/** Save the draft's schedule, and give its name. Faults get the paths of this form's fields. */
export async function saveSchedule(draft, spec, signal) {
  const { name, cron, timezone } = scheduleOf(draft);
  if (!/^\w[^/]*$/.test(name)) throw badName("give a name of letters and digits, such as nightly");
  const taken = (await get("/schedules", signal)).some((schedule) => schedule.name === name);
  if (taken && name !== draft.editing) throw badName("another schedule has this name");
  try {
    const path = `/schedules/${encodeURIComponent(draft.editing ?? name)}`;
    await send("PUT", path, { cron, timezone, spec });
    if (draft.editing && name !== draft.editing) await send("POST", `${path}/rename`, { name });
    return name;
  } catch (error) {
    for (const fault of error.faults ?? []) {
      const own = ["name", "cron", "timezone"].includes(fault.field);
      fault.field = own ? `schedule.${fault.field}` : fault.field.replace(/^spec\.?/, "");
    }
    throw error;
  }
}

const badName = (message) =>
  new Refusal(422, { detail: message, faults: [{ field: "schedule.name", message }] });
