// Uploads a file, and shows a table as the server read it.

import { send } from "./api.js";
import { action, alertLine, fill, h, muted, table } from "./dom.js";
import { field } from "./form/fields.js";
import { bytes, counted, whole } from "./words.js";

const SHOWN_COLUMNS = 60;
const MOST_NOTES = 12;

/** A name that no dataset has: an upload under a taken one would change what its schedules read. */
export function freeName(file, datasets) {
  const words = file.name
    .replace(/(?<=.)\.[^.]*$/, "")
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/\w[\w-]*/g);
  const stem =
    (words ?? [])
      .join("-")
      .replace(/^[_-]+/, "")
      .slice(0, 80) || "data";
  const taken = new Set(datasets.map(({ name }) => name));
  let name = stem;
  for (let copy = 2; taken.has(name); copy++) name = `${stem}-${copy}`;
  return name;
}

/**
 * A place to drop or choose a file. `nameOf(file)` names it, and `done` gets the new dataset.
 * `settled()` waits for an upload under way, and says whether all went well.
 */
export function dropZone(text, nameOf, done) {
  const [errors, retry] = [alertLine(), h("div", { class: "retry" })];
  const status = h("p", { class: "muted", role: "status" });
  let underWay;

  function upload(file, query = "") {
    zone.classList.remove("over");
    if (!file) return;
    // One after another, so that the file that was given last is the one that counts.
    const own = (underWay = Promise.resolve(underWay).then(() => store(file, query)));
    own.then(() => underWay === own && (underWay = undefined));
  }

  async function store(file, query) {
    [errors, retry].forEach((element) => fill(element));
    fill(status, `Uploading and reading ${file.name}, ${bytes(file.size)}…`);
    try {
      await done(await send("PUT", `/datasets/${await nameOf(file)}${query}`, file));
      return true;
    } catch (error) {
      if (error.name !== "AbortError") fill(errors, `${file.name}: ${error.message}`);
      if (error.status === 422 && file.size) fill(retry, skipping(file));
      return false;
    } finally {
      fill(status);
      input.value = "";
    }
  }

  function skipping(file) {
    const lines = h("input", { type: "number", min: 0 });
    const again = action("Upload again", errors, () => upload(file, `?skip_rows=${+lines.value}`));
    lines.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), again.click());
    return [field("Lines above the table", lines, "If it starts further down."), again];
  }

  const input = h("input", {
    type: "file",
    class: "unseen",
    onchange: () => upload(input.files[0]),
  });
  const events = {
    ondragover: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    ondrop: (event) => upload(event.dataTransfer.files[0]),
  };
  const kinds = h(
    "span",
    { class: "muted" },
    "CSV or other delimited text, Excel, Parquet, LIBSVM",
  );
  const zone = h("label", { class: "drop", ...events }, input, h("strong", {}, text), kinds);
  return { element: h("div", {}, zone, status, errors, retry), settled: () => underWay ?? true };
}

/** A table's first rows. With `use`, it also says what a model would take of them. */
export function preview({ info, use, fault }) {
  const leftOut = new Map(
    use?.columns.filter(({ action }) => action === "dropped").map(({ name, why }) => [name, why]),
  );
  const roleOf = (name) =>
    name === use.target ? "target" : leftOut.has(name) ? "left out" : "used";
  const columns = info.columns.slice(0, SHOWN_COLUMNS);
  const heads = columns.map(({ name, kind, missing }) => [
    name,
    h("small", {}, missing ? `${kind}, ${missing} missing` : kind),
    use && h("small", { class: roleOf(name) }, roleOf(name)),
  ]);
  const rows = info.preview.map((row) => row.slice(0, SHOWN_COLUMNS));
  const summary = [
    `Read as ${info.format}: ${counted(info.rows, "row")}`,
    info.sparse_features == null
      ? counted(info.columns.length, "column")
      : `a target and ${counted(info.sparse_features, "sparse feature")}`,
    info.columns.length > SHOWN_COLUMNS && `of which the first ${SHOWN_COLUMNS} are shown`,
  ];
  const faults = use ? [] : fault ? [fault] : info.faults;
  const notes = [
    ...info.notes,
    ...[...leftOut].slice(0, MOST_NOTES).map(([name, why]) => `Left out “${name}”: ${why}.`),
    ...(use?.dropped_rows ?? [])
      .slice(0, MOST_NOTES)
      .map(({ count, why }) => `Lost ${counted(count, "row")}: ${why}.`),
  ];
  return h(
    "div",
    { class: "preview" },
    muted(`${summary.filter(Boolean).join(", ")}.`),
    table("The first rows", heads, rows),
    use && h("p", {}, trainedOn(use)),
    faults.map((text) => h("p", { class: "error" }, text)),
    h(
      "ul",
      { class: "notes" },
      notes.map((note) => h("li", {}, note)),
    ),
  );
}

const trainedOn = ({ target, features, rows, rows_read }) =>
  `It predicts “${target}” from ${counted(features, "feature")},` +
  ` on ${whole(rows)} of ${counted(rows_read, "row")}.`;
