// What the viewer does by itself when a run comes that can be compared with an earlier one.

/** @import { App } from "./app.js" */
/** @import { Pane } from "./pane.js" */
/** @import { Overview } from "./protocol.js" */

/** @type {Record<string, string>} For each view of a run's result: the part to compare. */
const PARTS_BY_RESULT_VIEW = { ir: "ir", diff: "ir", assembly: "assembly" };

/**
 * Has a pane show one part of the view "What changed" at its next `show`.
 * @param {Pane} pane
 * @param {string} part
 */
function turnToComparison(pane, part) {
  pane.name = "comparison";
  pane.viewState.comparison ??= { options: {}, memory: {} };
  pane.viewState.comparison.options.part = part;
}

/** Turns a view of the result into the diff of it after a change, and marks the started steps. */
export class ChangeFollower {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    /** @type {Map<number, string>} By pane: the view of the result whose place the diff has. */
    this.replacedViews = new Map();
  }

  /**
   * Chooses the panes' views for a new run, before it is opened.
   * @param {Overview} overview
   * @param {Overview | null} previous
   */
  chooseViews(overview, previous) {
    const { panes, isWholeRun } = this.app;
    const { compared } = overview;
    if (!compared) {
      // The run that has just been pinned will have a comparison again after the next change.
      if (!overview.pinned) this.restoreViews();
      return;
    }
    if (!previous) {
      if (overview.pinned) turnToComparison(panes.all[1], isWholeRun ? "ir" : "steps");
      return;
    }
    if (compared.whyNoResult) return this.restoreViews();
    // Whoever turns the back end on wants to see the assembly itself.
    if (!isWholeRun || overview.hasBackEnd !== previous.hasBackEnd) return;
    // Runs follow one another as the user types in the Source view, and nothing may move then.
    if (this.app.element.querySelector("textarea:focus")) return;
    for (const pane of panes.visible) {
      const part = PARTS_BY_RESULT_VIEW[pane.name];
      if (!part || (part === "assembly" && !compared.hasAssembly)) continue;
      const isShown = panes.visible.some(
        ({ name, viewState }) => name === "comparison" && viewState[name]?.options.part === part,
      );
      if (isShown) continue;
      this.replacedViews.set(panes.all.indexOf(pane), pane.name);
      turnToComparison(pane, part);
    }
  }

  /** Brings back the views of the result, since there is no diff to show in their place. */
  restoreViews() {
    const { panes, isWholeRun } = this.app;
    const { views } = panes.arrangements.run;
    for (const [index, name] of this.replacedViews) {
      if (isWholeRun && panes.all[index].name === "comparison") panes.all[index].name = name;
      if (views[index] === "comparison") views[index] = name;
    }
    this.replacedViews.clear();
  }

  /**
   * Waits until a run that has been opened is on screen. Then it tells the kernel, which holds its
   * own comparing back until then, and marks the steps that have started changing the IR.
   * @param {Overview} overview
   */
  async followOpened(overview) {
    const { app } = this;
    const isCurrent = () => app.overview === overview;
    const isDrawn = () =>
      app.stepRange && app.panes.visible.every((pane) => pane.element.ariaBusy === "false");
    app.list.markStarted([]);
    if (!overview.compared && !overview.canPin) return;
    do await new Promise(requestAnimationFrame);
    while (isCurrent() && !isDrawn() && app.element.isConnected);
    if (!isCurrent()) return;
    // The frame that follows has the picture.
    await new Promise((done) => setTimeout(done));
    if (overview.canPin) app.host.act("drawn");
    if (!overview.compared) return;
    // If they cannot be had, the view "What changed" says why.
    const pairs = await app
      .ask("one_sided", overview.all ? null : app.filters.scope)
      .catch(() => []);
    const started = pairs.filter(([, , , , effect]) => effect === "started");
    if (isCurrent()) app.list.markStarted(started.map(([, later]) => later));
  }
}
