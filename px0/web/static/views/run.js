// One run: why it went as it did, what it said, and its log as it is written.

import { get, post, runPath, workflowPath } from "../api.js";
import { h, put, redrawing } from "../dom.js";
import { capital, count, length, number, plain, when } from "../format.js";
import { badge, isOpen, kindOf, statusOf } from "../marks.js";
import { action, card, choices, confirmed, facts, go, heading, textBlock } from "../parts.js";

const SHOWN_LINES = 5000;
const SHOWN_CHARACTERS = 500_000;

export default async function runPage(view, reference) {
  const first = await get(runPath(reference));
  const path = runPath(first.id);
  const [top, story, summary, details] = [h("div"), h("div"), h("div"), h("div.stack")];
  const showTop = redrawing(top, (run) => titleOf(run, load));
  const showStory = redrawing(story, storyOf);
  const showSummary = redrawing(summary, summaryOf);
  const showDetails = redrawing(details, detailsOf);
  const printed = printedBy(path, first);

  async function load() {
    const [run, { sentences, last_errors, changes_since_success }] = await Promise.all([get(path), get(`${path}/why`)]);
    const { id, workflow, status, reason, late, stuck, started_at } = run;
    showTop({ id, workflow, status, reason, late, stuck, started_at });
    showStory(sentences, last_errors, changes_since_success);
    showSummary(run.summary, run.summary_body, run.summary_notes, run.attention);
    showDetails(run);
    printed.node.hidden = !run.attempts && kindOf(run) !== "running";
    // With no daemon, only waiting for a run that was asked for by hand lets it start.
    if (kindOf(run) === "held" && run.trigger === "manual") await post(`${path}/await?wait=1`);
    return isOpen(run) || run.deliveries.some((delivery) => delivery.next_try);
  }

  const left = h("div.stack", {}, summary, story, printed.node);
  view.show(`${first.workflow} run`, top, h("div.split", {}, left, details));
  await Promise.all([view.every(1000, load), view.every(400, printed.follow)]);
}

function titleOf(run, load) {
  const path = runPath(run.id);
  const cancel = async () => {
    if (!(await confirmed("Cancel this run?", "All of its processes are ended.", "Cancel run"))) return;
    await post(`${path}/cancel`);
    await load();
  };
  const rerun = async () => go(runPath((await post(`${path}/rerun`)).id));
  const name = h("h1", {}, h("a", { href: `#${workflowPath(run.workflow)}` }, run.workflow));
  return heading(
    [name, h(`span.pill.verdict.is-${kindOf(run)}`, {}, statusOf(run))],
    ["Run ", h("code", {}, run.id)],
    h("a.button", { href: `#${workflowPath(run.workflow)}` }, "Workflow"),
    isOpen(run) ? action("Cancel", cancel, ".danger") : action("Rerun", rerun, ".primary"),
  );
}

function storyOf(sentences, errors, changes) {
  const tone = (line) => ({ "+": ".is-success", "-": ".is-failed" })[line[0]] ?? "";
  const diff = changes?.split("\n").map((line) => h(`span${tone(line)}`, {}, `${line}\n`));
  return card(
    "Why",
    null,
    h("div.body.story", {}, sentences.map((sentence) => h("p", {}, sentence))),
    errors.length > 0 && [h("h3", {}, "Its last lines of error"), textBlock(plain(errors.join("\n")))],
    diff && [h("h3", {}, "What has changed since it last succeeded"), textBlock(diff)],
  );
}

function summaryOf(headline, body, notes, attention) {
  const content = [h("p.lead", {}, headline), body && h("p.prose", {}, body), notes && h("p.prose.soft", {}, notes)];
  return headline && card("Summary", attention && badge("attention", "Asks for attention"), h("div.body", {}, content));
}

function detailsOf(run) {
  const exactly = (at) => at && when(at, { exact: true });
  const file = (name) => name && h("code", {}, name);
  const known = facts({
    Trigger: run.trigger,
    Due: exactly(run.due_at),
    Started: exactly(run.started_at),
    Ended: run.started_at && exactly(run.ended_at),
    Took: length(run.duration_secs),
    "Exit code": run.exit_code?.toString(),
    "Stands for": run.missed && count(run.missed, "earlier fire"),
    Items: run.items && number(run.items),
    Cost: run.cost_usd && `$${run.cost_usd.toFixed(4)}`,
    "Output file": file(run.output_file),
    "Log file": file(run.log_file),
  });
  const attempts = run.attempt_history.map((attempt) => [
    `No. ${attempt.number}`,
    [badge(kindOf(attempt), attempt.status), attempt.detail && h("div.soft", {}, capital(attempt.detail))],
  ]);
  const delivery = ({ kind, error, next_try }) =>
    h("div.small", {}, badge(error ? "failed" : next_try ? "coming" : "success", kind), error && h("p.soft", {}, error));
  return [
    card("Details", null, h("div.body", {}, known)),
    run.attempts > 1 && card("Attempts", null, h("div.body", {}, facts(Object.fromEntries(attempts)))),
    run.deliveries.length > 0 && card("Deliveries", null, h("div.body", {}, run.deliveries.map(delivery))),
  ];
}

/** The card with its log, its output and its prompt. `follow` fetches what is new, and says if more may come. */
function printedBy(path, run) {
  const pane = (label) => h("pre.text.log", { tabindex: 0, "aria-label": label, "data-empty": "Nothing yet." });
  const panes = { log: pane("Log"), output: pane("Output"), prompt: pane("Prompt") };
  const live = h("span.small.soft");
  const cut = h("footer", { hidden: true }, "Only the end is shown; the download has it all.");
  const holder = h("div", {}, panes.log);
  let [chosen, offset] = ["log", 0];

  const fetchers = {
    log: async () => (await get(`${path}/logs`)).log,
    output: async (lines) => (await get(`${path}/output`, { lines })).output,
    prompt: async () => (await get(path)).prompt ?? "",
  };
  const append = (node, text) => {
    const isAtEnd = node.scrollHeight - node.scrollTop - node.clientHeight < 30;
    if (text) node.append(plain(text));
    if (node.textContent.length > SHOWN_CHARACTERS) {
      node.textContent = node.textContent.slice(-SHOWN_CHARACTERS * 0.8);
      cut.hidden = false;
    }
    if (text.split("\n").length > SHOWN_LINES) cut.hidden = false;
    if (text && isAtEnd && node === panes.log) node.scrollTop = node.scrollHeight;
  };
  const choose = async (name) => {
    put(holder, panes[(chosen = name)]);
    if (name === "log") return panes.log.scrollTo(0, panes.log.scrollHeight);
    const text = await fetchers[name](SHOWN_LINES);
    append(put(panes[name]), text);
  };
  const follow = async () => {
    const part = await get(`${path}/logs`, { offset, lines: offset ? null : SHOWN_LINES });
    offset = part.next_offset;
    append(panes.log, part.log);
    put(live, !part.finished && badge("running", "Following"));
    if (!part.finished) return true;
    for (const node of Object.values(panes)) node.dataset.empty = "It printed nothing, or retention has removed it.";
    if (chosen !== "log") await choose(chosen);
    return false;
  };
  const download = async () => {
    const href = URL.createObjectURL(new Blob([await fetchers[chosen]()], { type: "text/plain" }));
    h("a", { href, download: `${run.id}-${chosen}.txt` }).click();
    URL.revokeObjectURL(href);
  };
  const names = ["log", "output", ...(run.prompt ? ["prompt"] : [])].map((name) => [name, capital(name)]);
  const tools = [choices("Show", names, chosen, choose), h("span.push"), live, action("Download", download, ".little")];
  return { node: h("section.card", {}, h("header", {}, tools), holder, cut), follow };
}
