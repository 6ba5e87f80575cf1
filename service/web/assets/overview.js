// Shows an overview from the server: the answer, its tables and its figures.

import { latestOnly } from "./api.js";
import { card, codeBlock, fill, h, muted, refill, table, warning } from "./dom.js";
import { draw } from "./report/draw.js";

let loading;

/** The library is large, so only views with figures wait for it. */
function loadPlotly() {
  loading ??= new Promise((onload) => {
    const onerror = () => {
      loading = undefined;
      setTimeout(() => onload(loadPlotly()), 2000);
    };
    document.head.append(h("script", { src: "/assets/plotly/plotly.min.js", onload, onerror }));
  });
  return loading;
}

/** An element, and `show` to put an overview in it, any number of times. */
export function overviewPanel(signal, ...extras) {
  const [lead, rest, tables] = [h("div", { "aria-live": "polite" }), h("div"), h("div")];
  const answer = h("section", { hidden: true }, lead, extras, rest);
  const figures = h("div", { class: "figures" });
  const frames = new Map();
  const showFigures = latestOnly(signal, drawAll);
  signal.addEventListener("abort", () => frames.forEach(({ plot }) => window.Plotly?.purge(plot)));

  async function show(overview) {
    const { tone, headline, warnings, reason, line, printed, advice, facts, notes } = overview;
    Object.assign(answer, { hidden: false, className: `card answer ${tone}` });
    refill(lead, [headline, warnings, reason, line, printed, advice], () => [
      h("h2", {}, headline),
      warnings.map((text) => warning(text)),
      h("p", { class: "reason" }, reason),
      line && [h("p", {}, `${overview.before_line}:`), codeBlock(line)],
      h("pre", {}, printed),
      muted(advice),
    ]);
    refill(rest, [facts, notes], () => [
      h("dl", { class: "facts" }, facts.map(factItem)),
      h(
        "ul",
        { class: "notes" },
        notes.map((note) => h("li", {}, note)),
      ),
    ]);
    refill(tables, overview.tables, () =>
      overview.tables.map(({ title, columns, rows }) => card(title, table(title, columns, rows))),
    );
    await showFigures(overview.figures);
  }

  async function drawAll(signal, list) {
    for (const { name, title } of list) {
      if (!frames.has(name)) frames.set(name, frame());
      fill(frames.get(name).title, title);
    }
    const names = list.map(({ name }) => name);
    refill(figures, names, () => names.map((name) => frames.get(name).element));
    if (list.length) await loadPlotly();
    for (const figure of list) {
      signal.throwIfAborted();
      const { plot, caption } = frames.get(figure.name);
      fill(caption, figure.caption);
      await draw(plot, figure);
      // A figure that comes or goes changes the width of the others, and a new panel its height.
      const { clientWidth: width, clientHeight: height } = plot.querySelector("svg");
      if (width !== plot.clientWidth || height !== plot.clientHeight) Plotly.Plots.resize(plot);
    }
  }

  return { element: h("div", {}, answer, tables, figures), show };
}

const factItem = ({ label, value, detail }) =>
  h("div", {}, h("dt", {}, label), h("dd", {}, value), h("dd", {}, detail));

function frame() {
  const [title, plot, caption] = [h("h2"), h("div", { class: "plot" }), h("figcaption")];
  return { element: h("figure", { class: "card" }, title, plot, caption), title, plot, caption };
}
