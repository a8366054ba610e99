// Functions by the names that their source gives them.

import { el } from "./dom.js";

/**
 * Returns an element for a qualified name. Where there is no room, its scopes are cut short and its
 * last part stays.
 * @param {string} classes
 * @param {string} name
 */
export function elidedName(classes, name) {
  let depth = 0;
  let cut = 0;
  for (const { 0: piece, index } of name.matchAll(/operator[<>=-]+|::|[<>()]/g)) {
    if (piece === "<" || piece === "(") depth++;
    if (piece === ">" || piece === ")") depth--;
    if (piece === "::" && !depth) cut = index;
  }
  const start = cut > 0 && el("span", cut > 5 ? "start" : "whole", name.slice(0, cut));
  return el("span", `${classes} two-ended`, start, el("span", "end", name.slice(cut)));
}

/**
 * Returns a token's text as it is in the IR, even where it shows a source name.
 * @param {Element} token
 */
export function spellingOf(token) {
  return token.getAttribute("data-spelling") ?? token.textContent ?? "";
}

/**
 * Shows each mangled symbol in some code by its source name, or as it is if `labels` has none.
 * @param {Element} code
 * @param {Map<string, string>} labels
 */
export function showLabels(code, labels) {
  for (const token of code.querySelectorAll(
    ".px-t-global, .px-t-symbol, .px-t-value, .px-t-label",
  )) {
    const spelling = spellingOf(token);
    if (!/[_?]/.test(spelling)) continue;
    // The inliner names a block after the function that it is the way out of.
    const [, sigil, name, exit, colon] =
      /^([@$%]?)"?(.*?)(\.exit[\w.]*|)"?(:?)$/s.exec(spelling) ?? [];
    // Mach-O puts an underscore before every name.
    const label = labels.get(name) ?? (sigil ? undefined : labels.get(name.slice(1)));
    if (!label && !token.hasAttribute("data-spelling")) continue;
    token.setAttribute("data-spelling", spelling);
    token.setAttribute("title", spelling);
    token.textContent = label ? sigil + label + exit + colon : spelling;
  }
}
