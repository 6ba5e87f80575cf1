// Builds elements. A string is always added as text, so nothing a user wrote can become markup.

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Fill an element again only if `state` has changed, and keep the keyboard's place in it. */
export function refill(element, state, build) {
  const key = JSON.stringify(state);
  if (element.shownState === key) return;
  element.shownState = key;
  const stops = () => [...element.querySelectorAll("a, button, input, [tabindex]")];
  const focused = document.activeElement;
  const index = stops().indexOf(focused);
  fill(element, build());
  if (index < 0) return;
  const same = stops().find((stop) => stop.outerHTML === focused.outerHTML);
  (same ?? stops()[index] ?? stops()[0])?.focus({ preventScroll: true });
}

export const link = (href, text, attributes = {}) => h("a", { href, ...attributes }, text);

export const card = (title, ...children) =>
  h("section", { class: "card" }, title && h("h2", {}, title), children);

export const muted = (...children) => h("p", { class: "muted" }, children);

export const empty = (...children) => h("p", { class: "empty" }, children);

export const warning = (...children) => h("div", { class: "warning" }, children);

export const alertLine = () => h("p", { class: "error", role: "alert" });

export function table(title, columns, rows) {
  const head = h(
    "tr",
    {},
    columns.map((column) => h("th", { scope: "col" }, column)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  const grid = h("table", {}, h("thead", {}, head), h("tbody", {}, body));
  return h("div", { class: "scroll", role: "group", tabindex: 0, "aria-label": title }, grid);
}

/** Wrap a handler so that it never runs twice at once, and `failed` hears of its errors. */
export function guarded(work, failed) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const source = event.submitter ?? event.currentTarget;
    busy = true;
    source.ariaBusy = "true";
    try {
      await work(event);
    } catch (error) {
      if (error.name !== "AbortError") failed(error);
    } finally {
      busy = false;
      source.ariaBusy = null;
    }
  };
}

/** A button whose failure is told in the `errors` line. */
export function action(text, errors, work, attributes = {}) {
  const start = () => fill(errors) && work();
  const onclick = guarded(start, (error) => fill(errors, error.message));
  return h("button", { type: "button", onclick, ...attributes }, text);
}

export function copyButton(source) {
  async function onclick() {
    getSelection().selectAllChildren(source);
    // There is no clipboard on plain HTTP from another machine; the text is then left selected.
    const copied = await navigator.clipboard?.writeText(source.textContent).then(
      () => true,
      () => false,
    );
    if (copied) getSelection().removeAllRanges();
    fill(button, copied ? "Copied" : "Press Ctrl+C");
    setTimeout(() => fill(button, "Copy"), 2000);
  }
  const button = h("button", { type: "button", onclick, "aria-live": "polite" }, "Copy");
  return button;
}

export function codeBlock(text) {
  const code = h("pre", {}, text);
  return h("div", { class: "code" }, code, copyButton(code));
}

export function heading(title, about, ...actions) {
  document.title = `${title} · halfstep`;
  const words = h("div", {}, h("h1", {}, title), muted(about));
  return h("div", { class: "heading" }, words, h("div", { class: "actions" }, actions));
}
