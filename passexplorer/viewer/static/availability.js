// Why a question has no answer. The reasons come from the probes, so they are the errors' words too.

/** @import { Overview, StepRange } from "./protocol.js" */

/**
 * Why a question has no answer for the selected step or, if several or none are selected, for the
 * run; "" if it has one.
 * @param {{overview: Overview, stepRange: StepRange}} scene
 * @param {string} name The question's name, or a table's label.
 */
export function whyNot({ overview, stepRange: { first, step } }, name) {
  const reasons = step && first === step.number ? step.whyNot : overview.whyNot;
  return reasons[name] ?? "";
}

/**
 * Returns whether there is a kernel that can answer a question for some step of the run.
 * @param {Overview} overview
 * @param {string} name
 */
export const canAsk = (overview, name) => overview.live && !overview.whyNot[name];
