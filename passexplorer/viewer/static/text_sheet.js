// A source text as a scrolling column of wrapped lines, with a margin.
// Every line is on the page, so that a text area can lie exactly over them. Only those that are in
// view have colours and a margin.

import { fitMargin } from "./code.js";
import { el } from "./dom.js";
import { LineBlocks } from "./line_blocks.js";
import { sharedEnds } from "./line_matching.js";
import { KINDS } from "./protocol.js";
import { colouredText, tokensOf } from "./tokens.js";

/** @typedef {{line: number, offset: number}} ScrollPlace The top line, and its pixels out of view. */

/**
 * How a line is marked. Classes are given without their prefix.
 * @typedef {{classes: string, marks: string[], tooltip: string}} LineLook
 */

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

/**
 * Colours the text of a row.
 * @param {HTMLElement} row
 * @param {string} text
 * @param {number[]} tokens
 */
function colourRow(row, text, tokens) {
  const coloured = colouredText(tokensOf([text, 0, 0, 0, tokens, []]), false);
  // Whatever the tokens say, what is drawn must be the text that is typed over it.
  if (coloured.textContent === text) row.lastElementChild?.replaceWith(coloured);
}

/**
 * Gives a row its number and its marks.
 * @param {HTMLElement} row
 * @param {number} line
 * @param {LineLook} look
 */
function markRow(row, line, look) {
  const marks = el("span", "marks", ...look.marks.map((kind) => el("span", `mark-of-${kind}`)));
  const gutter = el("span", "gutter", marks, `${line}`);
  gutter.title = look.tooltip;
  row.className = el("div", `line ${look.classes}`).className;
  row.querySelector(".px-gutter")?.remove();
  row.prepend(gutter);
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
    /** @type {number[][]} The tokens of each line. */
    this.tokens = [];
    /** @type {Map<HTMLElement, {tokens: number[], margin: string}>} What the rows in view show. */
    this.drawnRows = new Map();
    /** @type {ScrollPlace} */
    this.scrollPlace = { line: 1, offset: 0 };
    /** A line to bring into view, once the sheet is on screen; or 0. */
    this.lineToShow = 0;
    this.column = new LineBlocks();
    this.page = el("div", "sheet", this.column.element);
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
    const addedTokens = lines.slice(head, lines.length - tail).map(() => NO_TOKENS);
    if (addedTokens.length && head + tail < this.lines.length) {
      addedTokens[0] = tokensAfterTyping(this.tokens[head], this.lines[head], lines[head]);
    }
    const tokensBelow = this.tokens.slice(this.lines.length - tail);
    this.tokens = this.tokens.slice(0, head).concat(addedTokens, tokensBelow);
    this.column.setLines(lines, head, tail);
    this.lines = lines;
    fitMargin(this.element, lines.length);
  }

  /**
   * Colours the lines.
   * @param {number[][]} tokens Those of each line that the sheet has now.
   */
  setTokens(tokens) {
    this.tokens = this.tokens.map((oldTokens, index) => {
      const lineTokens = tokens[index] ?? NO_TOKENS;
      return `${lineTokens}` === `${oldTokens}` ? oldTokens : lineTokens;
    });
    this.draw();
  }

  /** The first line and the last that are in view. */
  get linesInView() {
    const { scrollTop, clientHeight } = this.element;
    return [scrollTop, scrollTop + clientHeight - 1].map((top) => this.column.lineAtHeight(top));
  }

  /** Remembers which line is at the top, unless the sheet is not on screen. */
  noteScrollPlace() {
    const { scrollTop, clientHeight } = this.element;
    if (!clientHeight) return;
    const line = this.column.lineAtHeight(scrollTop);
    this.scrollPlace = { line, offset: scrollTop - (this.column.rowOf(line)?.offsetTop ?? 0) };
  }

  /**
   * Scrolls to a place: now, or when the sheet is next on screen.
   * @param {ScrollPlace} place
   */
  scrollTo(place) {
    this.scrollPlace = place;
    const row = this.column.rowOf(Math.min(place.line, this.lines.length));
    if (row) this.element.scrollTop = row.offsetTop + place.offset;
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
    const row = this.column.rowOf(this.lineToShow);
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
    const last = Math.min(bottom + LINES_DRAWN_BEYOND_VIEW, this.lines.length);
    const oldRows = this.drawnRows;
    this.drawnRows = new Map();
    for (let line = first; line <= last; line++) {
      const row = /** @type {HTMLElement} */ (this.column.rowOf(line));
      const look = this.lookOf(line);
      const drawn = { tokens: this.tokens[line - 1], margin: JSON.stringify([line, look]) };
      const before = oldRows.get(row);
      if (drawn.tokens !== before?.tokens) colourRow(row, this.lines[line - 1], drawn.tokens);
      if (drawn.margin !== before?.margin) markRow(row, line, look);
      oldRows.delete(row);
      this.drawnRows.set(row, drawn);
    }
    for (const row of oldRows.keys()) {
      row.querySelector(".px-gutter")?.remove();
      row.className = "px-line";
    }
    this.column.joinRowsOutside(first, last);
  }

  /**
   * Returns the number of the line that was clicked, or 0 if the click was on none.
   * @param {MouseEvent} event
   */
  clickedLine({ target }) {
    const row = target instanceof Element && target.closest(".px-line");
    return row instanceof HTMLElement ? this.column.lineAtHeight(row.offsetTop) : 0;
  }
}
