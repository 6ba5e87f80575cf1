// Several jobs together: their answers, what differs, and their scores against the step size.

import { get } from "../api.js";
import { fill, heading, link } from "../dom.js";
import { overviewPanel } from "../overview.js";
import { lastList } from "./jobs.js";

export async function sideBySide(root, { query, signal }) {
  const overview = await get(`/side-by-side?${query}`, signal);
  const panel = overviewPanel(signal);
  const back = link(`#${lastList}`, "Back to the jobs", { class: "button" });
  fill(root, heading("Side by side", "", back), panel.element);
  await panel.show(overview);
}
