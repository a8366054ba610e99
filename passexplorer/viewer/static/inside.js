// Stepping into one step, whose rewrites the viewer then shows as a run of their own, and out again.

import { button, el } from "./dom.js";
import { cachedAsk } from "./request_cache.js";

/** @import { App } from "./app.js" */
/** @import { Moment, Overview } from "./protocol.js" */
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
   * @param {Moment} moment
   * @param {Overview} overview
   */
  offer({ first, step }, overview) {
    this.button.hidden = !overview.canReplay;
    this.button.disabled = !step?.changed || first !== step.number || step.scope === "machine";
    this.button.title = this.button.disabled
      ? "Select one step that changed the IR, to step inside it"
      : step?.hasInside
        ? "See its single rewrites (Enter)"
        : "This pass cannot be stopped between its rewrites. See its edits (Enter)";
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
    if (this.outer || !overview?.canReplay || number === null) return;
    const { step } = await ask("moment", number, number, filter);
    const isWanted = () => app.ask === ask && app.step === number;
    if (!step || !isWanted()) return;
    if (!step.changed || app.anchor !== number)
      return this.say("Select one step that changed the IR.");
    if (!step.hasInside) {
      if (step.scope === "machine") return this.say("Only a pass on IR can be watched.");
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
