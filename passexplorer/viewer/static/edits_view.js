// Which of a pass's functions made each edit: as a list, and beside the line under the pointer.

import { whyNot } from "./availability.js";
import { fillLazily } from "./chunks.js";
import { lineAt } from "./code.js";
import { button, el, saying } from "./dom.js";
import { showLabels } from "./names.js";
import { coloured, tokensOf } from "./tokens.js";

/** @import { EditRow } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const EDIT_HEIGHT = 52;
// Milliseconds. A pointer that only passes must not start a replay.
const POINTING = 200;
const NO_AUTHOR = "code that could not be watched";
/** @type {Record<string, string>} */
const EDIT_LOOKS = { created: "new", deleted: "deleted" };

/** @param {Scene} scene */
function watchedStep(scene) {
  const { first, step } = scene.moment;
  const canWatch = scene.overview.live && !whyNot(scene, "edits");
  return canWatch && step?.changed && first === step.number ? step : null;
}

/**
 * @param {Scene} scene
 * @param {EditRow} edit
 */
function editRow({ selection, overview, moment, labels }, edit) {
  const { event, line, by, stack, owner, key, replacement } = edit;
  const words = el("div", "code ir", coloured(tokensOf(line)));
  if (replacement) words.append(el("span", "faint", ` → ${replacement}`));
  showLabels(words, labels);
  const frames = el("pre", "printout", stack.join("\n"));
  frames.hidden = true;
  const author = button(by || NO_AUTHOR, "Show the whole stack", () => {
    frames.hidden = !frames.hidden;
  });
  const badge = el("span", `badge ${EDIT_LOOKS[event] ?? ""}`, event);
  const row = el("div", "remark event", badge, el("div", "", words, author, frames));
  row.dataset.key = `${key}`;
  const version = event === "created" ? moment.after : moment.before;
  const instruction = { run: overview.run, owner, key, value: null, version };
  words.onclick = () => key && selection.choose(row, { instruction });
  return row;
}

/** @type {View<"edits">} */
export const editsView = {
  label: "Edits",
  switches: {},
  needsKernel: true,
  probe: "edits",
  isOurAnalysis: true,
  costly: true,
  doing: "Watching the step",
  question: ({ moment: { first, step } }) =>
    step?.changed && first === step.number ? ["edits", step.number] : null,
  show(scene, every) {
    if (!every) return saying("Select one step that changed something.");
    const edits = every.filter(({ owner }) => !scene.filter || owner === scene.filter);
    if (!edits.length)
      return saying("No instruction was created, replaced, moved or deleted. See the diff.");
    const element = el("div", "scroll");
    /** @param {HTMLElement} within */
    const mark = (within) => {
      for (const row of within.querySelectorAll("[data-key]")) {
        const isIt = row.getAttribute("data-key") === `${scene.selection.instruction?.key}`;
        row.classList.toggle("px-now", isIt);
      }
    };
    const rows = edits.map((edit) => () => editRow(scene, edit));
    const { goTo, stop } = fillLazily(element, rows, EDIT_HEIGHT, mark);
    const reveal = () => goTo(edits.findIndex((e) => e.key === scene.selection.instruction?.key));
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
 * @param {EditRow[]} edits Those of one instruction.
 * @param {boolean} isAdded Which side of the diff its line is on.
 */
function authorOf(edits, isAdded) {
  const order = isAdded
    ? ["created", "moved", "changed"]
    : ["replaced", "deleted", "moved", "changed"];
  const [edit] = order.flatMap((event) => edits.findLast((each) => each.event === event) ?? []);
  if (!edit) return { words: "changed in place, or an operand was replaced", stack: [] };
  return { words: `${edit.event} by ${edit.by || NO_AUTHOR}`, stack: edit.stack };
}

/**
 * Says who changed the line of a diff that the pointer rests on.
 * @param {Scene} scene
 * @param {HTMLElement} box
 */
export function showAuthors(scene, box) {
  const step = watchedStep(scene);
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
    const key = row && lineAt(row)?.[2];
    if (!key) return;
    timer = setTimeout(async () => {
      tag.textContent = "Watching the step…";
      row.append(tag);
      const { words, stack } = await scene.ask("edits", step.number).then(
        (all) =>
          authorOf(
            all.filter((each) => each.key === key),
            row.matches(".px-added"),
          ),
        ({ message }) => ({ words: "This step cannot be watched: see Edits", stack: [message] }),
      );
      if (row !== pointed) return;
      tag.textContent = words;
      // The tag lets the pointer through, so its tooltip would never show.
      row.setAttribute("title", stack.join("\n"));
    }, POINTING);
  };
}
