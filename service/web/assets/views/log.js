// What a command printed in one trial, live while it runs.

import { API, get, keepUp } from "../api.js";
import { fill, h, link, muted } from "../dom.js";
import { bytes } from "../words.js";

const SHOWN_BYTES = 200_000;
/** More than a trial's log can hold. */
const ALL_BYTES = 2 ** 24;

/** Open the log in a dialog inside `parent`. */
export async function showLog(parent, job, { number, label, size, stepSize }, signal) {
  const path = `/jobs/${job.id}/trials/${number}/log`;
  const closing = new AbortController();
  const open = AbortSignal.any([signal, closing.signal]);
  const [text, notice] = [h("pre", { tabindex: 0 }), muted()];
  let shown;

  async function load() {
    const log = await get(path, open, { tail: SHOWN_BYTES, size });
    if (shown === (shown = log)) return;
    const follows = text.scrollTop + text.clientHeight >= text.scrollHeight - 20;
    const cut = new Blob([log]).size >= SHOWN_BYTES;
    fill(notice, cut && `This is only its last ${bytes(SHOWN_BYTES)}. Download it for the rest.`);
    fill(text, readable(log) || "It has printed nothing.");
    if (follows) text.scrollTop = text.scrollHeight;
  }

  await load();
  const title = `Trial ${label}, at learning rate ${stepSize}`;
  const file = { class: "button", download: `${job.id}-trial-${label.replaceAll(" ", "-")}.log` };
  const whole = new URLSearchParams({ tail: ALL_BYTES, ...(size && { size }) });
  const buttons = [
    link(`${API}${path}?${whole}`, "Download", file),
    h("button", { onclick: () => dialog.close(), autofocus: true }, "Close"),
  ];
  const top = [h("h2", {}, title), h("div", { class: "actions" }, buttons)];
  const onclose = () => (closing.abort(), dialog.remove());
  const content = [h("div", { class: "heading" }, top), notice, text];
  const dialog = h("dialog", { "aria-label": title, onclose }, content);
  parent.append(dialog);
  dialog.showModal();
  text.scrollTop = text.scrollHeight;
  if (!job.finished_at) keepUp(open, load, 1000).catch((error) => fill(notice, error.message));
}

/** As a terminal would leave it: no colour codes, and only the last state of a progress bar. */
const readable = (log) =>
  log
    .replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");
