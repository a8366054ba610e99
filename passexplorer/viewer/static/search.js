// One box that finds functions, passes, and text in the IR at any step.

import { fillLazily } from "./chunks.js";
import { el } from "./dom.js";
import { twoEnded } from "./names.js";
import { latestOnly } from "./request_cache.js";

/** @import { AppearanceRow } from "./protocol.js" */
/** @import { App } from "./app.js" */

const RESULT_HEIGHT = 30;
const SEARCH_AFTER = 250;
const LEAST_TEXT = 2;

/**
 * @param {string} tip
 * @param {() => void} act
 * @param {...Node} parts
 */
function result(tip, act, ...parts) {
  return Object.assign(el("button", "result", ...parts), { title: tip, onclick: act });
}

export class Search {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.box = el("input", "search");
    const label = "Search functions, passes, IR";
    Object.assign(this.box, {
      type: "search",
      placeholder: label,
      ariaLabel: "Search",
      title: `${label} (/)`,
    });
    this.results = el("div", "results");
    this.results.hidden = true;
    this.queue = latestOnly();
    this.timer = 0;
    this.stop = () => {};
    this.box.oninput = () => this.update();
    this.box.onkeydown = this.results.onkeydown = (event) => this.press(event);
  }

  clear() {
    this.box.value = "";
    this.update();
    this.app.element.focus({ preventScroll: true });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const stops = [this.box, ...this.results.querySelectorAll("button")];
    const at = stops.indexOf(/** @type {HTMLInputElement} */ (event.target));
    if (event.key === "Escape") this.clear();
    else if (event.key === "ArrowDown") stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Enter" && !at) stops[1]?.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** For new text, or a new run. */
  update() {
    const { app } = this;
    const text = this.box.value;
    clearTimeout(this.timer);
    this.queue = latestOnly();
    this.results.hidden = !text.trim();
    app.list.element.hidden = app.chart.element.hidden = !this.results.hidden;
    if (this.results.hidden) return void app.list.select(app.anchor ?? -1, app.step ?? -1);
    if (!app.overview?.live)
      return this.show(text, "Text in the IR can be found only with a kernel.");
    if (text.trim().length < LEAST_TEXT) return this.show(text, "Type more, to look in the IR.");
    this.show(text, "Looking in the IR");
    this.timer = setTimeout(async () => {
      const { queue } = this;
      const found = await app
        .ask("find", text, app.filters.scope)
        .catch(({ message }) => `${message}`);
      if (queue === this.queue) this.show(text, found);
    }, SEARCH_AFTER);
  }

  /**
   * @param {string} text
   * @param {AppearanceRow} found
   */
  appearance(text, { step, name, where, event, count, text: line, function: owner }) {
    const { app } = this;
    const act = () => {
      app.selection.choose(null, { sought: text });
      if (step !== null) app.reveal(step);
      else app.choose({ filter: owner ?? app.filter }, 0);
    };
    const isNew = event === "appeared";
    const sign = el("b", isNew ? "plus" : "minus", `${isNew ? "+" : "−"}${count} `);
    const title = el("span", "", sign, `${step === null ? "" : `${step} · `}${name} · ${where}`);
    return result(`${event} in ${where}:\n${line}`, act, title, el("code", "", line.trim()));
  }

  /**
   * @param {string} text
   * @param {AppearanceRow[] | string} found Or why there is nothing yet.
   */
  show(text, found) {
    const { app } = this;
    const words = text.toLowerCase().split(/\s+/);
    const fits = (/** @type {string} */ name) => words.every((w) => name.toLowerCase().includes(w));
    /** @param {Parameters<App["choose"]>[0]} change */
    const narrow = (change) => () => {
      this.clear();
      app.choose(change);
    };
    const functions = (app.overview?.functions ?? []).filter(
      ([name, label]) => fits(label) || name === text,
    );
    const named = (/** @type {boolean} */ mine) =>
      functions
        .filter(([, , isMine]) => isMine === mine)
        .map(
          ([name, label]) =>
            () =>
              result(label, narrow({ filter: name }), twoEnded("", label)),
        );
    const passes = (app.overview?.passes ?? []).filter(fits);
    const [inIR, elsewhere] = [true, false].map((isCode) =>
      (typeof found === "string" ? [] : found)
        .filter((each) => (each.function !== null) === isCode)
        .map((each) => () => this.appearance(text, each)),
    );
    const scope = app.filter ? "this function" : app.filters.scope ? "your code" : "any function";
    const status = typeof found === "string" ? found : `It is not in ${scope} at any step.`;
    /** @type {(title: string, own: (() => HTMLElement)[]) => (() => HTMLElement)[]} */
    const titled = (title, own) =>
      own.length ? [() => el("div", "result-title", `${title} (${own.length})`), ...own] : [];
    const rows = [
      ...titled("Functions", named(true)),
      ...titled(
        "Passes",
        passes.map((pass) => () => result(pass, narrow({ pass }), el("span", "", pass))),
      ),
      ...(inIR.length
        ? titled(`Text in ${scope}`, inIR)
        : [() => el("div", "result-status", status)]),
      ...titled("Library functions", named(false)),
      ...titled("Text in globals and metadata", elsewhere),
    ];
    this.stop();
    this.results.replaceChildren();
    const { goTo, stop } = fillLazily(this.results, rows, RESULT_HEIGHT);
    this.stop = stop;
    goTo(0);
  }
}
