// The strip below a diff that names the variables and the source lines that its steps lose.

import { button, el } from "./dom.js";

/** @import { LostVariable } from "./protocol.js" */
/** @import { Scene } from "./types.js" */

const MOST_LOSSES_NAMED = 12;

/**
 * Returns a phrase and then some links, of which a button stands for all but the first few.
 * @param {string} phrase
 * @param {HTMLElement[]} links
 */
function lossGroup(phrase, links) {
  if (!links.length) return null;
  const group = el("div", "loss-group", el("b", "", phrase), ...links.slice(0, MOST_LOSSES_NAMED));
  const rest = links.slice(MOST_LOSSES_NAMED);
  if (rest.length) {
    const more = button(`${rest.length} more`, "Name them all", () => {
      more.replaceWith(...rest);
      rest[0].focus();
    });
    group.append(more);
  }
  return group;
}

/**
 * Returns the link that selects a lost variable.
 * @param {Scene} scene
 * @param {LostVariable} loss
 */
function lostVariableLink({ selection }, { choice, label, extent }) {
  const link = button("", `Mark what holds ${choice.name}. The Variables view has its life`, () =>
    selection.choose(null, { place: choice.place, variable: choice }),
  );
  link.append(el("code", "", label), extent && ` ${extent}`);
  return link;
}

/**
 * Adds what the selected steps lose to the end of an element, once that is known.
 * @param {Scene} scene
 * @param {HTMLElement} holder
 */
export async function showStepLosses(scene, holder) {
  const { ask, filter, overview, selection, stepRange } = scene;
  const { first, step } = stepRange;
  if (!step || first === null) return;
  const mayCompile = overview.live && (selection.variableMarks.isWanted || !!selection.variable);
  // The diff is worth reading without this.
  const losses = await ask("step_losses", first, step.number, filter, mayCompile).catch(() => null);
  if (!losses) return;
  const linksTo = (/** @type {boolean} */ isWhole) =>
    losses.variables
      .filter(({ extent }) => !extent === isWhole)
      .map((loss) => lostVariableLink(scene, loss));
  const lineLinks = losses.lines.map(([place, name]) =>
    button(name, "Show this line", () => scene.showSource(place)),
  );
  const strip = el(
    "div",
    "losses",
    lossGroup("Loses", linksTo(true)),
    lossGroup("Partly loses", linksTo(false)),
    lossGroup("Leaves no code for", lineLinks),
    losses.note && el("div", "faint", losses.note),
  );
  strip.role = "note";
  if (strip.childElementCount) holder.append(strip);
}
