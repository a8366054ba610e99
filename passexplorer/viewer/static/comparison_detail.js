// One step or one function of a comparison, which the view "What changed" shows until Back.

import { diffBox } from "./diff_view.js";
import { button, el, messageView } from "./dom.js";

/** @import { DiffSection, QuestionOf, StepPair } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * @typedef {object} ComparedDetail
 * @property {number} run The run that it is about.
 * @property {string} title
 * @property {QuestionOf<"earlier_step"> | QuestionOf<"between_runs"> | QuestionOf<"result_diff">} question
 * @property {StepPair} [pair]
 */

/**
 * Returns the box for a diff of IR or of assembly.
 * @param {Scene} scene
 * @param {DiffSection[]} sections
 * @param {boolean} isAssembly Its words must not be explained as those of IR.
 */
export function comparedDiffBox(scene, sections, isAssembly) {
  // Removed lines are another run's, so a click on one must not look at this run's earlier version.
  const { now, after } = scene.stepRange;
  const stepRange = { ...scene.stepRange, was: now, before: after };
  const shown = diffBox({ ...scene, stepRange }, sections);
  shown.element.classList.toggle("px-ir", !isAssembly);
  return shown;
}

/**
 * Returns the detail that the user has opened in the shown run, or null.
 * @param {Scene} scene
 * @returns {ComparedDetail | null}
 */
export function detailOf({ memory, overview }) {
  return memory.detail?.run === overview.run ? memory.detail : null;
}

/**
 * Shows a detail or, with null, goes back to the part of the comparison that it was opened from.
 * @param {Scene} scene
 * @param {Omit<ComparedDetail, "run"> | null} detail
 */
export function showDetail({ memory, overview, options, set }, detail) {
  memory.detail = detail && { ...detail, run: overview.run };
  set("part", options.part);
}

/**
 * Shows what a step did in the earlier run, or how the two runs differ after it.
 * @param {Scene} scene
 * @param {StepPair} pair
 * @param {boolean} showsEarlierStep By default, it does so for a step that stopped.
 */
export function showPair(scene, pair, showsEarlierStep = pair[4] === "stopped") {
  const [earlier, , name, where, , , versions, owner] = pair;
  // An exported page holds the diffs of a module's step only for all its functions at once.
  const shownFunction = owner ?? (scene.overview.live ? scene.filter : null);
  if (showsEarlierStep && earlier !== null) {
    const title = `${name} on ${where}, in ${scene.overview.compared?.name}`;
    showDetail(scene, { pair, title, question: ["earlier_step", earlier, shownFunction] });
  } else {
    const title = `How the runs differ after ${name} on ${where}`;
    showDetail(scene, { pair, title, question: ["between_runs", ...versions, shownFunction] });
  }
}

/**
 * Returns the buttons that lead to the other things that there are to see of a pair of steps.
 * @param {Scene} scene
 * @param {ComparedDetail} detail
 */
function pairButtons(scene, { pair, question }) {
  if (!pair) return [];
  const [earlier, later, , , effect] = pair;
  const earlierRun = scene.overview.compared?.name;
  const buttons = [];
  if (question[0] === "earlier_step") {
    const tooltip = "Show how the two runs differ after this step";
    buttons.push(button("Both runs", tooltip, () => showPair(scene, pair, false)));
  } else if (earlier !== null && effect !== "started") {
    const tooltip = `Show this step of ${earlierRun}`;
    buttons.push(button("Before", tooltip, () => showPair(scene, pair, true)));
  }
  if (later !== null)
    buttons.push(button(`Step ${later}`, "Go to this step", () => scene.go(later)));
  return buttons;
}

/**
 * The diff of the open detail, below a line with its title and the way back.
 * @type {View<"earlier_step" | "between_runs" | "result_diff">}
 */
export const detailView = {
  label: "",
  switches: {},
  question: (scene) => detailOf(scene)?.question ?? null,
  show(scene, answer) {
    const detail = detailOf(scene);
    if (!detail || !answer) return messageView("");
    const diff = answer.sections.length
      ? comparedDiffBox(scene, answer.sections, detail.question[1] === "assembly")
      : messageView("No line differs.");
    const back = button("‹ Back", "Back to the comparison", () => showDetail(scene, null));
    // The pane gives the focus to this, if it was on the link that led here.
    back.tabIndex = 0;
    const title = el("span", "detail-title", detail.title);
    title.title = detail.title;
    const line = el("div", "one-sided", back, title, ...pairButtons(scene, detail));
    return { ...diff, element: el("div", "stack headed", line, diff.element), note: answer.note };
  },
};
