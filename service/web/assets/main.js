// Shows the view that the address names. A view runs until its `signal` says that it has been left.

import { card, fill, h, heading, link } from "./dom.js";
import { takeKeyFromAddress } from "./session.js";
import { datasetList, datasetView } from "./views/datasets.js";
import { jobView } from "./views/job.js";
import { jobList } from "./views/jobs.js";
import { scheduleList, scheduleView } from "./views/schedules.js";
import { sideBySide } from "./views/side-by-side.js";
import { signIn } from "./views/sign-in.js";
import { startView } from "./views/start.js";

/** For each section, its view without a name and with one. */
const SECTIONS = new Map([
  ["", [startView]],
  ["jobs", [jobList, jobView]],
  ["side-by-side", [sideBySide]],
  ["sign-in", [signIn]],
  ["datasets", [datasetList, datasetView]],
  ["schedules", [scheduleList, scheduleView]],
]);

let leaving;

async function route(event) {
  leaving?.abort();
  leaving = new AbortController();
  const [path, search] = location.hash.slice(2).split("?");
  const [section, name] = path.split("/");
  for (const item of document.querySelectorAll("nav a")) {
    item.ariaCurrent = item.getAttribute("href") === `#/${section}` ? "page" : null;
  }
  // A view that has been left may still write to its root, so each gets its own.
  const root = h("div");
  const view = fill(document.getElementById("view"), root);
  if (event) view.focus({ preventScroll: true });
  if (event) scrollTo(0, 0);
  const query = new URLSearchParams(search);
  const { signal } = leaving;
  const place = { name: encodeURIComponent(name ?? ""), query, signal, ...addressOf(signal) };
  try {
    await (SECTIONS.get(section)?.[name ? 1 : 0] ?? nowhere)(root, place);
  } catch (error) {
    if (signal.aborted || error.status === 401) return;
    trouble(root, error.status === 404 ? "Not found" : "Something went wrong", error.message);
    if (!error.status) throw error;
  }
}

/**
 * A view's only ways to change the address: `go` to another view, or `rewrite` its own.
 * Once the user has gone elsewhere, they do nothing.
 */
function addressOf(signal) {
  let address = location.hash;
  // The address changes a moment before `signal` hears of it.
  const isHere = () => !signal.aborted && location.hash === address;
  return {
    go(path) {
      if (isHere()) location.hash = `#${path}`;
    },
    rewrite(path) {
      if (!isHere()) return;
      history.replaceState(null, "", `#${path}`);
      address = location.hash;
    },
  };
}

const nowhere = (root) => trouble(root, "Not found", "This address leads nowhere");

function trouble(root, title, message) {
  const ways = ["Look among ", link("#/jobs", "the jobs"), ", or ", link("#/", "start a new one")];
  fill(root, heading(title), card("", h("p", {}, message), h("p", {}, ways, ".")));
}

addEventListener("hashchange", route);
addEventListener("signed-out", () => signIn(document.getElementById("view")));
// A file that misses its target would otherwise replace the page, and what was typed.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
takeKeyFromAddress();
route();
