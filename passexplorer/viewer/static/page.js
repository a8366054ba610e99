// The entry point of an exported page: the viewer's host is the page itself. See ../export.py.

import { App } from "./app.js";
import { el } from "./dom.js";

/** @import { PageData, Question } from "./protocol.js" */

/** @returns {Promise<PageData>} */
function unpack() {
  const packed = atob(document.getElementById("px-data")?.textContent ?? "");
  const bytes = Uint8Array.from(packed, (character) => character.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

const pageData = await unpack();
const answerAt = new Map(
  pageData.questions.map(([question, at]) => [JSON.stringify(question), at]),
);

/**
 * The page holds each instruction's history once, whatever name it is asked for by.
 * @param {Question} question
 */
function asHeld(question) {
  if (question[0] !== "history") return question;
  const [, owner, key, value, version] = question;
  const given = pageData.names[owner]?.findLast(
    ([name, from]) => name === value && from <= version,
  );
  return ["history", owner, value === null ? key : given?.[2], null, 0];
}

const pageApp = new App({
  async ask(question) {
    const at = answerAt.get(JSON.stringify(asHeld(question)));
    return at === undefined
      ? { error: "This page does not hold that." }
      : JSON.parse(pageData.answers[at]);
  },
  selected() {},
  skip() {},
});

const darkness = matchMedia("(prefers-color-scheme: dark)");
darkness.onchange = () => document.body.setAttribute("data-jp-theme-light", `${!darkness.matches}`);
document.body.setAttribute("data-jp-theme-light", `${!darkness.matches}`);
document.body.append(
  el(
    "h1",
    "heading",
    pageData.overview.title,
    el("span", "faint", ` ${pageData.overview.summary}`),
  ),
  pageData.failure && el("pre", "crash", pageData.failure),
  ...pageData.hints.map((hint) => el("div", "hint", hint)),
  pageApp.element,
);
pageApp.load(pageData.overview, pageData.step, pageData.function);
pageApp.list.element.focus();
