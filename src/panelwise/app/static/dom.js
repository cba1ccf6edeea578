// Building elements. Text is only ever added as text, never parsed as HTML.

/** An element, from "tag.class.class", its attributes or "on" handlers, and its children. */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, ...children);
}

/** Replace an element's children. Those that are false, null or empty are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

let count = 0;
export const newId = () => `id${++count}`;

export const button = (label, onclick, style = "plain") => h(`button.${style}`, { type: "button", onclick }, label);

/** A numbered card. Its `heading` can take the focus. */
export function step(title, ...children) {
  const heading = h("h2", { id: newId(), tabindex: -1 }, title);
  return Object.assign(h("section.step", { "aria-labelledby": heading.id }, heading, children), { heading });
}

/** A table that scrolls inside its box, by keyboard too. */
export function table(label, headers, rows) {
  const head = h("tr", {}, headers.map((header) => h("th", { scope: "col" }, header)));
  const body = rows.map((row) => h("tr", {}, row.map((cell) => h("td", {}, cell))));
  const box = { tabindex: 0, role: "group", "aria-label": label };
  return h("div.scroll", box, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

export const fold = (title, ...children) => h("details", {}, h("summary", {}, title), children);

/** A form that shows a faulty field even when it is folded away. */
export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  const element = h("form", { onsubmit }, children);
  element.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);
  return element;
}

/** A button that opens the file chooser. */
export function chooser(label, attributes, take) {
  const onchange = () => {
    const files = [...input.files];
    input.value = ""; // So that the same file, corrected, can be chosen again.
    if (files.length) take(files);
  };
  const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
  const opener = button(label, () => input.click());
  return Object.assign(h("span", {}, opener, input), { opener });
}

/** Move the focus and the view to an element. */
export function lead(element) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.matches("h2") ? "start" : "nearest" });
}
