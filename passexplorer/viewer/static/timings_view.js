// Where the time went.

import { el, formatDuration, messageView } from "./dom.js";
import { showTable } from "./show_table.js";

/** @import { View } from "./types.js" */

/**
 * The Timings view: the time that each pass and analysis took. A pass's row leads to its steps.
 * @type {View<"timings">}
 */
export const timingsView = {
  label: "Timings",
  needsWholeRun: true,
  switches: {},
  question: () => ["timings"],
  show(scene, timings) {
    if (!timings?.table.rows.length) return messageView("No pass ran.");
    const shown = showTable(scene, timings.table, {
      label: "Timings",
      isCurrent: ({ cells: [name], link }) => Boolean(link) && name === scene.stepRange.step?.name,
      follow: ({ cells: [name], link }) => scene.showPass(`${name}`, link?.step ?? 0),
    });
    return {
      ...shown,
      tools: [el("span", "faint", `${formatDuration(timings.seconds)} in all`)],
      note: `Not timed: ${timings.notTimed}.`,
    };
  },
};
