// The first view: what needs attention, then every workflow's fires.

import { get, post, runPath, workflowPath } from "../api.js";
import { debounced, h, latestOnly, redrawing } from "../dom.js";
import { capital, count, number, relative } from "../format.js";
import { shape, statePill } from "../marks.js";
import { action, empty, heading, toast } from "../parts.js";
import { legend, rangeChoices, timelineView } from "../timeline.js";

const PAGE = 25;
const FEW_NOTICES = 4;
const MORE_NOTICES = 50;
const STATES = ["active", "paused", "invalid", "completed", "archived"];
const NOTICE_SHAPES = { held: "held", attention: "attention", missed: "skipped", retrying: "running", update: "coming" };

export default async function overview(view) {
  const [top, notices, below] = [h("div"), h("div"), h("div")];
  const chart = timelineView();
  const offset = () => Number(view.query.offset ?? 0);
  const hours = () => Number(view.query.hours ?? 24);
  let status;
  let noticesShown = FEW_NOTICES;

  const filter = (changes) => {
    view.remember({ offset: null, ...changes });
    return loadTimeline();
  };
  const menu = (name) => h("select", { "aria-label": capital(name), onchange: (e) => filter({ [name]: e.target.value }) });
  const [tags, states] = [menu("tag"), menu("state")];
  const options = (name, values) => [
    h("option", { value: "" }, `All ${name}s`),
    values.map((value) => h("option", { value, selected: value === view.query[name] }, value)),
  ];
  const showTags = redrawing(tags, (names) => options("tag", names));
  states.append(...options("state", STATES).flat());
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": "Search", value: view.query.search });
  search.addEventListener("input", debounced(() => filter({ search: search.value })));
  const range = h("span.push.row", {}, rangeChoices(hours(), (chosen) => filter({ hours: chosen, offset: offset() })));
  const board = h("section.card", {}, h("header.filters", {}, search, tags, states, range), chart.node, below, legend());
  const welcome = firstSteps();

  const showTop = redrawing(top, headline);
  const showNotices = redrawing(notices, (all, shown) =>
    noticeList(all, shown, refresh, () => {
      noticesShown += MORE_NOTICES;
      showNotices(all, noticesShown);
    }),
  );
  const showBelow = redrawing(below, (total, from, archived) => [
    total === 0 && empty("No workflow matches."),
    archived.length > 0 && archiveList(archived, refresh),
    total > PAGE && pager(total, from, (to) => filter({ offset: to || null })),
  ]);
  const loadTimeline = latestOnly(
    () => {
      const { search, tag, state } = view.query;
      return get("/timeline", { search, tag, state, hours: hours(), slots: chart.slots(), limit: PAGE, offset: offset() });
    },
    (timeline) => {
      if (offset() && !timeline.lanes.length) return filter({});
      const isArchive = view.query.state === "archived";
      chart.show({ ...timeline, lanes: isArchive ? [] : timeline.lanes });
      showTags(timeline.tags);
      showBelow(timeline.total, offset(), isArchive ? timeline.lanes.map((lane) => lane.workflow.id) : []);
    },
  );
  async function loadStatus() {
    status = await view.status();
    showTop(status);
    showNotices([...status.problems, ...status.notes], noticesShown);
    const hasArchive = !status.workflows && (await get("/workflows", { limit: 1 })).length > 0;
    welcome.hidden = status.workflows > 0;
    board.hidden = !status.workflows && !hasArchive;
  }
  function refresh() {
    return Promise.all([loadStatus(), loadTimeline()]);
  }

  view.show("Workflows", top, notices, welcome, board);
  addEventListener("resize", debounced(loadTimeline), { signal: view.signal });
  await view.every(4000, refresh);
}

function headline({ problems, workflows, running, paused, next_fire, next_workflow }) {
  const size = problems.length;
  const title = size ? `${count(size, "thing")} need${size === 1 ? "s" : ""} attention` : "All is well";
  const next = next_fire && [`next is ${next_workflow}, `, relative(next_fire)];
  const parts = [count(workflows, "workflow"), running && `${number(running)} running`, paused && `${number(paused)} paused`, next];
  const about = parts.filter(Boolean).map((part, place) => [place > 0 && " · ", part]);
  return workflows ? heading(h("h1", {}, title), about) : heading(h("h1", {}, "Welcome to px0"));
}

function noticeList(all, shown, refresh, showMore) {
  const rest = all.length - shown;
  const more = rest > 0 && h("footer", {}, `${number(rest)} more`, h("span.push"), action("Show more", showMore, ".little"));
  // Notes follow the problems, and the headline does not count them.
  const firstNote = all.find((notice) => notice.level === "note");
  const items = all.slice(0, shown).map((notice) => [notice === firstNote && h("li.aside", {}, "Good to know"), noticeItem(notice, refresh)]);
  return all.length > 0 && h("section.card", { "aria-label": "Needs attention" }, h("ul.notices", {}, items), more);
}

function noticeItem(notice, refresh) {
  const { kind, workflow, message } = notice;
  const subject = workflow
    ? h("a.strong.clip", { href: `#${workflowPath(workflow)}`, "data-step": true, "data-key": kind + workflow }, workflow)
    : h("span.strong", {}, capital(kind));
  const text = kind === "invalid" || kind === "config" ? message : capital(message);
  return h("li", {}, shape(NOTICE_SHAPES[kind] ?? "failed"), subject, h("p", {}, text), remedyOf(notice, refresh));
}

function remedyOf({ kind, workflow, run, remedy }, refresh) {
  const link = (label, path) => h("a.button.little", { href: `#${path}` }, label);
  if (/^px0 daemon (start|install)$/.test(remedy)) {
    return action("Start", () => post("/daemon/start").then(refresh), ".little");
  }
  if (run) return link("See run", runPath(run));
  if (kind === "invalid" || kind === "source") return link("Edit", `${workflowPath(workflow)}/edit`);
  return kind === "nightly" ? link("Report", "/system") : h("code", {}, remedy);
}

function archiveList(ids, refresh) {
  const restore = async (id) => {
    toast((await post(`${workflowPath(id)}/unarchive`)).message);
    await refresh();
  };
  const item = (id) =>
    h("li", {}, shape("stopped"), h("span.strong.clip", {}, id), h("p", {}, statePill("archived")), action("Unarchive", () => restore(id), ".little"));
  return h("ul.notices", {}, ids.map(item));
}

function pager(total, from, turn) {
  const to = Math.min(total, from + PAGE);
  const [previous, next] = [action("Previous", () => turn(Math.max(0, from - PAGE)), ".little"), action("Next", () => turn(to), ".little")];
  previous.disabled = from === 0;
  next.disabled = to === total;
  return h("div.bar", {}, `${number(from + 1)}–${number(to)} of ${number(total)}`, h("span.push"), previous, next);
}

function firstSteps() {
  const content = empty(
    h("h2", {}, "No workflows yet"),
    h("p", {}, "A workflow is a small YAML file that says when to fire and what to do. Its fires will be drawn here."),
    h("pre", {}, '# workflows/backup.yaml\ntrigger: {schedule: "0 2 * * *"}\nrun: restic backup ~/Documents'),
    h("a.button.primary", { href: "#/new" }, "Create the first"),
    h("p.small", {}, "Or bring your cron jobs over with ", h("code", {}, "px0 import crontab")),
  );
  return h("section.card", { hidden: true }, content);
}
