// A source text as a scrolling column of wrapped lines, with a margin.
// Every line is on the page, so that a text area can lie exactly over them. Only those that are in
// view have colours and a margin.

import { fitMargin } from "./code.js";
import { el } from "./dom.js";
import { sharedEnds } from "./line_matching.js";
import { KINDS } from "./protocol.js";
import { colouredText, tokensOf } from "./tokens.js";

/** @typedef {{line: number, offset: number}} ScrollPlace The top line, and its pixels out of view. */

/**
 * How a line is marked. Classes are given without their prefix.
 * @typedef {{classes: string, marks: string[], tooltip: string}} LineLook
 */

/** @typedef {{element: HTMLElement, tokens: number[], drawnTokens: number[], margin: string}} SheetRow */

const LINES_DRAWN_BEYOND_VIEW = 30;
/** @type {number[]} */
const NO_TOKENS = [];

/**
 * Returns a line's tokens after typing in it, so that it keeps its colours until new ones come.
 * @param {number[]} tokens
 * @param {string} oldText
 * @param {string} newText
 */
function tokensAfterTyping(tokens, oldText, newText) {
  const before = Array.from(oldText);
  const after = Array.from(newText);
  const { head, tail } = sharedEnds(before, after);
  let end = 0;
  for (const [index, token] of tokens.entries()) {
    const start = end;
    end += Math.floor(token / KINDS);
    if (start > head || end < before.length - tail) continue;
    const stretched = [...tokens];
    stretched[index] += (after.length - before.length) * KINDS;
    return stretched;
  }
  return NO_TOKENS;
}

/** The lines of one text on the page. It keeps its top line when it is resized, hidden or moved. */
export class TextSheet {
  /**
   * Builds an empty sheet.
   * @param {(line: number) => LineLook} lookOf Says how a line that comes into view is marked.
   */
  constructor(lookOf) {
    this.lookOf = lookOf;
    /** @type {string[]} */
    this.lines = [];
    /** @type {SheetRow[]} */
    this.rows = [];
    /** @type {Set<SheetRow>} The rows that have a margin. */
    this.drawnRows = new Set();
    /** @type {ScrollPlace} */
    this.scrollPlace = { line: 1, offset: 0 };
    /** A line to bring into view, once the sheet is on screen; or 0. */
    this.lineToShow = 0;
    this.column = el("div");
    this.page = el("div", "sheet", this.column);
    this.element = el("div", "code source-text", this.page);
    this.element.addEventListener("scroll", () => {
      this.noteScrollPlace();
      this.draw();
    });
    let width = 0;
    new ResizeObserver(() => {
      if (width !== this.element.clientWidth) this.scrollTo(this.scrollPlace);
      width = this.element.clientWidth;
      this.draw();
    }).observe(this.element);
  }

  /**
   * Shows these lines. The rows of those at the start and the end that are unchanged stay.
   * @param {string[]} lines
   */
  setLines(lines) {
    const { head, tail } = sharedEnds(this.lines, lines);
    const removedRows = this.rows.slice(head, this.rows.length - tail);
    const addedRows = lines.slice(head, lines.length - tail).map((text) => ({
      element: el("div", "line", el("span", "text", text)),
      tokens: NO_TOKENS,
      drawnTokens: NO_TOKENS,
      margin: "",
    }));
    if (removedRows.length && addedRows.length) {
      addedRows[0].tokens = tokensAfterTyping(removedRows[0].tokens, this.lines[head], lines[head]);
    }
    const added = document.createDocumentFragment();
    for (const row of addedRows) added.append(row.element);
    for (const row of removedRows) row.element.remove();
    const rowsBelow = this.rows.slice(this.rows.length - tail);
    this.column.insertBefore(added, rowsBelow[0]?.element ?? null);
    this.rows = this.rows.slice(0, head).concat(addedRows, rowsBelow);
    this.lines = lines;
    fitMargin(this.element, lines.length);
  }

  /**
   * Colours the lines.
   * @param {number[][]} tokens Those of each line that the sheet has now.
   */
  setTokens(tokens) {
    for (const [index, row] of this.rows.entries()) {
      const lineTokens = tokens[index] ?? NO_TOKENS;
      if (`${lineTokens}` !== `${row.tokens}`) row.tokens = lineTokens;
    }
    this.draw();
  }

  /**
   * Returns the number of the line at some height in the sheet, or of the nearest one.
   * @param {number} pixels
   */
  lineAtHeight(pixels) {
    let low = 1;
    let high = this.rows.length;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.rows[middle - 1].element.offsetTop <= pixels) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The first line and the last that are in view. */
  get linesInView() {
    const { scrollTop, clientHeight } = this.element;
    return [this.lineAtHeight(scrollTop), this.lineAtHeight(scrollTop + clientHeight - 1)];
  }

  /** Remembers which line is at the top, unless the sheet is not on screen. */
  noteScrollPlace() {
    const { scrollTop, clientHeight } = this.element;
    if (!(clientHeight && this.rows.length)) return;
    const line = this.lineAtHeight(scrollTop);
    this.scrollPlace = { line, offset: scrollTop - this.rows[line - 1].element.offsetTop };
  }

  /**
   * Scrolls to a place: now, or when the sheet is next on screen.
   * @param {ScrollPlace} place
   */
  scrollTo(place) {
    this.scrollPlace = place;
    const row = this.rows[place.line - 1] ?? this.rows.at(-1);
    if (row) this.element.scrollTop = row.element.offsetTop + place.offset;
  }

  /**
   * Brings a line into view, if it is not: now, or when the sheet is next on screen.
   * @param {number} line
   */
  reveal(line) {
    this.lineToShow = line;
    this.draw();
  }

  /** Scrolls to the line that is waiting to be shown, if there is one and it is out of view. */
  scrollToWaitingLine() {
    const row = this.rows[this.lineToShow - 1]?.element;
    this.lineToShow = 0;
    if (!row) return;
    const { scrollTop, clientHeight } = this.element;
    const bottom = row.offsetTop + Math.min(row.offsetHeight, clientHeight / 2);
    if (row.offsetTop >= scrollTop && bottom <= scrollTop + clientHeight) return;
    this.element.scrollTop = row.offsetTop - clientHeight / 4;
    this.noteScrollPlace();
  }

  /** Gives the lines in view their colours, numbers and marks, and takes the others' marks away. */
  draw() {
    if (!this.element.clientHeight) return;
    this.scrollToWaitingLine();
    const [top, bottom] = this.linesInView;
    const first = Math.max(top - LINES_DRAWN_BEYOND_VIEW, 1);
    const nearRows = this.rows.slice(first - 1, bottom + LINES_DRAWN_BEYOND_VIEW);
    const farRows = this.drawnRows;
    this.drawnRows = new Set(nearRows);
    for (const [index, row] of nearRows.entries()) {
      farRows.delete(row);
      this.drawText(row, this.lines[first - 1 + index]);
      this.drawMargin(row, first + index);
    }
    for (const row of farRows) {
      row.element.querySelector(".px-gutter")?.remove();
      row.element.className = "px-line";
      row.margin = "";
    }
  }

  /**
   * Colours a row's text, unless it has those colours already.
   * @param {SheetRow} row
   * @param {string} text
   */
  drawText(row, text) {
    if (row.tokens === row.drawnTokens) return;
    row.drawnTokens = row.tokens;
    const coloured = colouredText(tokensOf([text, 0, 0, 0, row.tokens, []]), false);
    // Whatever the tokens say, what is drawn must be the text that is typed over it.
    if (coloured.textContent === text) row.element.lastElementChild?.replaceWith(coloured);
  }

  /**
   * Gives a row its number and its marks, unless it has those already.
   * @param {SheetRow} row
   * @param {number} line
   */
  drawMargin(row, line) {
    const look = this.lookOf(line);
    const margin = JSON.stringify([line, look]);
    if (margin === row.margin) return;
    row.margin = margin;
    const marks = el("span", "marks", ...look.marks.map((kind) => el("span", `mark-of-${kind}`)));
    const gutter = el("span", "gutter", marks, `${line}`);
    gutter.title = look.tooltip;
    row.element.className = el("div", `line ${look.classes}`).className;
    row.element.querySelector(".px-gutter")?.remove();
    row.element.prepend(gutter);
  }

  /**
   * Returns the number of the line that was clicked, or 0 if the click was on none.
   * @param {MouseEvent} event
   */
  clickedLine({ target }) {
    const row = target instanceof Element && target.closest(".px-line");
    return row instanceof HTMLElement ? this.lineAtHeight(row.offsetTop) : 0;
  }
}
