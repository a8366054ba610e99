// The viewer: its parts, and what is selected in it. renderer.js keeps the parts up to date with that.

import { Chart } from "./chart.js";
import { button, el } from "./dom.js";
import { Filters } from "./filters.js";
import { ChangeFollower } from "./follow_changes.js";
import { Footer } from "./footer.js";
import { copyButtons, isGreyed } from "./header.js";
import { StepInside } from "./inside.js";
import { keepKeysIn } from "./keys.js";
import { Layout } from "./layout.js";
import { pagedList } from "./paged_list.js";
import { PanePair } from "./pane_pair.js";
import { Renderer } from "./renderer.js";
import { cachedAsk } from "./request_cache.js";
import { Search } from "./search.js";
import { Selection } from "./selection.js";
import { runShortcut } from "./shortcuts.js";
import { StepList } from "./step_list.js";
import { RunStory } from "./story.js";
import { StepVerdicts } from "./verdict_marks.js";

/** @import { Overview, SessionParts, StepRange } from "./protocol.js" */
/** @import { FilterChoices } from "./filters.js" */
/** @import { Ask, SelectedSteps, Host } from "./types.js" */

/** The whole viewer: the list of steps, the header and two panes, all showing the selected step. */
export class App {
  /**
   * Builds an empty viewer, which shows nothing until `load` is called.
   * @param {Host} host
   */
  constructor(host) {
    this.host = host;
    /** @type {Overview | null} */
    this.overview = null;
    /** @type {Ask} */
    this.ask = () => new Promise(() => {});
    /** @type {number | null} The selected step. */
    this.step = null;
    /** @type {number | null} The other end of a range of steps, or `step` itself. */
    this.anchor = null;
    /** Whether the panes show what the whole run made, and not the selected steps. */
    this.isWholeRun = false;
    /** @type {Partial<SessionParts>} What an Explorer has to show besides the run. */
    this.session = {};
    /** @type {StepRange | null} What the panes show, which may lag behind `step`. */
    this.stepRange = null;
    /** Whether the run's remarks have been collected, which takes another run. */
    this.hasRemarks = false;
    /** @type {Map<number, number>} How many remarks each step made. */
    this.remarkCounts = new Map();
    /** @type {Map<string, string>} The source name of each mangled symbol. */
    this.labels = new Map();
    this.showsSymbols = false;
    this.showsMarkers = false;
    this.renderer = new Renderer(this);
    this.pendingMoves = Promise.resolve();

    this.selection = new Selection((origin) => this.renderer.markSelection(origin));
    this.filters = new Filters((change) => this.changeFilters(change));
    this.list = new StepList((step, extend) => this.selectStep(step, extend));
    this.chart = new Chart((step) => this.selectStep(step));
    this.search = new Search(this);
    this.story = new RunStory(this);
    this.panes = new PanePair();
    this.verdicts = new StepVerdicts(this);
    this.list.onDrawn = () => this.verdicts.draw();
    this.changes = new ChangeFollower(this);
    this.description = el("div", "about");
    this.description.ariaLive = "polite";
    this.tray = el("div", "tray");
    this.warning = el("div", "warning");
    this.warning.role = "alert";
    this.footer = new Footer(this);
    this.skipButton = button("", "", () => {
      if (isGreyed(this.skipButton)) this.inside.showInBar(this.skipButton.title);
      else if (this.step !== null) host.act("skip", this.step);
    });
    this.wholeRunButton = button("Whole run", "Show the whole run, or the selected step (r)", () =>
      this.showWholeRun(!this.isWholeRun),
    );
    this.inside = new StepInside(this);
    this.scriptButtons = copyButtons(() => this.ask, this.tray);
    this.layout = new Layout(this);
    this.element = this.layout.element;
    this.element.onkeydown = (event) => runShortcut(this, event);
    this.element.onmousemove = this.element.onmouseleave = (event) =>
      this.footer.explainWordAt(event);
    keepKeysIn(this.element);
  }

  /** The function that the user chose in the menu, or null. */
  get filter() {
    return this.filters.choices.filter;
  }

  /** Marks the selected steps in the list and in the chart, unless the whole run is shown. */
  markStepsInList() {
    const [anchor, step] = this.markedRange;
    this.list.select(anchor, step);
    this.chart.select(step);
  }

  /** The anchor and the step that the list marks, or -1 for none. */
  get markedRange() {
    return this.isWholeRun ? [-1, -1] : [this.anchor ?? -1, this.step ?? -1];
  }

  /**
   * Notes whether the whole run is shown, and gives the panes the views for that.
   * @param {boolean} isWholeRun
   */
  setMode(isWholeRun) {
    this.isWholeRun = isWholeRun;
    this.wholeRunButton.ariaPressed = `${isWholeRun}`;
    this.element.classList.toggle("px-whole-run", isWholeRun);
    this.panes.setMode(isWholeRun ? "run" : "steps");
  }

  /**
   * Shows the whole run, or goes back to the selected steps, and tells the host.
   * @param {boolean} isWholeRun
   */
  showWholeRun(isWholeRun) {
    if (isWholeRun) {
      this.inside.leave();
      this.panes.putIdleAnswerAway();
    }
    this.setMode(isWholeRun);
    this.tellHost();
    this.renderer.render(true);
  }

  /** Tells the host what is selected. It knows nothing of the inside of a step. */
  tellHost() {
    const { step, anchor, filter, isWholeRun } = this;
    if (!this.inside.outer) this.host.selected({ step, anchor, function: filter, isWholeRun });
  }

  /**
   * Takes a new value of one of the Explorer's parts, and redraws the views that show it.
   * @template {keyof SessionParts} Name
   * @param {Name} name
   * @param {SessionParts[Name]} value
   */
  takeSessionPart(name, value) {
    this.session[name] = value;
    for (const pane of this.panes.all) pane.followSession(name);
    this.panes.setAnswerStale(this.session.answerStatus?.isStale ?? false);
  }

  /**
   * Brings a view on screen because the kernel says so.
   * @param {string} name
   */
  openView(name) {
    const view = this.panes.all[0].views[name];
    if (view.needsWholeRun) this.inside.leave();
    if (name === "validate") this.verdicts.openForKernel();
    else if (view.isTable) this.panes.openTable(name);
    else this.panes.ensureOpen(name);
    this.verdicts.followPanes();
  }

  /**
   * Shows a new run from the host, with what is selected in it.
   * @param {Overview} overview
   * @param {SelectedSteps} choice
   */
  load(overview, choice) {
    const previous = this.inside.forget()?.overview ?? this.overview;
    if (!previous) this.panes.startWholeRunWith(overview.firstViews);
    // Another program opens on its whole run, which must not take away the text being worked on.
    const showedOnlySource = this.panes.visible.every((pane) => pane.name === "source");
    this.setMode(choice.isWholeRun);
    this.changes.chooseViews(overview, previous);
    this.open(overview, cachedAsk(this.host, overview), choice.step, choice.function);
    if (showedOnlySource) this.panes.ensureOpen("source");
  }

  /**
   * Shows a run, or the inside of a step.
   * @param {Overview} overview
   * @param {Ask} ask
   * @param {number | null} step
   * @param {string | null} filter
   */
  open(overview, ask, step, filter) {
    this.overview = overview;
    this.ask = ask;
    this.stepRange = null;
    this.renderer.leaveRun();
    this.pendingMoves = Promise.resolve();
    const symbols = [...overview.functions, ...overview.others];
    this.labels = new Map();
    for (const [name, label] of symbols) {
      if (name !== label) this.labels.set(name, label);
    }
    this.footer.sourceNamesSwitch.hidden = !this.labels.size;
    this.selection.leaveRun();
    this.tray.replaceChildren();
    this.skipButton.hidden = !overview.canSkip;
    for (const copyButton of this.scriptButtons) copyButton.hidden = !overview.hasScripts;
    for (const pane of this.panes.all) pane.reset(overview, this.session);
    this.panes.leaveRun();
    this.step = step;
    this.anchor = step;
    this.hasRemarks = !overview.live;
    this.remarkCounts = new Map();
    this.list.opened.clear();
    this.filters.choices.filter = filter;
    this.filters.load(overview);
    this.renderer.refreshList();
    this.renderer.render(true);
    this.changes.followOpened(overview);
    if (!this.search.results.hidden) this.search.update();
  }

  /**
   * Selects the step and the function that were chosen in Python.
   * @param {SelectedSteps} choice
   */
  followKernel({ step, function: filter, isWholeRun }) {
    const shown = this.inside.outer ?? this;
    const isShown =
      step === shown.step && filter === shown.filter && isWholeRun === this.isWholeRun;
    if (!this.overview || isShown) return;
    this.inside.leave();
    this.setMode(isWholeRun);
    const isRefiltered = filter !== this.filter;
    this.step = step;
    this.anchor = step;
    this.filters.choices.filter = filter;
    if (isRefiltered) {
      this.selection.leaveFunction();
      this.renderer.refreshList();
    }
    this.renderer.render(true);
  }

  /**
   * Changes the filters. The selection goes to the nearest step that they list.
   * @param {Partial<FilterChoices>} change
   * @param {number} [from] The step to start looking at.
   */
  changeFilters(change, from = undefined) {
    if ("filter" in change) this.selection.leaveFunction();
    return this.applyFilters(change, from);
  }

  /**
   * Changes the filters as `changeFilters` does, but keeps the selected value and source line.
   * @param {Partial<FilterChoices>} change
   * @param {number} [from]
   */
  async applyFilters(change, from = this.isWholeRun ? 0 : (this.step ?? 0)) {
    const { ask } = this;
    Object.assign(this.filters.choices, change);
    this.renderer.refreshList();
    if ("folded" in change || change.idle) return;
    if (!this.search.results.hidden) this.search.update();
    const list = this.filteredList();
    const nearest = (await list.neighbour(from - 1, 1)) ?? (await list.neighbour(from, -1));
    if (ask !== this.ask) return;
    if (this.isWholeRun && !change.pass) {
      this.step = this.anchor = nearest;
      this.showWholeRun(true);
    } else this.selectStep(nearest);
  }

  /**
   * Returns the list of the steps that pass the filters.
   * @param {boolean} withIdle Whether to list the steps that did nothing too.
   */
  filteredList(withIdle = this.filters.choices.idle) {
    /** @type {"all" | "remarks" | "changes"} */
    let kind = "changes";
    if (withIdle) kind = "all";
    else if (this.hasRemarks) kind = "remarks";
    return pagedList(this.ask, [this.filters.scope, this.filters.choices.pass, kind]);
  }

  /**
   * Selects a step, or with `extend` the range up to it, and tells the host.
   * @param {number | null} step
   * @param {boolean} extend
   */
  selectStep(step, extend = false) {
    const isRange = extend && !this.isWholeRun;
    this.setMode(false);
    this.step = step;
    // An exported page holds the diff of each step, not of each pair.
    if (!isRange || !this.overview?.live || this.anchor === null) this.anchor = step;
    this.tellHost();
    this.renderer.render();
  }

  /**
   * Selects a step that a link names, and clears the filters that would hide it.
   * @param {number} step
   * @param {string} [owner] A function to show there.
   */
  async revealStep(step, owner) {
    const { ask, filter, filters } = this;
    let ranOnFilter = false;
    if (filter) {
      const stepsOfFilter = pagedList(ask, [filter, null, "all"]);
      ranOnFilter = (await stepsOfFilter.neighbour(step - 1, 1)) === step;
    }
    if (ask !== this.ask) return;
    filters.choices.filter = owner ?? (ranOnFilter ? filter : null);
    if (this.filter !== filter) this.renderer.refreshList();
    this.selectStep(step);
    this.renderer.render(true);
  }

  /**
   * Narrows the list to one pass, idle steps too if it has no others, and selects one of its steps.
   * @param {string} pass
   * @param {number} step
   */
  async showPass(pass, step) {
    const { ask, filters } = this;
    filters.choices.pass = pass;
    const { length } = await this.filteredList().outline();
    if (ask !== this.ask) return;
    if (!length) filters.choices.idle = true;
    // An extract holds only the steps of its own functions.
    if (!this.overview?.all) return this.changeFilters({ pass }, step);
    this.renderer.refreshList();
    return this.revealStep(step);
  }

  /**
   * Goes to the next step in the list or the previous one. Moves wait their turn, so none is lost.
   * From the whole run, a move goes to the step that is selected.
   * @param {1 | -1} direction
   * @param {boolean} extend
   * @param {number} [from]
   */
  move(direction, extend = false, from = undefined) {
    this.pendingMoves = this.pendingMoves.then(async () => {
      if (this.isWholeRun && from === undefined) return this.showWholeRun(false);
      const next = await this.filteredList().neighbour(from ?? this.step ?? -1, direction);
      if (next !== null) this.selectStep(next, extend);
    });
  }

  /**
   * Selects the next or the previous block of the function, wrapping round at the ends.
   * @param {1 | -1} direction
   */
  async moveBlock(direction) {
    if (!this.stepRange?.focus) return;
    const { now, focus } = this.stepRange;
    const blocks = await this.ask("flow", now, focus);
    const index = blocks.findIndex(({ key }) => key === this.selection.block?.key);
    const next = blocks.at((Math.max(index + direction, -1) + blocks.length) % blocks.length);
    if (next)
      this.selection.choose(null, { block: { owner: focus, key: next.key, name: next.name } });
  }
}
