// A control for each of the command's options. The option's name shows where a message uses it.

import { button, chooser, fill, h, newId } from "./dom.js";
import { t } from "./words.js";

const flagsOf = (field) => (field.kind === "either" ? field.choices : [field.name]).map((name) => `--${name.replaceAll("_", "-")}`);

/** The fields whose options a message names. */
export function namedIn(message, fields) {
  const named = new Set(message.match(/--[a-z][a-z-]*/g));
  return fields.filter((field) => flagsOf(field).some((flag) => named.has(flag)));
}

/** The field's element, whose `sync()` brings it up to date with the flow. `commit` follows each change. */
export function fieldView(flow, field, commit) {
  const words = (part) => t(`${part}.${flow.command}.${field.name}`) ?? t(`${part}.${field.name}`);
  const [id, hintId] = [newId(), newId()];
  const set = (value) => flow.set(field.name, value);
  const attributes = { id, name: field.name, "aria-describedby": words("hint") && hintId };
  const { control, sync: syncControl } = CONTROLS[field.kind]({ flow, field, attributes, set, commit });
  const flags = h("code", {}, flagsOf(field).join(" "));
  const title = [words("field"), " ", flags];
  const sync = () => {
    flags.hidden = !namedIn(flow.messages, [field]).length;
    syncControl();
  };
  const hint = words("hint") && h("p.hint", { id: hintId }, words("hint"));
  let element;
  if (field.kind === "flag") element = h("div.field.flag", {}, h("label", {}, control, h("span", {}, title)), hint);
  else if (["columns", "either", "file"].includes(field.kind)) {
    element = h(`fieldset.field.${field.kind}`, { "aria-describedby": hint && hintId }, h("legend", {}, title), control, hint);
  } else element = h("div.field", {}, h("label", { for: id }, title), control, hint);
  sync();
  return Object.assign(element, { sync });
}

function typed(extra, parse) {
  return ({ flow, field, attributes, set, commit }) => {
    const oninput = () => set(control.value.trim() ? parse(control.value) : undefined);
    const control = h("input", { ...attributes, ...extra, autocomplete: "off", oninput, onchange: commit });
    control.required = field.default != null;
    const sync = () => control === document.activeElement || (control.value = flow.settings[field.name] ?? "");
    return { control, sync };
  };
}

/** A menu whose first line leaves the option out. `lines` gives [value, words] pairs. */
function menu(lines) {
  return ({ flow, field, attributes, set, commit }) => {
    const onchange = () => {
      set(control.value || undefined);
      commit();
    };
    const control = h("select", { ...attributes, onchange });
    const sync = () => {
      const [chosen, offered] = [flow.settings[field.name] ?? "", new Map(lines(flow, field))];
      if (!offered.has(chosen)) offered.set(chosen, chosen);
      fill(control, [...offered].map(([value, text]) => h("option", { value }, text))).value = chosen;
    };
    return { control, sync };
  };
}

const same = (values = []) => values.map((value) => [value, value]);

function columnLines(flow, { name }) {
  const found = !(name in flow.settings) && flow.preview?.summary?.columns[name];
  const first = ["", found ? t("choice.found", { found }) : t("choice.auto")];
  const inTitles = flow.command === "grade" && name === "person" ? [["title", t("choice.title")]] : [];
  const byFile = flow.command === "grade" && flow.files.length > 1 && ["person", "rater", "task", "criterion"].includes(name);
  return [first, ...same(flow.preview?.headers), ...inTitles, ...(byFile ? [["file", t("choice.file")]] : [])];
}

function choiceLines(_, { name, choices }) {
  const lines = choices.filter((value) => value !== "auto").map((value) => [value, t(`choice.${value}`) ?? value]);
  return [["", t("choice.auto")], ...lines];
}

function columns({ flow, field, set, commit }) {
  const control = h("div.ticks");
  const onchange = () => {
    const ticked = [...control.querySelectorAll(":checked")].map((box) => box.value);
    set(ticked.length ? ticked : undefined);
    commit();
  };
  const sync = () => {
    if (control.contains(document.activeElement)) return;
    const chosen = flow.settings[field.name] ?? [];
    const tick = (value) => h("input", { type: "checkbox", value, checked: chosen.includes(value), onchange });
    const headers = [...new Set([...(flow.preview?.headers ?? []), ...chosen])];
    fill(control, headers.map((header) => h("label", {}, tick(header), h("span", {}, header))));
  };
  return { control, sync };
}

function either({ flow, field, attributes, set, commit }) {
  const radios = ["", ...field.choices].map((value) => {
    const onchange = () => {
      set(value || undefined);
      commit();
    };
    return h("input", { type: "radio", name: attributes.id, value, onchange });
  });
  const labels = radios.map((radio) => h("label", {}, radio, h("span", {}, t(`choice.${radio.value || "auto"}`))));
  const sync = () => radios.forEach((radio) => (radio.checked = radio.value === (flow.settings[field.name] ?? "")));
  return { control: h("div", {}, labels), sync };
}

function flag({ flow, field, attributes, set, commit }) {
  const onchange = () => {
    set(control.checked || undefined);
    commit();
  };
  const control = h("input", { ...attributes, type: "checkbox", onchange });
  return { control, sync: () => (control.checked = Boolean(flow.settings[field.name])) };
}

function file({ flow, field, commit }) {
  const status = h("span.chosen", { role: "status" });
  const attach = async (given) => {
    status.textContent = given ? t("file.sending") : "";
    pick.opener.focus();
    try {
      await flow.attach(field.name, given);
      sync();
      commit();
    } catch (problem) {
      status.textContent = problem.message || t(`problem.${problem.state}`);
    }
  };
  const pick = chooser(t("file.choose"), { name: field.name }, ([given]) => attach(given));
  const remove = button(t("file.remove"), () => attach(null), "link");
  const sync = () => {
    status.textContent = flow.attached[field.name] ?? "";
    remove.hidden = !status.textContent;
  };
  return { control: h("div.row", {}, pick, status, remove), sync };
}

const CONTROLS = {
  text: typed({ type: "text", spellcheck: "false" }, String),
  integer: typed({ type: "number", min: 0, max: 1e9, step: 1 }, Number),
  number: typed({ type: "number", step: "any" }, Number),
  column: menu(columnLines),
  sheet: menu((flow) => [["", t("choice.auto")], ...same(flow.preview?.sheets)]),
  choice: menu(choiceLines),
  columns,
  either,
  flag,
  file,
};
