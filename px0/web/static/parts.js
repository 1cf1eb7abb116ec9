// Pieces that several views use.

import { h } from "./dom.js";
import { relative, when } from "./format.js";
import { shape } from "./marks.js";

export const card = (title, tools, ...content) =>
  h("section.card", {}, h("header", {}, h("h2", {}, title), tools), content);

export const heading = (title, about, ...tools) =>
  h("div.heading", {}, h("div", {}, h("div.row", {}, title), about && h("p", {}, about)), h("div.row", {}, tools));

export const empty = (...content) => h("div.empty", {}, content);

export const textBlock = (text) => h("pre.text", { tabindex: 0 }, text);

/** Those whose value is falsy are left out. */
export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return h("dl.facts", {}, known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

export function fireList(fires, skips = 0) {
  const exact = fires.some((at) => new Date(at).getSeconds());
  const item = (at, place) =>
    place < skips
      ? h("li", {}, h("s", {}, when(at, { exact })), h("span.soft", {}, "will be skipped"))
      : h("li", {}, when(at, { exact }), h("span.soft", {}, relative(at)));
  return fires.length > 0 && h("ol.fires", {}, fires.map(item));
}

export function problemLine({ severity, key, message }, place) {
  const text = h("span", {}, place, key && [h("code", {}, key), ": "], message);
  return h("p.problem", {}, shape(severity === "warning" ? "attention" : "failed"), text);
}

export function toast(message, { bad = false } = {}) {
  const note = h(bad ? "p.bad" : "p", { onclick: () => note.remove() }, message);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), 3000 + message.length * 50);
}

/** A button whose work cannot be started twice at once, and whose failure is shown. */
export function action(label, work, classes = "") {
  const button = h(`button${classes}`, { type: "button" }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      toast(error.message, { bad: true });
    }
    button.ariaBusy = null;
  });
  return button;
}

export function confirmed(question, consequence, verb) {
  const answer = (label, value, classes = "") => h(`button${classes}`, { onclick: () => dialog.close(value) }, label);
  const buttons = h("div.row", {}, answer("Back", ""), answer(verb, "yes", ".danger"));
  const content = h("div.stack", {}, h("h2", {}, question), h("p.soft", {}, consequence), buttons);
  const dialog = h("dialog", { "aria-label": question }, content);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** One of a few, side by side. `options` is a list of [value, label]. */
export function choices(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) => {
    const onclick = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      choose(value);
    };
    const button = h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
    return button;
  });
  return h("div.choices", { role: "group", "aria-label": label }, buttons);
}

export function go(path) {
  location.hash = path;
}
