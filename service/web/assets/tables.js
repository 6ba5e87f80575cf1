// Uploads a file, and shows a table as the server read it.

import { send } from "./api.js";
import { alertLine, fill, h, muted, table } from "./dom.js";
import { bytes, counted } from "./words.js";

const SHOWN_COLUMNS = 60;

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

/** A place to drop or choose a file. `nameOf(file)` names it, and `done` gets the new dataset. */
export function dropZone(text, nameOf, done) {
  const [errors, status] = [alertLine(), h("p", { class: "muted", role: "status" })];
  async function upload(file) {
    zone.classList.remove("over");
    if (!file) return;
    fill(errors);
    fill(status, `Uploading and reading ${file.name}, ${bytes(file.size)}…`);
    try {
      await done(await send("PUT", `/datasets/${await nameOf(file)}`, file));
    } catch (error) {
      if (error.name !== "AbortError") fill(errors, `${file.name}: ${error.message}`);
    }
    fill(status);
    input.value = "";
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
  return h("div", {}, zone, status, errors);
}

export function preview(info) {
  const columns = info.columns.slice(0, SHOWN_COLUMNS);
  const heads = columns.map(({ name, kind, missing }) => [
    name,
    h("small", {}, missing ? `${kind}, ${missing} missing` : kind),
  ]);
  const rows = info.preview.map((row) => row.slice(0, SHOWN_COLUMNS));
  const summary = [
    `Read as ${info.format}: ${counted(info.rows, "row")}`,
    info.sparse_features == null
      ? counted(info.columns.length, "column")
      : `a target and ${counted(info.sparse_features, "sparse feature")}`,
    info.columns.length > SHOWN_COLUMNS && `of which the first ${SHOWN_COLUMNS} are shown`,
  ];
  return h(
    "div",
    { class: "preview" },
    muted(`${summary.filter(Boolean).join(", ")}.`),
    table("The first rows", heads, rows),
    info.faults.map((fault) => h("p", { class: "error" }, fault)),
    h(
      "ul",
      { class: "notes" },
      info.notes.map((note) => h("li", {}, note)),
    ),
  );
}
