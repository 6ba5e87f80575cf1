// The public REST API. Reads wait out a lost connection; writes say that they did not get through.

import { fill, h } from "./dom.js";
import { keepingRealEnds } from "./ranges.js";
import { keyHeader } from "./session.js";

export const API = "/api/v1";
const AWAY = [502, 503, 504];
const RETRY_MS = 1500;

export class Refusal extends Error {
  constructor(status, { detail, faults = [] }) {
    super(detail[0].toUpperCase() + detail.slice(1));
    Object.assign(this, { status, faults });
  }
}

export async function get(path, signal, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const url = given.length ? `${path}?${new URLSearchParams(given)}` : path;
  const banner = document.getElementById("connection");
  for (;;) {
    try {
      const reply = await send("GET", url, undefined, { signal });
      fill(banner);
      return reply;
    } catch (error) {
      if (!AWAY.includes(error.status)) {
        fill(banner);
        throw error;
      }
      const advice = [" If it has stopped, start it with ", h("code", {}, "halfstep serve"), "."];
      if (!banner.textContent) fill(banner, "The server is out of reach. Trying again…", advice);
      await pause(RETRY_MS, signal);
    }
  }
}

/** `body` is a file, or a value to send as JSON. */
export async function send(method, path, body, options = {}) {
  let response, text;
  try {
    const content = body instanceof Blob ? body : JSON.stringify(body);
    const headers = { ...keyHeader(), ...options.headers };
    response = await fetch(API + path, { method, body: content, ...options, headers });
    text = await response.text();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    const detail = "the server is out of reach. Check that `halfstep serve` runs, and try again.";
    throw new Refusal(503, { detail });
  }
  const isJson = text && response.headers.get("content-type")?.includes("json");
  const reply = isJson ? JSON.parse(text, keepingRealEnds) : text;
  if (response.ok) return reply;
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  const detail = `the server answered ${response.status}; try again in a moment.`;
  throw new Refusal(response.status, reply.detail ? reply : { detail });
}

/** Queue a job. Trying again after a lost reply, with the same `key`, makes no second one. */
export const submit = (spec, key) =>
  send("POST", "/jobs?wait=0.3", spec, { headers: { "Idempotency-Key": key } });

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export async function pause(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  signal?.throwIfAborted();
}

/** Each call of `work` ends the one before it, by its own signal, so no old reply is drawn last. */
export function latestOnly(signal, work) {
  let latest;
  return async (...given) => {
    signal.throwIfAborted();
    latest?.abort();
    const own = (latest = new AbortController());
    try {
      await work(AbortSignal.any([signal, own.signal]), ...given);
    } catch (error) {
      if (!own.signal.aborted) throw error;
    }
  };
}

/** Do `work` now and again, while the tab is in sight, until `signal` ends it. */
export async function keepUp(signal, work, ms = 2000) {
  for (;;) {
    await work();
    do await pause(ms, signal);
    while (document.hidden);
  }
}
