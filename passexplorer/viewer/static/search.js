// One box that finds functions, passes, and text in the IR at any step.

import { fillLazily } from "./chunks.js";
import { el } from "./dom.js";
import { elidedName } from "./names.js";
import { latestOnly } from "./request_cache.js";

/** @import { AppearanceRow } from "./protocol.js" */
/** @import { App } from "./app.js" */

const RESULT_HEIGHT = 30;
const MILLISECONDS_BEFORE_SEARCH = 250;
const FEWEST_CHARACTERS = 2;

/**
 * Returns a button for one search result.
 * @param {string} tooltip
 * @param {() => void} action
 * @param {...Node} parts
 */
function resultButton(tooltip, action, ...parts) {
  const element = el("button", "result", ...parts);
  element.title = tooltip;
  element.onclick = action;
  return element;
}

/** The search box, and the results that replace the list of steps while it has text. */
export class Search {
  /**
   * Builds the box, and its hidden list of results.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    this.box = el("input", "search");
    const label = "Search functions, passes, IR";
    this.box.type = "search";
    this.box.placeholder = label;
    this.box.ariaLabel = "Search";
    this.box.title = `${label} (/)`;
    this.results = el("div", "results");
    this.results.hidden = true;
    this.queue = latestOnly();
    this.timer = 0;
    this.stop = () => {};
    this.box.oninput = () => this.update();
    this.box.onkeydown = this.results.onkeydown = (event) => this.handleKey(event);
  }

  /** Empties the box, and gives the focus back to the viewer. */
  clear() {
    this.box.value = "";
    this.update();
    this.app.element.focus({ preventScroll: true });
  }

  /**
   * Handles the keys that move through the results, open the first, or end the search.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const focusable = [this.box, ...this.results.querySelectorAll("button")];
    const index = focusable.indexOf(/** @type {HTMLInputElement} */ (event.target));
    if (event.key === "Escape") this.clear();
    else if (event.key === "ArrowDown") focusable[index + 1]?.focus();
    else if (event.key === "ArrowUp") focusable[index - 1]?.focus();
    else if (event.key === "Enter" && !index) focusable[1]?.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** Searches for the text in the box. It is called for new text, and for a new run. */
  update() {
    const { app } = this;
    const text = this.box.value;
    clearTimeout(this.timer);
    this.queue = latestOnly();
    this.results.hidden = !text.trim();
    app.list.element.hidden = app.chart.element.hidden = !this.results.hidden;
    if (this.results.hidden) {
      app.markStepsInList();
      return;
    }
    if (!app.overview?.live)
      return this.show(text, "Text in the IR can be found only with a kernel.");
    if (text.trim().length < FEWEST_CHARACTERS)
      return this.show(text, "Type more to search the IR.");
    this.show(text, "Looking in the IR");
    this.timer = setTimeout(async () => {
      const { queue } = this;
      const outcome = await app
        .ask("find", text, app.filters.scope)
        .catch(({ message }) => `${message}`);
      if (queue === this.queue) this.show(text, outcome);
    }, MILLISECONDS_BEFORE_SEARCH);
  }

  /**
   * Returns the result for a step at which the text appears or disappears.
   * @param {string} text
   * @param {AppearanceRow} found
   */
  appearanceButton(text, { step, name, where, event, count, text: line, function: owner }) {
    const { app } = this;
    const action = () => {
      app.selection.choose(null, { sought: text });
      if (step !== null) app.revealStep(step);
      else app.changeFilters({ filter: owner ?? app.filter }, 0);
    };
    const isNew = event === "appeared";
    const sign = el("b", isNew ? "plus" : "minus", `${isNew ? "+" : "−"}${count} `);
    const title = el("span", "", sign, `${step === null ? "" : `${step} · `}${name} · ${where}`);
    return resultButton(
      `${event} in ${where}:\n${line}`,
      action,
      title,
      el("code", "", line.trim()),
    );
  }

  /**
   * Lists the functions and passes that match the text, and its appearances in the IR.
   * @param {string} text
   * @param {AppearanceRow[] | string} outcome The appearances, or why there are none yet.
   */
  show(text, outcome) {
    const { app } = this;
    const words = text.toLowerCase().split(/\s+/);
    const matches = (/** @type {string} */ name) =>
      words.every((word) => name.toLowerCase().includes(word));
    /**
     * Returns an action that ends the search and changes the filters.
     * @param {Parameters<App["changeFilters"]>[0]} change
     */
    const narrow = (change) => () => {
      this.clear();
      app.changeFilters(change);
    };
    const functions = (app.overview?.functions ?? []).filter(
      ([name, label]) => matches(label) || name === text,
    );
    const functionRows = (/** @type {boolean} */ mine) =>
      functions
        .filter(([, , isMine]) => isMine === mine)
        .map(
          ([name, label]) =>
            () =>
              resultButton(label, narrow({ filter: name }), elidedName("", label)),
        );
    const passes = (app.overview?.passes ?? []).filter(matches);
    const appearances = typeof outcome === "string" ? [] : outcome;
    const appearanceRows = (/** @type {boolean} */ isInFunction) =>
      appearances
        .filter((row) => (row.function !== null) === isInFunction)
        .map((row) => () => this.appearanceButton(text, row));
    const inIR = appearanceRows(true);
    const elsewhere = appearanceRows(false);
    let scope = "any function";
    if (app.filter) scope = "this function";
    else if (app.filters.scope) scope = "your code";
    const status = typeof outcome === "string" ? outcome : `It is not in ${scope} at any step.`;
    /** @type {(title: string, rows: (() => HTMLElement)[]) => (() => HTMLElement)[]} */
    const withTitle = (title, rows) =>
      rows.length ? [() => el("div", "result-title", `${title} (${rows.length})`), ...rows] : [];
    const rows = [
      ...withTitle("Functions", functionRows(true)),
      ...withTitle(
        "Passes",
        passes.map((pass) => () => resultButton(pass, narrow({ pass }), el("span", "", pass))),
      ),
      ...(inIR.length
        ? withTitle(`Text in ${scope}`, inIR)
        : [() => el("div", "result-status", status)]),
      ...withTitle("Library functions", functionRows(false)),
      ...withTitle("Text in globals and metadata", elsewhere),
    ];
    this.stop();
    this.results.replaceChildren();
    const { goTo, stop } = fillLazily(this.results, rows, RESULT_HEIGHT);
    this.stop = stop;
    goTo(0);
  }
}
