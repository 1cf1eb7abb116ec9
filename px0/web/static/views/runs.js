// Every run, newest first.

import { h } from "../dom.js";
import { choices, heading } from "../parts.js";
import { runPages } from "../runtable.js";

const OUTCOMES = [["", "All"], ["true", "Failed"]];
const AGES = [["", "Any time"], ["1h", "1h"], ["1d", "24h"], ["7d", "7d"]];

export default async function runsPage(view) {
  const pages = runPages(() => ({ failed: view.query.failed, since: view.query.since }), { limit: 50, named: true });
  const filter = (label, name, options) =>
    choices(label, options, view.query[name] ?? "", (value) => {
      view.remember({ [name]: value });
      pages.restart();
    });
  const filters = [filter("Outcome", "failed", OUTCOMES), filter("Age", "since", AGES)];
  const about = "Every fire has a record here, whether or not it ran.";
  view.show("Runs", heading(h("h1", {}, "Runs"), about, filters), h("section.card", {}, pages.node));
  await view.every(3000, pages.load);
}
