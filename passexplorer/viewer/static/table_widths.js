// How wide a table's columns are, and which go below the rest of their row for lack of room.

import { cellText } from "./table_cells.js";

/** @import { Table, TableColumn } from "./protocol.js" */
/** @typedef {{least: number, wanted: number}} WidthRange In pixels, with the cell's padding. */

const CELL_PADDING = 13;
const WIDEST_EXTRA_GAP = 40;
const SORT_ARROW_WIDTH = 9;
// What a cell has besides its text: a badge's ends, the bar of a share, or a ratio's plot.
/** @type {Partial<Record<TableColumn["kind"], [number, number]>>} */
const DECORATION_WIDTHS = { badge: [12, 12], share: [18, 160], ratio: [90, 260] };
// The widths below which text would wrap too often to be read.
const LEAST_TEXT_WIDTHS = { name: 104, prose: 190, code: 230 };
// About this many values of a column are measured.
const MEASURED_VALUES = 30;
const textRuler = document.createElement("canvas").getContext("2d");

/**
 * Returns the width of the widest of some texts, in pixels.
 * @param {string[]} texts
 * @param {string} font
 */
function widestText(texts, font) {
  if (!textRuler) return 0;
  textRuler.font = font;
  return Math.ceil(Math.max(0, ...texts.map((text) => textRuler.measureText(text).width)));
}

/**
 * Returns the values of a column that are worth measuring: the longest texts, and numbers of every
 * size from the least to the greatest.
 * @param {Table["rows"][number]["cells"]} values
 */
function likelyWidest(values) {
  const distinct = [...new Set(values)];
  const texts = distinct.filter((value) => typeof value === "string");
  const numbers = Float64Array.from(distinct.filter((value) => typeof value === "number")).sort();
  const stride = Math.ceil(numbers.length / MEASURED_VALUES);
  return [
    ...texts.sort((a, b) => b.length - a.length).slice(0, MEASURED_VALUES),
    ...numbers.filter((_, index) => index % stride === 0 || index === numbers.length - 1),
  ];
}

/**
 * Returns the least width that each column can do with, and the width at which nothing in it wraps.
 * @param {Table} table
 * @param {CSSStyleDeclaration} style The computed style of the table's element.
 * @returns {WidthRange[]}
 */
export function measureColumns({ columns, rows }, style) {
  const plainFont = `${style.fontSize} ${style.fontFamily}`;
  const boldFont = `600 ${plainFont}`;
  /** @type {Partial<Record<TableColumn["kind"], string>>} */
  const fonts = { code: `${style.fontSize} ${style.getPropertyValue("--px-mono")}` };
  return columns.map((column, index) => {
    const { kind, title } = column;
    const values = likelyWidest(rows.map(({ cells }) => cells[index]));
    const texts = values.map((value) => cellText(column, value));
    const textWidth = widestText(texts, fonts[kind] ?? plainFont);
    const [leastExtra, wantedExtra] = DECORATION_WIDTHS[kind] ?? [0, 0];
    const wraps = kind === "name" || kind === "prose" || kind === "code";
    const leastText = wraps ? Math.min(textWidth, LEAST_TEXT_WIDTHS[kind]) : textWidth;
    const titleWidth = widestText(title.split(" "), boldFont) + SORT_ARROW_WIDTH;
    return {
      least: Math.max(leastText + leastExtra, titleWidth) + CELL_PADDING,
      wanted: Math.max(textWidth + wantedExtra, titleWidth) + CELL_PADDING,
    };
  });
}

/**
 * Returns the order in which columns leave the first line of a row: prose and code, and then the
 * others, each from the right. The first column and that of the links never do.
 * @param {Table} table
 */
function foldingOrder({ columns, linkColumn }) {
  const indices = [...columns.keys()].filter((index) => index > 0 && index !== linkColumn);
  const isLongText = (/** @type {number} */ index) =>
    ["prose", "code"].includes(columns[index].kind);
  indices.reverse();
  return [...indices.filter(isLongText), ...indices.filter((index) => !isLongText(index))];
}

/**
 * Returns the width of each column in a table this wide, or null for one that goes below its row.
 * @param {Table} table
 * @param {WidthRange[]} ranges
 * @param {number} room
 * @returns {(number | null)[]}
 */
export function fitColumns(table, ranges, room) {
  const inLine = new Set(ranges.keys());
  let spare = room - ranges.reduce((sum, { least }) => sum + least, 0);
  for (const index of foldingOrder(table)) {
    if (spare >= 0) break;
    inLine.delete(index);
    spare += ranges[index].least;
  }
  /** @type {(number | null)[]} */
  const widths = ranges.map(() => null);
  // Those that lack least are served first, so that one long text does not make short ones wrap.
  const lack = (/** @type {number} */ index) => ranges[index].wanted - ranges[index].least;
  const byLack = [...inLine].sort((a, b) => lack(a) - lack(b));
  for (const [position, index] of byLack.entries()) {
    // Prose reads well over two lines, and a name does not.
    const isShortName =
      table.columns[index].kind === "name" && lack(index) <= LEAST_TEXT_WIDTHS.name;
    const share = isShortName ? spare : Math.floor(spare / (byLack.length - position));
    const extra = Math.min(lack(index), share);
    widths[index] = ranges[index].least + extra;
    spare -= extra;
  }
  // What is left spreads the columns a little.
  const gap = Math.min(Math.floor(spare / inLine.size), WIDEST_EXTRA_GAP);
  return widths.map((width) => width && width + gap);
}
