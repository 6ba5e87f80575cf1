// The form's dataset: its upload, its preview under the form's settings, and a model that fits it.

import { get, send } from "../api.js";
import { fill, h, muted } from "../dom.js";
import { dropZone, freeName, preview } from "../tables.js";

const READING = ["skip_rows", "header", "delimiter", "decimal", "sheet", "missing", "categorical"];
const MOST_COLUMNS = 2000;

export class Data {
  #asked;
  #underWay;
  #reading;
  preview = h("div");

  /** `redraw` draws the form again. */
  constructor(draft, datasets, signal, redraw) {
    Object.assign(this, { draft, datasets, signal, redraw });
    const nameOf = async (file) => freeName(file, await get("/datasets", signal));
    this.zone = dropZone("Drop a file here, or choose one", nameOf, (dataset) => {
      datasets.push(dataset);
      this.choose(dataset.name);
    });
  }

  /** What was said of another table's columns does not hold for this one. */
  choose(name) {
    for (const key of [...READING, "target", "features", "drop"])
      delete this.draft[`problem.${key}`];
    Object.assign(this.draft, { "problem.dataset": name, modelChosen: false });
    this.#reading = this.#asked = undefined;
    fill(this.preview, muted("Reading…"));
    this.redraw();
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
    const settings = Object.fromEntries([...READING, "target"].map((key) => [key, problem[key]]));
    const asked = JSON.stringify([problem.dataset, settings]);
    if (problem.dataset && asked !== this.#asked) {
      this.#asked = asked;
      this.#underWay = this.#read(problem.dataset, settings, asked);
    }
    return this.#underWay;
  }

  async #read(name, settings, asked) {
    const path = `/datasets/${encodeURIComponent(name)}/preview`;
    const reply = await send("POST", path, settings, { signal: this.signal }).catch(
      (error) => error,
    );
    if (asked !== this.#asked || this.signal.aborted) return;
    if (reply instanceof Error) {
      if (reply.status >= 500) this.#asked = undefined; // So that the next change asks again.
      return fill(this.preview, h("p", { class: "error" }, reply.message));
    }
    this.#reading = reply;
    fill(this.preview, preview(reply.info), !reply.model && h("p", { class: "error" }, reply.why));
    this.redraw();
  }
}
