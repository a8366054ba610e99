// Stepping into one step, whose rewrites the viewer then shows as a run of their own, and out again.

import { whyNot } from "./availability.js";
import { button, el } from "./dom.js";
import { cachedAsk } from "./request_cache.js";

/** @import { App } from "./app.js" */
/** @import { StepRange, Overview } from "./protocol.js" */
/** @import { Ask } from "./types.js" */

/**
 * What to go back to.
 * @typedef {object} Outer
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
 * @param {StepRange} moment
 * @param {Overview} overview
 */
function whyNotEnter(moment, overview) {
  const { first, step } = moment;
  const isOneChange = step?.changed && first === step.number;
  return whyNot({ overview, moment }, "edits") || (isOneChange ? "" : SELECT_ONE_STEP);
}

export class Inside {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    /** @type {Outer | null} */
    this.outer = null;
    this.button = button("Step inside", "", () => this.enter());
    this.bar = el("div", "inside");
    this.bar.hidden = this.button.hidden = true;
  }

  /**
   * @param {StepRange} moment
   * @param {Overview} overview
   */
  offer(moment, overview) {
    const reason = whyNotEnter(moment, overview);
    this.button.hidden = !overview.live || overview.isInside;
    this.button.disabled = Boolean(reason);
    const noRewrites = whyNot({ overview, moment }, "inside");
    this.button.title =
      reason || (noRewrites ? `See its edits (Enter). ${noRewrites}` : "See its rewrites (Enter)");
    // What was being waited for is no longer wanted.
    if (!this.outer) this.bar.hidden = true;
  }

  /** @param {...(Node | string)} parts */
  say(...parts) {
    this.bar.replaceChildren(...parts);
    this.bar.hidden = false;
  }

  async enter() {
    const { app } = this;
    await app.moves;
    const { ask, overview, filter, step: number } = app;
    if (this.outer || !overview?.live || number === null) return;
    const moment = await ask("moment", number, number, filter);
    const { step } = moment;
    const isWanted = () => app.ask === ask && app.step === number;
    if (!step || !isWanted()) return;
    const reason = app.anchor === number ? whyNotEnter(moment, overview) : SELECT_ONE_STEP;
    if (reason) return this.say(reason);
    if (step.whyNot.inside) {
      app.openBeside("edits", ["diff"]);
      return this.say(
        `${step.name} cannot be stopped between its rewrites. Edits has what it did.`,
      );
    }
    this.say(`Watching ${step.name}…`);
    const inner = await ask("inside", number).catch(({ message }) => `${message}`);
    if (!isWanted()) return;
    if (typeof inner === "string") return this.say(inner);
    const views = app.panes.map((pane) => pane.name);
    this.outer = { overview, ask, step: number, filter, pass: app.filters.choices.pass, views };
    /** @type {App["host"]["ask"]} */
    const within = (question) =>
      app.host.ask(["within", number, question], overview.run).then((own) => own.value ?? own);
    const out = button("Step out", "Go back to the whole run (Escape)", () => this.leave());
    this.say(
      out,
      el("span", "", "Inside ", el("b", "", `step ${number}, ${step.name}`), ` on ${step.where}`),
      el("span", "faint", inner.probeNote),
    );
    app.open(inner, cachedAsk({ ...app.host, ask: within }, inner), 0, null);
  }

  /** For when the outer run has gone. */
  forget() {
    const { outer, app } = this;
    this.outer = null;
    this.bar.hidden = true;
    if (!outer) return null;
    app.filters.choices.pass = outer.pass;
    for (const [at, pane] of app.panes.entries()) pane.name = outer.views[at];
    return outer;
  }

  leave() {
    const outer = this.forget();
    if (outer) this.app.open(outer.overview, outer.ask, outer.step, outer.filter);
  }
}
