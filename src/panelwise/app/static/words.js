// The page's words, in English and Japanese.

const read = async (code) => (await fetch(`static/${code}.json`)).json();
const [en, ja] = await Promise.all([read("en"), read("ja")]);
const books = { en, ja };

export let language = navigator.language.startsWith("ja") ? "ja" : "en";

export function speak(code) {
  language = code;
}

/** The words for a key, with each {name} filled in, or undefined if there are none. */
export function t(key, values = {}) {
  return books[language][key]?.replace(/\{(\w+)\}/g, (_, name) => show(values[name]));
}

const japanese = new Map();

export function learn(translations = {}) {
  for (const [english, said] of Object.entries(translations)) japanese.set(english, said);
}

/** One of the command's own sentences, in the page's language if the server could translate it. */
export function say(message) {
  return (language === "ja" && japanese.get(message)) || message;
}

export function show(value, decimals = 2) {
  return typeof value === "number" ? value.toLocaleString(language, { maximumFractionDigits: decimals }) : value;
}
