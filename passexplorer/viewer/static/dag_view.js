// The view of one SelectionDAG, inside instruction selection.

import { LAYING_OUT, showPicture } from "./graph_views.js";

/** @import { View } from "./types.js" */

/**
 * The DAG view: the graph that the selected step worked on, with its changes marked. For the whole
 * run, it is the last form of the selected block's.
 * @type {View<"dag">}
 */
export const dagView = {
  label: "DAG",
  isSlowToPaint: true,
  doing: LAYING_OUT,
  switches: { changes: ["Changes", true] },
  stepSwitches: ["changes"],
  question({ stepRange: { first, step }, options, selection, memory, overview }) {
    if (step) return ["dag", options.changes ? first : null, step.number, null];
    // A click on a node clears the selected block, and must not take that node's DAG away.
    const selected = selection.blocks.find(({ key }) => key === selection.block?.key);
    if (selected) memory.block = { run: overview.run, name: selected.name };
    return ["dag", null, null, memory.block?.run === overview.run ? memory.block.name : null];
  },
  show: (scene, picture) => showPicture(scene, picture, "instructions"),
};
