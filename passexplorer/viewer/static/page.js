// The entry point of an exported page: the viewer's host is the page itself. See ../page.py.

import { App } from "./app.js";
import { el } from "./dom.js";
import { followColourScheme, unpackPageData } from "./page_setup.js";

/** @import { PageData, Question } from "./protocol.js" */

/** @type {PageData} */
const pageData = await unpackPageData();
const answerIndexes = new Map(
  pageData.questions.map(([question, index]) => [JSON.stringify(question), index]),
);

/**
 * Returns a question in the form under which the page stores its answer. The page holds each
 * instruction's history once, whatever name it is asked for by.
 * @param {Question} question
 */
function asStored(question) {
  if (question[0] !== "history") return question;
  const [, owner, key, value, version] = question;
  if (value === null) return ["history", owner, key, null, 0];
  const naming = pageData.names[owner]?.findLast(
    ([name, from]) => name === value && from <= version,
  );
  const [, , namedKey] = naming ?? [];
  return ["history", owner, namedKey, null, 0];
}

const pageApp = new App({
  async ask(question) {
    const index = answerIndexes.get(JSON.stringify(asStored(question)));
    return index === undefined
      ? { error: "This page does not hold that." }
      : JSON.parse(pageData.answers[index]);
  },
  selected() {},
  act() {},
});

followColourScheme();
document.body.append(
  el(
    "h1",
    "heading",
    pageData.overview.title,
    el("span", "faint", ` ${pageData.overview.summary}`),
  ),
  pageData.command && el("p", "page-command", el("code", "", pageData.command)),
  pageData.failure && el("pre", "crash", pageData.failure),
  ...pageData.hints.map((hint) => el("div", "hint", hint)),
  pageApp.element,
);
pageApp.load(pageData.overview, { ...pageData, anchor: pageData.step });
(pageData.isWholeRun ? pageApp.element : pageApp.list.element).focus();
