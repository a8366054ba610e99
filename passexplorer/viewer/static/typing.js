// What keys do to the text of a text area, and the history that takes that back.
// A browser forgets a text area's own history when the area leaves the page or is given a text.

import { sharedEnds } from "./line_matching.js";

/** @typedef {{start: number, removed: string, inserted: string}} TextChange */

// Keys that come closer together than this are taken back together.
const MILLISECONDS_IN_ONE_UNDO = 1000;

/**
 * Returns the one replacement that turns a text into another.
 * @param {string} before
 * @param {string} after
 * @returns {TextChange}
 */
export function changeBetween(before, after) {
  const { head, tail } = sharedEnds(before, after);
  return {
    start: head,
    removed: before.slice(head, before.length - tail),
    inserted: after.slice(head, after.length - tail),
  };
}

/** One program's text in the editor, and the changes that undo and redo go through. */
export class TypingHistory {
  /**
   * Starts a history with no changes.
   * @param {string} text
   */
  constructor(text) {
    this.text = text;
    /** @type {TextChange[]} */
    this.done = [];
    /** @type {TextChange[]} */
    this.undone = [];
    /** The kind of key that made the last change, if the next one may join it, and its time. */
    this.lastKey = { kind: "", time: 0 };
  }

  /**
   * Goes to a new text. Changes in a row by one kind of key become one step.
   * @param {string} text
   * @param {string} kind An input event's type, for a single key; otherwise "".
   */
  record(text, kind) {
    if (text === this.text) return;
    let change = changeBetween(this.text, text);
    const time = performance.now();
    const last = this.done.at(-1);
    const isSameRun =
      kind !== "" &&
      kind === this.lastKey.kind &&
      time - this.lastKey.time < MILLISECONDS_IN_ONE_UNDO;
    if (last && isSameRun && Math.abs(change.start - last.start - last.inserted.length) <= 1) {
      this.undo();
      change = changeBetween(this.text, text);
    }
    this.done.push(change);
    this.undone = [];
    this.lastKey = { kind, time };
    this.text = text;
  }

  /** Takes the last change back. Returns where the caret belongs, or null if there is no change. */
  undo() {
    return this.reverseLast(this.done, this.undone);
  }

  /** Takes the last `undo` back. Returns where the caret belongs, or null if there was none. */
  redo() {
    return this.reverseLast(this.undone, this.done);
  }

  /**
   * Reverses the last change of one list, and adds the reversal to the other.
   * @param {TextChange[]} from
   * @param {TextChange[]} to
   */
  reverseLast(from, to) {
    const change = from.pop();
    if (!change) return null;
    const { start, removed, inserted } = change;
    this.text = this.text.slice(0, start) + removed + this.text.slice(start + inserted.length);
    to.push({ start, removed: inserted, inserted: removed });
    this.lastKey.kind = "";
    return start + removed.length;
  }
}

/**
 * Replaces a range of the text as a key would, which scrolls to the caret and fires an input event.
 * @param {HTMLTextAreaElement} area
 * @param {number} start
 * @param {number} end
 * @param {string} text
 */
function typeOver(area, start, end, text) {
  area.setSelectionRange(start, end);
  if (text || start < end) document.execCommand(text ? "insertText" : "delete", false, text);
}

/**
 * Indents the selected lines or, with `outward`, unindents them. With no selection, Tab types one
 * indent.
 * @param {HTMLTextAreaElement} area
 * @param {boolean} outward
 */
export function indent(area, outward) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const unit = /^(\t| {2,4})\S/m.exec(value)?.[1] ?? "  ";
  if (start === end && !outward) return typeOver(area, start, end, unit);
  const first = start === 0 ? 0 : value.lastIndexOf("\n", start - 1) + 1;
  const next = value.indexOf("\n", Math.max(start, end - 1));
  const last = next < 0 ? value.length : next;
  const margin = outward ? new RegExp(`^(\t| {1,${unit.length}})`, "gm") : /^(?=.)/gm;
  const text = value.slice(first, last).replace(margin, outward ? "" : unit);
  typeOver(area, first, last, text);
  if (start < end) area.setSelectionRange(first, first + text.length);
}

/**
 * Starts a new line, indented like the current one.
 * @param {HTMLTextAreaElement} area
 */
export function newLine(area) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const line = value.slice(0, start).split("\n").at(-1) ?? "";
  typeOver(area, start, end, `\n${/^\s*/.exec(line)?.[0]}`);
}
