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
 * Returns why an exported page cannot show a view of the machine code that it has; "" if it can,
 * or if this is no such view or no such page.
 * @param {Overview} overview
 * @param {{label: string, needsKernel?: boolean, needsBackEnd?: boolean}} view
 */
export function whyNotInPage({ live, hasBackEnd }, { label, needsKernel, needsBackEnd }) {
  if (live || !hasBackEnd || !needsKernel || !needsBackEnd) return "";
  return (
    `The ${label} view runs LLVM's back end again, and a page cannot run anything. To share it, ` +
    "use trace.save, and open that file in a notebook with px.read_trace."
  );
}

/**
 * Returns whether there is a kernel that can answer a question for some step of the run.
 * @param {Overview} overview
 * @param {string} name
 */
export const canAsk = (overview, name) => overview.live && !overview.whyNot[name];
