// The list of uploads, and one upload.

import { get, send } from "../api.js";
import { action, alertLine, card, fill, go, heading, link } from "../dom.js";
import { dropZone, freeName, preview } from "../tables.js";
import { bytes, time, whole } from "../words.js";
import { namedList } from "./named-list.js";

const COLUMNS = ["Dataset", "Rows", "Size", "Version", "Uploaded"];

const cellsOf = ({ name, info, size, version, created_at }) => [
  link(`#/datasets/${name}`, name),
  `${whole(info.rows)} rows`,
  bytes(size),
  `version ${version}`,
  time(created_at),
];

export async function datasetList(root, { signal }) {
  const nothing = "No datasets yet. Drop a file above to add the first.";
  const list = namedList("Datasets", COLUMNS, cellsOf, nothing);
  list.show(await get("/datasets", signal));
  const zone = dropZone(
    "Drop a file here, or choose one",
    async (file) => freeName(file, await get("/datasets", signal)),
    ({ name }) => signal.aborted || go(`/datasets/${name}`),
  );
  fill(root, heading("Datasets", "Tables to train on."), card("", zone, list.element));
}

export async function datasetView(root, { name, signal }) {
  const errors = alertLine();

  async function remove() {
    if (!confirm(`Delete every version of ${name}?`)) return;
    await send("DELETE", `/datasets/${name}`);
    go("/datasets");
  }

  function show({ info, version, size, created_at }) {
    const about = [`Version ${version} · ${bytes(size)} · `, time(created_at)];
    const actions = [
      link(`#/?dataset=${name}`, "Find a step size", { class: "button primary" }),
      link(`#/jobs?dataset=${name}`, "Its jobs", { class: "button" }),
      action("Delete", errors, remove),
    ];
    const zone = dropZone("Drop a new version here, or choose one", () => name, show);
    fill(root, heading(name, about, actions), errors, card("", preview(info)), card("", zone));
  }

  show(await get(`/datasets/${name}`, signal));
}
