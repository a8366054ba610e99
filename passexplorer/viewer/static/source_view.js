// The source: the file that the function is in, or that the selected line is in.

import { codeBox, codeLine, fitMargin, keepScrollPosition } from "./code.js";
import { button, el, messageView } from "./dom.js";
import { LINES } from "./protocol.js";
import { tokensOf } from "./tokens.js";

/** @import { CodeLine } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * Returns the number of the source file to show: that of the selected line, or else the function's
 * file or, with the Main file switch on, 0.
 * @param {Scene} scene
 */
function fileOf({ selection, stepRange, options }) {
  if (options.input && !selection.place) return 0;
  return Math.floor((selection.place || stepRange.place) / LINES);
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
  switches: { input: ["Main file", false] },
  question: (scene) => ["source", fileOf(scene)],
  show(scene, answer) {
    const { ask, memory, overview, stepRange } = scene;
    const { path = "", isIR = false, lines = [], note = "" } = answer ?? {};
    const file = fileOf(scene);
    const subject = `${overview.run} ${file}`;
    // The text is shown at once, and coloured when its tokens have come.
    const tokens = memory.coloured === subject ? memory.tokens : null;
    const rows = lines.map((text, index) => {
      const place = isIR ? 0 : file * LINES + index + 1;
      /** @type {CodeLine} */
      const line = [text, 0, 0, place, tokens?.[index] ?? [], isIR ? [] : [place]];
      return {
        lines: [line],
        build: () => codeLine(line, null, tokensOf(line), "", `${index + 1}`),
      };
    });
    const hasFunction = !isIR && Math.floor(stepRange.place / LINES) === file;
    const start = hasFunction ? (stepRange.place % LINES) - 1 : 0;
    const box = codeBox(scene, rows, isIR ? "ir" : "", Math.max(start, 0));
    fitMargin(box.element, lines.length);
    const shown = lines.length
      ? keepScrollPosition(scene, box, `${file} ${stepRange.focus}`)
      : messageView(note);
    const frames = el("div", "frames");
    const name = el("span", "subject", path.replace(/.*\//, ""));
    name.title = path;
    const fetchTokens = async () => {
      memory.tokens = await ask("source_tokens", file);
      memory.coloured = subject;
    };
    // With no lines, the note is shown in their place.
    const noteAbove = lines.length ? note : "";
    return {
      ...shown,
      element: el("div", "stack", shown.element, frames),
      tools: [name],
      note: isIR ? "The input is IR, so its lines are not linked." : noteAbove,
      more: tokens ? undefined : fetchTokens(),
      mark(shouldReveal) {
        box.mark?.(shouldReveal);
        showFrames(scene, frames);
      },
    };
  },
};
