// One box that finds functions, passes, and text in the IR at any step.

import { fillLazily } from "./chunks.js";
import { el } from "./dom.js";
import { elidedName } from "./names.js";
import { latestOnly } from "./request_cache.js";
import { rankedMatches } from "./search_ranking.js";

/** @import { AppearanceRow } from "./protocol.js" */
/** @import { App } from "./app.js" */

const RESULT_HEIGHT = 30;
const MILLISECONDS_BEFORE_SEARCH = 250;
const FEWEST_CHARACTERS = 2;
// More than this would push what is found in the IR out of sight.
const MOST_LIBRARY_FUNCTIONS_AT_FIRST = 3;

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

/**
 * Returns the rows of a group of results under their title; none if there are no results.
 * @param {string} title
 * @param {(() => HTMLElement)[]} rows
 * @param {number} mostAtFirst How many to show until the user asks for the others.
 * @returns {(() => HTMLElement)[]}
 */
function resultGroup(title, rows, mostAtFirst = Infinity) {
  if (!rows.length) return [];
  const heading = () => el("div", "result-title", `${title} (${rows.length})`);
  if (rows.length <= mostAtFirst + 1) return [heading, ...rows];
  const others = rows.slice(mostAtFirst);
  const buildMore = () => {
    const showOthers = () => {
      const buttons = others.map((build) => build());
      more.replaceWith(...buttons);
      buttons[0].focus();
    };
    const label = el("span", "faint", `${others.length} more…`);
    const more = resultButton("Show the others", showOthers, label);
    return more;
  };
  return [heading, ...rows.slice(0, mostAtFirst), buildMore];
}

/**
 * The search box, and the results that replace the list of steps while it has text.
 *
 * Names are listed at once, the closest first. What the kernel later finds in the IR is only ever
 * added below them, so no result moves under the pointer or loses the focus.
 */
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
    /** @type {(() => void)[]} Each ends the building of some of the results. */
    this.stops = [];
    this.status = el("div", "result-status");
    /** Whether Enter was pressed while there was no result yet, and so waits for the first. */
    this.isEnterWaiting = false;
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
    else if (event.key === "Enter" && !index) this.openFirstResult();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** Opens the first result or, if there is none yet, the first that comes. */
  openFirstResult() {
    const first = this.results.querySelector("button");
    this.isEnterWaiting = !first;
    first?.click();
  }

  /** Searches for the text in the box. It is called for new text, and for a new run. */
  update() {
    const { app } = this;
    const text = this.box.value;
    clearTimeout(this.timer);
    this.queue = latestOnly();
    this.isEnterWaiting = false;
    this.results.hidden = !text.trim();
    app.list.element.hidden = app.chart.element.hidden = !this.results.hidden;
    if (this.results.hidden) {
      app.markStepsInList();
      return;
    }
    this.showNames(text);
    if (!app.overview?.live) {
      this.status.textContent = "Text in the IR can be found only with a kernel.";
    } else if (text.trim().length < FEWEST_CHARACTERS) {
      this.status.textContent = "Type more to search the IR.";
    } else {
      this.status.textContent = "Looking in the IR";
      this.timer = setTimeout(() => this.searchIR(text), MILLISECONDS_BEFORE_SEARCH);
    }
  }

  /**
   * Asks the kernel where the text is in the IR, and shows that unless the text has changed.
   * @param {string} text
   */
  async searchIR(text) {
    const { app, queue } = this;
    const outcome = await app
      .ask("find", text, app.filters.scope)
      .catch(({ message }) => `${message}`);
    if (queue !== this.queue) return;
    if (typeof outcome === "string") this.status.textContent = outcome;
    else this.addAppearances(text, outcome);
  }

  /**
   * Returns the result for a step at which the text appears or disappears.
   * @param {string} text
   * @param {AppearanceRow} appearance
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
   * Replaces the results with the functions and passes that match the text, and a line of status.
   * @param {string} text
   */
  showNames(text) {
    const { app } = this;
    /**
     * Returns an action that ends the search and changes the filters.
     * @param {Parameters<App["changeFilters"]>[0]} change
     */
    const narrow = (change) => () => {
      this.clear();
      app.changeFilters(change);
    };
    const functionsMatching = (/** @type {boolean} */ mine) => {
      const functions = (app.overview?.functions ?? []).filter(([, , isMine]) => isMine === mine);
      const { matches, rank } = rankedMatches(text, functions, ([name, label]) => [name, label]);
      const rows = matches.map(
        ([name, label]) =>
          () =>
            resultButton(label, narrow({ filter: name }), elidedName("", label)),
      );
      return { rows, rank };
    };
    const users = functionsMatching(true);
    const library = functionsMatching(false);
    const passes = rankedMatches(text, app.overview?.passes ?? [], (pass) => [pass, pass]);
    const passRows = passes.matches.map(
      (pass) => () => resultButton(pass, narrow({ pass }), el("span", "", pass)),
    );
    const groups = [
      { rank: users.rank, rows: resultGroup("Functions", users.rows) },
      { rank: passes.rank, rows: resultGroup("Passes", passRows) },
      {
        rank: library.rank,
        rows: resultGroup("Library functions", library.rows, MOST_LIBRARY_FUNCTIONS_AT_FIRST),
      },
    ];
    const rows = groups.sort((a, b) => a.rank - b.rank).flatMap((group) => group.rows);
    for (const stop of this.stops) stop();
    this.results.replaceChildren();
    const { goTo, stop } = fillLazily(this.results, rows, RESULT_HEIGHT);
    this.stops = [stop];
    this.results.append(this.status);
    goTo(0);
  }

  /**
   * Adds the text's appearances in the IR below the names.
   * @param {string} text
   * @param {AppearanceRow[]} appearances
   */
  addAppearances(text, appearances) {
    const { app } = this;
    const appearanceRows = (/** @type {boolean} */ isInFunction) =>
      appearances
        .filter((row) => (row.function !== null) === isInFunction)
        .map((row) => () => this.appearanceButton(text, row));
    let scope = "any function";
    if (app.filter) scope = "this function";
    else if (app.filters.scope) scope = "your code";
    const inFunctions = appearanceRows(true);
    if (inFunctions.length) this.status.remove();
    else this.status.textContent = `It is not in ${scope} at any step.`;
    const rows = [
      ...resultGroup(`Text in ${scope}`, inFunctions),
      ...resultGroup("Text in globals and metadata", appearanceRows(false)),
    ];
    const { scrollTop } = this.results;
    const { goTo, stop } = fillLazily(this.results, rows, RESULT_HEIGHT);
    this.stops.push(stop);
    // This builds the first rows, which the keys may want before they are drawn.
    goTo(0);
    this.results.scrollTop = scrollTop;
    if (this.isEnterWaiting) this.openFirstResult();
  }
}
