// A workflow's YAML, checked as it is typed. A save names the version that was read, so none is overwritten.

import { call, get, post, workflowPath } from "../api.js";
import { debounced, h, latestOnly, put } from "../dom.js";
import { badge } from "../marks.js";
import { action, card, fireList, go, heading, problemLine, textBlock, toast } from "../parts.js";

const BLANK = 'description: What it is for\ntrigger:\n  schedule: "0 9 * * 1-5"\nrun: echo hello\n';
const LEAST_ROWS = 16;

/** Unsaved texts, by address, each with the version that it began from. They outlast a look at another page. */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

export default async function editorPage(view, id) {
  const local = view.query.file === "local";
  const address = location.hash;
  const read = async () => {
    const workflow = await get(workflowPath(id));
    return { ...workflow, text: ((local ? workflow.local_source : workflow.source) ?? "").replaceAll("\r\n", "\n") };
  };
  let disk = id ? await read() : { text: BLANK, version: null };
  let { text, version } = drafts.get(address) ?? disk;

  const name = h("input", { placeholder: "Name", "aria-label": "Name", value: id, size: 16, spellcheck: "false" });
  const area = h("textarea", { "aria-label": "YAML", spellcheck: "false", wrap: "off", autocapitalize: "off" }, text);
  const gutter = h("ol", { "aria-hidden": "true" });
  const [verdict, fires, warning] = [h("div.body", { "aria-live": "polite" }), h("div.body"), h("div")];
  const file = local ? disk.file.replace(/\.ya?ml$/, ".local$&") : disk.file;
  const isHere = (problem) => /\.local\.ya?ml$/.test(problem.file) === local;
  let problems = [];

  const number = () => {
    const lines = area.value.split("\n");
    const tone = (line) => {
      const found = problems.find((problem) => problem.line === line && isHere(problem));
      return !found ? "" : found.severity === "error" ? ".is-failed" : ".is-attention";
    };
    area.rows = Math.max(LEAST_ROWS, lines.length + 1);
    put(gutter, lines.map((_, place) => h(`li${tone(place + 1)}`, {}, String(place + 1))));
  };
  const check = latestOnly(
    () => post(`${workflowPath(name.value.trim() || "new")}/validate`, { text: area.value, local }).catch((error) => error),
    (preview) => {
      if (preview instanceof Error) return put(verdict, problemLine(preview));
      problems = preview.problems;
      const place = (problem) => h("span.soft", {}, isHere(problem) ? `Line ${problem.line}: ` : `${problem.file}:${problem.line}: `);
      put(verdict, preview.valid && badge("success", "Valid"), problems.map((problem) => problemLine(problem, place(problem))));
      put(fires, preview.valid ? [h("p.lead", {}, preview.schedule), fireList(preview.next_fires)] : h("p.soft", {}, "None until it is valid."));
      number();
    },
  );
  const checkSoon = debounced(check);
  const edited = () => {
    if (area.value === disk.text) drafts.delete(address);
    else drafts.set(address, { text: area.value, version });
    number();
    checkSoon();
  };
  const settle = (chosen) => () => {
    area.value = chosen ?? area.value;
    version = disk.version;
    put(warning);
    edited();
  };
  const save = action("Save", async () => {
    if (!name.value.trim()) return name.focus(), toast("Give it a name first.");
    try {
      const saved = await call("PUT", workflowPath(id ?? name.value.trim()), { text: area.value, version, local });
      drafts.delete(address);
      toast([`Saved ${saved.changed.join(", ") || saved.file}`, ...saved.warnings].join("\n"));
      go(workflowPath(saved.id));
    } catch (error) {
      if (!error.conflict || !id) throw error;
      disk = await read();
      put(warning, conflictCard(disk.text, settle(disk.text), settle(null))).scrollIntoView({ block: "nearest" });
    }
  }, ".primary");

  name.addEventListener("input", checkSoon);
  area.addEventListener("input", edited);
  area.addEventListener("keydown", keepIndent);
  addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save.click();
  }, { signal: view.signal });

  const back = id ? workflowPath(id) : "/";
  const discard = action("Discard", () => {
    drafts.delete(address);
    go(back);
  });
  const other = id && h("a.link.small", { href: `#${back}/edit${local ? "" : "?file=local"}` }, local ? "Edit the shared file" : "Edit this machine's override");
  const title = id ? `Edit ${id}` : "New workflow";
  const sheet = card(id ? file : h("span.badge", {}, "workflows/", name, ".yaml"), other, h("div.editor", {}, gutter, area));
  const side = h("div.stack.sticky", {}, card("Check", null, verdict), card("Next fires", null, fires));
  const about = id ? "Secrets are masked here. Leave a mask as it is, and its secret is kept." : "It is checked as you type.";
  view.show(title, heading(h("h1", {}, title), about, discard, save), warning, h("div.split", {}, sheet, side));
  number();
  (id ? area : name).focus({ preventScroll: true });
  await check();
}

function conflictCard(text, takeTheirs, keepMine) {
  const tools = [action("Use the file's text", takeTheirs), action("Keep editing mine", keepMine)];
  const message = "The file has changed on disk since you opened it, so nothing was saved. If you keep yours, the next save replaces the text below.";
  return h("div.stack", {}, h("p.banner.bad", { role: "alert" }, message), card("On disk now", tools, textBlock(text)));
}

function keepIndent(event) {
  if (event.key !== "Enter" || event.isComposing) return;
  const { value, selectionStart } = event.target;
  const line = value.slice(0, selectionStart).split("\n").at(-1);
  event.preventDefault();
  // Unlike setRangeText, this can be undone.
  document.execCommand("insertText", false, `\n${line.match(/^ */)[0]}${line.endsWith(":") ? "  " : ""}`);
}
