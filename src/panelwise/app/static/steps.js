// A flow's cards: the file, how it was read, the settings and the results.

import { button, chooser, fill, fold, form, h, lead, step, table } from "./dom.js";
import { fieldView } from "./fields.js";
import { findings } from "./findings.js";
import { marksStep } from "./marks.js";
import { downloadsStep, resultStep } from "./results.js";
import { setup } from "./server.js";
import { t } from "./words.js";

export class Steps {
  element = h("div.flow");

  constructor(flow) {
    this.flow = flow;
  }

  /** Draw everything afresh, in the current language. */
  build() {
    const { flow } = this;
    this.views = [];
    this.findings = h("div");
    this.results = h("div");
    this.settings = this.#settingsStep();
    this.reading = flow.command === "plan" ? null : this.#readingStep();
    this.afterFile = this.reading ?? this.settings;
    fill(
      this.element,
      h("h1", { tabindex: -1 }, t(`${flow.command}.title`)),
      h("p.lede", {}, t(`${flow.command}.lede`)),
      this.#fileStep(),
      this.reading,
      this.settings,
      this.results,
    );
    this.showPreview();
    this.showResult();
    for (const activity of [flow.opening, flow.reading, flow.running, flow.marking]) activity.paint();
  }

  syncFields() {
    for (const view of this.views) view.sync();
  }

  showPreview() {
    const { flow } = this;
    fill(this.findings, flow.preview && findings(flow));
    this.syncFields();
    this.settings.hidden = !flow.isReady;
    if (this.reading) this.reading.hidden = !flow.files.length;
  }

  showResult() {
    const { flow } = this;
    this.downloads = flow.result && downloadsStep(flow);
    this.stale = h("p.note.row", {}, t("results.stale"), button(t("results.again"), () => this.#runAgain()));
    const marks = flow.result?.works && marksStep(flow);
    const later = [marks, this.downloads].filter(Boolean);
    fill(this.results, flow.result && [resultStep(flow, later), later]);
    this.downloads?.heading.after(this.stale);
    this.showStaleness();
  }

  /** Files that no longer match the page must not reach a gradebook. */
  showStaleness() {
    if (!this.flow.result) return;
    this.stale.hidden = !this.flow.isStale;
    this.downloads.lastChild.hidden = this.flow.isStale;
  }

  /** Through the form, so that its fields are checked. */
  #runAgain() {
    if (this.flow.isReady) this.settings.querySelector("form").requestSubmit();
    else lead(this.afterFile.heading);
  }

  #fileStep() {
    const { flow } = this;
    const names = flow.files.map((file) => file.name).join(", ");
    const pick = chooser(t(names ? "file.another" : "file.choose"), { multiple: true, name: "files" }, (files) => flow.open(files));
    if (!names) pick.opener.className = "primary";
    const [headers, ...rows] = t(`${flow.command}.sample`).split("\n").map((line) => line.split(","));
    return step(
      t(`${flow.command}.file`),
      h(
        names ? "div.drop.filled" : "div.drop",
        {},
        h("p", {}, names ? h("b", {}, names) : t("file.drop"), flow.isExample && h("span.tag", {}, t("file.simulated"))),
        h("div.row", {}, pick, button(t("file.example"), () => flow.openExample(), "link")),
      ),
      flow.opening.element,
      !names && h("div.sample", {}, h("p.hint", {}, t(`${flow.command}.formats`)), table(t("file.sample"), headers, rows)),
      flow.command === "plan" && [flow.reading.element, this.findings],
    );
  }

  #readingStep() {
    const { flow } = this;
    const reread = () => flow.read();
    const groups = setup.readingGroups.map((group) => [h("h3", {}, t(`group.${group}`)), this.#fields(group, reread)]);
    return step(t("reading.title"), this.findings, flow.reading.element, fold(t(`${flow.command}.correct`), groups));
  }

  #settingsStep() {
    const { flow } = this;
    const groups = Object.keys(flow.groups).filter((group) => !setup.readingGroups.includes(group));
    const parts = groups.map((group) =>
      group === "main" ? this.#fields(group) : fold(t(`group.${group}`), this.#fields(group)),
    );
    const start = h("button.primary.run", {}, t(`${flow.command}.run`));
    return step(t(`${flow.command}.settings`), form(() => flow.run(), parts, start), flow.running.element);
  }

  #fields(group, commit = () => {}) {
    const views = this.flow.groups[group].map((field) => fieldView(this.flow, field, commit));
    this.views.push(...views);
    return h("div.fields", {}, views);
  }
}
