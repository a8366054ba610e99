// Answers the overview's queries from the rows that a page holds, as ../project_rows.py does.

import { isInScope } from "./project_tree.js";
import { compareCells } from "./table_cells.js";

/** @import { FoundRows, ProjectPageData, RowQuery, StoredTable, TableRow } from "./protocol.js" */
/** @typedef {(row: number, column: number) => TableRow["cells"][number]} CellReader */

/**
 * Returns the rows of a table that are in a scope, and have each word of a text.
 * @param {StoredTable} table
 * @param {string[]} fileNames
 * @param {RowQuery} query
 */
function matchingRows({ files, values }, fileNames, { scope, text }) {
  const isInside = fileNames.map((name) => isInScope(name, scope));
  let rows = [...files.keys()].filter((row) => isInside[files[row]]);
  for (const word of text.toLowerCase().split(/\s+/).filter(Boolean)) {
    const searched = values.flatMap(([numbers, texts]) =>
      texts ? [{ numbers, hasWord: texts.map((cell) => cell.toLowerCase().includes(word)) }] : [],
    );
    rows = rows.filter((row) =>
      searched.some(({ numbers, hasWord }) => hasWord[numbers[row] ?? -1]),
    );
  }
  return rows;
}

/**
 * Returns the cells of one row for all that have the same texts, with the sums of their numbers.
 * The slowest comes first.
 * @param {StoredTable} table
 * @param {number[]} rows
 * @param {CellReader} cellAt
 */
function summedCells({ columns, values }, rows, cellAt) {
  const textColumns = values.filter(([, texts]) => texts);
  /** @type {Map<string, TableRow["cells"]>} */
  const sums = new Map();
  for (const row of rows) {
    const key = textColumns.map(([numbers]) => numbers[row]).join();
    const sum = sums.get(key) ?? values.map(([, texts], index) => (texts ? cellAt(row, index) : 0));
    sums.set(key, sum);
    for (const [index, [numbers, texts]] of values.entries()) {
      if (!texts) sum[index] = Number(sum[index]) + (numbers[row] ?? 0);
    }
  }
  const time = columns.findIndex(({ kind }) => kind === "duration");
  const share = columns.findIndex(({ kind }) => kind === "share");
  const totals = [...sums.values()].sort((a, b) => Number(b[time]) - Number(a[time]));
  const seconds = totals.reduce((sum, cells) => sum + Number(cells[time]), 0);
  return totals.map((cells) => cells.with(share, Number(cells[time]) / seconds));
}

/**
 * Returns some rows in the order that a query asks for.
 * @param {StoredTable} table
 * @param {number[]} rows
 * @param {CellReader} cellAt
 * @param {RowQuery["sort"]} sort
 */
function sortedRows({ columns }, rows, cellAt, sort) {
  const column = columns.findIndex(({ title }) => title === sort?.[0]);
  if (!sort || column < 0) return rows;
  const keys = rows.map((row) => {
    const value = cellAt(row, column);
    if (typeof value === "string") return value.toLowerCase();
    return value !== null && sort[1] === "largest" ? Math.abs(value) : value;
  });
  const sign = sort[1] === "ascending" ? 1 : -1;
  const order = [...rows.keys()].sort((a, b) => compareCells(keys[a], keys[b], sign));
  return order.map((position) => rows[position]);
}

/**
 * Answers a query about a page's project. A row's link zooms in on its file.
 * @param {ProjectPageData} data
 * @param {RowQuery} query
 * @returns {FoundRows}
 */
export function findStoredRows({ summary, tables }, query) {
  const table = tables[query.table];
  const { columns, values, files, isSummed } = table;
  const fileNames = summary.files.map(([name]) => name);
  let rows = matchingRows(table, fileNames, query);
  /** @type {CellReader} */
  let cellAt = (row, column) => {
    const [numbers, texts] = values[column];
    return texts ? texts[numbers[row] ?? -1] || null : numbers[row];
  };
  if (isSummed) {
    const sums = summedCells(table, rows, cellAt);
    rows = [...sums.keys()];
    cellAt = (row, column) => sums[row][column];
  }
  const first = query.count ? sortedRows(table, rows, cellAt, query.sort) : [];
  const tableRows = first.slice(0, query.count).map((row) => {
    const cells = columns.map((_, column) => cellAt(row, column));
    if (isSummed) return { cells };
    /** @type {any} */
    const given = [{ file: fileNames[files[row]] }];
    return { cells, link: { tooltip: "Zoom in on its file", given } };
  });
  return { table: { columns, rows: tableRows, linkColumn: 0 }, total: rows.length };
}
