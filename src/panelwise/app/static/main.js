// The frame of the page: its tabs, language, dropped files and stopping.

import { button, fill, h } from "./dom.js";
import { Flow } from "./flow.js";
import { ask, setup } from "./server.js";
import { Wording } from "./wording.js";
import { language, speak, t } from "./words.js";

const flows = Object.fromEntries(["grade", "plan", "aggregate"].map((command) => [command, new Flow(command)]));
const tabs = { grade: flows.grade.steps, plan: flows.plan.steps, aggregate: flows.aggregate.steps, wording: new Wording() };
const current = () => (Object.hasOwn(tabs, location.hash.slice(1)) ? location.hash.slice(1) : "grade");
let hasStopped = false;

function build() {
  document.documentElement.lang = language;
  for (const tab of Object.values(tabs)) tab.build();
  const other = language === "en" ? "ja" : "en";
  const translate = button({ en: "English", ja: "日本語" }[other], () => switchTo(other), "link.language");
  translate.lang = other;
  const links = Object.keys(tabs).map((name) => h("a", { href: `#${name}` }, t(`${name}.tab`)));
  fill(
    document.body,
    h(
      "header",
      {},
      h("span.brand", {}, h("img", { src: "static/icon.svg", alt: "" }), "panelwise"),
      h("nav", { "aria-label": t("page.tabs") }, links),
      h("div.row", {}, translate, button(t("page.stop"), stop, "link")),
    ),
    h("main", {}, Object.values(tabs).map((tab) => tab.element)),
    h("footer", {}, t("page.private", setup)),
  );
  showTab();
}

function showTab() {
  for (const [name, tab] of Object.entries(tabs)) tab.element.hidden = name !== current();
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${current()}` ? "page" : null;
  document.title = `${t(`${current()}.tab`)} · panelwise`;
}

function switchTo(code) {
  speak(code);
  build();
  document.querySelector(".language").focus();
  for (const flow of Object.values(flows)) flow.translateResult();
}

async function stop() {
  if (!confirm(t("page.sure"))) return;
  // If this fails, it had already stopped.
  await ask("stop", { method: "POST" }).catch(() => {});
  hasStopped = true;
  const heading = h("h1", { tabindex: -1 }, t("page.stopped"));
  fill(document.body, h("main", {}, heading, h("p.lede", {}, t("page.removed"))));
  heading.focus();
}

addEventListener("hashchange", () => {
  showTab();
  tabs[current()].element.querySelector("h1").focus();
});

// A file dropped anywhere is taken, or else the browser would leave the page to show it.
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop") flows[current()]?.open([...event.dataTransfer.files]);
  });
}

addEventListener("beforeunload", (event) => {
  if (!hasStopped && Object.values(flows).some((flow) => flow.marks.length || flow.isRunning)) event.preventDefault();
});

build();
