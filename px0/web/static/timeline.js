// Drawing lanes of fires on one time axis.

import { runPath, workflowPath } from "./api.js";
import { h, put, redrawing, svg } from "./dom.js";
import { capital, clock, dayOfMonth, length, moment, number, relative, weekday } from "./format.js";
import { badge, statePill, WORDS } from "./marks.js";
import { choices } from "./parts.js";

const SLOT_PIXELS = 10;
const LABEL_PIXELS = 56;
const RANGES = [[1, "1h"], [6, "6h"], [24, "24h"], [168, "7d"], [720, "30d"]];
const STEPS_IN_MINUTES = [10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 4320, 10080, 20160];

export const rangeChoices = (hours, choose) => choices("How far back", RANGES, hours, choose);

/** `node` goes in a card; `slots()` is how many marks fit across it; `show` takes the server's timeline. */
export function timelineView({ alone = false } = {}) {
  const lanes = h("div");
  const tip = h("div.tip", { hidden: true });
  const ruler = h("div.track");
  const measure = h("div.lane.measure", {}, h("div.name"), ruler, h("div.next"));
  const node = h(alone ? "div.alone" : "div", { onkeydown: stepAlong }, measure, lanes, tip);
  const showTip = ({ target }) => placeTip(tip, target.closest(".track [aria-label]"));
  for (const event of ["pointerover", "focusin"]) node.addEventListener(event, showTip);
  for (const event of ["pointerleave", "focusout"]) node.addEventListener(event, () => (tip.hidden = true));
  const slots = () => Math.max(8, Math.floor(ruler.clientWidth / SLOT_PIXELS));
  return { node, slots, show: redrawing(lanes, (timeline) => timeline.lanes.length > 0 && draw(timeline, ruler.clientWidth)) };
}

export function legend() {
  const hatched = svg("svg", { class: "shape" }, svg("rect", { class: "sleep", width: 14, height: 14 }));
  const kinds = Object.entries(WORDS).map(([kind, word]) => badge(kind, word));
  return h("footer.legend", {}, kinds, h("span.badge", {}, hatched, "machine asleep"));
}

function draw(timeline, pixels) {
  const [start, now, end] = [timeline.start, timeline.now, timeline.end].map(Date.parse);
  const share = (at) => Math.min(1, Math.max(0, (at - start) / (end - start)));
  const x = (at) => percent(share(at));
  const ticks = ticksBetween(start, end, pixels);
  const upright = (kind, at, y1 = 0) => svg("line", { class: kind, x1: x(at), x2: x(at), y1, y2: "100%" });
  const band = (kind, from, to, label) =>
    svg("rect", { class: kind, x: x(from), width: percent(share(to) - share(from)), height: "100%", "aria-label": label });
  const sleeps = timeline.sleeps.map((sleep) => [Date.parse(sleep.start), Date.parse(sleep.end)]);
  const backdrop = () => [
    band("ahead", now, end),
    ticks.map((at) => upright("grid", at)),
    sleeps.map(([from, to]) => band("sleep", from, to, `Asleep for ${length((to - from) / 1000)}\nUntil ${moment(to)}`)),
    upright("now", now),
  ];
  const isClear = (at) => Math.abs(share(at) - share(now)) * pixels > 34 && Math.abs(share(at) - 0.5) * pixels < pixels / 2 - 12;
  const labels = ticks.filter(isClear).map((at) => tickLabel(new Date(at), x(at), end - start));
  const present = [svg("text", { class: "present", x: x(now), y: 18 }, "now"), upright("now", now, 23)];
  const scale = svg("svg", { class: "track", "aria-hidden": "true" }, labels, present);
  return [
    h("div.lane.axis", {}, h("div.name"), scale, h("div.next", {}, "Next fire")),
    timeline.lanes.map((lane) => drawLane(lane, placesOf(lane.marks, timeline.slots, share, now), timeline.slots, backdrop())),
  ];
}

const percent = (share) => `${(share * 100).toFixed(3)}%`;

/** Round local times, far enough apart for their labels. */
function ticksBetween(start, end, pixels) {
  const least = (((end - start) / 60000) * LABEL_PIXELS) / pixels;
  const step = STEPS_IN_MINUTES.find((minutes) => minutes >= least) ?? STEPS_IN_MINUTES.at(-1);
  const ticks = [];
  for (let minutes = 0; ; minutes += step) {
    const at = new Date(start).setHours(0, minutes, 0, 0);
    if (at >= end) return ticks;
    if (at > start) ticks.push(at);
  }
}

function tickLabel(date, x, span) {
  const isMidnight = date.getHours() === 0 && date.getMinutes() === 0;
  const day = span > 12 * 86400e3 ? dayOfMonth(date) : `${weekday(date)} ${date.getDate()}`;
  return svg("text", { class: isMidnight && "day", x, y: 18 }, isMidnight ? day : clock(date));
}

/** Marks stand at their very times if there is room; in a crowded lane, evenly, on their side of now. */
function placesOf(marks, slots, share, now) {
  const exact = marks.map((mark) => share(Date.parse(mark.at)));
  const hasRoom = exact.every((place, index) => !index || (place - exact[index - 1]) * slots > 0.85);
  if (hasRoom && marks.every(isSingle)) return exact;
  return marks.map((mark) => (mark.run ? Math.min : Math.max)((mark.slot + 0.5) / slots, share(now)));
}

const isSingle = ({ kind, counts }) => Object.keys(counts).length === 1 && counts[kind] === 1;

function drawLane({ workflow, marks, continues }, places, slots, backdrop) {
  const drawMark = (mark, place) => {
    const at = { x: percent(places[place]), y: "50%" };
    const reach = svg("circle", { class: "reach", cx: at.x, cy: at.y, r: 7 });
    const link = mark.run ? { href: `#${runPath(mark.run)}`, tabindex: place === lastRun ? 0 : -1 } : { role: "img" };
    const attributes = { class: `is-${mark.kind}`, "aria-label": describe(mark), ...link };
    return svg(mark.run ? "a" : "g", attributes, reach, svg("use", { href: `#${mark.kind}`, ...at }));
  };
  const lastRun = marks.findLastIndex((mark) => mark.run);
  const onward = continues && marks.length > 0 && marks.at(-1).slot < slots - 1;
  const more = onward && svg("line", { class: "more", x1: percent(places.at(-1) + 1 / slots), x2: "100%", y1: "50%", y2: "50%" });
  const name = [h("span.clip", {}, workflow.id), h("span.clip", {}, workflow.description || workflow.trigger)];
  const next = workflow.state === "active" ? workflow.next_fire && relative(workflow.next_fire) : statePill(workflow.state);
  return h(
    "div.lane",
    {},
    h("a.name", { href: `#${workflowPath(workflow.id)}`, title: [workflow.description, workflow.trigger].filter(Boolean).join("\n"), "data-step": true }, name),
    svg("svg", { class: "track" }, backdrop, more, marks.map(drawMark)),
    h("div.next", {}, next || triggerWord(workflow.trigger)),
  );
}

const triggerWord = (trigger) => (trigger === "manual" ? "manual" : "on event");

function describe({ kind, at, detail, counts }) {
  const all = Object.entries(counts);
  const tally = !isSingle({ kind, counts }) && `Around then: ${all.map(([other, n]) => `${number(n)} ${WORDS[other]}`).join(", ")}`;
  return [`${capital(WORDS[kind])} · ${moment(at)}`, detail && capital(detail), tally].filter(Boolean).join("\n");
}

function placeTip(tip, target) {
  tip.hidden = !target;
  if (!target) return;
  put(tip, target.getAttribute("aria-label"));
  const box = target.getBoundingClientRect();
  const left = Math.min(box.left + box.width / 2 - tip.offsetWidth / 2, innerWidth - tip.offsetWidth - 20);
  Object.assign(tip.style, { left: `${Math.max(8, left)}px`, top: `${box.top - tip.offsetHeight - 6}px` });
}

/** Left and right move among a lane's runs; from its name, right goes to the newest. */
function stepAlong(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const runs = [...(event.target.closest(".lane")?.querySelectorAll(".track a") ?? [])];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const place = runs.indexOf(event.target);
  (place < 0 ? runs.at(-1) : runs[place + step])?.focus();
}
