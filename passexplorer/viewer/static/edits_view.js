// Which of a pass's functions made each edit: as a list, and beside the line under the pointer.

import { whyNot } from "./availability.js";
import { fillLazily } from "./chunks.js";
import { lineAt } from "./code.js";
import { button, el, messageView } from "./dom.js";
import { showLabels } from "./names.js";
import { colouredText, tokensOf } from "./tokens.js";

/** @import { EditRow } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const EDIT_HEIGHT = 52;
// Milliseconds. A pointer that only passes must not start a replay.
const MILLISECONDS_OF_POINTING = 200;
const NO_AUTHOR = "code that could not be identified";
/** @type {Record<string, string>} */
const EDIT_BADGE_CLASSES = { created: "new", deleted: "deleted" };

/**
 * Returns the selected step, if it is a single one that changed the IR and its edits can be asked
 * for; or else null.
 * @param {Scene} scene
 */
function stepWithEdits(scene) {
  const { first, step } = scene.stepRange;
  const canWatch = scene.overview.live && !whyNot(scene, "edits");
  return canWatch && step?.changed && first === step.number ? step : null;
}

/**
 * Returns the row for one edit: its kind, the instruction, and the LLVM function that made it.
 * @param {Scene} scene
 * @param {EditRow} edit
 */
function editRow({ selection, overview, stepRange, labels }, edit) {
  const { event, line, by, stack, owner, key, replacement } = edit;
  const code = el("div", "code ir", colouredText(tokensOf(line)));
  if (replacement) code.append(el("span", "faint", ` → ${replacement}`));
  showLabels(code, labels);
  const frames = el("pre", "printout", stack.join("\n"));
  frames.hidden = true;
  const author = button(by || NO_AUTHOR, "Show or hide the call stack", () => {
    frames.hidden = !frames.hidden;
  });
  const badge = el("span", `badge ${EDIT_BADGE_CLASSES[event] ?? ""}`, event);
  const row = el("div", "remark event", badge, el("div", "", code, author, frames));
  row.dataset.key = `${key}`;
  const isAsLeft = event === "created" || (event === "changed" && replacement !== "");
  const version = isAsLeft ? stepRange.after : stepRange.before;
  const instruction = { run: overview.run, owner, key, value: null, version };
  code.onclick = () => {
    if (key) selection.choose(row, { instruction });
  };
  return row;
}

/**
 * The Edits view: each instruction that the step created, replaced, moved, changed or deleted.
 * @type {View<"edits">}
 */
export const editsView = {
  label: "Edits",
  switches: {},
  needsKernel: true,
  probe: "edits",
  isOurAnalysis: true,
  isSlowToAnswer: true,
  doing: "Watching the step",
  question: ({ stepRange: { first, step } }) =>
    step?.changed && first === step.number ? ["edits", step.number] : null,
  show(scene, allEdits) {
    if (!allEdits) return messageView("Select one step that changed something.");
    const edits = allEdits.filter(({ owner }) => !scene.filter || owner === scene.filter);
    if (!edits.length)
      return messageView("No instruction was created, replaced, moved or deleted. See the diff.");
    const element = el("div", "scroll");
    /**
     * Highlights the rows of the selected instruction.
     * @param {HTMLElement} within
     */
    const mark = (within) => {
      for (const row of within.querySelectorAll("[data-key]")) {
        const isSelected = row.getAttribute("data-key") === `${scene.selection.instruction?.key}`;
        row.classList.toggle("px-now", isSelected);
      }
    };
    const rows = edits.map((edit) => () => editRow(scene, edit));
    const { goTo, stop } = fillLazily(element, rows, EDIT_HEIGHT, mark);
    const reveal = () =>
      goTo(edits.findIndex((edit) => edit.key === scene.selection.instruction?.key));
    return {
      element,
      placed: reveal,
      mark(shouldReveal) {
        mark(element);
        if (shouldReveal) reveal();
      },
      removed: stop,
    };
  },
};

/**
 * Returns a phrase that names the LLVM function behind a line of a diff, and its call stack.
 * @param {EditRow[]} edits Those of one instruction.
 * @param {boolean} isAdded Which side of the diff its line is on.
 * @param {boolean} isMachineCode Whether the step's edits include every change in place.
 */
function authorOf(edits, isAdded, isMachineCode) {
  const order = isAdded
    ? ["created", "moved", "changed"]
    : ["replaced", "deleted", "moved", "changed"];
  for (const event of order) {
    const edit = edits.findLast((candidate) => candidate.event === event);
    if (edit) return { words: `${event} by ${edit.by || NO_AUTHOR}`, stack: edit.stack };
  }
  if (isMachineCode) return { words: "not edited: its block or its neighbours moved", stack: [] };
  return { words: "changed in place, or an operand was replaced", stack: [] };
}

/**
 * Makes a diff name the LLVM function that changed the line on which the pointer rests.
 * @param {Scene} scene
 * @param {HTMLElement} box
 */
export function showAuthors(scene, box) {
  const step = stepWithEdits(scene);
  if (!step) return;
  const tag = el("span", "author");
  let timer = 0;
  /** @type {Element | null} */
  let pointed = null;
  box.onmouseover = box.onmouseleave = ({ target, type }) => {
    const isOver = type === "mouseover" && target instanceof Element;
    const row = isOver ? target.closest(".px-added, .px-removed") : null;
    if (row === pointed) return;
    pointed?.removeAttribute("title");
    pointed = row;
    clearTimeout(timer);
    tag.remove();
    const line = row && lineAt(row);
    if (!(row && line?.[2])) return;
    const [text, , key] = line;
    // A machine instruction that gets another opcode also gets another key.
    const isOfLine = (/** @type {EditRow} */ edit) =>
      edit.key === key ||
      (edit.replacement !== "" && edit.event === "changed" && edit.line[0] === text.trim());
    timer = setTimeout(async () => {
      tag.textContent = "Watching the step…";
      row.append(tag);
      const { words, stack } = await scene.ask("edits", step.number).then(
        (edits) =>
          authorOf(edits.filter(isOfLine), row.matches(".px-added"), step.scope === "machine"),
        ({ message }) => ({
          words: "This step's edits are not known. The Edits view says why.",
          stack: [message],
        }),
      );
      if (row !== pointed) return;
      tag.textContent = words;
      // The tag lets the pointer through, so its tooltip would never show.
      row.setAttribute("title", stack.join("\n"));
    }, MILLISECONDS_OF_POINTING);
  };
}
