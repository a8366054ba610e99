// The view of a probe whose answer is a plain table. See TABLE_VIEWS in ../probe_table.py.

import { messageView } from "./dom.js";
import { showTable } from "./show_table.js";

/** @import { View } from "./types.js" */

/**
 * Returns the view that shows one probe's table for the function at the selected step.
 * @param {string} label The table's name in the menu, by which it is asked for too.
 * @returns {View<"table">}
 */
export const tableView = (label) => ({
  label,
  probe: label,
  isOurAnalysis: true,
  switches: {},
  needsKernel: true,
  isSlowToAnswer: true,
  doing: "Asking LLVM",
  question: ({ stepRange: { now, focus } }) =>
    focus === null ? null : ["table", label, now, focus],
  show(scene, table) {
    const { focus, step } = scene.stepRange;
    if (!table || focus === null) return messageView("The module has no function here.");
    if (table.rows.length) return showTable(scene, table, { label });
    const when = step ? "at this step" : "at the end";
    return messageView(`${label}: none in ${scene.labelOf(focus)} ${when}.`);
  },
});
