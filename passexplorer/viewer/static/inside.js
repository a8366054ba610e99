// Stepping into one step, whose rewrites the viewer then shows as a run of their own, and out again.

import { canAsk, whyNot } from "./availability.js";
import { button, el } from "./dom.js";
import { cachedAsk } from "./request_cache.js";

/** @import { App } from "./app.js" */
/** @import { StepRange, Overview } from "./protocol.js" */
/** @import { Ask } from "./types.js" */

/**
 * The state of the run around a step, to go back to on stepping out.
 * @typedef {object} OuterRun
 * @property {Overview} overview
 * @property {Ask} ask
 * @property {number} step
 * @property {string | null} filter
 * @property {string | null} pass
 * @property {string[]} views
 * @property {string} title What the bar says of the step.
 * @property {string} note What the bar says of the inside.
 */

const SELECT_ONE_STEP = "Select one step that changed the IR, to step inside it.";

/**
 * Why neither the rewrites nor the edits of what is selected can be shown; "" if they can.
 * @param {StepRange} stepRange
 * @param {Overview} overview
 */
function whyNotEnter(stepRange, overview) {
  const { first, step } = stepRange;
  const isOneChange = step?.changed && first === step.number;
  return whyNot({ overview, stepRange }, "edits") || (isOneChange ? "" : SELECT_ONE_STEP);
}

/**
 * Returns whether a run has steps that the Step inside button can show more of.
 * @param {Overview} overview
 */
function canEnterSomeStep(overview) {
  return overview.isInside ? canAsk(overview, "inside") : overview.live;
}

/** The Step inside button, and the bar that says which step the viewer is inside. */
export class StepInside {
  /**
   * Builds the button and the bar, both hidden.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    /** @type {OuterRun[]} The outermost first. A phase of instruction selection has an inside too. */
    this.levels = [];
    this.button = button("Step inside", "", () => this.enter());
    this.stepOutButton = button("Step out", "Go back to the steps around this (Escape)", () =>
      this.stepOut(),
    );
    this.message = el("span", "");
    this.bar = el("div", "inside");
    this.bar.hidden = this.button.hidden = true;
  }

  /** The state of the whole run, or null if the viewer is not inside a step. */
  get outer() {
    return this.levels.at(0) ?? null;
  }

  /**
   * Enables the button for the selected step, or greys it out with the reason.
   * @param {StepRange} stepRange
   * @param {Overview} overview
   */
  updateButton(stepRange, overview) {
    const reason = whyNotEnter(stepRange, overview);
    this.button.hidden = !canEnterSomeStep(overview);
    this.button.ariaDisabled = String(Boolean(reason));
    const noRewrites = whyNot({ overview, stepRange }, "inside");
    if (reason) this.button.title = reason;
    else if (noRewrites) this.button.title = `See its edits (Enter). ${noRewrites}`;
    else this.button.title = "See its rewrites (Enter)";
    // What was being waited for is no longer wanted.
    if (!this.outer) this.bar.hidden = true;
    else if (this.message.textContent) this.showInBar("");
  }

  /**
   * Shows a message in the bar. Inside a step, it goes after the way out and the step's name.
   * @param {string} message
   */
  showInBar(message) {
    const innermost = this.levels.at(-1);
    this.message.textContent = message;
    this.bar.hidden = !innermost && !message;
    if (!innermost) return this.bar.replaceChildren(this.message);
    const path = this.levels.map(({ title }) => title).join(" › ");
    const note = !message && el("span", "faint", innermost.note);
    const place = el("span", "", "Inside ", el("b", "", path));
    this.bar.replaceChildren(this.stepOutButton, place, note || this.message);
  }

  /** Shows the selected step's rewrites as a run, or else its edits, or says why it cannot. */
  async enter() {
    const { app } = this;
    await app.pendingMoves;
    const { ask, overview, filter, step: number } = app;
    if (app.isWholeRun || !overview?.live || number === null) return;
    if (this.outer && !canEnterSomeStep(overview)) return;
    const stepRange = await ask("moment", number, number, filter);
    const { step } = stepRange;
    const isWanted = () => app.ask === ask && app.step === number;
    if (!step || !isWanted()) return;
    const reason = app.anchor === number ? whyNotEnter(stepRange, overview) : SELECT_ONE_STEP;
    if (reason) return this.showInBar(reason);
    if (step.whyNot.inside) {
      app.panes.ensureOpen("edits", ["diff"]);
      if (step.scope === "machine") return this.showInBar(step.whyNot.inside);
      return this.showInBar(
        `${step.name} cannot be stopped between its rewrites. Edits has what it did.`,
      );
    }
    this.showInBar(`Watching ${step.name}…`);
    const inner = await ask("inside", number).catch(({ message }) => `${message}`);
    if (!isWanted()) return;
    if (typeof inner === "string") return this.showInBar(inner);
    const views = app.panes.all.map((pane) => pane.name);
    const { pass } = app.filters.choices;
    const title = `step ${number}, ${step.name} on ${step.where}`;
    const note = inner.probeNote;
    this.levels.push({ overview, ask, step: number, filter, pass, views, title, note });
    const path = this.levels.map((level) => level.step);
    const { run } = this.levels[0].overview;
    /** @type {App["host"]["ask"]} */
    const askInside = async (question) => {
      let wrapped = question;
      for (const outerStep of [...path].reverse()) wrapped = ["within", outerStep, wrapped];
      let answer = await app.host.ask(wrapped, run);
      for (const _ of path) answer = answer.value ?? answer;
      return answer;
    };
    this.showInBar("");
    app.open(inner, cachedAsk({ ...app.host, ask: askInside }, inner), 0, null);
  }

  /**
   * Stops being inside steps, without showing the run around them. Returns that run's state, or
   * null if the viewer was not so deep.
   * @param {number} depth How many steps to stay inside.
   */
  forget(depth = 0) {
    const { app } = this;
    const [outer = null] = this.levels.splice(depth);
    this.showInBar("");
    if (!outer) return null;
    app.filters.choices.pass = outer.pass;
    for (const [index, pane] of app.panes.all.entries()) pane.name = outer.views[index];
    return outer;
  }

  /**
   * Goes back to the whole run's steps, if the viewer is inside a step.
   * @param {number} depth How many steps to stay inside.
   */
  leave(depth = 0) {
    const outer = this.forget(depth);
    if (outer) this.app.open(outer.overview, outer.ask, outer.step, outer.filter);
  }

  /** Goes out of the innermost step that the viewer is inside. */
  stepOut() {
    this.leave(Math.max(this.levels.length - 1, 0));
  }
}
