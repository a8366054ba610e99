// The two panes: which views they show, and how many of them there is room for.

import { el } from "./dom.js";
import { divider } from "./fit.js";
import { Pane } from "./pane.js";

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
    this.arrangements = structuredClone(FIRST_ARRANGEMENTS);
    /** @type {Mode} */
    this.mode = "steps";
    this.showsBoth = true;
    const [first, second] = this.arrangements.steps.views;
    this.all = [new Pane("first", first), new Pane("second", second)];
    this.element = el("div", "panes");
    this.element.append(this.all[0].element, divider(this.element), this.all[1].element);
    for (const [index, pane] of this.all.entries()) {
      pane.chooser.addEventListener("change", () => this.keep(index));
    }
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
    this.mode = mode;
    for (const [index, pane] of this.all.entries()) {
      pane.prepare(this.arrangements[mode].views[index], FIRST_ARRANGEMENTS[mode].views[index]);
    }
    this.showBoth(this.showsBoth);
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
  }

  /**
   * Brings a view on screen, unless it is there already.
   * @param {string} name
   * @param {string[]} spared The views that it must not replace.
   */
  ensureOpen(name, spared = []) {
    const holder = this.all.find((pane) => pane.name === name);
    const pane = holder ?? this.all.findLast((candidate) => !spared.includes(candidate.name));
    if (!pane) return;
    this.keep(this.all.indexOf(pane));
    if (!holder) pane.open(name);
    this.showBoth(this.showsBoth);
  }
}
