// The list of steps. Only the rows in view are on the page, and only their pages are asked for.

import { el } from "./dom.js";
import { PAGE } from "./protocol.js";
import { latestOnly } from "./request_cache.js";
import { addCounts, foldRow, stepRow } from "./step_rows.js";

/** @import { Fold } from "./protocol.js" */
/** @import { PagedList } from "./paged_list.js" */

// As in steps.css.
const ROW_HEIGHT = 36;
const ROWS_BEYOND_VIEW = 8;

/**
 * What each row shows: a step, by its index in the list, or a fold.
 * @param {number} length
 * @param {Fold[]} folds
 * @param {(fold: Fold) => boolean} isOpen
 */
function laidOut(length, folds, isOpen) {
  /** @type {(number | Fold)[]} */
  const rows = [];
  let next = 0;
  for (const fold of folds) {
    while (next < fold[0]) rows.push(next++);
    rows.push(fold);
    if (!isOpen(fold)) next += fold[1];
  }
  while (next < length) rows.push(next++);
  return rows;
}

export class StepList {
  /** @param {(step: number, extend: boolean) => void} onPick */
  constructor(onPick) {
    this.onPick = onPick;
    this.rail = el("div", "rail");
    this.element = el("div", "steps", this.rail);
    Object.assign(this.element, { role: "listbox", ariaLabel: "Steps", tabIndex: 0 });
    /** @type {PagedList | null} */
    this.list = null;
    /** @type {Map<number, number>} How many remarks each step made. */
    this.remarks = new Map();
    this.length = 0;
    /** @type {Fold[]} */
    this.folds = [];
    /** @type {(number | Fold)[]} */
    this.rows = [];
    /** @type {Map<number | Fold, HTMLElement>} */
    this.drawn = new Map();
    /** @type {Set<number>} A step in each fold that the user has opened. */
    this.opened = new Set();
    /** The step whose fold is open because the selection is passing through it. */
    this.passing = -1;
    this.range = [-1, -1];
    this.loading = latestOnly();
    this.counting = latestOnly();
    this.element.onscroll = () => this.fill();
    this.element.onclick = (event) => this.click(event);
    new ResizeObserver(() => this.fill()).observe(this.element);
  }

  /**
   * @param {PagedList} list
   * @param {Map<number, number>} remarks
   * @param {boolean} isFolded
   */
  async show(list, remarks, isFolded) {
    this.wanted = list;
    const { length, folds } = await list.outline();
    if (this.wanted !== list) return;
    Object.assign(this, { list, remarks, length, folds: isFolded ? folds : [] });
    this.loading = latestOnly();
    this.counting = latestOnly();
    this.drawn.clear();
    this.passing = this.range[1];
    this.layOut();
    await this.select(this.range[0], this.range[1]);
  }

  /** @param {Fold} fold */
  isOpen([, , , first, last]) {
    return [this.passing, ...this.opened].some((step) => first <= step && step <= last);
  }

  /** @param {number} index Whether the list has folds, and this step is in none. */
  isAlone(index) {
    const isIn = (/** @type {Fold} */ [start, length]) => start <= index && index < start + length;
    return this.folds.length > 0 && !this.folds.some(isIn);
  }

  layOut() {
    this.rows = laidOut(this.length, this.folds, (fold) => this.isOpen(fold));
    this.rail.style.height = this.length ? `${this.rows.length * ROW_HEIGHT}px` : "";
    if (!this.length)
      this.rail.replaceChildren(el("div", "empty", "No step here changed anything."));
    this.fill();
  }

  /** @param {MouseEvent} event */
  click({ target, shiftKey }) {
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
      for (const step of this.opened) if (first <= step && step <= last) this.opened.delete(step);
    } else this.opened.add(first);
    this.layOut();
  }

  fill() {
    const { list, element } = this;
    if (!list || !this.length) return;
    this.loading(async () => {
      const { rows } = this;
      const first = Math.max(Math.floor(element.scrollTop / ROW_HEIGHT) - ROWS_BEYOND_VIEW, 0);
      const count = Math.ceil(element.clientHeight / ROW_HEIGHT) + 2 * ROWS_BEYOND_VIEW;
      const wanted = rows.slice(first, first + count);
      const made = await Promise.all(
        wanted.map((row) => this.drawn.get(row) ?? this.build(list, row)),
      );
      if (this.list !== list || this.rows !== rows) return;
      this.drawn = new Map(wanted.map((row, index) => [row, made[index]]));
      // Those that stay are not touched, since one may be in the middle of a click.
      for (const old of [...this.rail.children]) if (!made.some((own) => own === old)) old.remove();
      for (const [index, row] of wanted.entries()) {
        const own = made[index];
        own.style.top = `${(first + index) * ROW_HEIGHT}px`;
        own.classList.toggle("px-alone", typeof row === "number" && this.isAlone(row));
        if (typeof row !== "number") own.ariaExpanded = `${this.isOpen(row)}`;
        if (!own.parentNode) this.rail.insertBefore(own, this.rail.children[index] ?? null);
      }
      this.markRange();
      this.counting(() => this.count(list));
    });
  }

  /**
   * @param {PagedList} list
   * @param {number | Fold} row
   */
  async build(list, row) {
    if (typeof row !== "number") return foldRow(row);
    const step = (await list.rows(Math.floor(row / PAGE)))[row % PAGE];
    return stepRow(step, this.remarks.get(step.number) ?? 0);
  }

  /** @param {PagedList} list */
  async count(list) {
    for (const [row, element] of this.drawn) {
      if (typeof row !== "number" || element.dataset.counted || !element.parentNode) continue;
      if (this.list !== list) return;
      addCounts(element, (await list.counts(Math.floor(row / PAGE)))[row % PAGE]);
      element.dataset.counted = "yes";
    }
  }

  markRange() {
    const [low, high] = this.range.toSorted((a, b) => a - b);
    for (const [row, element] of this.drawn) {
      const number = Number(element.dataset.step);
      if (typeof row === "number") element.ariaSelected = `${low <= number && number <= high}`;
      else element.classList.toggle("px-holding", row[3] <= high && low <= row[4]);
    }
  }

  /**
   * @param {number} anchor
   * @param {number} step The end that is kept in view.
   */
  async select(anchor, step) {
    this.range = [anchor, step];
    this.markRange();
    const { list, element: box } = this;
    const index = (await list?.rank(step)) ?? 0;
    if (this.range[1] !== step || this.list !== list) return;
    const fold = this.folds.find(([, , , first, last]) => first <= step && step <= last);
    const isWholeFold = fold?.[3] === anchor && fold[4] === step;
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
