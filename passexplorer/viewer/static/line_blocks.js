// The lines of a text on the page, in blocks. A block is one text node until a row of it is wanted.
// Either way it takes the same room, so a long text has its true height with few elements.

import { el } from "./dom.js";

/** @typedef {{element: HTMLElement, length: number, isInRows: boolean}} LineBlock */

const LINES_IN_A_BLOCK = 50;

/**
 * Returns the row for a line that has no colours and no margin yet.
 * @param {string} text
 */
function plainRow(text) {
  return el("div", "line", el("span", "text", text));
}

/**
 * Returns the one element that stands for several lines.
 * @param {string[]} lines
 */
function joinedRows(lines) {
  return el("div", "text joined-lines", `${lines.join("\n")}\n`);
}

/** A column of lines, any of which can be had as a row of its own. Lines count from 1. */
export class LineBlocks {
  /** Builds a column with no lines. */
  constructor() {
    /** @type {string[]} */
    this.lines = [];
    /** @type {LineBlock[]} */
    this.blocks = [];
    this.element = el("div");
  }

  /**
   * Returns the index of the block that has a line, or else of the last; and how many lines are
   * above that block.
   * @param {number} line
   */
  locate(line) {
    let index = 0;
    let linesAbove = 0;
    while (index < this.blocks.length - 1 && linesAbove + this.blocks[index].length < line) {
      linesAbove += this.blocks[index++].length;
    }
    return { index, linesAbove };
  }

  /**
   * Shows other lines. If one block of rows has the whole change, its other rows stay.
   * @param {string[]} lines
   * @param {number} head How many lines at the start are unchanged.
   * @param {number} tail How many at the end are.
   */
  setLines(lines, head, tail) {
    const oldEnd = this.lines.length - tail;
    const growth = lines.length - this.lines.length;
    const { index: first, linesAbove } = this.locate(head + 1);
    const last = Math.max(this.locate(oldEnd).index, first);
    const oldBlocks = this.blocks.slice(first, last + 1);
    const length = oldBlocks.reduce((sum, block) => sum + block.length, growth);
    this.lines = lines;
    const [block] = oldBlocks;
    if (first === last && block?.isInRows && length > 0 && length <= 2 * LINES_IN_A_BLOCK) {
      const rows = [...block.element.children];
      const addedRows = lines.slice(head, oldEnd + growth).map(plainRow);
      for (const row of rows.slice(head - linesAbove, oldEnd - linesAbove)) row.remove();
      for (const row of addedRows)
        block.element.insertBefore(row, rows[oldEnd - linesAbove] ?? null);
      block.length = length;
      return;
    }
    const newBlocks = [];
    for (let start = linesAbove; start < linesAbove + length; start += LINES_IN_A_BLOCK) {
      const part = lines.slice(start, Math.min(start + LINES_IN_A_BLOCK, linesAbove + length));
      const element = el("div", "", joinedRows(part));
      this.element.insertBefore(element, this.blocks[last + 1]?.element ?? null);
      newBlocks.push({ element, length: part.length, isInRows: false });
    }
    for (const { element } of oldBlocks) element.remove();
    this.blocks.splice(first, oldBlocks.length, ...newBlocks);
  }

  /**
   * Returns the row of a line, or null if there is no such line.
   * @param {number} line
   */
  rowOf(line) {
    if (line < 1 || line > this.lines.length) return null;
    const { index, linesAbove } = this.locate(line);
    const block = this.blocks[index];
    if (!block.isInRows) {
      const lines = this.lines.slice(linesAbove, linesAbove + block.length);
      block.element.replaceChildren(...lines.map(plainRow));
      block.isInRows = true;
    }
    return /** @type {HTMLElement} */ (block.element.children[line - 1 - linesAbove]);
  }

  /**
   * Returns the line at some height in the column, or the nearest one.
   * @param {number} pixels
   */
  lineAtHeight(pixels) {
    let line = 1;
    for (const { element, length } of this.blocks.slice(0, -1)) {
      if (element.offsetTop + element.offsetHeight > pixels) break;
      line += length;
    }
    const blockEnd = line + (this.blocks[this.locate(line).index]?.length ?? 0) - 1;
    while (line < blockEnd && (this.rowOf(line + 1)?.offsetTop ?? 0) <= pixels) line++;
    return line;
  }

  /**
   * Joins the rows of every block that has none of a range of lines.
   * @param {number} firstLine
   * @param {number} lastLine
   */
  joinRowsOutside(firstLine, lastLine) {
    let linesAbove = 0;
    for (const block of this.blocks) {
      const end = linesAbove + block.length;
      if (block.isInRows && (end < firstLine || linesAbove >= lastLine)) {
        block.element.replaceChildren(joinedRows(this.lines.slice(linesAbove, end)));
        block.isInRows = false;
      }
      linesAbove = end;
    }
  }
}
