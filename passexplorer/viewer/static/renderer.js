// Keeps the viewer's list, header and panes up to date with what is selected.

import { describeSteps, updateSkipButton } from "./header.js";
import { latestOnly } from "./request_cache.js";

/** @import { App } from "./app.js" */
/** @import { PagedList } from "./paged_list.js" */
/** @import { SharedScene } from "./pane.js" */
/** @import { Overview, StepRange } from "./protocol.js" */

// A list with more steps than this starts folded.
const MOST_STEPS_UNFOLDED = 40;

/** Asks for what a viewer's selection and filters call for, and has its parts show the answers. */
export class Renderer {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.queue = latestOnly();
    /** @type {PagedList | null} The list of steps that was asked for last. */
    this.latestList = null;
  }

  /** Stops waiting for the answers about the run that was shown, which will never come. */
  leaveRun() {
    this.queue = latestOnly();
  }

  /** Shows the list that the filters choose: at once, and again when the remarks have come. */
  async refreshList() {
    const { app } = this;
    const { ask, filters, overview } = app;
    const list = app.filteredList();
    const isCurrent = () => this.latestList === list;
    this.latestList = list;
    filters.show();
    app.list.element.ariaBusy = "true";
    app.list.range = app.markedRange;
    // If they cannot be had, the view of the remarks says why.
    const remarkCounts = ask("remarked", filters.scope).catch(() => []);
    const [{ length, folds }, { idle }, points, remarks] = await Promise.all([
      list.outline(),
      app.filteredList(false).outline(),
      list.chart(),
      app.hasRemarks ? remarkCounts : [],
    ]);
    if (!isCurrent()) return;
    const [, firstFoldLength = length] = folds[0] ?? [];
    const canFold = firstFoldLength < length && filters.choices.filter === null;
    const isFolded = canFold && (filters.choices.folded ?? length > MOST_STEPS_UNFOLDED);
    app.remarkCounts = new Map(remarks);
    app.chart.show(points);
    app.story.countSteps(length);
    filters.describeList(idle, canFold ? isFolded : null);
    await app.list.show(list, app.remarkCounts, isFolded, overview?.run ?? null);
    if (app.hasRemarks) {
      if (isCurrent()) app.list.element.ariaBusy = "false";
      if (app.isWholeRun) app.story.refresh();
      else if (app.remarkCounts.has(app.step ?? -1)) this.render();
      return;
    }
    await remarkCounts;
    if (!isCurrent()) return;
    app.hasRemarks = true;
    this.refreshList();
  }

  /**
   * Shows a warning that the kernel does not answer, or with "" removes it.
   * @param {string} warning
   */
  warn(warning) {
    const { app } = this;
    const shownStep = app.stepRange?.step?.number;
    const isBehind = warning !== "" && shownStep !== undefined && shownStep !== app.step;
    app.warning.textContent = isBehind
      ? `${warning} The panes still show step ${shownStep}.`
      : warning;
    app.element.classList.toggle("px-behind", isBehind);
  }

  /**
   * Returns the state and the actions that the views of both panes are given for these steps.
   * @param {StepRange} stepRange
   * @param {Overview} overview
   * @returns {SharedScene}
   */
  sharedScene(stepRange, overview) {
    const { app } = this;
    const { ask, filter, selection, remarkCounts, labels, session, panes } = app;
    return {
      ask,
      overview,
      stepRange,
      filter,
      selection,
      remarkCounts,
      session,
      act: app.host.act,
      verdicts: app.verdicts,
      scope: app.filters.scope,
      pass: app.filters.choices.pass,
      labels: app.showsSymbols ? new Map() : labels,
      showsSymbols: app.showsSymbols && labels.size > 0,
      showsMarkers: app.showsMarkers,
      showMarkers: (isOn) => {
        app.showsMarkers = isOn;
        this.render();
      },
      labelOf: (name) => labels.get(name) ?? name,
      go: (step, owner) => app.revealStep(step, owner),
      showPass: (pass, step) => app.showPass(pass, step),
      showEffectOf: (table) => panes.showEffectOf(table),
      showInstruction: (instruction, place = 0) => {
        selection.choose(null, { instruction, place });
        panes.ensureOpen("ir", ["remarks", "facts"]);
      },
      showSource: (place) => {
        selection.choose(null, { place });
        if (!panes.all.some((pane) => pane.showsSource)) panes.ensureOpen("source", ["remarks"]);
      },
    };
  }

  /**
   * Clears the filters that would keep this step out of the list.
   * @param {StepRange} stepRange
   */
  widenFiltersFor({ step }) {
    const { app } = this;
    const { choices, scope } = app.filters;
    const isOtherPass = step && choices.pass !== null && choices.pass !== step.name;
    const isLibrary = step && !step.mine && scope !== null && choices.filter === null;
    if (isOtherPass) choices.pass = null;
    if (isLibrary) choices.library = true;
    if (isOtherPass || isLibrary) this.refreshList();
  }

  /**
   * Brings the list, the chart, the header and the panes up to date with the selected step.
   * @param {boolean} isFromOutside Whether the step was chosen elsewhere than in the list.
   */
  render(isFromOutside = false) {
    const { app } = this;
    const { anchor, filter, overview, isWholeRun } = app;
    if (!overview) return;
    app.markStepsInList();
    const step = isWholeRun ? null : app.step;
    const [first, last] =
      step === null ? [null, null] : [anchor ?? step, step].sort((a, b) => a - b);
    this.queue(async (isStale) => {
      const stepRange = await app.ask("moment", first, last, filter);
      if (isFromOutside && step === app.step) this.widenFiltersFor(stepRange);
      app.selection.carryTo(stepRange.focus);
      await this.locateSelection(stepRange);
      if (isStale()) return;
      app.stepRange = stepRange;
      const remarks = app.remarkCounts.get(step ?? -1) ?? 0;
      if (isWholeRun) app.story.show(stepRange, overview);
      else app.description.replaceChildren(...describeSteps(stepRange, overview, remarks));
      updateSkipButton(app.skipButton, stepRange, overview);
      app.inside.updateButton(stepRange, overview);
      app.verdicts.followPanes();
      for (const pane of app.panes.all) pane.show(this.sharedScene(stepRange, overview));
      if (overview.live && step !== null) this.fetchAhead(step, overview);
    });
  }

  /**
   * Asks ahead for what the panes would show at the next step and at the previous one.
   * @param {number} step
   * @param {Overview} overview
   */
  async fetchAhead(step, overview) {
    const { app } = this;
    for (const direction of /** @type {const} */ ([1, -1])) {
      const next = await app.filteredList().neighbour(step, direction);
      if (next === null) continue;
      for (const pane of app.panes.all) {
        const stepRange = await app.ask("moment", next, next, app.filter);
        if (app.step !== step) return;
        await pane.fetchAhead(this.sharedScene(stepRange, overview));
      }
    }
  }

  /**
   * Finds the selected block among its function's blocks at this step, and writes the legend.
   * @param {StepRange} stepRange
   */
  async locateSelection(stepRange) {
    const { app } = this;
    const { selection } = app;
    const { now, after, focus } = stepRange;
    selection.variableMarks.follow(selection.variable, app.ask, stepRange, (isNewVariable) => {
      app.footer.describeSelection();
      for (const pane of app.panes.all) pane.shown?.mark?.(isNewVariable);
    });
    const owner = selection.block?.owner ?? focus;
    const canAskForBlocks =
      !selection.isEmpty && owner !== null && (owner === focus || app.overview?.live);
    selection.assignRoles(
      canAskForBlocks ? await app.ask("flow", owner === focus ? now : after, owner) : [],
    );
    app.footer.describeSelection();
  }

  /**
   * Shows a new selection in the legend and in both panes.
   * @param {Element | null} origin The view in which the selection was made.
   */
  async markSelection(origin) {
    const { app } = this;
    if (app.stepRange) await this.locateSelection(app.stepRange);
    for (const pane of app.panes.all) pane.followSelection(origin);
    app.story.followPlace();
  }
}
