// The teacher's own marks, for the suggested works and any others. The peers' grades are left out, so as not to sway them.

import { fold, form, h, newId, step, table } from "./dom.js";
import { show, t } from "./words.js";

const isOf = (work) => ([person, task]) => person === work.person && task === work.task;

export function marksStep(flow) {
  if (flow.settings.staff && !flow.marks.length) {
    return step(t("marks.title"), h("p", {}, t("marks.inFile", { name: flow.attached.staff })));
  }
  const { works, totals } = flow.result;
  const tasks = totals.map((total) => total.task);
  // Works that are marked leave the list of suggestions, but must stay here to be corrected.
  const listed = [];
  for (const [person, task] of flow.marks) {
    if (![...listed, ...works].some((work) => isOf(work)([person, task]))) listed.push({ person, task, reason: "marked" });
  }
  listed.push(...works);

  const hasTasks = tasks.some(Boolean);
  const cells = (work) => [
    [work.person, work.name && h("small", {}, work.name), hasTasks && h("small", {}, work.task)],
    t(`reason.${work.reason}`) ?? work.reason,
    partsOf(flow, work).map((part) => markBox(flow, work, part)),
  ];
  const grid = table(t("marks.title"), ["work", "why", "mark"].map((key) => t(`marks.${key}`)), listed.map(cells));
  grid.classList.add("marks");

  const add = (work) => {
    if (!listed.some((other) => isOf(other)([work.person, work.task]))) {
      listed.push(work);
      grid.querySelector("tbody").append(h("tr", {}, cells(work).map((cell) => h("td", {}, cell))));
    }
    const row = listed.findIndex((other) => isOf(other)([work.person, work.task]));
    grid.querySelector("tbody").children[row].querySelector("input").focus();
  };
  const staff = flow.result.summary.staff;
  return step(
    t("marks.title"),
    h("p.hint", {}, t("marks.lede")),
    staff && h("p.note", {}, t(staff.shift == null ? "marks.used" : "marks.moved", { ...staff, shift: signed(staff.shift) })),
    form(() => flow.run(flow.marking), grid, h("button.primary.run", {}, t("marks.run"))),
    flow.marking.element,
    fold(t("marks.another"), adder(flow.result.persons, tasks, add)),
  );
}

const signed = (shift) => (shift > 0 ? "+" : "") + show(shift);

/** A total, or each criterion if they have weights. A mark typed under earlier settings keeps its box. */
function partsOf({ marks, result }, work) {
  const typed = marks.filter(isOf(work)).map(([, , criterion]) => criterion);
  const byCriterion = typed.length ? typed.some(Boolean) : result.weighted;
  const parts = (byCriterion ? result.criteria : result.totals).filter((part) => part.task === work.task);
  const others = typed.filter((criterion) => !parts.some((part) => part.criterion === criterion));
  return [...parts, ...others.map((criterion) => ({ criterion }))];
}

function markBox(flow, work, { criterion, floor, ceiling, stated }) {
  const { person, task } = work;
  const isThis = (mark) => isOf(work)(mark) && mark[2] === criterion;
  const oninput = () => {
    flow.marks = flow.marks.filter((mark) => !isThis(mark));
    if (input.value) flow.marks.push([person, task, criterion, input.valueAsNumber]);
    flow.steps.showStaleness();
  };
  const range = h("span", { id: newId() }, ceiling != null && t("marks.range", { floor, ceiling }));
  const input = h("input", {
    type: "number",
    step: "any",
    max: stated && ceiling,
    value: flow.marks.find(isThis)?.[3],
    "aria-label": t("marks.label", { work: [person, task, criterion].filter(Boolean).join(", ") }),
    "aria-describedby": range.id,
    oninput,
  });
  return h("div.mark", {}, criterion && h("small", {}, criterion), input, range);
}

function adder(persons, tasks, add) {
  const menu = (role, values) => {
    const select = h("select", { id: newId() }, values.map((value) => h("option", { value }, value)));
    const element = h("div.field", { hidden: !values.some(Boolean) }, h("label", { for: select.id }, t(`role.${role}`)), select);
    return { select, element };
  };
  const [person, task] = [menu("person", persons), menu("task", tasks)];
  const submit = () => add({ person: person.select.value, task: task.select.value, reason: "added" });
  return form(submit, h("div.fields", {}, person.element, task.element), h("button.plain", {}, t("marks.add")));
}
