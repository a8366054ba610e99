// The source: the file that the function is in, or that the selected line is in.

import { codeBox, codeLine, fitMargin, steady } from "./code.js";
import { button, el, saying } from "./dom.js";
import { LINES } from "./protocol.js";
import { tokensOf } from "./tokens.js";

/** @import { Line } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/** @param {Scene} scene */
function fileOf({ selection, moment, options }) {
  return options.input && !selection.place
    ? 0
    : Math.floor((selection.place || moment.place) / LINES);
}

/**
 * The selected instruction's own line, and each call that it was inlined at.
 * @param {Scene} scene
 * @param {HTMLElement} bar
 */
async function showFrames({ ask, selection }, bar) {
  const { frames } = selection;
  bar.replaceChildren();
  if (frames.length < 2) return;
  const named = await ask("frames", frames);
  if (selection.frames !== frames) return;
  const links = frames.map((place, index) => {
    const [name, file] = named[index];
    const words = `${index ? "inlined at " : ""}${file}:${place % LINES}${name && ` in ${name}`}`;
    const link = button(words, "Show this line", () => selection.showPlace(place));
    link.ariaPressed = `${place === selection.place}`;
    return link;
  });
  bar.replaceChildren(...links);
  bar.scrollTop = bar.scrollHeight * (frames.indexOf(selection.place) / frames.length) - 20;
}

/** @type {View<"source">} */
export const sourceView = {
  label: "Source",
  switches: { input: ["Main file", false] },
  question: (scene) => ["source", fileOf(scene)],
  show(scene, answer) {
    const { ask, memory, overview, moment } = scene;
    const { path = "", isIR = false, lines = [], note = "" } = answer ?? {};
    const file = fileOf(scene);
    const subject = `${overview.run} ${file}`;
    // The text is shown at once, and coloured when its tokens have come.
    const tokens = memory.coloured === subject ? memory.tokens : null;
    const rows = lines.map((text, index) => {
      const place = isIR ? 0 : file * LINES + index + 1;
      /** @type {Line} */
      const line = [text, 0, 0, place, tokens?.[index] ?? [], isIR ? [] : [place]];
      return {
        lines: [line],
        build: () => codeLine(line, null, tokensOf(line), "", `${index + 1}`),
      };
    });
    const start =
      !isIR && Math.floor(moment.place / LINES) === file ? (moment.place % LINES) - 1 : 0;
    const box = codeBox(scene, rows, isIR ? "ir" : "", Math.max(start, 0));
    fitMargin(box.element, lines.length);
    const shown = lines.length ? steady(scene, box, `${file} ${moment.focus}`) : saying(note);
    const frames = el("div", "frames");
    const name = el("span", "subject", path.replace(/.*\//, ""));
    name.title = path;
    const more = tokens
      ? undefined
      : ask("source_tokens", file).then((own) =>
          Object.assign(memory, { tokens: own, coloured: subject }),
        );
    return {
      ...shown,
      element: el("div", "stack", shown.element, frames),
      tools: [name],
      note: isIR ? "The input is IR, so its lines are not linked." : lines.length ? note : "",
      more,
      mark(shouldReveal) {
        box.mark?.(shouldReveal);
        showFrames(scene, frames);
      },
    };
  },
};
