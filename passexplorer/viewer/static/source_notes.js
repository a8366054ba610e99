// The errors, warnings and remarks at a source's lines, and the box below the text that spells them out.

import { button, el } from "./dom.js";
import { LINES } from "./protocol.js";

/** @import { Diagnostic } from "./protocol.js" */
/** @import { SourceLinks } from "./source_links.js" */
/** @import { Scene } from "./types.js" */

/**
 * One thing that the compiler says about a line on screen. An error or a warning has no step.
 * @typedef {{line: number, kind: string, message: string, pass: string, step: number | null, owner: string}} LineNote
 */

// The kinds of note, from the most pressing.
const NOTE_KINDS = ["error", "warning", "missed", "passed", "analysis"];
const MOST_MARKS_AT_A_LINE = 2;
const MOST_NOTES_IN_A_TOOLTIP = 6;

/**
 * Returns the kind by which a note is marked in the margin. LLVM has several kinds of analysis.
 * @param {LineNote} note
 */
function markOf({ kind }) {
  if (kind === "failure") return "warning";
  return NOTE_KINDS.includes(kind) ? kind : "analysis";
}

/**
 * Returns each line's notes: the compiler's own, then the shown function's remarks, and then those
 * of other functions. What a pass says again about a line, as of an inlined copy, is left out.
 * @param {Diagnostic[]} diagnostics
 * @param {SourceLinks} links
 * @param {string | null} focus
 */
export function notesByLine(diagnostics, links, focus) {
  /** @type {LineNote[]} */
  const notes = [];
  for (const [line, kind, message] of diagnostics) {
    notes.push({ line, kind, message, pass: "", step: null, owner: focus ?? "" });
  }
  for (const [compiledLine, kind, message, pass, step, owner] of links.remarks) {
    const line = links.lineOf(links.file * LINES + compiledLine);
    notes.push({ line, kind, message, pass, step, owner });
  }
  const rankOf = (/** @type {LineNote} */ note) =>
    NOTE_KINDS.indexOf(markOf(note)) + (note.owner === (focus ?? "") ? 0 : NOTE_KINDS.length);
  notes.sort((a, b) => rankOf(a) - rankOf(b));
  /** @type {Map<number, LineNote[]>} */
  const byLine = new Map();
  const seen = new Set();
  for (const note of notes) {
    const key = `${note.line} ${note.kind} ${note.pass} ${note.message}`;
    if (!note.line || seen.has(key)) continue;
    seen.add(key);
    if (!byLine.has(note.line)) byLine.set(note.line, []);
    byLine.get(note.line)?.push(note);
  }
  return byLine;
}

/**
 * Returns the kinds of mark that stand for a line's notes in the margin.
 * @param {LineNote[]} notes
 */
export function marksFor(notes) {
  const kinds = new Set(notes.map(markOf));
  return NOTE_KINDS.filter((kind) => kinds.has(kind)).slice(0, MOST_MARKS_AT_A_LINE);
}

/**
 * Returns the lines of the tooltip for a line's notes.
 * @param {LineNote[]} notes
 */
export function tooltipLinesFor(notes) {
  const lines = notes
    .slice(0, MOST_NOTES_IN_A_TOOLTIP)
    .map(({ kind, pass, message }) => `${kind}${pass && `, ${pass}`}: ${message}`);
  if (notes.length > lines.length) lines.push(`Click for ${notes.length - lines.length} more.`);
  return lines;
}

/**
 * Returns the count of the most pressing sort of note, such as "2 errors"; or "" if there are none.
 * @param {LineNote[]} notes
 */
export function countOfNotes(notes) {
  const sorts = { error: 0, warning: 0, remark: 0 };
  for (const { kind } of notes) sorts[kind === "error" || kind === "warning" ? kind : "remark"]++;
  const [noun, count] = Object.entries(sorts).find(([, number]) => number > 0) ?? [];
  return count ? `${count} ${noun}${count > 1 ? "s" : ""}` : "";
}

/**
 * Returns the row that spells a note out, with a link to its step or, for an error, to its line.
 * @param {LineNote} note
 * @param {Scene} scene
 * @param {(line: number) => void} goToLine
 */
export function noteRow(note, { go, labelOf, stepRange }, goToLine) {
  const { line, kind, message, pass, step, owner } = note;
  let link = button(`line ${line}`, "Go to this line", () => goToLine(line));
  if (step !== null) {
    const where = owner === stepRange.focus ? "" : ` in ${labelOf(owner)}`;
    link = button(`${pass}${where}, step ${step}`, "Go to this step", () => go(step));
  }
  const words = el("span", "", el("b", "", kind), ` ${message} `, link);
  const row = el("div", "line-note", el("span", `mark-of-${markOf(note)}`), words);
  row.classList.toggle("px-now", step !== null && step === stepRange.step?.number);
  return row;
}
