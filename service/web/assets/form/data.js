// The form's dataset: its upload, its preview under the form's settings, and a model that fits it.

import { get, send } from "../api.js";
import { fill, h, muted } from "../dom.js";
import { dropZone, freeName, preview } from "../tables.js";
import { forgetProblem } from "./draft.js";
import { typed } from "./values.js";

const READING = ["skip_rows", "header", "delimiter", "decimal", "sheet", "missing", "categorical"];
const CORRECTIONS = [...READING, "target", "features", "drop"];
const MOST_COLUMNS = 2000;

export class Data {
  #asked;
  #underWay;
  #reading;
  #corrected = false;
  preview = h("div");

  /** `redraw` draws the form again. */
  constructor(draft, datasets, signal, redraw) {
    Object.assign(this, { draft, datasets, signal, redraw });
    const nameOf = async (file) => freeName(file, await get("/datasets", signal));
    this.zone = dropZone("Drop a file here, or choose one", nameOf, (dataset) => {
      datasets.push(dataset);
      if (!signal.aborted && draft.source === "data") this.choose(dataset.name);
    });
  }

  /** Start from this dataset's own corrections, not from what was said of another. */
  choose(name) {
    const { corrections = {} } = this.#dataset(name) ?? {};
    forgetProblem(this.draft);
    for (const key of CORRECTIONS) this.draft[`problem.${key}`] = typed(corrections[key]);
    this.#corrected = false;
    Object.assign(this.draft, { "problem.dataset": name, modelChosen: false });
    this.#reading = this.#asked = undefined;
    fill(this.preview, muted("Reading…"));
    this.redraw();
  }

  /** Hear that the user has changed the field at `path`. */
  touch(path) {
    this.#corrected ||= CORRECTIONS.some((key) => path === `problem.${key}`);
  }

  /** Show the preview as for a model that has a `target`, or one that has none. */
  showFor(target) {
    const reading = this.#reading;
    if (reading) fill(this.preview, preview(target ? reading : { info: reading.info }));
    return this.preview;
  }

  #dataset(wanted) {
    return this.datasets.find(({ name }) => name === wanted);
  }

  names() {
    return this.datasets.map(({ name }) => name);
  }

  /** The names to choose a target from, unless they are unknown or too many to list. */
  columns() {
    const columns = this.#reading?.info.columns;
    return columns?.length <= MOST_COLUMNS && columns.map(({ name }) => name);
  }

  /** Put a model that fits into the draft, unless the user has chosen one, and say why it fits. */
  suggestModel() {
    const { model, why } = this.#reading ?? {};
    if (model && !this.draft.modelChosen) this.draft["problem.name"] = model;
    return model && `${model === this.draft["problem.name"] ? "It" : model} fits, as ${why}.`;
  }

  /** Read the table again, if `problem` would have it read otherwise than before. */
  follow(problem) {
    const settings = Object.fromEntries(CORRECTIONS.map((key) => [key, problem[key]]));
    const asked = JSON.stringify([problem.dataset, settings]);
    if (problem.dataset && asked !== this.#asked) {
      this.#asked = asked;
      this.#underWay = this.#read(problem.dataset, settings, asked);
    }
    return this.#underWay;
  }

  async #read(name, settings, asked) {
    const [path, options] = [`/datasets/${encodeURIComponent(name)}`, { signal: this.signal }];
    const reply = await send("POST", `${path}/preview`, settings, options).catch((error) => error);
    if (asked !== this.#asked || this.signal.aborted) return;
    if (reply instanceof Error) {
      if (reply.status >= 500) this.#asked = undefined; // So that the next change asks again.
      this.#reading = undefined;
      return fill(this.preview, h("p", { class: "error" }, reply.message));
    }
    this.#reading = reply;
    this.redraw();
    if (!reply.use || !this.#corrected) return;
    // The spec holds them anyway, so a failure here must not hold up the job.
    const kept = await send("PUT", `${path}/corrections`, settings).catch(() => ({}));
    Object.assign(this.#dataset(name) ?? {}, kept);
  }
}
