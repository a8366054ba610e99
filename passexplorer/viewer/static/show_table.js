// How a view shows a table: one that lasts from each drawing to the next, and whose links work.

import { DataTable } from "./table.js";

/** @import { Table } from "./protocol.js" */
/** @import { TableOptions } from "./table.js" */
/** @import { RenderedView, Scene } from "./types.js" */

/**
 * Returns a view's table, which is the same element each time that the view is drawn. Spread the
 * result into what `show` returns. If the element goes inside another, `placed` is still needed.
 * @param {Scene} scene
 * @param {Table} table Pass the same object while the rows are the same, and nothing is redrawn.
 * @param {TableOptions} options
 * @returns {RenderedView & {placed: () => void, leaveFrom: (index: number) => void}} A link of the
 *   view's own, at the foot of a row, calls `leaveFrom` to make room for what it shows.
 */
export function showTable(scene, table, options) {
  scene.memory.tables ??= new Map();
  const { tables } = /** @type {{tables: Map<string, DataTable>}} */ (scene.memory);
  const dataTable = tables.get(options.label) ?? new DataTable();
  tables.set(options.label, dataTable);
  /** @type {TableOptions["follow"]} */
  const followLink = ({ link }) => {
    if (link?.action !== undefined) scene.act(link.action, ...(link.given ?? []));
    else if (link?.step !== undefined) scene.go(link.step, link.function);
  };
  const leaveFrom = (/** @type {number} */ index) => {
    dataTable.cursor = dataTable.keyOf(index);
    if (!options.keepsItsPane) scene.showEffectOf(dataTable);
  };
  const selectedStep = scene.stepRange.step?.number ?? -1;
  dataTable.update(table, {
    isCurrent: ({ link }) => link?.step === selectedStep,
    ...options,
    follow(row, index) {
      leaveFrom(index);
      (options.follow ?? followLink)(row, index);
    },
  });
  return { element: dataTable.element, placed: () => dataTable.fit(), leaveFrom };
}
