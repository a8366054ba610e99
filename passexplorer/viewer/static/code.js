// Lines of code on the page, linked to the selection.

import { fillLazily } from "./chunks.js";
import { el } from "./dom.js";
import { showLabels, spellingOf } from "./names.js";
import { LINES } from "./protocol.js";
import { coloured } from "./tokens.js";

/** @import { Line } from "./protocol.js" */
/** @import { Scene, Shown } from "./types.js" */
/** @import { Token } from "./tokens.js" */

/**
 * @typedef {object} CodeRow
 * @property {() => HTMLElement} build
 * @property {Line[]} lines The lines that it shows.
 */

const LINE_HEIGHT = 19;
/** @type {WeakMap<Element, Line>} */
const LINE_OF = new WeakMap();

/**
 * @param {Line} line
 * @param {string | null} owner Its function.
 * @param {Token[]} tokens
 * @param {string} classes
 * @param {string} [gutter] By default, its line of source.
 */
export function codeLine(line, owner, tokens, classes = "", gutter = undefined) {
  const margin = el("span", "gutter", gutter ?? `${line[3] % LINES || ""}`);
  const element = el("div", `line ${classes}`, margin, coloured(tokens));
  if (owner !== null) element.dataset.owner = owner;
  LINE_OF.set(element, line);
  return element;
}

/** @param {Element} element One that `codeLine` made. */
export const lineAt = (element) => LINE_OF.get(element);

/**
 * @param {HTMLElement} within
 * @param {Scene} scene
 */
function markLines(within, { selection, labels }) {
  const { value, place, sought } = selection;
  showLabels(within, labels);
  for (const element of within.querySelectorAll(".px-line")) {
    const line = LINE_OF.get(element);
    if (!(line && element instanceof HTMLElement)) continue;
    selection.paint(element, selection.block ? line[1] : 0);
    element.classList.toggle("px-sourced", line[5].includes(place));
    const hasIt = sought !== "" && [line[0], element.textContent].some((t) => t?.includes(sought));
    element.classList.toggle("px-sought-line", hasIt);
    element.classList.toggle("px-clicked", line[2] > 0 && line[2] === selection.instruction?.key);
    const inScope = value?.text[0] === "@" || value?.owner === element.dataset.owner;
    for (const token of element.querySelectorAll(".px-t-value, .px-t-global, [data-spelling]")) {
      const isIt = inScope && spellingOf(token) === value?.text;
      token.classList.toggle("px-use", isIt);
      token.classList.toggle("px-definition", isIt && token.matches(".px-t-defined"));
    }
  }
}

/**
 * @param {MouseEvent} event
 * @param {HTMLElement} box
 * @param {Scene} scene
 */
function pointAt({ target }, box, { selection, moment, overview }) {
  if (!(target instanceof HTMLElement)) return;
  const element = target.closest(".px-line");
  const line = element && LINE_OF.get(element);
  if (!(line && element instanceof HTMLElement) || !window.getSelection()?.isCollapsed) return;
  const [, block, key, place, , frames] = line;
  const owner = element.dataset.owner ?? null;
  const text = spellingOf(target);
  const instruction =
    owner !== null && key
      ? {
          run: overview.run,
          owner,
          key,
          value: target.matches(".px-t-value") ? text : null,
          version: element.matches(".px-removed") ? moment.before : moment.after,
        }
      : null;
  if (target.matches(".px-t-block")) {
    selection.choose(null, { block: { owner, key: 0, name: text } });
  } else if (target.matches(".px-t-value, .px-t-global, .px-interval")) {
    selection.choose(box, { value: { owner, text }, place, frames, instruction });
  } else {
    const own = block ? { owner, key: block, name: "" } : null;
    selection.choose(box, { block: own, place, frames, instruction });
  }
}

/**
 * @param {HTMLElement} box
 * @param {number} last The highest number that its margin has.
 */
export function fitMargin(box, last) {
  box.style.setProperty("--px-digits", `${Math.max(`${last}`.length, 2)}`);
}

/**
 * @param {Scene} scene
 * @param {CodeRow[]} rows
 * @param {string} classes Its words are explained if one is "ir". If one is "numbered", its
 *   margin fits the longest number of a source line.
 * @param {number} start The row to begin at.
 * @returns {Shown & {goTo: (row: number) => void}}
 */
export function codeBox(scene, rows, classes, start = 0) {
  const { selection } = scene;
  const box = el("div", `code ${classes}`);
  if (box.matches(".px-numbered")) {
    const last = rows.reduce((most, row) => Math.max(most, (row.lines[0]?.[3] ?? 0) % LINES), 0);
    fitMargin(box, last);
  }
  const builders = rows.map((row) => row.build);
  const { goTo, stop } = fillLazily(box, builders, LINE_HEIGHT, (chunk) => markLines(chunk, scene));
  box.onclick = (event) => pointAt(event, box, scene);

  const selected = () => {
    const { block, place, sought, instruction } = selection;
    /** @type {(false | ((line: Line) => boolean))[]} */
    const tests = [
      sought !== "" && ((line) => line[0].includes(sought)),
      instruction !== null && ((line) => line[2] === instruction.key),
      place > 0 && ((line) => line[5].includes(place)),
      block !== null && ((line) => line[1] === block.key),
    ];
    // An inlined line is in many functions, and the one that is being looked at comes first.
    const found = tests.flatMap((test) =>
      test
        ? [start, 0].map((from) => rows.findIndex((r, at) => at >= from && r.lines.some(test)))
        : [],
    );
    return found.find((index) => index >= 0) ?? -1;
  };
  return {
    element: box,
    goTo,
    placed: () => goTo(selected() < 0 ? start : selected()),
    mark: (shouldReveal) => {
      markLines(box, scene);
      if (shouldReveal) goTo(selected());
    },
    removed: stop,
  };
}

/**
 * Keeps a box scrolled as it was, while it shows the same thing and nothing new is selected.
 * @param {Scene} scene
 * @param {Shown} shown
 * @param {string | null} subject
 * @returns {Shown}
 */
export function steady({ memory, selection }, shown, subject) {
  const top = memory.subject === subject ? memory.top : 0;
  const isNews = memory.choices !== selection.choices;
  Object.assign(memory, { subject, top, choices: selection.choices });
  shown.element.onscroll = () => {
    memory.top = shown.element.scrollTop;
  };
  const placed = () => {
    shown.element.scrollTop = top;
    if (!top) shown.placed?.();
    else if (isNews) shown.mark?.(true);
  };
  return { ...shown, placed };
}
