// Lifetime markers, which the views fold away until the user asks for them.

import { button } from "./dom.js";
import { MARKER_PATTERN } from "./protocol.js";

/** @import { CodeLine } from "./protocol.js" */
/** @import { Scene } from "./types.js" */

const MARKER = new RegExp(MARKER_PATTERN);

/**
 * Returns whether a line calls `llvm.lifetime.start` or `llvm.lifetime.end`.
 * @param {CodeLine} line
 */
export const isMarker = ([text]) => MARKER.test(text);

/**
 * Returns whether a line is a marker that is folded. One that the user is looking for is not.
 * @param {Scene} scene
 * @param {CodeLine} line
 */
export function isFoldedMarker({ showsMarkers, selection: { sought, instruction } }, line) {
  if (showsMarkers || !isMarker(line)) return false;
  const [text, , key] = line;
  return !(sought && text.includes(sought)) && instruction?.key !== key;
}

/**
 * Returns the button that says how many markers are folded and shows them, or folds them again.
 * @param {Scene} scene
 * @param {number} foldedCount
 * @param {string} noun What the label calls one of them.
 */
export function markersButton(
  { showsMarkers, showMarkers },
  foldedCount,
  noun = "lifetime marker",
) {
  const folded = `${foldedCount} ${noun}${foldedCount === 1 ? "" : "s"}`;
  const control = button(
    showsMarkers ? `Fold ${noun}s` : `Show ${folded}`,
    "Calls of llvm.lifetime.start and .end only say where a variable is live",
    () => showMarkers(!showsMarkers),
  );
  control.classList.add("px-markers");
  return control;
}
