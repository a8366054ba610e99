// The two tables of the view "What changed": both runs' steps in pairs, and their functions.

import { showDetail, showPair } from "./comparison_detail.js";
import { messageView } from "./dom.js";
import { showTable } from "./show_table.js";

/** @import { AlignedSteps, StepPair, Table } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * Returns whether a pair's steps made, changed or ended a real difference in the code.
 * @param {StepPair} pair
 */
const isRealDifference = ([, , , , , verdict]) => !["alike", "same", null].includes(verdict);

/**
 * Returns the table of the pairs of steps. A row's key is its index among all the pairs.
 * @param {AlignedSteps} aligned
 * @param {boolean} listsAll Whether to list the pairs that made no real difference too.
 * @returns {Table}
 */
function pairsTable({ rows, first }, listsAll) {
  const tableRows = rows.flatMap((pair, index) => {
    const [, later, name, where, effect, verdict] = pair;
    if (!listsAll && index !== first && !isRealDifference(pair)) return [];
    const cells = [later, name, verdict, where, effect];
    return [{ key: index, cells, link: { tooltip: "Compare the runs at this step" } }];
  });
  const verdictHelp =
    "What it did to the code's differences. parts: made one that lasts. temporary: made one " +
    "that does not. heals: ended one. reworks: changed one.";
  return {
    columns: [
      { title: "Step", kind: "step", help: "Its number in this run." },
      { title: "Pass", kind: "name" },
      { title: "Code", kind: "badge", help: verdictHelp },
      { title: "On", kind: "name" },
      { title: "Effect", kind: "badge", help: "Whether it started or stopped changing the IR." },
    ],
    rows: tableRows,
    linkColumn: 1,
  };
}

/**
 * Returns whether the steps' verdicts can be had at once. In a long run they take seconds.
 * @param {Scene} scene
 */
const areVerdictsKnown = ({ memory, overview, scope }) =>
  !overview.live || memory.judgedSteps === `${overview.run} ${scope}`;

/**
 * The steps of the earlier run beside those of this run. The one where they part is marked.
 * @type {View<"aligned">}
 */
export const stepsTableView = {
  label: "",
  switches: {},
  doing: "Aligning the steps",
  question: (scene) => ["aligned", scene.scope, areVerdictsKnown(scene)],
  show(scene, answer) {
    if (!answer) return messageView("");
    const { memory, options, overview, scope } = scene;
    const note = `${overview.compared?.whyNoResult} ${answer.summary}`.trim();
    const listsAll = options.differences === false || !areVerdictsKnown(scene);
    if (memory.pairs?.answer !== answer || memory.pairs.listsAll !== listsAll) {
      memory.pairs = { answer, listsAll, table: pairsTable(answer, listsAll) };
    }
    const noteKnown = () => {
      memory.judgedSteps = `${overview.run} ${scope}`;
    };
    const more = areVerdictsKnown(scene)
      ? undefined
      : scene.ask("aligned", scope, true).then(noteKnown, noteKnown);
    if (!memory.pairs.table.rows.length) {
      return { ...messageView("No step makes a real difference in the code."), note, more };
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
