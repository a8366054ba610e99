// The source's variables: what became of each, and the life of the selected one.

import { button, el, messageView } from "./dom.js";
import { showTable } from "./show_table.js";

/** @import { View } from "./types.js" */

/**
 * What the Variables view shows while a variable is selected: each step that did something to it.
 * @type {View<"variable_life">}
 */
const variableLifeView = {
  label: "Variables",
  switches: {},
  doing: "Following the variable",
  question: ({ selection: { variable } }) =>
    variable && ["variable_life", variable.owner, variable.key, variable.row],
  show(scene, life) {
    const { selection } = scene;
    const name = selection.variable?.name ?? "";
    const back = button("All variables", "List the function's variables", () =>
      selection.choose(null, { place: selection.place }),
    );
    const tools = [el("span", "variable-title", el("code", "", name), ` ${life?.summary}`), back];
    if (!life?.table.rows.length) {
      return { ...messageView(`No code of this function is ever in the scope of ${name}.`), tools };
    }
    return {
      ...showTable(scene, life.table, { label: "Variable's life" }),
      tools,
      note: life.note,
    };
  },
};

/**
 * The Variables view: a row for each variable of the function, with the step that lost it.
 * @type {View<"variables">}
 */
export const variablesView = {
  label: "Variables",
  probe: "variables",
  switches: {},
  isSlowToAnswer: true,
  doing: "Following the variables, with full debug information",
  standIn: ({ selection }) => (selection.variable ? variableLifeView : null),
  question: ({ overview, stepRange: { focus } }) =>
    focus === null ? null : ["variables", focus, overview.live],
  show(scene, list) {
    const { selection, stepRange, labelOf } = scene;
    const owner = stepRange.focus;
    if (!list || owner === null) return messageView("The module has no function here.");
    selection.variableMarks.isWanted = true;
    if (!list.choices.length) {
      return { ...messageView(`${labelOf(owner)} has no variables.`), note: list.note };
    }
    const stepColumn = list.table.columns.findIndex(({ title }) => title === "step");
    const table = showTable(scene, list.table, {
      label: "Variables",
      keepsItsPane: true,
      isCurrent: ({ cells }) => stepColumn >= 0 && cells[stepColumn] === stepRange.step?.number,
      follow(_, index) {
        const choice = list.choices[index];
        selection.choose(null, { place: choice.place, variable: choice });
      },
    });
    return { ...table, tools: [el("span", "faint", list.summary)], note: list.note };
  },
};
