// How each kind of column shows its values. The kinds are described in ../protocol.py.

import { el, formatDuration } from "./dom.js";
import { ratioPlot } from "./ratio_plot.js";

/** @import { TableColumn, TableRow } from "./protocol.js" */
/** @typedef {TableRow["cells"][number]} CellValue */

// A line may break after these within a name. If a piece between them is too wide, after a "_" too.
const AFTER_SEPARATOR = /(?<=::|[<(,/=]|[^-]-)(?![-_>\s])|(?<=[a-z]{2}\.)(?=\w)/;
const AFTER_UNDERSCORE = /(?<=[^_]_)(?!_)/;
// A long word, or an option such as -fwrapv, which a browser would break after its dash.
const WORD_TO_BREAK_WITH_CARE = /(\S{12,}|(?<!\S)--?[a-zA-Z]\S*)/;
// A piece of up to this many characters fits in any column of text.
const LONGEST_SHORT_PIECE = 11;
const NUMERIC_KINDS = ["number", "change", "step", "duration", "share", "ratio"];
const fractionFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const numberFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

/**
 * Returns whether a column holds numbers, which are aligned right and never wrap.
 * @param {TableColumn} column
 */
export const isNumericColumn = ({ kind }) => NUMERIC_KINDS.includes(kind);

/**
 * Returns what a value is sorted by. In text, case does not count, and "line 9" is before "line 10".
 * @param {CellValue} value
 */
export function sortKeyOf(value) {
  if (typeof value !== "string") return value;
  return value.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(20, "0"));
}

/**
 * Compares two keys of a column for sorting. Missing ones come last, in either direction.
 * @param {CellValue} a
 * @param {CellValue} b
 * @param {number} sign 1 for ascending order, in which words come before numbers, or -1.
 */
export function compareCells(a, b, sign) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (a === b) return 0;
  if (typeof a !== typeof b) return typeof a === "string" ? -sign : sign;
  return a < b ? -sign : sign;
}

/**
 * Returns a value as the text of its cell. A missing value is "".
 * @param {TableColumn} column
 * @param {CellValue} value
 */
export function cellText({ kind }, value) {
  if (typeof value !== "number") return value ?? "";
  if (kind === "duration") return formatDuration(value);
  if (kind === "share") return `${(100 * value).toFixed(1)}%`;
  if (kind === "ratio") return value < 0.1 ? value.toPrecision(2) : value.toFixed(2);
  if (kind === "step") return `${value}`;
  const magnitude = Math.abs(value);
  const digits = (magnitude < 1 ? fractionFormat : numberFormat).format(magnitude);
  if (value < 0) return `−${digits}`;
  return kind === "change" && value > 0 ? `+${digits}` : digits;
}

/**
 * Returns the nodes of a text that breaks only at spaces and after the separators in a name. A piece
 * that is wider than its box is elided, and has the whole word as its tooltip.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function breakableText(text) {
  return text.split(WORD_TO_BREAK_WITH_CARE).flatMap((word, index) => {
    const needsCare = index % 2 === 1;
    if (!needsCare) return [word];
    return word.split(AFTER_SEPARATOR).flatMap((piece, position) => {
      const breakBefore = position > 0 ? [el("wbr")] : [];
      const isPlain = piece.length <= LONGEST_SHORT_PIECE && !piece.startsWith("-");
      if (isPlain) return [...breakBefore, piece];
      const parts = piece.split(AFTER_UNDERSCORE).flatMap((part) => [part, el("wbr")]);
      const elidable = el("span", "piece", ...parts.slice(0, -1));
      elidable.title = word;
      return [...breakBefore, elidable];
    });
  });
}

/**
 * Returns the nodes that show a value in its cell.
 * @param {TableColumn} column
 * @param {CellValue} value
 * @param {number} largest The column's largest value, whose bar has the full width.
 * @param {TableRow["interval"]} interval The row's, if it has a ratio.
 * @returns {(Node | string)[]}
 */
export function cellContents(column, value, largest, interval) {
  const text = cellText(column, value);
  if (!text) return [];
  if (column.kind === "badge") {
    const badge = el("span", "badge", text);
    badge.dataset.word = text;
    return [badge];
  }
  if (typeof value !== "number") return breakableText(text);
  if (column.kind === "change" && value !== 0) {
    return [el("span", value > 0 ? "grew" : "shrank", text)];
  }
  if (column.axis && interval) {
    return [el("span", "ratio-number", text), ratioPlot(value, interval, column.axis)];
  }
  if (column.kind !== "share") return [text];
  const bar = el("span", "share-bar");
  bar.style.width = `${largest > 0 ? (100 * value) / largest : 0}%`;
  return [el("span", "share-number", text), el("span", "share-track", bar)];
}
