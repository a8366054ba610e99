// The marks that say whether a step is right, and the button that opens the selected step's verdict.

import { el, iconButton, svgElement } from "./dom.js";

/** @import { App } from "./app.js" */
/** @import { VerdictMark, VerdictMarks } from "./protocol.js" */

// Each result has an outline of its own, in a square of 16 units.
const VERDICT_SHAPES = {
  proved: "M2.5 8.5l4 4 7-9",
  bounded: "M1.5 8.5l3.5 4 5.5-9M14 2.5v11",
  wrong: "M3.5 3.5l9 9M12.5 3.5l-9 9",
  unknown: "M5 5.5a3 3 0 1 1 4.6 2.5C8.5 8.7 8 9.2 8 10.5M8 13.5v.2",
};
export const VERDICT_MEANINGS = {
  proved: "Proved right",
  bounded: "Right up to a bound",
  wrong: "Wrong",
  unknown: "Not known to be right or wrong",
};
const VALIDATE_ICON = "M8 1.5l5.5 2v4.5c0 3-2.5 5.5-5.5 6.5C5 13.5 2.5 11 2.5 8V3.5zM5.5 8l2 2 3-4";

/**
 * Returns the mark for a result, which a screen reader names.
 * @param {VerdictMark[2]} result
 * @param {string} label
 */
export function verdictIcon(result, label = VERDICT_MEANINGS[result]) {
  const shape = svgElement("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" });
  shape.append(svgElement("path", { d: VERDICT_SHAPES[result] }));
  const icon = el("span", "verdict-mark", shape);
  icon.dataset.result = result;
  icon.role = "img";
  icon.ariaLabel = icon.title = label;
  return icon;
}

/** The verdicts that are known of the shown run's steps, and the Validate button. */
export class StepVerdicts {
  /**
   * Builds the button. No verdict is known yet.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    /** @type {Map<number, Map<string, VerdictMark>>} By the number of the run, or of an inside. */
    this.marksByRun = new Map();
    /** Whether the Validate view is in front, where it needs the room of both panes. */
    this.isInFront = false;
    /** The view that Validate took the place of. */
    this.coveredView = "diff";
    this.button = iconButton("Validate", VALIDATE_ICON, () => this.toggle());
    this.button.title = "Prove this step right, or find an input that breaks it (v)";
    this.button.classList.add("px-validate");
    this.button.append(el("span", "", "Validate"));
    app.panes.element.addEventListener("change", () => this.followPanes());
  }

  /**
   * Takes the kernel's marks, and forgets those of earlier runs.
   * @param {VerdictMarks | null} sent
   */
  takeFromKernel(sent) {
    if (!sent) return;
    if (!this.marksByRun.has(sent.run)) this.marksByRun = new Map([[sent.run, new Map()]]);
    this.add(sent.run, sent.marks);
  }

  /**
   * Keeps some marks of a run, and draws them.
   * @param {number} run
   * @param {VerdictMark[]} marks
   */
  add(run, marks) {
    if (!marks.length) return;
    const known = this.marksByRun.get(run) ?? new Map();
    this.marksByRun.set(run, known);
    for (const mark of marks) {
      const [number, onlyFunction, , seconds] = mark;
      const key = JSON.stringify([number, onlyFunction]);
      if (seconds >= (known.get(key)?.[3] ?? 0)) known.set(key, mark);
    }
    this.draw();
  }

  /**
   * Returns a step's mark for one function or, failing that, for all that it changed.
   * @param {number | null} run
   * @param {number} number
   * @param {string | null} symbol
   */
  markOf(run, number, symbol) {
    const known = this.marksByRun.get(run ?? 0);
    return (
      known?.get(JSON.stringify([number, symbol])) ?? known?.get(JSON.stringify([number, null]))
    );
  }

  /**
   * Puts a step's mark in a row, or takes one out that no longer holds.
   * @param {Element} row
   * @param {VerdictMark | undefined} mark
   */
  drawIn(row, mark) {
    const drawn = row.querySelector(".px-verdict-mark");
    if (!mark) return drawn?.remove();
    const [, onlyFunction, result] = mark;
    const name = onlyFunction && (this.app.labels.get(onlyFunction) ?? onlyFunction);
    const label = VERDICT_MEANINGS[result] + (name ? ` in ${name}` : "");
    if (drawn?.ariaLabel === label) return;
    drawn?.remove();
    row.append(verdictIcon(result, label));
  }

  /** Marks the rows of the list and of What mattered most. A fold shows a wrong step in it. */
  draw() {
    const { list, story, filter, stepRange } = this.app;
    const listed = list.folds.length ? this.marksByRun.get(list.run ?? 0)?.values() : [];
    const wrongMarks = [...(listed ?? [])].filter(([, , result]) => result === "wrong");
    for (const [row, element] of list.drawn) {
      if (typeof row === "number") {
        this.drawIn(element, this.markOf(list.run, Number(element.dataset.step), filter));
      } else if (Array.isArray(row)) {
        const [, , , first, last] = row;
        const wrongMark = wrongMarks.find(([number]) => first <= number && number <= last);
        this.drawIn(element, wrongMark);
      }
    }
    for (const row of story.rows.querySelectorAll("[data-key-step]")) {
      const number = Number(row.getAttribute("data-key-step"));
      this.drawIn(row, this.markOf(story.drawnRun, number, stepRange?.focus ?? null));
    }
  }

  /** The pane that stays when there is room for only one. */
  get frontPane() {
    const { all, arrangements, mode } = this.app.panes;
    return all[arrangements[mode].kept];
  }

  /** Shows on the button whether the view is in front, and makes room for it if it is. */
  followPanes() {
    const { app } = this;
    this.button.hidden = !app.overview?.live || app.overview.hasDags;
    const isInFront = this.frontPane.name === "validate";
    this.button.ariaPressed = `${isInFront}`;
    if (isInFront === this.isInFront) return;
    this.isInFront = isInFront;
    app.layout.arrange();
  }

  /** Brings the selected step's verdict on screen, in the place of the view that is being read. */
  open() {
    const { app } = this;
    if (app.isWholeRun) app.showWholeRun(false);
    const { all, tablePane } = app.panes;
    if (!all.some((pane) => pane.name === "validate")) {
      const isFree = this.frontPane !== tablePane;
      const pane = isFree ? this.frontPane : all[1 - all.indexOf(this.frontPane)];
      this.coveredView = pane.name;
      pane.open("validate");
    }
    app.panes.ensureOpen("validate");
    this.followPanes();
  }

  /** Opens the verdict on the step that the kernel has selected, which is never a rewrite. */
  openForKernel() {
    const { app } = this;
    app.inside.leave();
    // The kernel is not told, since its own selection may still be on its way here.
    app.setMode(false);
    app.renderer.render();
    this.open();
  }

  /** Opens the verdict or, if it is in front, goes back to the view that it covered. */
  toggle() {
    if (!this.app.overview?.live || this.app.overview.hasDags) return;
    if (this.frontPane.name !== "validate") return this.open();
    this.frontPane.open(this.coveredView);
    this.followPanes();
  }

  /**
   * Steps inside the selected step, and selects one of its rewrites.
   * @param {number} rewrite
   */
  async showRewrite(rewrite) {
    const { app } = this;
    await app.inside.enter();
    if (app.inside.outer) app.selectStep(rewrite);
  }
}
