// The two tables of the view "What changed": both runs' steps in pairs, and their functions.

import { showDetail, showPair } from "./comparison_detail.js";
import { messageView } from "./dom.js";
import { showTable } from "./show_table.js";

/** @import { AlignedSteps, StepPair, Table } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * Returns a word on how a pair's steps compare: "started", "stopped", "differs" or "alike".
 * @param {StepPair} pair
 * @param {boolean} isFirstDifference
 */
function likenessOf([, , , , effect, [earlierGrowth, laterGrowth]], isFirstDifference) {
  if (effect !== "both") return effect;
  return isFirstDifference || earlierGrowth !== laterGrowth ? "differs" : "alike";
}

/**
 * Returns what a step did in one run, for a cell: the instructions that it added, or a word.
 * @param {StepPair} pair
 * @param {0 | 1} side 0 for the earlier run, and 1 for this one.
 */
function growthCell(pair, side) {
  const [, , , , effect, growths] = pair;
  if (pair[side] === null) return "not run";
  return effect === (side ? "stopped" : "started") ? "idle" : growths[side];
}

/**
 * Returns the table of the pairs of steps. A row's key is its index among all the pairs.
 * @param {AlignedSteps} aligned
 * @param {boolean} listsAlike Whether to list the pairs whose steps did alike.
 * @returns {Table}
 */
function pairsTable({ rows, first }, listsAlike) {
  const tableRows = rows.flatMap((pair, index) => {
    const [, later, name, where] = pair;
    const likeness = likenessOf(pair, index === first);
    if (likeness === "alike" && !listsAlike) return [];
    const cells = [later, name, where, likeness, growthCell(pair, 0), growthCell(pair, 1)];
    return [{ key: index, cells, link: { tooltip: "Compare the runs at this step" } }];
  });
  return {
    columns: [
      { title: "Step", kind: "step", help: "Its number in this run." },
      { title: "Pass", kind: "name" },
      { title: "On", kind: "name" },
      { title: "Effect", kind: "badge", help: "Whether it started or stopped changing the IR." },
      { title: "Before", kind: "change", help: "The instructions that it added before." },
      { title: "Now", kind: "change", help: "The instructions that it adds in this run." },
    ],
    rows: tableRows,
    linkColumn: 1,
  };
}

/**
 * Returns whether the step at which the runs part can be had at once. In a long run it takes seconds.
 * @param {Scene} scene
 */
const isFirstDifferenceKnown = ({ memory, overview }) =>
  !overview.live || memory.alignedRun === overview.run;

/**
 * The steps of the earlier run beside those of this run. The first difference is marked.
 * @type {View<"aligned">}
 */
export const stepsTableView = {
  label: "",
  switches: {},
  doing: "Aligning the steps",
  question: (scene) => ["aligned", scene.scope, isFirstDifferenceKnown(scene)],
  show(scene, answer) {
    if (!answer) return messageView("");
    const { memory, options, overview } = scene;
    const note = `${overview.compared?.whyNoResult} ${answer.summary}`.trim();
    const listsAlike = Boolean(options.alike);
    if (memory.pairs?.answer !== answer || memory.pairs.listsAlike !== listsAlike) {
      memory.pairs = { answer, listsAlike, table: pairsTable(answer, listsAlike) };
    }
    const noteKnown = () => {
      memory.alignedRun = overview.run;
    };
    const more = isFirstDifferenceKnown(scene)
      ? undefined
      : scene.ask("aligned", scene.scope, true).then(noteKnown, noteKnown);
    if (!memory.pairs.table.rows.length) {
      const text = "Every step adds or removes as many instructions as before.";
      return { ...messageView(text), note, more };
    }
    const table = showTable(scene, memory.pairs.table, {
      label: "Steps of both runs",
      keepsItsPane: true,
      isCurrent: ({ key }) => key === answer.first,
      follow: ({ key }) => showPair(scene, answer.rows[Number(key)]),
    });
    return { ...table, note, more };
  },
};

/**
 * Each function's size in both runs. The cycles of its main loop, which take llvm-mca, follow.
 * @type {View<"compared_functions">}
 */
export const functionsTableView = {
  label: "",
  switches: {},
  question: ({ memory, overview }) => [
    "compared_functions",
    memory.cyclesOfRun === overview.run && !memory.whyNoCycles,
  ],
  show(scene, answer) {
    if (!answer) return messageView("");
    const { ask, memory, overview } = scene;
    const kind = overview.compared?.hasAssembly ? "assembly" : "ir";
    const table = showTable(scene, answer, {
      label: "Functions of both runs",
      keepsItsPane: true,
      follow: ({ key, cells }) =>
        showDetail(scene, {
          title: `How the ${kind === "ir" ? "IR" : kind} of ${cells[0]} differs`,
          question: ["result_diff", kind, `${key}`, `${key}`, false],
        }),
    });
    if (kind === "ir") return table;
    if (memory.cyclesOfRun === overview.run) return { ...table, note: memory.whyNoCycles };
    const more = ask("compared_functions", true)
      .then(
        () => "",
        ({ message }) => `The cycles could not be estimated: ${message}`,
      )
      .then((reason) => {
        memory.whyNoCycles = reason;
        memory.cyclesOfRun = overview.run;
      });
    return { ...table, more };
  },
};
