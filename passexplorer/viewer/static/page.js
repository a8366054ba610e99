// The entry point of an exported page: the viewer's host is the page itself. See ../export.py.

import { App } from "./app.js";
import { el } from "./dom.js";

/** @import { PageData } from "./protocol.js" */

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
const pageApp = new App({
  async ask(question) {
    const at = answerAt.get(JSON.stringify(question));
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
  ...pageData.hints.map((hint) => el("div", "hint", hint)),
  pageApp.element,
);
pageApp.load(pageData.overview, pageData.step, pageData.function);
pageApp.list.element.focus();
