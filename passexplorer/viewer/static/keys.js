// Keeps keys from the notebook, whose shortcuts cut cells and restart the kernel.

import { canAsk } from "./availability.js";

/** @import { Overview } from "./protocol.js" */

/**
 * Returns the footer's line of help, which lists the keys that work in this run.
 * @param {Overview | null} overview
 * @param {boolean} isWholeRun
 */
export function keysHelp(overview, isWholeRun) {
  if (isWholeRun) {
    return "Click a step to see what it did, or a line to link source and code · ↓ all steps · ? keys";
  }
  const keys = ["↑ ↓ step"];
  if (overview && canAsk(overview, "inside")) keys.push("Enter steps inside");
  if (overview?.isInside) keys.push("Escape steps out");
  if (overview?.live) keys.push("Shift selects a range");
  keys.push("click a block, a value or a line", "r whole run", "/ search", "? keys");
  return keys.join(" · ");
}

/**
 * Returns whether a key is Jupyter's shortcut for saving, the side bar or the command palette.
 * Those change no cell, and so are left to Jupyter.
 * @param {KeyboardEvent} event
 */
function isLeftToJupyter({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  return (ctrlKey || metaKey) && !altKey && ["s", shiftKey ? "c" : "b"].includes(key.toLowerCase());
}

/**
 * Returns whether an event's target is a box that the user types in.
 * @param {EventTarget | null} target
 */
export function takesText(target) {
  return target instanceof Element && target.matches("textarea, input:not([type=checkbox])");
}

/**
 * Returns whether a key is Shift+Enter, anywhere but in the source editor, where it runs the edit.
 * @param {KeyboardEvent} event
 */
function asksForNextCell({ key, shiftKey, ctrlKey, metaKey, altKey, target }) {
  const isInEditor = target instanceof Element && target.matches(".px-source-editor textarea");
  return key === "Enter" && shiftKey && !(ctrlKey || metaKey || altKey || isInEditor);
}

/**
 * Has Jupyter select the cell below a widget's, or add one at the notebook's end. Jupyter's own
 * Shift+Enter would first run the widget's cell again, which would lose all that was done in it.
 * @param {HTMLElement} root
 */
async function goToNextCell(root) {
  const cell = root.closest(".jp-Cell");
  if (!(cell instanceof HTMLElement)) return;
  if (document.fullscreenElement) await document.exitFullscreen();
  const key = cell.nextElementSibling
    ? { key: "ArrowDown", keyCode: 40 }
    : { key: "b", keyCode: 66 };
  cell.focus({ preventScroll: true });
  cell.dispatchEvent(new KeyboardEvent("keydown", { ...key, bubbles: true, cancelable: true }));
}

/**
 * Returns whether an element is visible and enabled, and so can keep the focus.
 * @param {Element} element
 */
function isUsable(element) {
  return (
    element.checkVisibility({ visibilityProperty: true }) &&
    !element.matches(":disabled, [inert], [inert] *")
  );
}

/**
 * Gives the viewer the focus whenever the part that has it is removed, hidden or disabled. The
 * browser would give it to the page's body, from where keys reach the notebook.
 * @param {HTMLElement} root
 */
function keepFocusIn(root) {
  /** @type {Element | null} */
  let focused = null;
  let isCheckDue = false;
  const follow = (/** @type {Element | null} */ element) => {
    focused = element;
    sizeWatcher.disconnect();
    if (element) sizeWatcher.observe(element);
  };
  const check = () => {
    if (!focused || (root.contains(focused) && isUsable(focused))) return;
    const hadFocus = [document.body, focused].includes(document.activeElement ?? document.body);
    follow(null);
    const home = root.querySelector(".px-viewer") ?? root;
    if (hadFocus && home instanceof HTMLElement) home.focus({ preventScroll: true });
  };
  // Styles are worked out for the next frame anyway, so a check costs nothing then.
  const checkBeforeNextFrame = () => {
    if (isCheckDue) return;
    isCheckDue = true;
    requestAnimationFrame(() => {
      isCheckDue = false;
      check();
    });
  };
  // A rule of CSS may hide it with no change to the page, as when the window narrows.
  const sizeWatcher = new ResizeObserver(checkBeforeNextFrame);
  root.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element) follow(target);
  });
  root.addEventListener("focusout", ({ target }) =>
    queueMicrotask(() => {
      if (!focused || focused !== target || focused === document.activeElement) return;
      const hasUserLeft = isUsable(focused);
      if (hasUserLeft) follow(null);
      else check();
    }),
  );
  new MutationObserver(() => {
    if (!focused) return;
    if (!root.contains(focused) || focused.matches(":disabled, [hidden], [hidden] *")) check();
    else checkBeforeNextFrame();
  }).observe(root, {
    subtree: true,
    childList: true,
    attributeFilter: ["class", "disabled", "hidden", "inert", "style"],
  });
}

/**
 * Keeps the keys that are pressed within an element from reaching the notebook's shortcuts. Jupyter
 * matches a shortcut at the focused element, before it would come to any data-lm-suppress-shortcuts
 * above that. So the events themselves stop here. Notebook 7 takes them on their way down, before
 * they get here, so each part that has had the focus is marked too.
 * @param {HTMLElement} root
 */
export function keepKeysIn(root) {
  // A click on anything that takes no focus would give it to the cell.
  root.tabIndex = -1;
  root.addEventListener("keydown", (event) => event.stopPropagation());
  // On the way down, since a text box of ipywidgets stops every key.
  const passToJupyter = (/** @type {KeyboardEvent} */ event) => {
    if (asksForNextCell(event)) {
      event.stopPropagation();
      event.preventDefault();
      goToNextCell(root);
    }
    if (!isLeftToJupyter(event)) return;
    if (event.key.toLowerCase() === "s") {
      event.target?.dispatchEvent(new Event("px-notebook-save", { bubbles: true }));
    }
    event.stopPropagation();
    if (!document.body.dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
  };
  root.addEventListener("keydown", passToJupyter, true);

  root.addEventListener("focusin", ({ target }) => {
    if (target instanceof Element) target.setAttribute("data-lm-suppress-shortcuts", "true");
  });
  keepFocusIn(root);
}
