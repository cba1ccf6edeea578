"use strict";
const FEW_ROWS = 10, MANY_ROWS = 200, MOST_PRINTED = 2000, LONG_TEXT = 28;
const LIKE_PYTHON = { signDisplay: "negative", roundingMode: "halfEven" };
const language = document.documentElement.lang;
const collator = new Intl.Collator(language, { numeric: true });
const width = (text) => text.replace(/[^\0-\u2e7f]/g, "  ").length;
const folded = (text) => text.normalize("NFKC").toLowerCase();

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

// Returns a function that draws one row's dot, ring and interval, all rows on one scale.
function stripDrawer({ dot, ring, interval, limits }, values) {
  let [least, most] = limits ?? [Infinity, -Infinity];
  for (const name of [dot, ring, ...(interval ?? [])]) {
    for (const value of values[name] ?? []) {
      if (value !== null) [least, most] = [Math.min(least, value), Math.max(most, value)];
    }
  }
  return (cell, row) => {
    const place = (name) => (100 * ((values[name]?.[row] ?? NaN) - least)) / (most - least || 1);
    const strip = add(cell, "div", "strip");
    const mark = (kind, left) => (isNaN(left) ? {} : Object.assign(add(strip, "i", kind).style, { left: `${left}%` }));
    if (interval) mark("interval", place(interval[0])).width = `${place(interval[1]) - place(interval[0])}%`;
    mark("ring", place(ring));
    mark("dot", place(dot));
  };
}

function setUp(box) {
  const [{ columns, strip }, values] = JSON.parse(box.querySelector("script").textContent);
  const [table, controls, filter, count] = ["table", ".controls", "input", "output"].map((s) => box.querySelector(s));
  const [resize, previous, next] = controls.querySelectorAll("button");
  const all = values[columns[0].name].map((_, row) => row);
  const drawStrip = strip && stripDrawer(strip, values);
  const beforeStrip = strip && (strip.interval?.[1] ?? strip.dot);
  const head = table.createTHead().insertRow(), body = table.createTBody();
  let sorted = all, shown = all, first = 0, page = all.length <= 2 * FEW_ROWS ? MANY_ROWS : FEW_ROWS, searchable;

  function draw(size = page) {
    const rows = shown.slice(first, first + size);
    body.replaceChildren();
    for (const row of rows) {
      const line = body.insertRow();
      for (const column of columns) {
        const text = column.text(row);
        add(line, "td", column.format ? "number" : width(text) > LONG_TEXT ? "long" : "", text);
        if (column.name === beforeStrip) drawStrip(add(line, "td", "picture"), row);
      }
    }
    const numbers = { first: first + 1, last: first + rows.length, rows: shown.length };
    const phrase = rows.length ? count.dataset.phrase : count.dataset.none;
    count.value = phrase.replace(/\{(\w+)\}/g, (_, name) => numbers[name].toLocaleString(language));
    previous.disabled = first === 0;
    next.disabled = first + size >= shown.length;
  }

  function refilter() {
    const terms = folded(filter.value).split(/\s+/).filter(Boolean);
    if (terms.length) {
      const texts = columns.filter((column) => !column.format);
      searchable ??= all.map((row) => folded(texts.map((column) => column.text(row)).join("\n")));
    }
    shown = sorted.filter((row) => terms.every((term) => searchable[row].includes(term)));
    first = 0;
    draw();
  }

  function sortBy(column, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1, cells = values[column.name];
    const compare = column.format ? (a, b) => a - b : collator.compare;
    for (const other of head.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const filled = all.filter((row) => cells[row] !== null).sort((a, b) => sign * compare(cells[a], cells[b]));
    sorted = filled.concat(all.filter((row) => cells[row] === null));
    refilter();
  }

  for (const column of columns) {
    const numbers = column.format && new Intl.NumberFormat(language, { ...LIKE_PYTHON, ...column.format });
    column.text = (row) => {
      const value = values[column.name][row];
      if (column.name === "probability" && value >= 0.995) return ">99%";
      return value === null ? "" : numbers ? numbers.format(value).replace("-", "−") : String(value);
    };
    const heading = add(head, "th", numbers ? "number" : "");
    heading.scope = "col";
    add(heading, "button", "", column.heading).addEventListener("click", () => sortBy(column, heading));
    if (column.name === beforeStrip) add(head, "th", "picture");
  }
  filter.addEventListener("input", refilter);
  resize.addEventListener("click", () => {
    [resize.textContent, resize.dataset.other] = [resize.dataset.other, resize.textContent];
    [first, page] = [0, page === FEW_ROWS ? MANY_ROWS : FEW_ROWS];
    draw();
  });
  previous.addEventListener("click", () => { first -= page; draw(); });
  next.addEventListener("click", () => { first += page; draw(); });
  addEventListener("beforeprint", () => { first = 0; draw(MOST_PRINTED); });
  addEventListener("afterprint", () => draw());
  controls.hidden = all.length <= FEW_ROWS;
  for (const button of [resize, previous, next]) button.hidden = page === MANY_ROWS;
  draw();
}

document.querySelectorAll(".table").forEach(setUp);
// Inside another page's frame, a link to "#section" would load that page.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const section = document.querySelector(link.getAttribute("href"));
    section.tabIndex = -1;
    section.focus({ preventScroll: true, focusVisible: false });
    section.scrollIntoView();
  });
}
