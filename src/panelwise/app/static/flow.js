// One command, from choosing a file to its results: what the user has said so far, and what came of it.

import { Activity } from "./activity.js";
import { lead } from "./dom.js";
import { discard, job, Problem, setup, upload } from "./server.js";
import { Steps } from "./steps.js";
import { language, t } from "./words.js";

export class Flow {
  files = [];
  settings = {};
  /** The name of the file given for each option. */
  attached = {};
  /** The staff marks typed, each as [person, task, criterion, score]. */
  marks = [];
  preview = null;
  result = null;
  #sending = Promise.resolve();

  constructor(command) {
    this.command = command;
    this.groups = setup.forms[command];
    this.fields = Object.values(this.groups).flat();
    this.opening = new Activity(this);
    this.reading = new Activity(this, () => this.read({ focus: true }));
    this.reading.element.classList.add("brief");
    this.running = new Activity(this, () => this.run());
    this.marking = new Activity(this, () => this.run(this.marking));
    this.steps = new Steps(this);
  }

  get isRunning() {
    return Boolean(this.running.controller || this.marking.controller);
  }

  /** Whether the results came from other settings or marks than those on the page. */
  get isStale() {
    return this.result.inputs !== this.#inputs();
  }

  /** Everything on the page in the command's own words. */
  get messages() {
    const summaries = [this.preview?.summary, this.result?.summary];
    const problems = [this.reading, this.running, this.marking].map((activity) => activity.problem?.message);
    return [problems, summaries.map((summary) => [summary?.notes, summary?.warnings])].flat(3).join(" ");
  }

  /** Whether the file, as last read, can be run. */
  get isReady() {
    return Boolean(this.preview && !this.preview.message);
  }

  set(name, value) {
    if (value === undefined) delete this.settings[name];
    else this.settings[name] = value;
    this.steps.showStaleness();
  }

  /** Give an option a file, or with null take it away. */
  attach(name, file) {
    const sent = this.#sending.then(async () => {
      const stored = file && (await upload(file));
      if (this.settings[name]) discard("uploads", this.settings[name]);
      this.attached[name] = stored?.name;
      this.set(name, stored?.id);
    });
    this.#sending = sent.catch(() => {});
    return sent;
  }

  open(files) {
    return this.#open(async () => files);
  }

  openExample() {
    return this.#open(async (signal, onProgress) => {
      const { id, name } = await job(`example/${this.command}`, null, signal, onProgress);
      const data = await (await fetch(`jobs/${id}/files/${name}`, { signal })).blob();
      discard("jobs", id);
      return [new File([data], name)];
    }, true);
  }

  async #open(obtain, isExample = false) {
    if (this.marks.length && !confirm(t("marks.lose"))) return;
    const files = await this.opening.do(async (signal, onProgress) => {
      const stored = [];
      for (const file of await obtain(signal, onProgress)) stored.push(await upload(file, signal));
      return stored;
    });
    if (!files) return;
    const names = (list) => list.map((file) => file.name).join("/");
    // A corrected copy of the same file keeps its settings.
    if (names(files) !== names(this.files)) this.#forgetSettings();
    for (const file of this.files) discard("uploads", file.id);
    if (this.result) discard("jobs", this.result.id);
    for (const activity of [this.running, this.marking]) activity.clear();
    Object.assign(this, { files, isExample, marks: [], preview: null, result: null });
    this.steps.build();
    await this.read({ focus: true });
  }

  #forgetSettings() {
    for (const name in this.attached) if (this.settings[name]) discard("uploads", this.settings[name]);
    const usual = this.fields.filter((field) => field.default != null);
    this.settings = Object.fromEntries(usual.map((field) => [field.name, field.default]));
    this.attached = {};
  }

  async read({ focus = false } = {}) {
    const preview = await this.reading.do((signal, onProgress) => this.#job("preview", signal, onProgress), { focus });
    if (!preview) return;
    discard("jobs", preview.id);
    this.preview = preview;
    this.steps.showPreview();
    if (preview.message) this.reading.refuse(new Problem("refused", preview.message), focus);
    else if (focus) lead(this.steps.afterFile.heading);
  }

  async run(activity = this.running, { focus = true } = {}) {
    (activity === this.running ? this.marking : this.running).clear();
    this.steps.syncFields();
    const pending = activity.do((signal, onProgress) => this.#job("run", signal, onProgress), { focus });
    if (focus) activity.element.scrollIntoView({ block: "nearest" });
    const result = await pending;
    if (!result) return;
    if (this.result) discard("jobs", this.result.id);
    this.result = result;
    this.steps.showResult();
    this.steps.syncFields();
    if (focus) lead(this.steps.results.querySelector("h2"));
    this.translateResult();
  }

  /** Reports and gradebook comments follow the page's language. */
  translateResult() {
    if (this.result && this.result.language !== language && !this.isStale && !this.isRunning) {
      this.run(this.running, { focus: false });
    }
  }

  async #job(address, signal, onProgress) {
    await this.#sending;
    const { command, settings, marks } = this;
    const order = { command, files: this.files.map((file) => file.id), settings, marks, language };
    const inputs = this.#inputs();
    return { ...(await job(address, order, signal, onProgress)), inputs, language: order.language };
  }

  #inputs() {
    const sorted = (list) => list.map((entry) => JSON.stringify(entry)).sort();
    return JSON.stringify([sorted(Object.entries(this.settings)), sorted(this.marks)]);
  }
}
