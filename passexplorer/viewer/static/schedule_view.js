// A scheduler's dependence graph of one region, or that region's order before and after.

import { codeBox, codeLine } from "./code.js";
import { el, menu, messageView } from "./dom.js";
import { showPicture } from "./graph_views.js";
import { tokensOf } from "./tokens.js";

/** @import { Schedule, ScheduledLine } from "./protocol.js" */
/** @import { Scene, RenderedView, View } from "./types.js" */

/**
 * What the view is asked for: a region that was picked in the menu, or else the one with the
 * instruction or block whose key this is.
 * @typedef {{subject: string, region: number | null, key: number, selectionCount: number}} WantedRegion
 */

const ORDER_COLUMNS = ["was", "now", "latency", "depth"];

/**
 * Returns whether an answer has an instruction or a block on show, or has it in no region at all.
 * @param {Schedule} schedule
 * @param {number} key
 */
function needsNoOtherRegion({ regions, region, picture }, key) {
  if (!regions.some(({ keys, block }) => block === key || keys.includes(key))) return true;
  if (regions[region].block === key) return true;
  // The picture of a large region has only some of its instructions.
  return (picture?.nodes.map(([nodeKey]) => nodeKey) ?? regions[region].keys).includes(key);
}

/**
 * Returns which region to ask for. That follows the selection, when it leaves what is on show.
 * @param {Scene} scene
 * @returns {WantedRegion}
 */
function wantedRegion({ memory, selection, overview, stepRange: { step, focus } }) {
  const subject = `${overview.run} ${step?.number} ${focus}`;
  const key = selection.instruction?.key ?? selection.block?.key ?? 0;
  const followingSelection = { subject, region: null, key, selectionCount: selection.changeCount };
  if (memory.wanted?.subject !== subject) {
    memory.wanted = followingSelection;
    memory.schedule = null;
  } else if (memory.wanted.selectionCount !== selection.changeCount) {
    memory.wanted.selectionCount = selection.changeCount;
    if (key && !(memory.schedule && needsNoOtherRegion(memory.schedule, key)))
      memory.wanted = followingSelection;
  }
  return memory.wanted;
}

/**
 * Returns the cells at the start of a row of the list.
 * @param {(string | number)[]} values
 */
const orderCells = (values) =>
  el("span", "order-cells", ...values.map((value) => el("span", "", `${value}`)));

/**
 * Returns the list of a region's instructions in their new order, each with its old place.
 * @param {Scene} scene
 * @param {ScheduledLine[]} lines
 * @returns {RenderedView}
 */
function orderList(scene, lines) {
  const rows = lines.map(({ line, before, after, latency, depth, isCritical }) => ({
    lines: [line],
    build() {
      const classes = `${before === after ? "" : "reordered"} ${isCritical ? "critical" : ""}`;
      const row = codeLine(line, scene.stepRange.focus, tokensOf(line), classes);
      const cells = orderCells([before, after, latency, depth]);
      cells.title = `SU(${before})${isCritical ? ", on the critical path" : ""}`;
      row.firstChild?.after(cells);
      return row;
    },
  }));
  const box = codeBox(scene, rows, "ir numbered unwrapped order");
  const heading = el("div", "line order-heading", el("span", "gutter"), orderCells(ORDER_COLUMNS));
  box.element.prepend(heading);
  const key = el("span", "faint", "A marked depth is on the critical path.");
  return { ...box, element: el("div", "stack", box.element, el("div", "strip", key)) };
}

/**
 * The Schedule view: one region of the selected scheduler's step, or of the function's first.
 * @type {View<"schedule">}
 */
export const scheduleView = {
  label: "Schedule",
  switches: { order: ["Order", false] },
  needsBackEnd: true,
  needsKernel: true,
  probe: "schedule",
  isOurAnalysis: true,
  isSlowToAnswer: true,
  isSlowToPaint: true,
  doing: "Watching the scheduler",
  question(scene) {
    const { step, focus } = scene.stepRange;
    if (focus === null) return null;
    const { region, key } = wantedRegion(scene);
    return ["schedule", step?.number ?? null, focus, region, key, scene.options.order];
  },
  show(scene, schedule) {
    const { memory, stepRange } = scene;
    memory.schedule = schedule;
    if (stepRange.focus === null) return messageView("Select a function.");
    if (!schedule) return messageView("No scheduler ran on this function. Level 0 has none.");
    const { step, name, regions, region, picture, lines, summary } = schedule;
    if (!regions.length) return messageView(summary);
    const shown = picture ? showPicture(scene, picture, "instructions") : orderList(scene, lines);
    const chooser = menu(
      "Region",
      regions.map(({ label }, index) => [`${index}`, label]),
      `${region}`,
      (index) => {
        memory.wanted = { ...memory.wanted, region: Number(index), key: 0 };
        scene.set("order", scene.options.order);
      },
    );
    const origin = step === stepRange.step?.number ? "" : `From step ${step}, ${name}.`;
    const note = [origin, summary, shown.note].filter(Boolean).join(" ");
    return { ...shown, tools: [chooser], note };
  },
};
