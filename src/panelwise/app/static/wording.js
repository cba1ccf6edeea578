// Wording for a survey's vote and prediction questions, in a form that the reader recognises afterwards.

import { button, fill, h, newId, step } from "./dom.js";
import { t } from "./words.js";

const KINDS = ["yesno", "choice", "number"];

export class Wording {
  element = h("div.flow");
  #said = { question: "", kind: "yesno", options: "", confidence: false };

  build() {
    const said = this.#said;
    const output = h("div.wording");
    const field = (name, control) => {
      control.id = newId();
      control.value = said[name];
      control.addEventListener("input", () => update(name, control.value));
      return h("div.field", {}, h("label", { for: control.id }, t(`wording.${name}`)), control);
    };
    const tick = h("input", { type: "checkbox", checked: said.confidence, onchange: () => update("confidence", tick.checked) });
    const confidence = h("div.field.flag", {}, h("label", {}, tick, h("span", {}, t("wording.confidence"))));
    const options = field("options", h("textarea", { rows: 4, placeholder: t("wording.choices") }));
    const update = (name, value) => {
      said[name] = value;
      options.hidden = said.kind !== "choice";
      confidence.hidden = said.kind !== "yesno";
      question.lastChild.placeholder = t(`wording.${said.kind}.example`);
      fill(output, questionsFor(said).map(card));
    };
    const question = field("question", h("input", { type: "text" }));
    const kind = field("kind", h("select", {}, KINDS.map((value) => h("option", { value }, t(`wording.${value}`)))));
    update("kind", said.kind);
    fill(
      this.element,
      h("h1", { tabindex: -1 }, t("wording.title")),
      h("p.lede", {}, t("wording.lede")),
      step(t("wording.yours"), h("div.stack", {}, question, kind, options, confidence)),
      step(t("wording.copyThese"), output),
      step(t("wording.running"), h("ul.notes", {}, t("wording.tips").split("\n").map((tip) => h("li", {}, tip)))),
    );
  }
}

/** [title, how it is answered] for each question to put in the form. */
function questionsFor({ question, kind, options, confidence }) {
  question = question.trim() || t(`wording.${kind}.example`);
  const follow = (key, answer, option) => [t(`wording.ask.${key}`, { option }), t(`wording.answer.${answer}`)];
  if (kind === "number") return [[question, t("wording.answer.number")], follow("mean", "number")];
  if (kind === "yesno") {
    const pair = [[question, t("wording.answer.yesno")], follow("share", "percent", t("wording.yes"))];
    return confidence ? [...pair, follow("sure", "sure")] : pair;
  }
  const lines = (options.trim() || t("wording.choices")).split("\n").map((line) => line.trim());
  const choices = [...new Set(lines.filter(Boolean))];
  const shares = choices.map((option) => follow("share", "percent", option));
  return [[question, t("wording.answer.options", { options: choices.join(" / ") })], ...shares];
}

function card([title, answer]) {
  const text = h("p", { id: newId() }, title);
  const copy = button(t("wording.copy"), async () => {
    await navigator.clipboard.writeText(title);
    copy.textContent = t("wording.copied");
  });
  copy.setAttribute("aria-describedby", text.id);
  return h("div.question", {}, h("div", {}, text, h("p.hint", {}, answer)), copy);
}
