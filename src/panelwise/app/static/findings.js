// How a file was understood.

import { fold, h, table } from "./dom.js";
import { say, show, t } from "./words.js";

const COUNTS = ["persons", "raters", "tasks", "criteria", "questions", "respondents"];
const SCALES = 8;

export function findings({ preview, command }) {
  const { summary, saved, tidy, reasons } = preview;
  const asSaved = saved && [h("p.hint", {}, t("reading.saved", saved)), table(t("reading.savedLabel"), saved.headers, saved.rows)];
  if (!summary) return asSaved;
  const counts = COUNTS.filter((name) => name in summary).map((name) => [name, summary[name]]);
  const role = (name) => t(`role.${name}`) ?? name;
  const heading = (name) => [role(name), summary.columns[name] && h("small", {}, t("reading.from", { column: summary.columns[name] }))];
  return [
    figures([[`${command}.rows`, summary.rows_used], ...counts]),
    h("p.hint", {}, t("reading.tidy")),
    table(t("reading.tidy"), tidy.headers.map(heading), tidy.rows),
    h("ul.notes", {}, scales(summary.scales ?? []), summary.notes.map((note) => h("li", {}, say(note)))),
    warnings(summary.warnings),
    summary.dropped > 0 &&
      fold(
        t("reading.dropped", summary),
        table(t("reading.reason"), [t("reading.count"), t("reading.reason")], reasons.map(([reason, count]) => [show(count), say(reason)])),
        h("p.hint", {}, t("reading.droppedFile")),
      ),
    saved && fold(t("reading.savedLabel"), asSaved),
  ];
}

/** A row of large numbers, from [key, number] pairs. */
export function figures(pairs) {
  return h("dl.figures", {}, pairs.map(([key, value]) => h("div", {}, h("dt", {}, t(`count.${key}`)), h("dd", {}, show(value)))));
}

export function warnings(lines) {
  const items = lines.map((line) => h("li", {}, say(line)));
  return lines.length > 0 && h("div.warnings", {}, h("h3", {}, t("reading.warnings")), h("ul", {}, items));
}

/** A line for each scale, where criteria with the same one share it. */
function scales(all) {
  const names = new Map();
  for (const { task, criterion, stated, lowest, highest } of all) {
    const [low, high] = stated ?? [lowest, highest];
    const span = t(stated ? "reading.stated" : "reading.seen", { low, high });
    names.set(span, [...(names.get(span) ?? []), [task, criterion].filter(Boolean).join(" / ")]);
  }
  const lines = [...names].map(([span, list]) => (names.size > 1 ? `${list.join(", ")}: ${span}` : span));
  if (lines.length > SCALES) lines.splice(SCALES, Infinity, t("reading.more", { count: lines.length - SCALES }));
  return lines.map((line) => h("li", {}, line));
}
