// One thing going on: its progress and cancel button and, if it is refused, the message and its cure.

import { button, fill, form, h, lead } from "./dom.js";
import { fieldView, namedIn } from "./fields.js";
import { Problem, setup } from "./server.js";
import { say, t } from "./words.js";

const SLOW_MILLISECONDS = 8000;

export class Activity {
  element = h("div.activity");
  controller = null;
  problem = null;
  #cancelled = false;

  /** `retry` starts it again, once the user has changed what the message names. */
  constructor(flow, retry) {
    this.flow = flow;
    this.retry = retry;
  }

  /** Do `work(signal, onProgress)` in place of whatever is going on. Gives undefined unless it succeeds. */
  async do(work, { focus = true } = {}) {
    const hadFocus = this.element.contains(document.activeElement);
    this.clear();
    const controller = (this.controller = new AbortController());
    this.started = Date.now();
    this.paint();
    if (hadFocus) this.cancelButton.focus();
    try {
      const outcome = await work(controller.signal, (status) => controller.signal.aborted || this.#show(status));
      controller.signal.throwIfAborted();
      this.clear();
      return outcome;
    } catch (error) {
      if (!controller.signal.aborted) this.refuse(error, focus);
    }
  }

  refuse(error, focus) {
    this.clear();
    this.problem = error instanceof Problem ? error : new Problem("failed", String(error));
    this.paint();
    if (focus) lead(this.element.firstChild);
  }

  clear() {
    this.controller?.abort();
    this.controller = this.problem = null;
    this.#cancelled = false;
    this.paint();
  }

  paint() {
    const again = this.retry && button(t("problem.retry"), this.retry, "link");
    const note = this.#cancelled && h("p.note.row", { tabindex: -1 }, t("progress.cancelled"), again);
    fill(this.element, this.controller && this.#progress(), this.problem && this.#message(), note);
  }

  #progress() {
    this.stage = h("span", { role: "status" }, t("stage.Reading"));
    this.bar = h("progress", { "aria-label": t("progress.label") });
    this.slow = h("p.hint", { hidden: true }, t("progress.slow"));
    this.cancelButton = button(t("progress.cancel"), () => {
      this.clear();
      this.#cancelled = true;
      this.paint();
      this.element.firstChild.focus();
    });
    return h("div.progress", {}, h("div", {}, this.stage, this.bar, this.slow), this.cancelButton);
  }

  #show({ state, stage, fraction }) {
    const words = state === "waiting" ? t("stage.waiting") : (t(`stage.${stage}`) ?? t("stage.other", { stage }));
    // A screen reader speaks every change.
    if (this.stage.textContent !== words) this.stage.textContent = words;
    if (fraction == null) this.bar.removeAttribute("value");
    else this.bar.value = fraction;
    this.slow.hidden = Date.now() - this.started < SLOW_MILLISECONDS;
  }

  /** A setting changed under a run's message may change how the file is read. */
  #settled(field) {
    const isOfReading = setup.readingGroups.some((group) => this.flow.groups[group]?.includes(field));
    if (isOfReading && this !== this.flow.reading) this.flow.read();
  }

  #message() {
    const { state, message } = this.problem;
    const cures = state === "refused" ? namedIn(message, this.flow.fields) : [];
    const parts = say(message).split(/((?<![\w"-])--[a-z][a-z-]*)/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
    return h(
      "div.problem",
      { tabindex: -1 },
      h("h3", {}, t(`problem.${state}`)),
      h("p.message", { role: "alert" }, parts),
      cures.length
        ? form(
            this.retry,
            h("p.hint", {}, t("problem.cure")),
            h("div.fields", {}, cures.map((field) => fieldView(this.flow, field, () => this.#settled(field)))),
            h("button.primary", {}, t("problem.retry")),
          )
        : h("p.hint", {}, t(`problem.${state}.next`)),
    );
  }
}
