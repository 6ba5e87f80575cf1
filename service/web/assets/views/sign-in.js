// What a browser without the token sees.

import { Refusal } from "../api.js";
import { card, fill, guarded, h, heading } from "../dom.js";
import { field, showFaults } from "../form/fields.js";
import { keepKey } from "../session.js";

/** Afterwards it comes back to the same view, or goes to the path on this server in `then`. */
export function signIn(root, { query } = {}) {
  const input = h("input", { type: "password", name: "token", autocomplete: "off" });
  async function enter() {
    const token = new URLSearchParams({ token: input.value.trim() });
    const reply = await fetch(`/?${token}`, { headers: { Accept: "application/json" } });
    if (!reply.ok) throw new Refusal(reply.status, await reply.json());
    keepKey((await reply.json()).key);
    if (!query) return location.reload();
    const next = new URL(query.get("then") ?? "/", location.origin);
    location.replace(next.origin === location.origin ? next : "/");
  }
  function failed({ status }) {
    const message = status === 401 ? "is not this server’s token" : "the server is out of reach";
    showFaults(form, { faults: [{ field: "token", message }] });
  }
  const form = h(
    "form",
    { onsubmit: guarded(enter, failed) },
    field("Token", input, ["Or paste what ", h("code", {}, "halfstep token"), " prints."]),
    h("button", { class: "primary" }, "Sign in"),
  );
  const how = [
    h("p", {}, "This browser is not signed in, or its sign-in has expired."),
    h("p", {}, "Run this where the server runs, and open the link that it prints:"),
    h("pre", {}, "halfstep token --link"),
  ];
  fill(root, h("div", { class: "narrow" }, heading("Sign in"), card("", how, form)));
}
