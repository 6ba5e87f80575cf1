// The list of uploads, and one upload.

import { get, latestOnly, send } from "../api.js";
import { action, alertLine, card, fill, heading, link, muted } from "../dom.js";
import { typed } from "../form/values.js";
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

export async function datasetList(root, { signal, go }) {
  const nothing = "No datasets yet. Drop a file above to add the first.";
  const list = namedList("Datasets", COLUMNS, cellsOf, nothing);
  list.show(await get("/datasets", signal));
  const zone = dropZone(
    "Drop a file here, or choose one",
    async (file) => freeName(file, await get("/datasets", signal)),
    ({ name }) => go(`/datasets/${name}`),
  );
  fill(root, heading("Datasets", "Tables to train on."), card("", zone.element, list.element));
}

export async function datasetView(root, { name, signal, go }) {
  const [path, errors] = [`/datasets/${name}`, alertLine()];
  const show = latestOnly(signal, draw);

  async function remove() {
    if (!confirm(`Delete every version of ${name}?`)) return;
    await send("DELETE", path);
    go("/datasets");
  }

  async function forget() {
    await show(await send("PUT", `${path}/corrections`, {}));
  }

  async function draw(signal, { info, version, size, created_at, corrections }) {
    const kept = Object.entries(corrections).map(([key, value]) => `${key}: ${typed(value)}`);
    const unread = ({ message }) => ({ info, fault: message });
    const reading = kept.length
      ? await send("POST", `${path}/preview`, corrections).catch(unread)
      : { info };
    signal.throwIfAborted();
    const corrected = kept.length && [
      muted(`The form starts from these corrections. ${kept.join("; ")}.`),
      action("Forget them", errors, forget),
    ];
    const about = [`Version ${version} · ${bytes(size)} · `, time(created_at)];
    const actions = [
      link(`#/?dataset=${name}`, "Find a learning rate", { class: "button primary" }),
      link(`#/jobs?dataset=${name}`, "Its jobs", { class: "button" }),
      action("Delete", errors, remove),
    ];
    const zone = dropZone("Drop a new version here, or choose one", () => name, show);
    const cards = [card("", preview(reading), corrected), card("", zone.element)];
    fill(root, heading(name, about, actions), errors, cards);
  }

  await show(await get(path, signal));
}
