// What each key does in the viewer.

import { isGreyed } from "./header.js";
import { takesText } from "./keys.js";

/** @import { App } from "./app.js" */

const AFTER_EVERY_STEP = 2 ** 31;

/**
 * Returns the action of each key, by the key's name.
 * @param {App} app
 * @param {boolean} extend Whether a move extends the selected range of steps.
 * @returns {Record<string, () => void>}
 */
function actionsByKey(app, extend) {
  return {
    ArrowDown: () => app.move(1, extend),
    ArrowRight: () => app.move(1, extend),
    ArrowUp: () => app.move(-1, extend),
    ArrowLeft: () => app.move(-1, extend),
    Home: () => app.move(1, extend, -1),
    End: () => app.move(-1, extend, AFTER_EVERY_STEP),
    "]": () => app.moveBlock(1),
    "[": () => app.moveBlock(-1),
    "/": () => {
      app.layout.wish({ list: true });
      app.search.box.focus();
    },
    x: () => {
      if (isGreyed(app.skipButton)) app.legend.replaceChildren(app.skipButton.title);
      else if (!app.skipButton.hidden) app.skipButton.click();
    },
    r: () => app.showWholeRun(!app.isWholeRun),
    t: () => app.panes.returnToTable(),
    n: () => app.panes.trail.followNeighbour(1),
    p: () => app.panes.trail.followNeighbour(-1),
    Enter: () => (app.isWholeRun ? app.showWholeRun(false) : app.inside.enter()),
    Escape: () => {
      if (!app.tray.firstChild) app.inside.leave();
      app.tray.replaceChildren();
      app.selection.choose(null, {});
    },
  };
}

/**
 * Runs the viewer's action for a key, unless the focused control has its own use for that key.
 * @param {App} app
 * @param {KeyboardEvent} event
 */
export function runShortcut(app, event) {
  const { key, shiftKey, target } = event;
  if (target instanceof HTMLSelectElement || takesText(target)) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Enter" && target instanceof Element && target.matches("button, input")) return;
  const actions = actionsByKey(app, shiftKey);
  if (!Object.hasOwn(actions, key)) return;
  event.preventDefault();
  actions[key]();
}
