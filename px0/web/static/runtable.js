// A table of runs, and the pages of it.

import { get, runPath, workflowPath } from "./api.js";
import { h, latestOnly, redrawing } from "./dom.js";
import { capital, length, relative, when } from "./format.js";
import { statusOf } from "./marks.js";
import { action, empty, go } from "./parts.js";

/** `filter()` gives the query. `restart` is for when that has changed. */
export function runPages(filter, { limit, named }) {
  const node = h("div");
  let befores = [];
  const turn = (pages) => {
    befores = pages;
    return load();
  };
  const show = redrawing(node, (items, hasMore, depth) => [
    items.length ? table(items, named) : empty("No runs to show."),
    (depth > 0 || hasMore) &&
      h(
        "div.bar",
        {},
        h("span", {}, `Page ${depth + 1}`),
        h("span.push"),
        depth > 0 && action("Newer", () => turn(befores.slice(0, -1)), ".little"),
        hasMore && action("Older", () => turn([...befores, items.at(-1).id]), ".little"),
      ),
  ]);
  const load = latestOnly(
    () => get("/runs", { ...filter(), limit: limit + 1, before: befores.at(-1) }),
    (runs) => show(runs.slice(0, limit), runs.length > limit, befores.length),
  );
  return { node, load, restart: () => turn([]) };
}

function table(runs, named) {
  const head = [
    h("th", {}, "Status"),
    named && h("th", {}, "Workflow"),
    h("th", {}, "Due"),
    h("th.wide", {}, "Trigger"),
    h(named ? "th.right.wide" : "th.right", {}, "Took"),
    h("th.wide", {}, "Outcome"),
  ];
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, runs.map((run) => row(run, named))));
}

function row(run, named) {
  const outcome = [capital(run.detail ?? ""), run.summary].filter(Boolean).join(" · ");
  const onclick = ({ target }) => target.closest("a") || go(runPath(run.id));
  return h(
    "tr.opens",
    { onclick },
    h("td", {}, h("a", { href: `#${runPath(run.id)}`, "data-step": true }, statusOf(run))),
    named && h("td", {}, h("a.strong.clip", { href: `#${workflowPath(run.workflow)}`, "data-key": run.id }, run.workflow)),
    h("td", {}, h("span.wide", {}, when(run.due_at, { exact: true })), h("span.narrow", {}, relative(run.due_at))),
    h("td.soft.wide", {}, run.trigger),
    h(named ? "td.right.number.wide" : "td.right.number", {}, length(run.duration_secs)),
    h("td.soft.rest.clip.wide", { title: outcome }, outcome),
  );
}
