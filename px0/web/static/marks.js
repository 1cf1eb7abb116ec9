// The shape and the word for each way that a fire can go. The shapes are in index.html.

import { h, svg } from "./dom.js";

export const WORDS = {
  success: "succeeded",
  late: "late",
  failed: "failed",
  skipped: "skipped",
  held: "held",
  running: "running",
  stopped: "cancelled or deferred",
  coming: "coming",
  will_skip: "will be skipped",
};

const KINDS = { timeout: "failed", interrupted: "failed", cancelled: "stopped", deferred: "stopped" };

export function kindOf(run) {
  if (run.status === "pending") return run.reason ? "held" : "running";
  return run.status === "success" && run.late ? "late" : (KINDS[run.status] ?? run.status);
}

export const isOpen = (run) => run.status === "pending" || run.status === "running";

export function shape(kind) {
  const drawing = svg("use", { href: `#${kind}` });
  return svg("svg", { class: `shape is-${kind}`, viewBox: "-7 -7 14 14", "aria-hidden": "true" }, drawing);
}

export const badge = (kind, text) => h("span.badge", {}, shape(kind), text);

export function statusOf(run) {
  const kind = kindOf(run);
  const word = kind === "held" ? "held" : run.stuck && isOpen(run) ? "stuck" : run.status;
  return badge(kind, word + (run.late && run.started_at ? ", late" : ""));
}

export const statePill = (state) => h(`span.pill.is-${state}`, {}, state);
