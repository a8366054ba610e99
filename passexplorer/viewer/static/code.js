// Lines of code on the page, linked to the selection.

import { selectBlock, selectNamedBlock } from "./block_names.js";
import { fillLazily } from "./chunks.js";
import { el } from "./dom.js";
import { showLabels, spellingOf } from "./names.js";
import { LINES } from "./protocol.js";
import { colouredText } from "./tokens.js";

/** @import { CodeLine } from "./protocol.js" */
/** @import { Scene, RenderedView } from "./types.js" */
/** @import { Token } from "./tokens.js" */

/**
 * @typedef {object} CodeRow
 * @property {() => HTMLElement} build
 * @property {CodeLine[]} lines The lines that it shows.
 */

const LINE_HEIGHT = 19;
/** @type {WeakMap<Element, CodeLine>} */
const LINE_OF = new WeakMap();

/**
 * Returns the number of the source line that a line of code comes from, or 0.
 * @param {CodeLine} line
 */
function sourceLineNumber([, , , place]) {
  return place % LINES;
}

/**
 * Returns the element for a line of code: its margin and its coloured text.
 * @param {CodeLine} line
 * @param {string | null} owner Its function.
 * @param {Token[]} tokens
 * @param {string} classes
 * @param {string} [gutter] The text of its margin; by default, the number of its source line.
 */
export function codeLine(line, owner, tokens, classes = "", gutter = undefined) {
  const margin = el("span", "gutter", gutter ?? `${sourceLineNumber(line) || ""}`);
  const element = el("div", `line ${classes}`, margin, colouredText(tokens));
  if (owner !== null) element.dataset.owner = owner;
  LINE_OF.set(element, line);
  return element;
}

/**
 * Returns the line of code that an element shows.
 * @param {Element} element One that `codeLine` made.
 */
export const lineAt = (element) => LINE_OF.get(element);

/**
 * Highlights what is selected in the lines within an element, and shows their source names.
 * @param {HTMLElement} within
 * @param {Scene} scene
 */
function markLines(within, { selection, labels }) {
  const { value, place, sought, variableMarks } = selection;
  showLabels(within, labels);
  for (const element of within.querySelectorAll(".px-line")) {
    const line = LINE_OF.get(element);
    if (!(line && element instanceof HTMLElement)) continue;
    const [text, blockKey, instructionKey, , , frames] = line;
    selection.paint(element, selection.block ? blockKey : 0);
    element.classList.toggle("px-sourced", frames.includes(place));
    const hasSoughtText = text.includes(sought) || element.textContent.includes(sought);
    element.classList.toggle("px-sought-line", sought !== "" && hasSoughtText);
    const isClicked = instructionKey > 0 && instructionKey === selection.instruction?.key;
    element.classList.toggle("px-clicked", isClicked);
    const inScope = value?.text[0] === "@" || value?.owner === element.dataset.owner;
    for (const token of element.querySelectorAll(".px-t-value, .px-t-global, [data-spelling]")) {
      const spelling = spellingOf(token);
      const isSelectedValue =
        (inScope && spelling === value?.text) ||
        variableMarks.holds(element, instructionKey, spelling);
      token.classList.toggle("px-use", isSelectedValue);
      token.classList.toggle("px-definition", isSelectedValue && token.matches(".px-t-defined"));
    }
  }
}

/**
 * Selects the block, the value or the instruction that was clicked in a box of code.
 * @param {MouseEvent} event
 * @param {HTMLElement} box
 * @param {Scene} scene
 */
function selectClicked({ target }, box, scene) {
  const { selection, stepRange, overview } = scene;
  if (!(target instanceof HTMLElement)) return;
  const element = target.closest(".px-line");
  const line = element && LINE_OF.get(element);
  if (!(line && element instanceof HTMLElement) || !window.getSelection()?.isCollapsed) return;
  const [, block, key, place, , frames] = line;
  const owner = element.dataset.owner ?? null;
  const text = spellingOf(target);
  const isRemoved = element.matches(".px-removed");
  let instruction = null;
  if (owner !== null && key) {
    const value = target.matches(".px-t-value") ? text : null;
    const version = isRemoved ? stepRange.before : stepRange.after;
    instruction = { run: overview.run, owner, key, value, version };
  }
  if (target.matches(".px-t-block")) {
    selectNamedBlock(scene, target, owner, isRemoved);
  } else if (target.matches(".px-t-value, .px-t-global, .px-interval")) {
    selection.choose(box, { value: { owner, text }, place, frames, instruction });
  } else if (block) {
    const parts = { block: { owner, key: block, name: "" }, place, frames, instruction };
    selectBlock(scene, box, parts, isRemoved);
  } else {
    selection.choose(box, { place, frames, instruction });
  }
}

/**
 * Makes a box's margin wide enough for its line numbers.
 * @param {HTMLElement} box
 * @param {number} highestNumber The highest number that its margin has.
 */
export function fitMargin(box, highestNumber) {
  box.style.setProperty("--px-digits", `${Math.max(`${highestNumber}`.length, 2)}`);
}

/**
 * Returns the index of the row that best shows the selection, or -1 if none does.
 * @param {CodeRow[]} rows
 * @param {Scene["selection"]} selection
 * @param {number} start The first row of the function that is being looked at.
 */
function indexOfSelectedRow(rows, { block, place, sought, instruction, variableMarks }, start) {
  /** @type {((line: CodeLine) => boolean)[]} */
  const tests = [];
  if (sought !== "") tests.push(([text]) => text.includes(sought));
  if (instruction) tests.push(([, , instructionKey]) => instructionKey === instruction.key);
  if (variableMarks.after.size) tests.push((line) => variableMarks.isDefinedBy(line));
  if (place > 0) tests.push(([, , , , , frames]) => frames.includes(place));
  if (block) tests.push(([, blockKey]) => blockKey === block.key);
  for (const test of tests) {
    // An inlined line is in many functions, and the one that is being looked at comes first.
    for (const from of [start, 0]) {
      const match = rows.findIndex((row, index) => index >= from && row.lines.some(test));
      if (match >= 0) return match;
    }
  }
  return -1;
}

/**
 * Returns a scrolling box of code, which shows the selection and changes it on a click.
 * @param {Scene} scene
 * @param {CodeRow[]} rows
 * @param {string} classes Its words are explained if one is "ir". If one is "numbered", its
 *   margin fits the longest number of a source line.
 * @param {number} start The row to begin at.
 * @returns {RenderedView & {goTo: (row: number) => void}}
 */
export function codeBox(scene, rows, classes, start = 0) {
  const { selection } = scene;
  const box = el("div", `code ${classes}`);
  if (box.matches(".px-numbered")) {
    let highestNumber = 0;
    for (const { lines } of rows) {
      if (lines.length) highestNumber = Math.max(highestNumber, sourceLineNumber(lines[0]));
    }
    fitMargin(box, highestNumber);
  }
  const builders = rows.map((row) => row.build);
  const { goTo, stop } = fillLazily(box, builders, LINE_HEIGHT, (chunk) => markLines(chunk, scene));
  box.onclick = (event) => selectClicked(event, box, scene);

  const selectedIndex = () => indexOfSelectedRow(rows, selection, start);
  return {
    element: box,
    goTo,
    placed: () => (selectedIndex() < 0 ? goTo(start, start > 0) : goTo(selectedIndex())),
    mark: (shouldReveal) => {
      markLines(box, scene);
      if (shouldReveal) goTo(selectedIndex());
    },
    removed: stop,
  };
}

/**
 * Keeps a box scrolled as it was, while it shows the same thing and nothing new is selected.
 * @param {Scene} scene
 * @param {RenderedView} shown
 * @param {string | null} subject
 * @returns {RenderedView}
 */
export function keepScrollPosition({ memory, selection }, shown, subject) {
  const top = memory.subject === subject ? memory.top : 0;
  const isNewSelection = memory.selectionChangeCount !== selection.changeCount;
  memory.subject = subject;
  memory.top = top;
  memory.selectionChangeCount = selection.changeCount;
  shown.element.onscroll = () => {
    memory.top = shown.element.scrollTop;
  };
  const placed = () => {
    shown.element.scrollTop = top;
    if (!top) shown.placed?.();
    else if (isNewSelection) shown.mark?.(true);
  };
  return { ...shown, placed };
}
