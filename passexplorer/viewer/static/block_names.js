// Selects the block that a click in some code means: the one that a line names, or is in.

import { spellingOf } from "./names.js";

/** @import { BlockName, Selection } from "./selection.js" */
/** @import { Scene } from "./types.js" */

/**
 * Returns the function that a token's block is in, if the token is in a `blockaddress`; or null.
 * @param {Element} token
 */
function functionOfAddress(token) {
  const words = [...(token.parentElement?.querySelectorAll(":scope > :not(.px-t-plain)") ?? [])];
  const index = words.indexOf(token);
  if (words[index - 2]?.textContent !== "blockaddress") return null;
  return spellingOf(words[index - 1]).replace(/^@"?|"$/g, "");
}

/**
 * Selects a block. One on a removed line is looked up before the step, which may have deleted it or
 * given its name to another.
 * @param {Scene} scene
 * @param {Element | null} origin
 * @param {Parameters<Selection["choose"]>[1] & {block: BlockName}} parts
 * @param {boolean} isOnRemovedLine
 */
export async function selectBlock({ ask, selection, stepRange }, origin, parts, isOnRemovedLine) {
  const { block } = parts;
  if (isOnRemovedLine && block.owner !== null) {
    const { changeCount } = selection;
    const version = block.owner === stepRange.focus ? stepRange.was : stepRange.before;
    // An exported page may not hold that version. The block is then looked up after the step.
    const earlierBlocks = await ask("flow", version, block.owner).catch(() => []);
    if (changeCount !== selection.changeCount) return;
    const earlier = earlierBlocks.find(({ key, reference }) =>
      block.key ? key === block.key : reference === block.name,
    );
    if (earlier) Object.assign(block, { key: earlier.key, name: earlier.name });
  }
  selection.choose(origin, parts);
}

/**
 * Selects the block that a token names, as an operand or in a comment.
 * @param {Scene} scene
 * @param {Element} token
 * @param {string | null} ownerOfLine
 * @param {boolean} isOnRemovedLine
 */
export function selectNamedBlock(scene, token, ownerOfLine, isOnRemovedLine) {
  const block = { owner: functionOfAddress(token) ?? ownerOfLine, key: 0, name: spellingOf(token) };
  selectBlock(scene, null, { block }, isOnRemovedLine);
}
