// The body of a table, whose rows are built only as they come near the view.

import { el } from "./dom.js";

const ROWS_PER_GROUP = 30;
// Rows are built this many pixels before they are scrolled to.
const BUILD_MARGIN = 300;

/** The rows below a table's head, by their position in the present order. */
export class LazyRows {
  /**
   * Puts empty groups of rows in a scrolling box, in the place of all that follows its head.
   * @param {HTMLElement} box
   * @param {HTMLElement} head
   * @param {number} count
   * @param {number} height The height that a row is assumed to have until it is built.
   * @param {(position: number) => HTMLElement} buildRow
   */
  constructor(box, head, count, height, buildRow) {
    this.box = box;
    this.head = head;
    this.count = count;
    this.buildRow = buildRow;
    /** @type {HTMLElement[]} */
    this.groups = [];
    for (let first = 0; first < count; first += ROWS_PER_GROUP) {
      const group = el("div");
      group.style.height = `${Math.min(ROWS_PER_GROUP, count - first) * height}px`;
      this.groups.push(group);
    }
    while (head.nextSibling) head.nextSibling.remove();
    box.append(...this.groups);
  }

  /**
   * Builds a group's rows, unless that has been done.
   * @param {number} index
   */
  buildGroup(index) {
    const group = this.groups[index];
    if (!group || group.firstChild) return;
    const end = Math.min((index + 1) * ROWS_PER_GROUP, this.count);
    for (let position = index * ROWS_PER_GROUP; position < end; position++) {
      group.append(this.buildRow(position));
    }
    group.role = "rowgroup";
    group.style.height = "";
  }

  /** Builds the rows that are in view, or nearly. */
  buildVisible() {
    const { box } = this;
    if (!box.clientHeight) return;
    for (const [index, group] of this.groups.entries()) {
      if (group.offsetTop > box.scrollTop + box.clientHeight + BUILD_MARGIN) break;
      if (group.offsetTop + group.offsetHeight > box.scrollTop - BUILD_MARGIN) {
        this.buildGroup(index);
      }
    }
  }

  /**
   * Returns the row at a position. Those above it are built too, or they would move it later.
   * @param {number} position
   */
  rowAt(position) {
    const index = Math.floor(position / ROWS_PER_GROUP);
    this.buildGroup(index - 1);
    this.buildGroup(index);
    return /** @type {HTMLElement} */ (this.groups[index].children[position % ROWS_PER_GROUP]);
  }

  /** The position of the first row in view, and how many of its pixels the head hides. */
  get firstInView() {
    const top = this.box.scrollTop + this.head.offsetHeight;
    const endsBelowTop = (/** @type {Element} */ part) =>
      part instanceof HTMLElement && part.offsetTop + part.offsetHeight > top;
    const index = this.groups.findIndex(endsBelowTop);
    const rows = [...(this.groups[index]?.children ?? [])];
    const row = rows.find(endsBelowTop);
    if (!(row instanceof HTMLElement)) return null;
    return { position: index * ROWS_PER_GROUP + rows.indexOf(row), hidden: top - row.offsetTop };
  }

  /**
   * Scrolls until a row is the first in view, with so many of its pixels behind the head.
   * @param {number} position
   * @param {number} hidden
   */
  scrollToRow(position, hidden) {
    const row = this.rowAt(position);
    this.buildGroup(Math.floor(position / ROWS_PER_GROUP) + 1);
    this.box.scrollTop = row.offsetTop + hidden - this.head.offsetHeight;
  }

  /**
   * Scrolls as little as it takes to have a row in view, and returns that row.
   * @param {number} position
   */
  reveal(position) {
    const { box } = this;
    const row = this.rowAt(position);
    const lowest = row.offsetTop + row.offsetHeight - box.clientHeight;
    const highest = row.offsetTop - this.head.offsetHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), highest);
    return row;
  }
}
