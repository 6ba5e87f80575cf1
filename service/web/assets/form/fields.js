// Labelled controls, and the server's refusals beside them.

import { fill, h } from "../dom.js";

let made = 0;

export function field(label, control, help) {
  const id = (control.id = `field-${++made}`);
  control.setAttribute("aria-describedby", `${id}-error ${id}-help`);
  return h(
    "div",
    { class: "field", "data-path": control.name },
    h("label", { for: id }, label),
    control,
    h("p", { class: "error", id: `${id}-error` }),
    h("p", { class: "muted", id: `${id}-help` }, help),
  );
}

/** Each of `options` is a value, or a value and its text. */
export function select(name, options, chosen) {
  const items = options.map((option) => {
    const [value, text = value] = [option].flat();
    return h("option", { value, selected: value === chosen }, text);
  });
  return h("select", { name }, items);
}

/** Radio buttons or check boxes. Each of `options` is a value, its text and a line about it. */
export function choices(type, name, legend, options, chosen) {
  const items = options.map(([value, text, about]) =>
    h(
      "label",
      {},
      h("input", { type, name, value, checked: chosen.includes(value) }),
      h("span", {}, text, about && h("small", {}, about)),
    ),
  );
  return h(
    "fieldset",
    { class: `field choices ${type}`, "data-path": name },
    h("legend", {}, legend),
    h("div", {}, items),
    h("p", { class: "error", role: "alert" }),
  );
}

export function clearFaults(form) {
  for (const line of form.querySelectorAll(".field > .error, .general")) fill(line);
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** Put each fault beside its field, or else in the form's `.general` line, and go to the first. */
export function showFaults(form, { faults = [], message }) {
  clearFaults(form);
  const homeless = faults.length ? [] : [message];
  const controls = [];
  for (const fault of faults) {
    const home = homeOf(form, fault.field);
    if (!home) {
      homeless.push([fault.field, fault.message].filter(Boolean).join(": "));
      continue;
    }
    home.querySelector(".error").append(`${fault.message}\n`);
    home.closest("details")?.setAttribute("open", "");
    controls.push(Object.assign(home.querySelector("[name]"), { ariaInvalid: "true" }));
  }
  if (homeless.length) fill(form.querySelector(".general"), homeless.join("\n"));
  controls[0]?.focus();
}

/** The field at a dotted path, or the nearest that holds it: `problem.x0` for `problem.x0.1`. */
function homeOf(form, path) {
  const fields = [...form.querySelectorAll(".field")];
  const at = (wanted) => fields.find((each) => each.dataset.path === wanted);
  for (const parts = path.split("."); parts.length; parts.pop()) {
    const found = at(parts.join(".")) ?? at([...parts, "name"].join("."));
    if (found) return found;
  }
}
