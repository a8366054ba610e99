// The list of steps. Only the rows in view are on the page, and only their pages are asked for.

import { duration, el } from "./dom.js";
import { PAGE } from "./protocol.js";
import { latestOnly } from "./request_cache.js";

/** @import { Questions, StepRow } from "./protocol.js" */
/** @import { Scene } from "./types.js" */

// As in steps.css.
const ROW_HEIGHT = 38;

/**
 * Finds steps in a list that is known a page at a time.
 * @param {Scene["ask"]} ask
 * @param {Questions["outline"]["given"]} filters
 */
export function pagedList(ask, filters) {
  const outline = () => ask("outline", ...filters);
  /** @param {number} page */
  const rows = (page) => ask("rows", ...filters, page);

  /**
   * How many of the listed steps come before this one.
   * @param {number} step
   */
  async function rank(step) {
    const page = (await outline()).firsts.findLastIndex((first) => first <= step);
    return page < 0 ? 0 : page * PAGE + (await rows(page)).filter((r) => r.number < step).length;
  }

  /**
   * The listed step after this one, or before it; null at the end.
   * @param {number} step
   * @param {1 | -1} direction
   */
  async function neighbour(step, direction) {
    const index = direction > 0 ? await rank(step + 1) : (await rank(step)) - 1;
    if (index < 0 || index >= (await outline()).length) return null;
    return (await rows(Math.floor(index / PAGE)))[index % PAGE].number;
  }

  /** @param {number} page */
  const counts = (page) => ask("counts", ...filters, page);
  return { outline, rows, counts, rank, neighbour };
}

/** @param {StepRow} step */
function stepRow({ number, name, scope, where, seconds, changed, skipped }) {
  const row = el(
    "div",
    `step ${scope} ${changed ? "" : "idle"} ${skipped ? "skipped" : ""}`,
    el("span", "number", `${number}`),
    el("span", `name ${name.length > 15 ? "long" : ""}`, name),
    el("span", "where", where),
    el("span", "effect", skipped ? "skipped" : ""),
    el("span", "time", skipped ? "" : duration(seconds)),
  );
  row.style.setProperty("--px-letters", `${name.length}`);
  row.role = "option";
  row.title = `${name} on ${where}`;
  row.dataset.step = `${number}`;
  return row;
}

export class StepList {
  /** @param {(step: number, extend: boolean) => void} onPick */
  constructor(onPick) {
    this.rail = el("div", "rail");
    this.element = el("div", "steps", this.rail);
    this.element.role = "listbox";
    this.element.ariaLabel = "Steps";
    this.element.tabIndex = 0;
    /** @type {ReturnType<typeof pagedList> | null} */
    this.list = null;
    /** @type {Map<number, HTMLElement>} */
    this.pages = new Map();
    this.range = [-1, -1];
    this.loading = latestOnly();
    this.counting = latestOnly();
    this.element.onscroll = () => this.fill();
    this.element.onclick = ({ target, shiftKey }) => {
      const row = target instanceof HTMLElement && target.closest(".px-step");
      if (row instanceof HTMLElement) onPick(Number(row.dataset.step), shiftKey);
    };
    new ResizeObserver(() => this.fill()).observe(this.element);
  }

  /** @param {ReturnType<typeof pagedList>} list */
  async show(list) {
    this.list = list;
    this.loading = latestOnly();
    this.counting = latestOnly();
    const { length } = await list.outline();
    if (this.list !== list) return;
    this.pages.clear();
    this.rail.replaceChildren(length ? "" : el("div", "empty", "No step here changed anything."));
    this.rail.style.height = length ? `${length * ROW_HEIGHT}px` : "";
    await this.select(this.range[0], this.range[1]);
    this.fill();
  }

  visiblePages() {
    const { scrollTop, clientHeight } = this.element;
    const ends = [
      scrollTop - 100,
      Math.min(scrollTop + clientHeight + 100, this.rail.offsetHeight - 1),
    ];
    const [first, last] = ends.map((y) => Math.floor(Math.max(y, 0) / (PAGE * ROW_HEIGHT)));
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  }

  fill() {
    const { list } = this;
    if (!list || !this.rail.style.height) return;
    this.loading(async () => {
      const wanted = this.visiblePages();
      for (const page of wanted.filter((each) => !this.pages.has(each))) {
        const steps = await list.rows(page);
        if (this.list !== list) return;
        const holder = el("div", "sheet", ...steps.map(stepRow));
        holder.style.top = `${page * PAGE * ROW_HEIGHT}px`;
        this.pages.set(page, this.rail.appendChild(holder));
      }
      for (const [page, holder] of this.pages) {
        if (Math.abs(page - wanted[0]) > 3 && this.pages.delete(page)) holder.remove();
      }
      this.markRange();
      this.counting(() => this.addCounts(list));
    });
  }

  /** @param {ReturnType<typeof pagedList>} list */
  async addCounts(list) {
    for (const page of this.visiblePages()) {
      const holder = this.pages.get(page);
      if (!holder || holder.dataset.counted) continue;
      const counts = await list.counts(page);
      holder.dataset.counted = "yes";
      for (const [index, effect] of holder.querySelectorAll(".px-effect").entries()) {
        const [added, removed] = counts[index];
        if (added) effect.append(el("span", "plus", `+${added}`));
        if (removed) effect.append(el("span", "minus", `−${removed}`));
      }
    }
  }

  markRange() {
    const [low, high] = this.range.toSorted((a, b) => a - b);
    for (const row of this.rail.querySelectorAll(".px-step")) {
      const number = row instanceof HTMLElement ? Number(row.dataset.step) : -1;
      row.ariaSelected = `${low <= number && number <= high}`;
    }
  }

  /**
   * @param {number} anchor
   * @param {number} step The end that is kept in view.
   */
  async select(anchor, step) {
    this.range = [anchor, step];
    this.markRange();
    const top = ((await this.list?.rank(step)) ?? 0) * ROW_HEIGHT;
    const box = this.element;
    if (this.range[1] !== step) return;
    // A jump lands in the middle, and a single step scrolls no more than it must.
    const middle = top - (box.clientHeight - ROW_HEIGHT) / 2;
    if (Math.abs(middle - box.scrollTop) > box.clientHeight) box.scrollTop = middle;
    const lowest = top + 2 * ROW_HEIGHT - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), Math.max(top - ROW_HEIGHT, 0));
  }
}
