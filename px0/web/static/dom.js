// Building elements. Strings only ever become text nodes, so nothing from a file or a job can be markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

/** `h("a.button.primary", {href}, "Text")` */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = fill(document.createElement(tag), attributes, children);
  node.classList.add(...classes);
  return node;
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace a node's children. What is falsy is left out, so `condition && child` works. */
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** A function that redraws `node` when its arguments change, without taking the focus or a selection away. */
export function redrawing(node, draw) {
  let drawn;
  const controls = () => [...node.querySelectorAll("a, button, [tabindex]")];
  const keyOf = (control) => control.dataset.key ?? control.getAttribute("href") ?? control.textContent;
  return (...data) => {
    const key = JSON.stringify(data);
    const selection = getSelection();
    if (key === drawn || (!selection.isCollapsed && node.contains(selection.anchorNode))) return;
    drawn = key;
    const place = controls().indexOf(document.activeElement);
    const focused = place >= 0 && keyOf(document.activeElement);
    put(node, draw(...data));
    if (place < 0) return;
    const now = controls();
    (now.find((control) => keyOf(control) === focused) ?? now[place])?.focus({ preventScroll: true });
  };
}

/** Of calls that overlap, only the latest one's result is shown. */
export function latestOnly(load, show) {
  let turn = 0;
  return async () => {
    const mine = ++turn;
    const result = await load();
    if (mine === turn) show(result);
  };
}

export function debounced(action, delay = 180) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
}
