// One workflow: its schedule, its history, and its controls.

import { call, get, post, runPath, workflowPath } from "../api.js";
import { debounced, h, latestOnly, redrawing } from "../dom.js";
import { count, length, moment, when } from "../format.js";
import { isOpen, kindOf, shape, statePill } from "../marks.js";
import { action, card, confirmed, fireList, go, heading, problemLine, textBlock, toast } from "../parts.js";
import { runPages } from "../runtable.js";
import { legend, rangeChoices, timelineView } from "../timeline.js";

const PLOTTED = 60;

export default async function workflowPage(view, id) {
  const path = workflowPath(id);
  const [top, problems, plot, schedule, source] = [h("div"), h("div"), h("div"), h("div"), h("div")];
  const chart = timelineView({ alone: true });
  const history = runPages(() => ({ workflow: id }), { limit: 15, named: false });
  const hours = () => Number(view.query.hours ?? 24);
  const loadTimeline = latestOnly(() => get("/timeline", { workflow: id, hours: hours(), slots: chart.slots() }), chart.show);
  const range = rangeChoices(hours(), (chosen) => {
    view.remember({ hours: chosen });
    loadTimeline();
  });

  const showTop = redrawing(top, (workflow) => titleOf(workflow, refresh));
  const showProblems = redrawing(problems, problemsOf);
  const showSchedule = redrawing(schedule, scheduleOf);
  const showSource = redrawing(source, sourceOf);
  const showPlot = redrawing(plot, durations);
  const show = (workflow) => {
    const { state, description, tags, skips_left, trigger } = workflow;
    showTop({ id, state, description, tags, skips_left, trigger });
    showProblems(workflow.problems);
    showSchedule(workflow);
    showSource(workflow.file, workflow.source, workflow.local_source);
  };
  const loadWorkflow = latestOnly(() => get(path), show);
  const loadPlot = async () => {
    const items = await get("/runs", { workflow: id, limit: PLOTTED * 3 });
    showPlot(items.filter((run) => run.duration_secs !== null && !isOpen(run)).slice(0, PLOTTED).reverse());
  };
  function refresh() {
    return Promise.all([loadWorkflow(), loadTimeline(), loadPlot(), history.load()]);
  }

  const left = h("div.stack", {}, plot, card("History", null, history.node));
  const sides = h("div.split.aside-first", {}, left, h("div.stack", {}, schedule, source));
  view.show(id, top, problems, card("Timeline", range, chart.node, legend()), sides);
  addEventListener("resize", debounced(loadTimeline), { signal: view.signal });
  try {
    await view.every(2500, refresh);
  } catch (error) {
    if (error.status !== 404) throw error;
    // The runs of a deleted or archived workflow still link here. If it has none, this is not found either.
    await history.load();
    const about = "It has been deleted or archived. Its runs stay on record.";
    view.show(id, heading(h("h1", {}, id), about), card("History", null, history.node));
  }
}

function titleOf({ id, state, description, tags, skips_left, trigger }, refresh) {
  const path = workflowPath(id);
  const change = (label, verb) =>
    action(label, async () => {
      (await post(`${path}/${verb}`)).warnings.forEach((warning) => toast(warning));
      await refresh();
    });
  const remove = async () => {
    const consequence = "It stops firing. Its runs stay on record, and px0 keeps a copy of its files.";
    if (!(await confirmed(`Delete ${id}?`, consequence, "Delete"))) return;
    const { kept_in, warnings } = await call("DELETE", path);
    toast([`Deleted ${id}. Its files are in ${kept_in}`, ...warnings].join("\n"));
    go("/");
  };
  const tagLinks = tags.map((tag) => h("a.pill", { href: `#/?tag=${encodeURIComponent(tag)}` }, tag));
  const canSkip = state === "active" && trigger !== "manual";
  return heading(
    [h("h1", {}, id), statePill(state), tagLinks],
    description,
    state !== "invalid" && action("Run now", async () => go(runPath((await post(`${path}/run`)).id)), ".primary"),
    state === "paused" && change("Resume", "resume"),
    state === "active" && change("Pause", "pause"),
    skips_left > 0 ? change("Undo skip", "skip?times=0") : canSkip && change("Skip next", "skip"),
    h(state === "invalid" ? "a.button.primary" : "a.button", { href: `#${path}/edit` }, "Edit"),
    action("Delete", remove, ".danger"),
  );
}

function problemsOf(problems) {
  const lines = problems.map((problem) => problemLine(problem, `${problem.file}:${problem.line}: `));
  const isBad = problems.some((problem) => problem.severity === "error");
  return lines.length > 0 && h(isBad ? "div.banner.bad.story" : "div.banner.story", {}, lines);
}

const WHY_NO_FIRES = {
  paused: "It is paused, and owes nothing for this time.",
  invalid: "It does not fire until its file is mended.",
  completed: "It has had its last fire.",
  active: "No clock fires it.",
};

function scheduleOf({ schedule, trigger, state, next_fires, skips_left }) {
  const content = [
    schedule && h("p.lead", {}, schedule),
    fireList(next_fires, skips_left) || h("p.soft", {}, WHY_NO_FIRES[state]),
    skips_left > next_fires.length && h("p.soft", {}, `The next ${count(skips_left, "fire")} will be skipped.`),
  ];
  return card("Schedule", trigger !== schedule && h("code.soft", {}, trigger), h("div.body", {}, content));
}

function sourceOf(file, source, local) {
  return card(file, null, textBlock(source.trimEnd()), local !== null && [h("h3", {}, "On this machine"), textBlock(local)]);
}

function durations(runs) {
  if (!runs.length) return null;
  const sorted = runs.map((run) => run.duration_secs).sort((a, b) => a - b);
  const top = roundAbove(sorted.at(-1));
  const height = (seconds) => `${(100 * seconds) / top}%`;
  const bar = (run) => {
    const kind = kindOf(run);
    const title = `${moment(run.started_at)}: ${run.status} after ${length(run.duration_secs)}`;
    const attributes = { href: `#${runPath(run.id)}`, title, tabindex: -1, style: { height: height(run.duration_secs) } };
    return h(`a.is-${kind}`, attributes, kind !== "success" && shape(kind));
  };
  const level = (seconds) => h("div.level", { style: { bottom: height(seconds) } }, h("span.number", {}, length(seconds)));
  const about = `${count(runs.length, "run")} · median ${length(sorted[sorted.length >> 1])} · longest ${length(sorted.at(-1))}`;
  const ends = h("div.plot-ends", {}, when(runs[0].started_at), runs.length > 1 && when(runs.at(-1).started_at));
  const body = h("div.body", {}, h("div.plot", {}, level(top), level(top / 2), runs.map(bar)), ends);
  return card("Durations", h("span.soft.small", {}, about), body);
}

/** A length that reads well, as does its half. */
function roundAbove(seconds) {
  const unit = [3600, 60, 1].find((size) => seconds > size) ?? 0.001;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(seconds / unit)));
  return [2, 3, 4, 6, 8, 10].map((factor) => factor * power * unit).find((top) => top >= seconds);
}
