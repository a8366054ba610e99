// The one table of the viewer. Its data is a `Table` of ../protocol.py, which ../tables.py makes.

import { el } from "./dom.js";
import { cellText, compareCells, isNumericColumn, sortKeyOf } from "./table_cells.js";
import { cellsInLines, cellsOfRow } from "./table_lines.js";
import { LazyRows } from "./table_rows.js";
import { fitColumns, measureColumns } from "./table_widths.js";

/** @import { Table, TableRow } from "./protocol.js" */
/** @import { WidthRange } from "./table_widths.js" */

/**
 * What a view may add to its table. `index` is a row's place in `table.rows`, whatever the order.
 * @typedef {object} TableOptions
 * @property {string} label The table's name, for a screen reader and for the way back to it.
 * @property {(row: TableRow, index: number) => void} [follow] Replaces what a row's link does.
 * @property {(row: TableRow, index: number) => boolean} [isCurrent] By default, a row is marked if
 *   its step is the selected one.
 * @property {(index: number) => HTMLElement | null} [below] More to show at the foot of a row.
 * @property {boolean} [keepsItsPane] Whether it stays on screen when a row is followed, even if
 *   there is room for only one view.
 * @property {boolean} [isStale] Whether the rows are dimmed, and their links do nothing.
 */

const TABLE_LINE_HEIGHT = 25;
// With a pixel to spare, since `clientWidth` may have been rounded up.
const PADDING_OF_ROW = 9;

/** A table that sorts, wraps to its width, and keeps its order and its place when its rows change. */
export class DataTable {
  /** Builds an empty table. */
  constructor() {
    /** @type {Table} */
    this.table = { columns: [], rows: [], linkColumn: 0 };
    /** @type {TableOptions} */
    this.options = { label: "" };
    /** @type {{title: string, sign: number} | null} The order that the user chose. */
    this.sort = null;
    /** @type {number[]} The rows' indices, in the order in which they are shown. */
    this.order = [];
    /** @type {WidthRange[] | null} Null until the table has been on screen with these rows. */
    this.ranges = null;
    /** @type {(number | null)[]} */
    this.widths = [];
    /** @type {number[]} The largest number in each column. */
    this.largest = [];
    /** @type {{key: unknown, hidden: number} | null} The first row in view, unless that is the top. */
    this.anchor = null;
    /** @type {unknown} The key of the row that was last followed or had the focus. */
    this.cursor = null;
    /** @type {LazyRows | null} */
    this.rows = null;
    this.head = el("div", "table-head");
    this.head.role = "row";
    this.element = el("div", "table", this.head);
    this.element.role = "table";
    this.element.onscroll = () => this.followScroll();
    this.element.onkeydown = (event) => this.moveByKey(event);
    // Not from the observer itself, since a scroll bar may come or go.
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(this.element);
  }

  /**
   * Takes new rows or options, which are drawn at the next `fit`.
   * @param {Table} table
   * @param {TableOptions} options
   */
  update(table, options) {
    const isSame = table === this.table;
    this.table = table;
    this.options = options;
    this.element.ariaLabel = options.label;
    this.element.ariaRowCount = `${table.rows.length + 1}`;
    this.element.classList.toggle("px-stale", Boolean(options.isStale));
    if (isSame) return this.markRows();
    this.ranges = null;
    this.largest = table.columns.map((_, index) =>
      table.rows.reduce((most, { cells }) => Math.max(most, Number(cells[index]) || 0), 0),
    );
    this.sortRows();
  }

  /**
   * Returns what tells a row from the others, also in a later version of the table.
   * @param {number} index
   */
  keyOf(index) {
    return this.table.rows[index].key ?? index;
  }

  /**
   * Returns where the row with this key is in the present order, or -1.
   * @param {unknown} key
   */
  positionOf(key) {
    return this.order.findIndex((index) => this.keyOf(index) === key);
  }

  /** The index of the column that the rows are sorted by, or -1, and 1 for ascending or -1. */
  get sorting() {
    const { columns, sortedBy } = this.table;
    const chosen = columns.findIndex(({ title }) => title === this.sort?.title);
    if (this.sort && chosen >= 0) return { column: chosen, sign: this.sort.sign };
    return { column: sortedBy?.[0] ?? -1, sign: sortedBy?.[1] === "descending" ? -1 : 1 };
  }

  /** Puts the rows in order. */
  sortRows() {
    const { rows } = this.table;
    const { column, sign } = this.sorting;
    this.order = [...rows.keys()];
    if (column < 0) return;
    const keys = rows.map(({ cells }) => sortKeyOf(cells[column]));
    this.order.sort((a, b) => compareCells(keys[a], keys[b], sign));
  }

  /**
   * Sorts by a column; or the other way, if it is sorted by that; and then as the rows came.
   * @param {number} index
   */
  chooseSort(index) {
    const { title, kind } = this.table.columns[index];
    const { column, sign } = this.sorting;
    const firstSign = ["number", "duration", "share"].includes(kind) ? -1 : 1;
    if (column !== index) this.sort = { title, sign: firstSign };
    else if (sign === firstSign || !this.sort) this.sort = { title, sign: -sign };
    else this.sort = null;
    this.anchor = null;
    this.sortRows();
    this.draw();
  }

  /** Gives the columns their widths, and draws the rows if they are new or have another shape. */
  fit() {
    const { element } = this;
    if (!element.clientWidth) return;
    const isNew = this.ranges === null;
    this.ranges ??= measureColumns(this.table, getComputedStyle(element));
    const widths = fitColumns(this.table, this.ranges, element.clientWidth - PADDING_OF_ROW);
    const isReshaped = widths.some((width, index) => !width !== !this.widths[index]);
    this.widths = widths;
    for (const [index, width] of widths.entries()) {
      element.style.setProperty(`--px-column-${index}`, `${width}px`);
    }
    if (isNew || isReshaped) this.draw();
    // An element that has been off the page has forgotten how far it was scrolled.
    else if (element.scrollTop === 0) this.scrollToAnchor();
    else this.rows?.buildVisible();
  }

  /** Draws the head and the rows in view. The focus stays on its column's head, or on its row. */
  draw() {
    const focused = document.activeElement;
    const focusedTitle = this.head.contains(focused) ? focused?.textContent : null;
    const hadFocusInRow = this.element.contains(focused) && focusedTitle === null;
    const heads = cellsInLines(this.table, this.widths, "columnheader", (cell, index) =>
      this.fillHeading(cell, index),
    );
    this.head.replaceChildren(...heads);
    const height = TABLE_LINE_HEIGHT * (this.widths.includes(null) ? 2 : 1);
    this.rows = new LazyRows(this.element, this.head, this.order.length, height, (position) =>
      this.buildRow(position),
    );
    this.scrollToAnchor();
    const position = this.positionOf(this.cursor);
    const heading = heads.find((cell) => cell.textContent === focusedTitle);
    const holder = hadFocusInRow && position >= 0 ? this.rows.rowAt(position) : heading;
    holder?.querySelector("button")?.focus({ preventScroll: true });
  }

  /** Scrolls to the row that was first in view, or to the top, and builds what is then in view. */
  scrollToAnchor() {
    const position = this.anchor ? this.positionOf(this.anchor.key) : -1;
    if (position >= 0) this.rows?.scrollToRow(position, this.anchor?.hidden ?? 0);
    else this.element.scrollTop = 0;
    this.rows?.buildVisible();
    this.markRows();
  }

  /** Builds the rows that have come into view, and notes which is the first. */
  followScroll() {
    if (!this.rows || !this.ranges || !this.element.clientHeight) return;
    this.rows.buildVisible();
    const first = this.element.scrollTop > 0 && this.rows.firstInView;
    this.anchor = first
      ? { key: this.keyOf(this.order[first.position]), hidden: first.hidden }
      : null;
  }

  /**
   * Puts in the head of a column a button that sorts by it.
   * @param {HTMLElement} cell
   * @param {number} index
   */
  fillHeading(cell, index) {
    const { title, help } = this.table.columns[index];
    const { column, sign } = this.sorting;
    const sorter = el("button", "sorter", title);
    sorter.title = `${help ?? ""} Click to sort by ${title}.`.trim();
    sorter.onclick = () => this.chooseSort(index);
    if (column === index) cell.ariaSort = sign > 0 ? "ascending" : "descending";
    cell.append(sorter);
  }

  /**
   * Returns the row at a position of the present order. A click anywhere on it follows its link.
   * @param {number} position
   */
  buildRow(position) {
    const index = this.order[position];
    const cells = cellsOfRow(this.table, index, this.widths, this.largest);
    const row = el("div", this.table.rows[index].link ? "table-row linked" : "table-row", ...cells);
    const below = this.options.below?.(index);
    if (below) {
      below.classList.add("px-cell", "px-row-foot");
      below.role = "cell";
      row.append(below);
    }
    row.role = "row";
    row.ariaRowIndex = `${position + 2}`;
    row.dataset.index = `${index}`;
    row.onclick = (event) => this.followClick(event, position);
    row.addEventListener("focusin", () => {
      this.cursor = this.keyOf(index);
      this.markRows();
    });
    this.markRow(row);
    return row;
  }

  /**
   * Marks a row if it is the current one. Tab stops at the link of one row, and arrows do the rest.
   * @param {HTMLElement} row
   */
  markRow(row) {
    const index = Number(row.dataset.index);
    const isCurrent = this.options.isCurrent?.(this.table.rows[index], index);
    row.ariaCurrent = isCurrent ? "true" : null;
    const link = row.querySelector(".px-row-link");
    link?.setAttribute("tabindex", "-1");
    link?.setAttribute("aria-disabled", `${Boolean(this.options.isStale)}`);
  }

  /** Marks every row that has been built, and makes one link the place where Tab stops. */
  markRows() {
    if (!this.ranges) return;
    const rows = [...this.element.querySelectorAll(".px-table-row")].filter(
      (row) => row instanceof HTMLElement,
    );
    for (const row of rows) this.markRow(row);
    const linked = rows.filter((row) => row.matches(".px-linked"));
    const atCursor = linked.find((row) => this.keyOf(Number(row.dataset.index)) === this.cursor);
    (atCursor ?? linked[0])?.querySelector(".px-row-link")?.setAttribute("tabindex", "0");
  }

  /**
   * Follows the link of a row that was clicked, unless the click was for something else in it.
   * @param {MouseEvent} event
   * @param {number} position
   */
  followClick({ target, detail: clickCount }, position) {
    const control = target instanceof Element && target.closest("button, .px-row-foot > div");
    if (control && !control.matches(".px-row-link")) return;
    const hasSelectedText = this.element.contains(getSelection()?.anchorNode ?? null);
    if (!control && hasSelectedText && !getSelection()?.isCollapsed) return;
    // Whoever uses the pointer expects the next arrow key to step, and not to move in the table.
    const viewer = this.element.closest(".px-viewer");
    if (clickCount && viewer instanceof HTMLElement) viewer.focus({ preventScroll: true });
    this.follow(position);
  }

  /**
   * Follows the link of the row at a position, if it has one.
   * @param {number} position
   */
  follow(position) {
    const index = this.order[position];
    const row = this.table.rows[index];
    if (!row.link || this.options.isStale) return;
    this.options.follow?.(row, index);
  }

  /** The positions of the rows that have links, and which of those has the cursor, or -1. */
  get links() {
    const { order, table } = this;
    const positions = [...order.keys()].filter((position) => table.rows[order[position]].link);
    return { positions, at: positions.indexOf(this.positionOf(this.cursor)) };
  }

  /** The text of the link that has the cursor, or "". */
  get textAtCursor() {
    const { columns, rows, linkColumn } = this.table;
    const row = rows[this.order[this.positionOf(this.cursor)]];
    if (!row) return "";
    const column = columns[linkColumn];
    const text = cellText(column, row.cells[linkColumn]);
    return isNumericColumn(column) ? `${column.title} ${text}` : text;
  }

  /**
   * Moves the focus from one row's link to another's, by an arrow, Home, End or a page key.
   * @param {KeyboardEvent} event
   */
  moveByKey(event) {
    if (!(event.target instanceof Element && event.target.matches(".px-row-link"))) return;
    const { positions, at } = this.links;
    const all = positions.length;
    /** @type {Record<string, number>} */
    const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: all, Home: -all };
    if (!Object.hasOwn(moves, event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    this.focusRow(positions[Math.min(Math.max(at + moves[event.key], 0), all - 1)]);
  }

  /** Gives the focus to the row that was followed last, if the table still has it. */
  focusCursor() {
    this.fit();
    const position = this.positionOf(this.cursor);
    if (position >= 0) this.focusRow(position);
  }

  /**
   * Scrolls a row into view, and gives its link the focus.
   * @param {number} position
   */
  focusRow(position) {
    const link = this.rows?.reveal(position).querySelector(".px-row-link");
    this.followScroll();
    if (link instanceof HTMLElement) link.focus({ preventScroll: true });
  }
}
