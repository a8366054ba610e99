// Does by the keyboard what a click on a line of code, or on a word in it, does.

import { scrollIntoBox } from "./dom.js";

const WORDS = ".px-text > :is(.px-t-value, .px-t-global, .px-t-opcode)";
const STOPS = ".px-line:not(.px-absent)";

/**
 * Returns the part after one in a list, or before it. With none to start from, that is the first.
 * @param {Element[]} parts
 * @param {Element | null} current
 * @param {1 | -1} direction
 */
function partBeside(parts, current, direction) {
  if (!current) return parts[0];
  return parts[parts.indexOf(current) + direction];
}

/**
 * Marks a line or a word as the one that the keyboard is at, and clicks it.
 * @param {HTMLElement} box
 * @param {Element | undefined} part
 */
function putCursorOn(box, part) {
  if (!(part instanceof HTMLElement)) return;
  box.querySelector(".px-cursor")?.classList.remove("px-cursor");
  part.classList.add("px-cursor");
  scrollIntoBox(box, part);
  part.click();
  // This explains an opcode in the footer, as pointing at it does.
  part.dispatchEvent(new MouseEvent("mousemove", { bubbles: true }));
}

/**
 * Returns the box of code that has the focus, or else the first that is on screen.
 * @param {HTMLElement} viewer
 */
function codeBoxIn(viewer) {
  const boxes = [...viewer.querySelectorAll(".px-pane:not([hidden]) .px-code:has(.px-line)")];
  const box = boxes.find((candidate) => candidate.contains(document.activeElement)) ?? boxes[0];
  return box instanceof HTMLElement ? box : null;
}

/**
 * Selects the next line of code or the previous one. The first press takes the first line in sight.
 * @param {HTMLElement} viewer
 * @param {1 | -1} direction
 */
export function moveByLine(viewer, direction) {
  const box = codeBoxIn(viewer);
  if (!box) return;
  const current = box.querySelector(".px-cursor")?.closest(STOPS) ?? null;
  const { top } = box.getBoundingClientRect();
  const lines = [...box.querySelectorAll(STOPS)].filter(
    (line) => current || line.getBoundingClientRect().top >= top,
  );
  putCursorOn(box, partBeside(lines, current, direction));
}

/**
 * Selects the next value, block or opcode in the line that the keyboard is at, or the previous one.
 * @param {HTMLElement} viewer
 * @param {1 | -1} direction
 */
export function moveByWord(viewer, direction) {
  const box = codeBoxIn(viewer);
  const cursor = box?.querySelector(".px-cursor");
  if (!box || !cursor) return moveByLine(viewer, 1);
  const words = [...(cursor.closest(STOPS)?.querySelectorAll(WORDS) ?? [])];
  putCursorOn(box, partBeside(words, words.includes(cursor) ? cursor : null, direction));
}
