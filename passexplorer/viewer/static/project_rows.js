// Answers the overview's queries from the rows that a page holds, as ../project_rows.py does.

import { isInScope } from "./project_tree.js";
import { compareCells, isNumericColumn } from "./table_cells.js";

/** @import { FoundRows, ProjectPageData, RowQuery, TableColumn, TableRow } from "./protocol.js" */

/**
 * Returns one row for all that have the same texts, with the sums of their numbers. The slowest
 * comes first.
 * @param {TableRow[]} rows
 * @param {TableColumn[]} columns
 */
function summedRows(rows, columns) {
  const isNumeric = columns.map(isNumericColumn);
  /** @type {Map<string, TableRow["cells"]>} */
  const sums = new Map();
  for (const { cells } of rows) {
    const key = cells.filter((_, index) => !isNumeric[index]).join("\n");
    const sum = sums.get(key);
    const add = (/** @type {TableRow["cells"][number]} */ cell, /** @type {number} */ index) =>
      isNumeric[index] ? Number(cell) + Number(sum?.[index] ?? 0) : cell;
    sums.set(key, cells.map(add));
  }
  const time = columns.findIndex(({ kind }) => kind === "duration");
  const share = columns.findIndex(({ kind }) => kind === "share");
  const totals = [...sums.values()].sort((a, b) => Number(b[time]) - Number(a[time]));
  const seconds = totals.reduce((sum, cells) => sum + Number(cells[time]), 0);
  return totals.map((cells) => ({ cells: cells.with(share, Number(cells[time]) / seconds) }));
}

/**
 * Returns some rows in the order that a query asks for.
 * @param {TableRow[]} rows
 * @param {TableColumn[]} columns
 * @param {RowQuery["sort"]} sort
 */
function sortedRows(rows, columns, sort) {
  const column = columns.findIndex(({ title }) => title === sort?.[0]);
  if (!sort || column < 0) return rows;
  const keys = rows.map(({ cells: { [column]: value } }) => {
    if (typeof value === "string") return value.toLowerCase();
    return value !== null && sort[1] === "largest" ? Math.abs(value) : value;
  });
  const sign = sort[1] === "ascending" ? 1 : -1;
  const order = [...rows.keys()].sort((a, b) => compareCells(keys[a], keys[b], sign));
  return order.map((index) => rows[index]);
}

/**
 * Returns the function that answers queries about a page's project. A row's link zooms in on its file.
 * @param {ProjectPageData} data
 * @returns {(query: RowQuery) => FoundRows}
 */
export function rowFinder({ summary, tables }) {
  const names = summary.files.map(([name]) => name);
  for (const { table, files } of Object.values(tables)) {
    for (const [index, row] of table.rows.entries()) {
      /** @type {any} */
      const given = [{ file: names[files[index]] }];
      row.link = { tooltip: "Zoom in on its file", given };
    }
  }
  /** @type {Record<string, string[]>} All the text of each row of a table, in small letters. */
  const searchedTexts = {};
  return ({ table: name, scope, text, sort, count }) => {
    const { table, files, isSummed } = tables[name];
    const isInside = names.map((file) => isInScope(file, scope));
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    const textOf = (/** @type {TableRow} */ { cells }) =>
      cells
        .filter((cell) => typeof cell === "string")
        .join(" ")
        .toLowerCase();
    if (words.length) searchedTexts[name] ??= table.rows.map(textOf);
    let rows = table.rows.filter(
      (_, index) =>
        isInside[files[index]] && words.every((word) => searchedTexts[name][index].includes(word)),
    );
    if (isSummed) rows = summedRows(rows, table.columns);
    const first = count ? sortedRows(rows, table.columns, sort).slice(0, count) : [];
    return { table: { ...table, rows: first }, total: rows.length };
  };
}
