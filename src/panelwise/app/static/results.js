// The report, and the files to take away.

import { button, fold, h, lead, step, table } from "./dom.js";
import { figures, warnings } from "./findings.js";
import { t } from "./words.js";

const EVERYTHING = "results.zip";
// In the order offered. The rest are folded away.
const MAIN = [
  "moodle_import.csv",
  "canvas_import.csv",
  "grades.xlsx",
  "students.zip",
  "grades.csv",
  "answers.csv",
  "respondents.csv",
  "plan.csv",
  "report.html",
  "staff_marks.csv",
];

/** `later` are the cards below it, which a long report would hide. */
export function resultStep({ command, result }, later) {
  const { id, summary } = result;
  if (command === "plan") {
    const { headers, rows, count } = result.table;
    return step(
      t("plan.result"),
      figures(["assigned", "students", "tasks"].map((name) => [name, summary[name]])),
      warnings(summary.warnings),
      table(t("plan.result"), headers.map((name) => t(`role.${name}`) ?? name), rows),
      count > rows.length && h("p.hint", {}, t("reading.more", { count: count - rows.length })),
    );
  }
  const src = `jobs/${id}/report`;
  return step(
    t("results.title"),
    summary.converged === false && h("p.warnings", {}, t("results.unconverged")),
    h(
      "p.row",
      {},
      h("a.apart", { href: src, target: "_blank", rel: "noopener" }, t("results.open")),
      later.map(({ heading }) => button(`${heading.textContent} ↓`, () => lead(heading), "link")),
    ),
    h("iframe", { sandbox: "allow-scripts", src, title: t("results.frame") }),
    h("p.hint", {}, t("results.scroll")),
  );
}

export function downloadsStep({ command, result }) {
  const link = (name, ...children) => h("a", { href: `jobs/${result.id}/files/${encodeURIComponent(name)}`, download: name }, children);
  const tile = (name) => h("li", {}, link(name, h("b", {}, t(`download.${name}`)), h("span", {}, t(`about.${name}`)), h("code", {}, name)));
  const main = [...MAIN.filter((name) => result.files.includes(name)), ...(command === "plan" ? [] : [EVERYTHING])];
  const others = result.files.filter((name) => !MAIN.includes(name));
  const lacksGradebook = command === "grade" && result.summary.converged && !result.files.some((name) => name.endsWith("_import.csv"));
  return step(
    t("results.download"),
    h(
      "div",
      {},
      h("p.hint", {}, t("results.keep")),
      h("ul.tiles", {}, main.map(tile)),
      lacksGradebook && h("p.hint", {}, t("results.gradebook")),
      fold(t("results.others"), h("ul.row.files", {}, others.map((name) => h("li", {}, link(name, name))))),
    ),
  );
}
