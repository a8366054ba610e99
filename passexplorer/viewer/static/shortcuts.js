// What each key does in the viewer.

import { button, el } from "./dom.js";
import { isGreyed } from "./header.js";
import { takesText } from "./keys.js";
import { moveByLine, moveByWord } from "./line_cursor.js";

/** @import { App } from "./app.js" */

const AFTER_EVERY_STEP = 2 ** 31;
// What "?" lists: the keys below, and those of a picture, the editor and the Explorer.
const KEY_DESCRIPTIONS = [
  ["↓ ↑", "next or previous step"],
  ["Home End", "first or last step"],
  ["Shift ↓ ↑", "select a range of steps"],
  ["r", "the whole run, or the step"],
  ["Enter", "step inside the pass"],
  ["v", "validate the step"],
  ["x", "switch the step off or on"],
  ["j k", "next or previous line"],
  ["l h", "next or previous value"],
  ["] [", "next or previous block"],
  ["n p", "next or previous row of an answer"],
  ["t", "back to the answer's table"],
  ["F8", "in the source: next error or remark"],
  ["/", "search"],
  ["+ - 0", "zoom or fit a picture"],
  ["w a s d", "pan a picture"],
  ["Ctrl Z", "undo; with Shift, redo"],
  ["Shift Enter", "next cell; in the source, run it"],
  ["Escape", "step out, clear, close"],
];

/**
 * Lists every key in the tray above the panes, or closes that list.
 * @param {HTMLElement} tray
 */
function toggleKeyList(tray) {
  const close = () => tray.replaceChildren();
  if (tray.querySelector(".px-key-list")) return close();
  const rows = KEY_DESCRIPTIONS.map(([keys, action]) => el("div", "", el("b", "", keys), action));
  const list = el("div", "key-list", ...rows);
  list.tabIndex = 0;
  tray.replaceChildren(list, el("div", "tools", button("Close", "Close (Escape)", close)));
}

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
    j: () => moveByLine(app.element, 1),
    k: () => moveByLine(app.element, -1),
    l: () => moveByWord(app.element, 1),
    h: () => moveByWord(app.element, -1),
    "?": () => toggleKeyList(app.tray),
    "/": () => {
      app.layout.overrule({ list: true });
      app.search.box.focus();
    },
    x: () => {
      if (isGreyed(app.skipButton)) app.footer.legend.replaceChildren(app.skipButton.title);
      else if (!app.skipButton.hidden) app.skipButton.click();
    },
    r: () => app.showWholeRun(!app.isWholeRun),
    v: () => app.verdicts.toggle(),
    t: () => app.panes.returnToTable(),
    n: () => app.panes.trail.followNeighbour(1),
    p: () => app.panes.trail.followNeighbour(-1),
    Enter: () => (app.isWholeRun ? app.showWholeRun(false) : app.inside.enter()),
    Escape: () => {
      if (!app.tray.firstChild) app.inside.stepOut();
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
