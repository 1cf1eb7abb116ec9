// A new workflow, by form.

import { get, post, workflowPath } from "../api.js";
import { debounced, h, latestOnly, put } from "../dom.js";
import { card, choices, fireList, go, heading, problemLine, toast } from "../parts.js";

const EXAMPLES = ["every 15m", "weekdays at 9am", "0 2 * * *", "tomorrow 8am", "manual"];
const ACTIONS = {
  run: ["Command", "restic backup ~/Documents", "It goes to /bin/sh, in the store's folder."],
  prompt: ["Prompt", "Summarise the pull requests I merged this week.", "It goes to the default agent."],
  webhook: ["Webhook", "https://example.com/hook", "A POST to this URL."],
  notify: ["Notification", "Time to stretch", "It appears on the desktop."],
};
const CATCHUPS = [["", "Run the latest, late"], ["all", "Run each, in order"], ["none", "Skip them"]];

const input = (name, placeholder, more) => h("input", { name, placeholder, autocomplete: "off", spellcheck: "false", ...more });
const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export default function createPage(view) {
  let kind = "run";
  const timing = input("schedule", "Plain English, an interval, cron or a time", { required: true });
  const zone = input("timezone", "This machine's");
  const what = h("textarea.mono", { rows: 4, required: true, spellcheck: "false" });
  const [hint, preview] = [h("span.soft.small"), h("div.body", { "aria-live": "polite" })];
  const failure = h("p.banner.bad", { role: "alert", hidden: true });

  const chooseAction = (chosen) => {
    [what.ariaLabel, what.placeholder, hint.textContent] = ACTIONS[(kind = chosen)];
  };
  const foresee = latestOnly(
    () => timing.value.trim() && get("/timing", { text: timing.value, timezone: zone.value.trim() }).catch((error) => error),
    (answer) => put(preview, previewOf(answer)),
  );
  // Tab passes them by: at a keyboard it is quicker to type one.
  const example = (text) => {
    const onclick = () => {
      timing.value = text;
      timing.focus();
      foresee();
    };
    return h("button.little", { type: "button", tabindex: -1, onclick }, text);
  };
  for (const control of [timing, zone]) control.addEventListener("input", debounced(foresee));

  const submit = h("button.primary", {}, "Create");
  const onsubmit = async (event) => {
    event.preventDefault();
    const typed = [...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value);
    const { tags = "", ...options } = Object.fromEntries(typed);
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    try {
      const saved = await post("/workflows", { ...options, tags: tags.split(/[\s,]+/).filter(Boolean), [kind]: what.value.trim() });
      saved.warnings.forEach((warning) => toast(warning));
      go(workflowPath(saved.id));
    } catch (error) {
      put(failure, error.message).hidden = false;
    }
    submit.ariaBusy = null;
  };
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit();
  const kinds = choices("Action", Object.entries(ACTIONS).map(([name, [label]]) => [name, label]), kind, chooseAction);
  const catchup = h("select", { name: "catchup" }, CATCHUPS.map(([value, label]) => h("option", { value }, label)));
  const more = [
    field("Tags", input("tags", "home, backup")),
    field("Time zone", zone),
    field("Timeout", input("timeout", "10m")),
    field("Missed fires", catchup),
  ];
  const name = input("name", "nightly-backup", { required: true });
  const form = h(
    "form.card.body",
    { onsubmit, onkeydown },
    h("div.fields", {}, field("Name", name), field("Description", input("description", "Optional"))),
    h("div.field", {}, field("When", timing), h("div.row", {}, EXAMPLES.map(example))),
    h("div.field", {}, h("span", {}, "What"), kinds, what, hint),
    h("details", {}, h("summary", {}, "More options"), h("div.fields", {}, more)),
    failure,
    h("div.row", {}, submit, h("a.button", { href: "#/" }, "Cancel")),
  );

  const top = heading(h("h1", {}, "New workflow"), "It becomes a file in workflows/.", h("a.button", { href: "#/new/yaml" }, "Write YAML instead"));
  view.show("New workflow", top, h("div.split", {}, form, card("Next fires", null, preview)));
  chooseAction(kind);
  name.focus();
  return foresee();
}

function previewOf(answer) {
  if (!answer) return h("p.soft", {}, "Say when, and its next fires appear here.");
  if (answer instanceof Error) return problemLine(answer);
  return [h("p.lead", {}, answer.schedule), answer.problems.map((problem) => problemLine(problem)), fireList(answer.next_fires)];
}
