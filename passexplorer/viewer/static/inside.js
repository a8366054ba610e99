// Stepping into one step, whose rewrites the viewer then shows as a run of their own, and out again.

import { whyNot } from "./availability.js";
import { button, el } from "./dom.js";
import { cachedAsk } from "./request_cache.js";

/** @import { App } from "./app.js" */
/** @import { StepRange, Overview } from "./protocol.js" */
/** @import { Ask } from "./types.js" */

/**
 * The state of the whole run, to go back to on stepping out.
 * @typedef {object} OuterRun
 * @property {Overview} overview
 * @property {Ask} ask
 * @property {number} step
 * @property {string | null} filter
 * @property {string | null} pass
 * @property {string[]} views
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

/** The Step inside button, and the bar that says which step the viewer is inside. */
export class StepInside {
  /**
   * Builds the button and the bar, both hidden.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    /** @type {OuterRun | null} */
    this.outer = null;
    this.button = button("Step inside", "", () => this.enter());
    this.bar = el("div", "inside");
    this.bar.hidden = this.button.hidden = true;
  }

  /**
   * Enables the button for the selected step, or greys it out with the reason.
   * @param {StepRange} stepRange
   * @param {Overview} overview
   */
  updateButton(stepRange, overview) {
    const reason = whyNotEnter(stepRange, overview);
    this.button.hidden = !overview.live || overview.isInside;
    this.button.ariaDisabled = String(Boolean(reason));
    const noRewrites = whyNot({ overview, stepRange }, "inside");
    if (reason) this.button.title = reason;
    else if (noRewrites) this.button.title = `See its edits (Enter). ${noRewrites}`;
    else this.button.title = "See its rewrites (Enter)";
    // What was being waited for is no longer wanted.
    if (!this.outer) this.bar.hidden = true;
  }

  /**
   * Shows a message or some controls in the bar.
   * @param {...(Node | string)} parts
   */
  showInBar(...parts) {
    this.bar.replaceChildren(...parts);
    this.bar.hidden = false;
  }

  /** Shows the selected step's rewrites as a run, or else its edits, or says why it cannot. */
  async enter() {
    const { app } = this;
    await app.pendingMoves;
    const { ask, overview, filter, step: number } = app;
    if (this.outer || app.isWholeRun || !overview?.live || number === null) return;
    const stepRange = await ask("moment", number, number, filter);
    const { step } = stepRange;
    const isWanted = () => app.ask === ask && app.step === number;
    if (!step || !isWanted()) return;
    const reason = app.anchor === number ? whyNotEnter(stepRange, overview) : SELECT_ONE_STEP;
    if (reason) return this.showInBar(reason);
    if (step.whyNot.inside) {
      app.panes.ensureOpen("edits", ["diff"]);
      return this.showInBar(
        `${step.name} cannot be stopped between its rewrites. Edits has what it did.`,
      );
    }
    this.showInBar(`Watching ${step.name}…`);
    const inner = await ask("inside", number).catch(({ message }) => `${message}`);
    if (!isWanted()) return;
    if (typeof inner === "string") return this.showInBar(inner);
    const views = app.panes.all.map((pane) => pane.name);
    this.outer = { overview, ask, step: number, filter, pass: app.filters.choices.pass, views };
    /** @type {App["host"]["ask"]} */
    const askInside = (question) =>
      app.host
        .ask(["within", number, question], overview.run)
        .then((answer) => answer.value ?? answer);
    const stepOutButton = button("Step out", "Go back to the run's steps (Escape)", () =>
      this.leave(),
    );
    this.showInBar(
      stepOutButton,
      el("span", "", "Inside ", el("b", "", `step ${number}, ${step.name}`), ` on ${step.where}`),
      el("span", "faint", inner.probeNote),
    );
    app.open(inner, cachedAsk({ ...app.host, ask: askInside }, inner), 0, null);
  }

  /**
   * Stops being inside a step, without showing the outer run. Returns that run's state, or null if
   * the viewer was not inside a step.
   */
  forget() {
    const { outer, app } = this;
    this.outer = null;
    this.bar.hidden = true;
    if (!outer) return null;
    app.filters.choices.pass = outer.pass;
    for (const [index, pane] of app.panes.all.entries()) pane.name = outer.views[index];
    return outer;
  }

  /** Goes back to the outer run, if the viewer is inside a step. */
  leave() {
    const outer = this.forget();
    if (outer) this.app.open(outer.overview, outer.ask, outer.step, outer.filter);
  }
}
