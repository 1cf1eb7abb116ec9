// Times, lengths and counts as people read them, in the browser's zone.

import { h } from "./dom.js";

const formatter = (options) => new Intl.DateTimeFormat("en-GB", options).format;
export const clock = formatter({ hour: "2-digit", minute: "2-digit" });
export const weekday = formatter({ weekday: "short" });
export const dayOfMonth = formatter({ day: "numeric", month: "short" });
const exactClock = formatter({ hour: "2-digit", minute: "2-digit", second: "2-digit" });

export function moment(at, { exact = false } = {}) {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? "" : ` ${date.getFullYear()}`;
  return `${weekday(date)} ${dayOfMonth(date)}${year}, ${(exact ? exactClock : clock)(date)}`;
}

export function length(seconds) {
  if (seconds === null) return "";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 9.95) return `${Number(seconds.toFixed(1))}s`;
  const whole = Math.round(seconds);
  const units = [[86400, "d"], [3600, "h"], [60, "m"], [1, "s"]];
  const [[big, bigName], [small, smallName] = [1]] = units.filter(([size]) => size <= whole);
  const rest = Math.floor((whole % big) / small);
  return `${Math.floor(whole / big)}${bigName}${rest ? ` ${rest}${smallName}` : ""}`;
}

function distance(at) {
  const ahead = (Date.parse(at) - Date.now()) / 1000;
  const size = Math.abs(ahead);
  const step = size < 60 ? 1 : size < 36000 ? 60 : size < 259200 ? 3600 : 86400;
  const text = length(Math.round(size / step) * step);
  return size < 1 ? "now" : ahead > 0 ? `in ${text}` : `${text} ago`;
}

export const when = (at, options) => h("time", { datetime: at }, moment(at, options));

/** "in 5m", kept up to date. */
export const relative = (at) => h("time.relative", { datetime: at, title: moment(at, { exact: true }) }, distance(at));

setInterval(() => {
  for (const node of document.querySelectorAll("time.relative")) {
    const text = distance(node.dateTime);
    if (node.textContent !== text) node.textContent = text;
  }
}, 1000);

export const number = (value) => value.toLocaleString("en-US");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** A job's output without the sequences that would colour a terminal, and with each redrawing of a line on its own. */
export const plain = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").replace(/\r(?=[^\r\n])/g, "\n");
