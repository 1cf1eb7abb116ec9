// The daemon, the nightly report, and the other ways in.

import { get, post } from "../api.js";
import { h, redrawing } from "../dom.js";
import { capital, length, relative } from "../format.js";
import { badge } from "../marks.js";
import { action, card, confirmed, empty, facts, heading, toast } from "../parts.js";

const STEP_SHAPES = { ok: "success", failed: "failed", skipped: "skipped" };
const KEYS = {
  "1 2 3": "Workflows, runs, system",
  n: "New workflow",
  "/": "Search",
  "j k": "Next and previous row",
  "← →": "Along a timeline",
  "Ctrl ↵": "Create, in the form",
  "Ctrl S": "Save, in the editor",
};

export default async function systemPage(view) {
  const server = await get("/server");
  const [daemon, nightly] = [h("div"), h("div")];
  const log = h("pre.text", { tabindex: 0, "aria-label": "The daemon's log", "data-empty": "Nothing yet." });
  const showDaemon = redrawing(daemon, (status) => daemonCard(status, server, refresh));
  const showNightly = redrawing(nightly, (report) => nightlyCard(report, refresh));
  const showLog = redrawing(log, (text) => text);

  async function refresh() {
    const [{ running, pid, version, backend, last_tick }, report, written] = await Promise.all(
      ["/daemon/status", "/nightly/report", "/daemon/logs"].map((path) => get(path)),
    );
    showDaemon({ running, pid, version, backend, last_tick });
    showNightly(report);
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 30;
    showLog(written.log);
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }

  const left = h("div.stack", {}, nightly, card("The daemon's log", null, log));
  const right = h("div.stack", {}, daemon, connections(server), keyCard());
  const about = [`px0 ${server.version}, on the store `, h("code", {}, server.store)];
  view.show("System", heading(h("h1", {}, "System"), about), h("div.split.aside-first", {}, left, right));
  await view.every(4000, refresh);
}

function daemonCard({ running, pid, version, backend, last_tick }, server, refresh) {
  const stop = async () => {
    const consequence = "Nothing fires until it is started again; runs under way carry on.";
    const ours = server.with_daemon ? " The daemon keeps this dashboard running, so it ends too." : "";
    if (!(await confirmed("Stop the daemon?", consequence + ours, "Stop"))) return;
    toast((await post("/daemon/stop")).message);
    if (!server.with_daemon) await refresh();
  };
  const start = () => post("/daemon/start").then(refresh);
  const known = facts({
    State: running ? badge("success", "Running") : badge("failed", "Not running"),
    "Last tick": last_tick ? relative(last_tick) : "Never",
    Process: pid && `${pid}, version ${version}`,
    Service: backend ?? ["None; see ", h("code", {}, "px0 daemon install")],
  });
  return card("Daemon", running ? action("Stop", stop, ".little.danger") : action("Start", start, ".little.primary"), h("div.body", {}, known));
}

function nightlyCard({ at, steps }, refresh) {
  const row = ({ name, status, detail, duration_secs }) =>
    h(
      "tr",
      {},
      h("td.strong", {}, badge(STEP_SHAPES[status], name)),
      h("td.soft.wide", {}, status),
      h("td.wraps", {}, capital(detail)),
      h("td.right.soft.number.wide", {}, length(duration_secs)),
    );
  const tools = [at && h("span.soft.small", {}, relative(at)), action("Run now", () => post("/nightly/run").then(refresh), ".little")];
  const content = steps.length ? h("table.headless", {}, h("tbody", {}, steps.map(row))) : empty("Housekeeping has not run yet.");
  return card("Nightly report", tools, content);
}

function connections({ calendar }) {
  const address = location.origin + calendar;
  const copy = async () => {
    await navigator.clipboard.writeText(address);
    toast("Copied. It lets a calendar app read the coming fires, and nothing else.");
  };
  const known = facts({
    Calendar: navigator.clipboard ? action("Copy its address", copy, ".little") : h("code", {}, address),
    OpenAPI: h("code", {}, "/api/v1/openapi.json"),
    Prometheus: h("code", {}, "/metrics"),
    MCP: h("code", {}, "/mcp"),
    Token: h("code", {}, "px0 ui --json"),
  });
  return card("Connect", null, h("div.body", {}, known));
}

function keyCard() {
  const pair = ([keys, meaning]) => [h("dt", {}, keys.split(" ").map((key) => [h("kbd", {}, key), " "])), h("dd", {}, meaning)];
  return h("div.wide", {}, card("Keys", null, h("div.body", {}, h("dl.facts", {}, Object.entries(KEYS).map(pair)))));
}
