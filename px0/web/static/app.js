// Choosing the view for the address, keeping it fresh, and the keys that work everywhere.

import { get, queryOf, Refusal, signIn } from "./api.js";
import { h, put } from "./dom.js";
import { capital } from "./format.js";
import { badge } from "./marks.js";
import { empty, go, toast } from "./parts.js";
import create from "./views/create.js";
import editor from "./views/editor.js";
import overview from "./views/overview.js";
import run from "./views/run.js";
import runs from "./views/runs.js";
import system from "./views/system.js";
import workflow from "./views/workflow.js";

const ROUTES = [
  [/^\/?$/, overview, "#/"],
  [/^\/new$/, create, "#/"],
  [/^\/new\/yaml$/, editor, "#/"],
  [/^\/workflows\/([^/]+)$/, workflow, "#/"],
  [/^\/workflows\/([^/]+)\/edit$/, editor, "#/"],
  [/^\/runs$/, runs, "#/runs"],
  [/^\/runs\/([^/]+)$/, run, "#/runs"],
  [/^\/system$/, system, "#/system"],
];
const main = document.querySelector("main");
const offline = document.getElementById("offline");
let current;

/** What a view is given. All that it starts ends when the address changes. */
class View {
  #ending = new AbortController();
  root = h("div.stack");

  constructor(path, query) {
    this.path = path;
    this.query = Object.fromEntries(new URLSearchParams(query));
  }

  get signal() {
    return this.#ending.signal;
  }

  end() {
    this.#ending.abort();
  }

  show(title, ...content) {
    if (!this.signal.aborted) document.title = `${title} · px0`;
    put(this.root, content);
  }

  /** Keep filters in the address, so that a reload and Back return to them. */
  remember(changes) {
    Object.assign(this.query, changes);
    if (!this.signal.aborted) history.replaceState(null, "", `#${this.path}${queryOf(this.query)}`);
  }

  /** Load now, and again after each pause while the page is in sight, until `load` returns false. */
  async every(pause, load) {
    const again = async () => {
      if (this.signal.aborted) return;
      try {
        if (!document.hidden && (await load()) === false) return;
      } catch (error) {
        if (!this.signal.aborted) report(error);
      }
      setTimeout(again, pause);
    };
    if ((await load()) !== false) setTimeout(again, pause);
  }

  async status() {
    const status = await get("/status");
    offline.hidden = true;
    put(document.getElementById("pulse"), status.ticking ? badge("success", "Ticking") : badge("failed", "Not ticking"));
    return status;
  }
}

function report(error) {
  if (error.status === 401) return signedOut();
  offline.textContent = error.message;
  offline.hidden = false;
}

function signedOut(cause = "This browser is not signed in, or the server has restarted since.") {
  current?.end();
  offline.hidden = true;
  document.body.classList.add("signed-out");
  const advice = h("p", {}, `${cause} For a new one-time link, run:`);
  put(main, h("section.card", {}, empty(h("h1", {}, "Open px0 from a terminal"), advice, h("pre", {}, "px0 ui"))));
}

async function route() {
  current?.end();
  if (location.hash.startsWith("#code=")) {
    const code = location.hash.slice("#code=".length);
    history.replaceState(null, "", "#/");
    try {
      await signIn(code).catch((error) => get("/server").catch(() => Promise.reject(error)));
    } catch (error) {
      return signedOut(error.message);
    }
  }
  const [path, query] = location.hash.slice(1).split("?");
  const [pattern, open, section] = ROUTES.find(([candidate]) => candidate.test(path)) ?? [];
  const view = (current = new View(path, query));
  document.body.classList.remove("signed-out");
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
  put(main, view.root).focus({ preventScroll: true });
  scrollTo(0, 0);
  for (const complaint of document.querySelectorAll("#toasts .bad")) complaint.remove();
  try {
    if (!open) throw new Refusal(404, { error: "There is no such page." });
    const [, id] = path.match(pattern);
    await Promise.all([open(view, id && decodeURIComponent(id)), open === overview || view.every(5000, () => view.status())]);
  } catch (error) {
    if (view.signal.aborted) return;
    if (error.status === 401) return signedOut();
    const title = error.status === 404 ? "Not found" : "This cannot be shown";
    const home = h("a.button", { href: "#/" }, "All workflows");
    view.show(title, h("section.card", {}, empty(h("h1", {}, title), h("p", {}, capital(error.message)), home)));
    view.end();
  }
}

function step(by) {
  const rows = [...main.querySelectorAll("[data-step]")];
  const from = document.activeElement.closest(".lane, tr, li")?.querySelector("[data-step]");
  rows[from ? rows.indexOf(from) + by : 0]?.focus();
}

const KEYS = {
  "/": () => main.querySelector("input[type=search]")?.focus(),
  j: () => step(1),
  k: () => step(-1),
  n: () => go("/new"),
  1: () => go("/"),
  2: () => go("/runs"),
  3: () => go("/system"),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select, dialog");
  if (event.key === "Escape" && isTyping) main.focus({ preventScroll: true });
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
document.getElementById("switch-theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", (root.dataset.theme = wanted === system ? "" : wanted));
});

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { bad: true }));
// Another tab has signed in.
addEventListener("storage", ({ key }) => key === "key" && current?.signal.aborted && route());
addEventListener("hashchange", route);
route();
