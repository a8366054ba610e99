// Says what the opcode, flag, attribute or intrinsic under the pointer means.

import { GLOSSARY } from "./protocol.js";

/**
 * Looks a word of IR up in the glossary. Returns null if it is not there.
 * @param {string} word
 * @returns {[string, string] | null} The term, and its meaning.
 */
export function glossaryEntry(word) {
  if (Object.hasOwn(GLOSSARY, word)) return [word, GLOSSARY[word]];
  // An intrinsic's name ends with its types.
  if (word.startsWith("@llvm.")) return glossaryEntry(word.slice(1));
  return /^llvm\..*\./.test(word) ? glossaryEntry(word.replace(/\.[^.]*$/, "")) : null;
}

/**
 * Returns the word under the pointer in a picture's text, or "".
 * @param {SVGTextElement} text
 * @param {MouseEvent} event
 */
function wordInPicture(text, { clientX, clientY }) {
  const point = text.ownerSVGElement?.createSVGPoint();
  if (!point) return "";
  point.x = clientX;
  point.y = clientY;
  const position = text.getCharNumAtPosition(point.matrixTransform(text.getScreenCTM()?.inverse()));
  const words = [...(text.textContent ?? "").matchAll(/[%@!]?[\w.]+/g)];
  for (const { 0: word, index } of words) {
    if (index <= position && position < index + word.length) return word;
  }
  return "";
}

/**
 * Returns the glossary's term and meaning for the word under the pointer, or null. In code, the
 * meaning also becomes the word's tooltip.
 * @param {MouseEvent} event
 */
export function glossaryEntryAt(event) {
  const { target } = event;
  // A node's first text is its name.
  if (target instanceof SVGTextElement && target.matches(".node text ~ text")) {
    return glossaryEntry(wordInPicture(target, event));
  }
  if (!(target instanceof HTMLElement && target.matches(".px-ir .px-text > *"))) return null;
  // The fields of a metadata node have names of their own.
  if (target.parentElement?.textContent?.startsWith("!")) return null;
  const entry = glossaryEntry(target.textContent ?? "");
  if (entry) target.title = entry[1];
  return entry;
}
