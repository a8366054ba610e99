// Says what the opcode, flag, attribute or intrinsic under the pointer means.

import { GLOSSARY } from "./protocol.js";

/**
 * @param {string} word
 * @returns {[string, string] | null} The term, and its meaning.
 */
export function explained(word) {
  if (Object.hasOwn(GLOSSARY, word)) return [word, GLOSSARY[word]];
  // An intrinsic's name ends with its types.
  if (word.startsWith("@llvm.")) return explained(word.slice(1));
  return /^llvm\..*\./.test(word) ? explained(word.replace(/\.[^.]*$/, "")) : null;
}

/**
 * @param {SVGTextElement} text
 * @param {MouseEvent} event
 */
function wordInPicture(text, { clientX, clientY }) {
  const point = text.ownerSVGElement?.createSVGPoint();
  if (!point) return "";
  Object.assign(point, { x: clientX, y: clientY });
  const at = text.getCharNumAtPosition(point.matrixTransform(text.getScreenCTM()?.inverse()));
  const words = [...(text.textContent ?? "").matchAll(/[%@!]?[\w.]+/g)];
  return words.find(({ 0: word, index }) => index <= at && at < index + word.length)?.[0] ?? "";
}

/** @param {MouseEvent} event */
export function explainedAt(event) {
  const { target } = event;
  // A node's first text is its name.
  if (target instanceof SVGTextElement && target.matches(".node text ~ text")) {
    return explained(wordInPicture(target, event));
  }
  if (!(target instanceof HTMLElement && target.matches(".px-ir .px-text > *"))) return null;
  // The fields of a metadata node have names of their own.
  if (target.parentElement?.textContent?.startsWith("!")) return null;
  const found = explained(target.textContent ?? "");
  if (found) target.title = found[1];
  return found;
}
