// The two panes: which views they show, and how many of them there is room for.

import { el } from "./dom.js";
import { divider } from "./fit.js";
import { Pane } from "./pane.js";
import { TableTrail } from "./table_trail.js";

/** @import { DataTable } from "./table.js" */
/** @typedef {"run" | "steps"} Mode Whether the viewer shows the whole run, or the selected steps. */

/**
 * For each mode: the views that the panes start with, and which pane stays if only one fits.
 * @type {Record<Mode, {views: string[], kept: number}>}
 */
const FIRST_ARRANGEMENTS = {
  run: { views: ["source", "ir"], kept: 1 },
  steps: { views: ["diff", "cfg"], kept: 0 },
};

/** The viewer's two panes. Each mode has a pair of views of its own. */
export class PanePair {
  /** Builds the panes, with the views of the selected steps. */
  constructor() {
    this.firstArrangements = structuredClone(FIRST_ARRANGEMENTS);
    this.arrangements = structuredClone(FIRST_ARRANGEMENTS);
    /** @type {Mode} */
    this.mode = "steps";
    this.showsBoth = true;
    /** @type {{pane: Pane, name: string} | null} The view of the table that the user works from. */
    this.heldTable = null;
    this.isAnswerStale = false;
    this.trail = new TableTrail(
      () => this.returnToTable(),
      () => this.putTableAway(),
    );
    const [first, second] = this.arrangements.steps.views;
    this.all = [new Pane("first", first), new Pane("second", second)];
    this.element = el("div", "panes");
    this.element.append(this.all[0].element, divider(this.element), this.all[1].element);
    for (const [index, pane] of this.all.entries()) {
      pane.chooser.addEventListener("change", () => {
        this.keep(index);
        if (this.heldTable?.pane === pane) this.releaseTable();
      });
    }
  }

  /**
   * Sets the views that the whole run starts with. Call it before the first `setMode`.
   * @param {string[]} views
   */
  startWholeRunWith(views) {
    this.firstArrangements.run.views = [...views];
    this.arrangements.run.views = [...views];
  }

  /** The panes that are on screen. */
  get visible() {
    return this.all.filter((pane) => !pane.element.hidden);
  }

  /**
   * Makes a pane the one that stays when there is room for only one.
   * @param {number} index
   */
  keep(index) {
    this.arrangements[this.mode].kept = index;
  }

  /**
   * Gives the panes the views that they last had in a mode. They draw at their next `show`.
   * @param {Mode} mode
   */
  setMode(mode) {
    if (mode === this.mode) return;
    this.arrangements[this.mode].views = this.all.map((pane) => pane.name);
    if (mode === "steps") this.carryViewsToSteps();
    this.carryTableTo(mode);
    this.mode = mode;
    for (const [index, pane] of this.all.entries()) {
      pane.prepare(this.arrangements[mode].views[index], FIRST_ARRANGEMENTS[mode].views[index]);
    }
    this.showBoth(this.showsBoth);
  }

  /** Keeps on screen a view of the whole run that leads to steps, and has more to show at each. */
  carryViewsToSteps() {
    const pane = this.visible.find((candidate) => candidate.view.staysAtSteps);
    if (!pane) return;
    const index = this.all.indexOf(pane);
    const arrangement = this.arrangements.steps;
    if (arrangement.views[1 - index] === pane.name) arrangement.views.reverse();
    arrangement.views[index] = pane.name;
    arrangement.kept = index;
  }

  /**
   * Shows both panes, or only the one whose view was chosen last.
   * @param {boolean} showsBoth
   */
  showBoth(showsBoth) {
    this.showsBoth = showsBoth;
    for (const [index, pane] of this.all.entries()) {
      const wasHidden = pane.element.hidden;
      pane.element.hidden = !showsBoth && index !== this.arrangements[this.mode].kept;
      if (wasHidden && !pane.element.hidden) pane.refresh();
    }
    const { tablePane } = this;
    if (!tablePane) this.trail.table = null;
    const isStale = this.isAnswerStale && tablePane?.name === "answer";
    this.trail.show(tablePane?.element.hidden ? tablePane.view.label : null, isStale);
  }

  /**
   * Brings a view on screen, unless it is there already.
   * @param {string} name
   * @param {string[]} spared The views that it must not replace.
   */
  ensureOpen(name, spared = []) {
    const holder = this.all.find((pane) => pane.name === name);
    const candidates = this.all.filter((candidate) => candidate !== this.tablePane);
    const pane = holder ?? candidates.findLast((candidate) => !spared.includes(candidate.name));
    if (!pane) return;
    this.keep(this.all.indexOf(pane));
    if (!holder) pane.open(name);
    this.showBoth(this.showsBoth);
  }

  /** The pane of the table that the user works from, or null once it shows another view. */
  get tablePane() {
    const { heldTable } = this;
    return heldTable && heldTable.pane.name === heldTable.name ? heldTable.pane : null;
  }

  /**
   * Gives the held table the same pane in another mode. That mode's main view stays beside it.
   * @param {Mode} mode
   */
  carryTableTo(mode) {
    const { tablePane } = this;
    if (!tablePane) return;
    const index = this.all.indexOf(tablePane);
    const isInFront = this.arrangements[this.mode].kept === index;
    const arrangement = this.arrangements[mode];
    const { views, kept } = arrangement;
    const mainView = views[kept] === tablePane.name ? views[1 - kept] : views[kept];
    views[index] = tablePane.name;
    views[1 - index] = mainView;
    arrangement.kept = isInFront ? index : 1 - index;
  }

  /**
   * Brings a view that is a table on screen. The view that the user was reading stays in its pane,
   * where it shows what a row does.
   * @param {string} name
   */
  openTable(name) {
    const sparePane = this.tablePane ?? this.all[1 - this.arrangements[this.mode].kept];
    const pane = this.all.find((candidate) => candidate.name === name) ?? sparePane;
    if (pane.name !== name) pane.open(name);
    this.heldTable = { pane, name };
    this.trail.table = null;
    this.keep(this.all.indexOf(pane));
    this.showBoth(this.showsBoth);
  }

  /**
   * Makes room to see what a table's row does. If only one pane fits, the table gives way.
   * @param {DataTable} table
   */
  showEffectOf(table) {
    const index = this.all.findIndex((pane) => pane.element.contains(table.element));
    if (index < 0) return;
    const pane = this.all[index];
    const other = this.all[1 - index];
    const { views, kept } = FIRST_ARRANGEMENTS[this.mode];
    const coversMainView = !this.showsBoth && index === kept && pane !== this.tablePane;
    const otherHasTable = other.name === pane.name || other === this.tablePane;
    if (coversMainView || otherHasTable) other.open(views[kept]);
    const hadFocus = pane.element.contains(document.activeElement);
    this.heldTable = { pane, name: pane.name };
    this.trail.table = table;
    this.keep(1 - index);
    this.showBoth(this.showsBoth);
    if (hadFocus && pane.element.hidden) this.trail.backButton.focus({ preventScroll: true });
  }

  /** Brings the held table on screen, with the focus on the row that was followed. */
  returnToTable() {
    const { tablePane, trail } = this;
    if (!tablePane) return;
    this.keep(this.all.indexOf(tablePane));
    this.showBoth(this.showsBoth);
    trail.table?.focusCursor();
  }

  /**
   * Takes the held table out of a mode's views. The view beside it goes back to its usual pane.
   * @param {Mode} mode
   */
  removeTableFrom(mode) {
    const name = this.heldTable?.name ?? "";
    const { views } = this.arrangements[mode];
    if (!views.includes(name)) return;
    const beside = views[1 - views.indexOf(name)];
    const restored = structuredClone(this.firstArrangements[mode]);
    if (restored.views.includes(beside)) restored.kept = restored.views.indexOf(beside);
    else if (beside !== name) restored.views[restored.kept] = beside;
    this.arrangements[mode] = restored;
  }

  /** Stops holding the table, and takes it out of the mode that is not shown. */
  releaseTable() {
    this.removeTableFrom(this.mode === "run" ? "steps" : "run");
    this.heldTable = null;
    this.trail.table = null;
  }

  /** Takes the held table out of both modes. */
  putTableAway() {
    this.arrangements[this.mode].views = this.all.map((pane) => pane.name);
    this.removeTableFrom(this.mode);
    this.releaseTable();
    for (const [index, pane] of this.all.entries()) {
      pane.open(this.arrangements[this.mode].views[index]);
    }
    this.showBoth(this.showsBoth);
  }

  /** Puts an answer away, unless the Ask panel is open or the focus is in the answer. */
  putIdleAnswerAway() {
    const { tablePane } = this;
    if (tablePane?.name !== "answer") return;
    const isAsking = this.element.closest(".px-workbench")?.querySelector(".px-questions");
    const hasFocus = [tablePane, this.trail].some(({ element }) =>
      element.contains(document.activeElement),
    );
    if (!isAsking && !hasFocus) this.putTableAway();
  }

  /**
   * Has the way back to the Answer view say whether that is about an earlier run.
   * @param {boolean} isStale
   */
  setAnswerStale(isStale) {
    if (isStale === this.isAnswerStale) return;
    this.isAnswerStale = isStale;
    this.showBoth(this.showsBoth);
  }

  /** Forgets the followed row if its table is about a run that is no longer shown. */
  leaveRun() {
    if (!this.tablePane?.view.needsSessionPart) this.trail.table = null;
    this.showBoth(this.showsBoth);
  }
}
