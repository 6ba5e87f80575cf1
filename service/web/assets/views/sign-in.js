// What a browser without the token sees.

import { Refusal } from "../api.js";
import { card, fill, guarded, h, heading } from "../dom.js";
import { field, showFaults } from "../form/fields.js";
import { keepKey } from "../session.js";

export function signIn(root) {
  const input = h("input", { type: "password", name: "token", autocomplete: "off" });
  async function enter() {
    const query = new URLSearchParams({ token: input.value.trim() });
    const reply = await fetch(`/?${query}`, { headers: { Accept: "application/json" } });
    if (!reply.ok) throw new Refusal(reply.status, await reply.json());
    keepKey((await reply.json()).key);
    location.reload();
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
    h("p", {}, "This browser is not signed in, or its link has expired."),
    h("p", {}, "Run this where the server runs, and open the link that it prints:"),
    h("pre", {}, "halfstep token --link"),
  ];
  fill(root, h("div", { class: "narrow" }, heading("Sign in"), card("", how, form)));
}
