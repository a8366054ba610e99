// The list of steps. Only the rows in view are on the page, and only their pages are asked for.

import { el } from "./dom.js";
import { STEPS_PER_PAGE } from "./protocol.js";
import { latestOnly } from "./request_cache.js";
import { addCounts, foldRow, stageRow, stepRow } from "./step_rows.js";

/** @import { Fold } from "./protocol.js" */
/** @import { PagedList } from "./paged_list.js" */
/** @typedef {number | Fold | "Compile" | "Link"} ListRow A step's index, a fold or a heading. */

// As in steps.css.
const ROW_HEIGHT = 36;
const ROWS_BEYOND_VIEW = 8;

/**
 * Returns what each row shows: a step, by its index in the list, or a fold.
 * @param {number} length
 * @param {Fold[]} folds
 * @param {(fold: Fold) => boolean} isOpen
 */
function layOutRows(length, folds, isOpen) {
  /** @type {ListRow[]} */
  const rows = [];
  let next = 0;
  for (const fold of folds) {
    const [start, stepCount] = fold;
    while (next < start) rows.push(next++);
    rows.push(fold);
    if (!isOpen(fold)) next += stepCount;
  }
  while (next < length) rows.push(next++);
  return rows;
}

/**
 * Returns some rows with a heading above those of the compile, and one above those of the link.
 * @param {ListRow[]} rows
 * @param {number | null} linkStart The index of the link's first step, or null if there is no link.
 * @returns {ListRow[]}
 */
function withStageHeadings(rows, linkStart) {
  if (linkStart === null || !rows.length) return rows;
  const position = rows.findIndex((row) => (Array.isArray(row) ? row[0] : row) === linkStart);
  const withLink = position < 0 ? rows : rows.toSpliced(position, 0, "Link");
  return linkStart > 0 ? ["Compile", ...withLink] : withLink;
}

/**
 * Returns whether a step is between the first and the last step of a fold.
 * @param {Fold} fold
 * @param {number} step
 */
function foldHolds([, , , first, last], step) {
  return first <= step && step <= last;
}

/** The scrolling list of steps, in which the steps on one function can be folded into one row. */
export class StepList {
  /**
   * Builds an empty list, which calls `onPick` with each step that the user clicks.
   * @param {(step: number, extend: boolean) => void} onPick
   */
  constructor(onPick) {
    this.onPick = onPick;
    this.rail = el("div", "rail");
    this.element = el("div", "steps", this.rail);
    this.element.role = "tree";
    this.element.ariaLabel = "Steps";
    this.element.tabIndex = 0;
    /** @type {PagedList | null} */
    this.list = null;
    /** @type {Map<number, number>} How many remarks each step made. */
    this.remarks = new Map();
    /** @type {Set<number | null>} The steps that changed nothing in the run compared with. */
    this.started = new Set();
    /** @type {number | null} The number of the run whose steps are listed. */
    this.run = null;
    /** Called after rows have been drawn. */
    this.onDrawn = () => {};
    this.length = 0;
    /** @type {number | null} */
    this.linkStart = null;
    /** @type {Fold[]} */
    this.folds = [];
    /** @type {ListRow[]} */
    this.rows = [];
    /** @type {Map<ListRow, HTMLElement>} */
    this.drawn = new Map();
    /** @type {Set<number>} A step in each fold that the user has opened. */
    this.opened = new Set();
    /** The step whose fold is open because the selection is passing through it. */
    this.passing = -1;
    /** The anchor of the selected range, and the selected step. */
    this.range = [-1, -1];
    this.loading = latestOnly();
    this.counting = latestOnly();
    this.element.onscroll = () => this.drawRows();
    this.element.onclick = (event) => this.handleClick(event);
    new ResizeObserver(() => this.drawRows()).observe(this.element);
  }

  /**
   * Replaces the rows with those of another list, and scrolls to the selected step.
   * @param {PagedList} list
   * @param {Map<number, number>} remarks
   * @param {boolean} isFolded
   * @param {number | null} run
   */
  async show(list, remarks, isFolded, run) {
    this.latestList = list;
    const { length, folds, linkStart } = await list.outline();
    if (this.latestList !== list) return;
    this.list = list;
    this.run = run;
    this.remarks = remarks;
    this.length = length;
    this.linkStart = linkStart;
    this.folds = isFolded ? folds : [];
    this.loading = latestOnly();
    this.counting = latestOnly();
    this.drawn.clear();
    this.passing = this.range[1];
    this.layOut();
    await this.select(this.range[0], this.range[1]);
  }

  /**
   * Returns whether a fold shows its steps.
   * @param {Fold} fold
   */
  isOpen(fold) {
    return [this.passing, ...this.opened].some((step) => foldHolds(fold, step));
  }

  /**
   * Returns whether the list has folds, and the step at this index is in none of them.
   * @param {number} index
   */
  isAlone(index) {
    const isIn = (/** @type {Fold} */ [start, length]) => start <= index && index < start + length;
    return this.folds.length > 0 && !this.folds.some(isIn);
  }

  /** Works out the rows again after a fold has opened or closed, and draws them. */
  layOut() {
    const rows = layOutRows(this.length, this.folds, (fold) => this.isOpen(fold));
    this.rows = withStageHeadings(rows, this.linkStart);
    this.rail.style.height = this.length ? `${this.rows.length * ROW_HEIGHT}px` : "";
    if (!this.length)
      this.rail.replaceChildren(el("div", "empty", "No step here changed anything."));
    this.drawRows();
  }

  /**
   * Picks the step that was clicked, or opens or closes a fold. Shift picks a range.
   * @param {MouseEvent} event
   */
  handleClick({ target, shiftKey }) {
    const row = target instanceof HTMLElement && target.closest(".px-step, .px-group");
    if (!(row instanceof HTMLElement)) return;
    const fold = this.folds.find(([start]) => `${start}` === row.dataset.fold);
    // No row may move from under the pointer.
    this.opened.add(this.passing);
    this.passing = -1;
    if (!fold) return this.onPick(Number(row.dataset.step), shiftKey);
    const [, , , first, last] = fold;
    if (shiftKey) {
      this.onPick(first, false);
      this.onPick(last, true);
    } else if (this.isOpen(fold)) {
      for (const step of this.opened) if (foldHolds(fold, step)) this.opened.delete(step);
    } else this.opened.add(first);
    this.layOut();
  }

  /** Draws the rows that are in or near the view, and removes the rest. */
  drawRows() {
    const { list, element } = this;
    if (!list || !this.length) return;
    this.loading(async () => {
      const { rows } = this;
      const first = Math.max(Math.floor(element.scrollTop / ROW_HEIGHT) - ROWS_BEYOND_VIEW, 0);
      const count = Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * ROWS_BEYOND_VIEW;
      const visibleRows = rows.slice(first, first + count);
      const elements = await Promise.all(
        visibleRows.map((row) => this.drawn.get(row) ?? this.buildRow(list, row)),
      );
      if (this.list !== list || this.rows !== rows) return;
      this.drawn = new Map(visibleRows.map((row, index) => [row, elements[index]]));
      // Those that stay are not touched, since one may be in the middle of a click.
      for (const old of [...this.rail.children])
        if (!elements.some((kept) => kept === old)) old.remove();
      for (const [index, row] of visibleRows.entries()) {
        const rowElement = elements[index];
        rowElement.style.top = `${(first + index) * ROW_HEIGHT}px`;
        rowElement.classList.toggle("px-alone", typeof row === "number" && this.isAlone(row));
        if (Array.isArray(row)) rowElement.ariaExpanded = `${this.isOpen(row)}`;
        if (!rowElement.parentNode)
          this.rail.insertBefore(rowElement, this.rail.children[index] ?? null);
      }
      this.markRange();
      this.onDrawn();
      this.counting(() => this.addLineCounts(list));
    });
  }

  /**
   * Returns the element for a row, once its page has come.
   * @param {PagedList} list
   * @param {ListRow} row
   */
  async buildRow(list, row) {
    if (typeof row === "string") return stageRow(row);
    if (typeof row !== "number") return foldRow(row);
    const step = (await list.rows(Math.floor(row / STEPS_PER_PAGE)))[row % STEPS_PER_PAGE];
    return stepRow(step, this.remarks.get(step.number) ?? 0);
  }

  /**
   * Adds the counts of added and removed lines to the drawn rows that lack them.
   * @param {PagedList} list
   */
  async addLineCounts(list) {
    for (const [row, element] of this.drawn) {
      if (typeof row !== "number" || element.dataset.counted || !element.parentNode) continue;
      if (this.list !== list) return;
      addCounts(
        element,
        (await list.counts(Math.floor(row / STEPS_PER_PAGE)))[row % STEPS_PER_PAGE],
      );
      element.dataset.counted = "yes";
    }
  }

  /**
   * Marks the steps that have started changing the IR.
   * @param {(number | null)[]} steps
   */
  markStarted(steps) {
    this.started = new Set(steps);
    this.markRange();
  }

  /** Highlights the selected steps, and the folds that hold any of them. */
  markRange() {
    const [low, high] = this.range.toSorted((a, b) => a - b);
    for (const [row, element] of this.drawn) {
      if (typeof row === "number") {
        const step = Number(element.dataset.step);
        element.ariaSelected = `${low <= step && step <= high}`;
        element.classList.toggle("px-started", this.started.has(step));
      } else if (Array.isArray(row)) {
        const [, , , first, last] = row;
        element.classList.toggle("px-holding", first <= high && low <= last);
      }
    }
  }

  /**
   * Highlights a range of steps, and scrolls to it.
   * @param {number} anchor
   * @param {number} step The end that is kept in view.
   */
  async select(anchor, step) {
    this.range = [anchor, step];
    this.markRange();
    const { list, element: box } = this;
    const index = (await list?.rank(step)) ?? 0;
    if (this.range[1] !== step || this.list !== list) return;
    const fold = this.folds.find((candidate) => foldHolds(candidate, step));
    const [, , , first, last] = fold ?? [];
    const isWholeFold = fold !== undefined && first === anchor && last === step;
    this.passing = isWholeFold ? -1 : step;
    if (this.folds.length) this.layOut();
    const top = this.rows.indexOf(isWholeFold && !this.isOpen(fold) ? fold : index) * ROW_HEIGHT;
    if (top < 0) return;
    // A jump lands in the middle, and a single step scrolls no more than it must.
    const middle = top - (box.clientHeight - ROW_HEIGHT) / 2;
    if (Math.abs(middle - box.scrollTop) > box.clientHeight) box.scrollTop = middle;
    const lowest = top + 2 * ROW_HEIGHT - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), Math.max(top - ROW_HEIGHT, 0));
  }
}
