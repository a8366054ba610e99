// The source: the file that the function is in, or that the selected line is in.

import { button, messageView } from "./dom.js";
import { draftOf } from "./draft.js";
import { LINES } from "./protocol.js";
import { SourcePane } from "./source_pane.js";

/** @import { Scene, View } from "./types.js" */

/**
 * Returns the number of the source file to show: that of the selected line, or else the function's
 * file. It is 0 with the Main file switch on, while that is typed in, and when the kernel asks.
 * @param {Scene} scene
 */
function fileOf(scene) {
  const { options, selection, stepRange } = scene;
  const { editor, wantsMainFile } = sourcePaneOf(scene);
  if (editor?.hasFocus || wantsMainFile) return 0;
  if (options.mainFile && !selection.place) return 0;
  return Math.floor((selection.place || stepRange.place) / LINES);
}

/**
 * Returns why the file that is to be shown cannot be edited, or "" if it can.
 * @param {Scene} scene
 */
function whyReadOnly(scene) {
  const draft = draftOf(scene.session.editor);
  if (!scene.overview.live) return "An exported page cannot be edited: it has no compiler.";
  if (!draft) return "A Viewer only shows a run. To edit its source, open it with px.Explorer.";
  if (fileOf(scene) === 0 || draft.base.whyNot) return draft.base.whyNot;
  return "Only the main file is edited here. Change this one on disk, then press Run in Program.";
}

/**
 * Returns what a pane keeps of its Source view. The first call builds that.
 * @param {Scene} scene
 * @returns {SourcePane}
 */
function sourcePaneOf(scene) {
  scene.memory.pane ??= new SourcePane(scene, draftOf(scene.session.editor));
  return scene.memory.pane;
}

/**
 * Fills a bar with links to the selected instruction's own line, and to each call that it was
 * inlined at.
 * @param {Scene} scene
 * @param {HTMLElement} bar
 */
async function showFrames({ ask, selection }, bar) {
  const { frames } = selection;
  bar.replaceChildren();
  if (frames.length < 2) return;
  const frameNames = await ask("frames", frames);
  if (selection.frames !== frames) return;
  const links = frames.map((place, index) => {
    const [name, file] = frameNames[index];
    const label = `${index ? "inlined at " : ""}${file}:${place % LINES}${name && ` in ${name}`}`;
    const link = button(label, "Show this line", () => selection.showPlace(place));
    link.ariaPressed = `${place === selection.place}`;
    return link;
  });
  bar.replaceChildren(...links);
  bar.scrollTop = bar.scrollHeight * (frames.indexOf(selection.place) / frames.length) - 20;
}

/**
 * The Source view: the program's text, linked to the code that comes from it.
 * @type {View<"source">}
 */
export const sourceView = {
  label: "Source",
  switches: {},
  choices: (scene) => [sourcePaneOf(scene).tools.element],
  readsSessionPart: "editor",
  // The editor has its text already, and does not wait for a kernel that may be busy.
  question: (scene) => (whyReadOnly(scene) ? ["source", fileOf(scene)] : null),
  show(scene, answer) {
    const { options, selection, stepRange } = scene;
    const pane = sourcePaneOf(scene);
    const { draft } = pane;
    const file = fileOf(scene);
    // The main file, once it has been asked for, stays on screen.
    if (file === 0 && stepRange.place >= LINES && !selection.place) options.mainFile = true;
    if (file === 0 && selection.place >= LINES) selection.leaveFunction();
    const wasOnPage = pane.element.isConnected;
    pane.show(scene, file, answer, whyReadOnly(scene));
    // With no lines, the note is shown in their place.
    const shown =
      answer?.lines.length === 0
        ? messageView(answer.note)
        : { element: pane.element, note: answer?.note };
    return {
      ...shown,
      placed() {
        draft?.listeners.add(pane.followDraft);
        if (!wasOnPage) pane.restoreScroll();
        pane.update();
      },
      mark(shouldReveal) {
        pane.markSelection(shouldReveal);
        showFrames(scene, pane.frames);
      },
      removed: () => draft?.listeners.delete(pane.followDraft),
    };
  },
};
