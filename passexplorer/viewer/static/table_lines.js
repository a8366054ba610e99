// The cells of a table's head and of its rows, each in the line that its column has room in.

import { el } from "./dom.js";
import { cellContents, isNumericColumn } from "./table_cells.js";

/** @import { Table } from "./protocol.js" */
/** @typedef {(number | null)[]} Widths Of each column, or null if it goes below the first line. */

/**
 * Returns the cells of the head or of a row. Those that go below the first line come last.
 * @param {Table} table
 * @param {Widths} widths
 * @param {string} role
 * @param {(cell: HTMLElement, index: number) => void} fill Is given each column's empty cell.
 */
export function cellsInLines({ columns }, widths, role, fill) {
  const cells = columns.map((column, index) => {
    const cell = el("div", isNumericColumn(column) ? "cell numeric" : "cell");
    cell.role = role;
    cell.dataset.kind = column.kind;
    if (widths[index] === null) cell.classList.add("px-below");
    else cell.style.width = `var(--px-column-${index})`;
    fill(cell, index);
    return cell;
  });
  const below = cells.filter((_, index) => widths[index] === null);
  below[0]?.classList.add("px-starts-line");
  return [...cells.filter((cell) => !below.includes(cell)), ...below];
}

/**
 * Returns the cells of one row, with its link as a button if it has one.
 * @param {Table} table
 * @param {number} rowIndex
 * @param {Widths} widths
 * @param {number[]} largest The largest number in each column.
 */
export function cellsOfRow(table, rowIndex, widths, largest) {
  const { cells: values, link, interval } = table.rows[rowIndex];
  return cellsInLines(table, widths, "cell", (cell, index) => {
    const column = table.columns[index];
    const contents = cellContents(column, values[index], largest[index], interval);
    // Below the first line, a value is not under its column's head.
    const needsTitle = widths[index] === null && !["prose", "code"].includes(column.kind);
    if (needsTitle && contents.length) cell.append(el("span", "faint", `${column.title} `));
    if (!link || index !== table.linkColumn) return cell.append(...contents);
    const linkButton = el("button", "row-link", ...(contents.length ? contents : [link.tooltip]));
    linkButton.title = link.tooltip;
    linkButton.ariaLabel = linkButton.textContent;
    cell.append(linkButton);
  });
}
