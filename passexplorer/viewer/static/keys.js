// Keeps keys from the notebook, whose shortcuts cut cells and restart the kernel.

import { canAsk } from "./availability.js";

/** @import { Overview } from "./protocol.js" */

/**
 * The keys that do something in this run.
 * @param {Overview | null} overview
 */
export function keysHelp(overview) {
  const keys = [
    "↑ ↓ step",
    overview?.isInside
      ? "Escape steps out"
      : overview && canAsk(overview, "inside") && "Enter steps inside",
    overview?.live && "Shift selects a range",
    "click a block, a value or a line · [ ] blocks · / search",
  ];
  return keys.filter(Boolean).join(" · ");
}

/**
 * Saving, the side bar, and the command palette change no cell, and so stay the application's.
 * @param {KeyboardEvent} event
 */
function isTheApplications({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  return (ctrlKey || metaKey) && !altKey && ["s", shiftKey ? "c" : "b"].includes(key.toLowerCase());
}

/** @param {EventTarget | null} target */
export function takesText(target) {
  return target instanceof Element && target.matches("textarea, input:not([type=checkbox])");
}

/**
 * Jupyter matches a shortcut at the focused element, before it would come to any
 * data-lm-suppress-shortcuts above that. So the events themselves stop here. Notebook 7 takes them
 * on their way down, before they get here, so each part that has had the focus is marked too.
 * @param {HTMLElement} root
 */
export function keepKeysIn(root) {
  // A click on anything that takes no focus would give it to the cell.
  root.tabIndex = -1;
  root.addEventListener("keydown", (event) => event.stopPropagation());
  // On the way down, since a text box of ipywidgets stops every key.
  const handOver = (/** @type {KeyboardEvent} */ event) => {
    if (!isTheApplications(event)) return;
    event.stopPropagation();
    if (!document.body.dispatchEvent(new KeyboardEvent("keydown", event))) event.preventDefault();
  };
  root.addEventListener("keydown", handOver, true);

  /** @type {EventTarget | null} */
  let focused = null;
  root.addEventListener("focusin", ({ target }) => {
    focused = target;
    if (target instanceof Element) target.setAttribute("data-lm-suppress-shortcuts", "true");
  });
  new MutationObserver(() => {
    const isGone = focused instanceof Element && !root.contains(focused);
    const isOff =
      focused instanceof HTMLButtonElement &&
      (focused.disabled || focused.closest("[hidden]") || focused.style.display === "none");
    if (!isGone && !isOff) return;
    const hadIt = [document.body, focused].includes(document.activeElement);
    focused = null;
    const home = root.querySelector(".px-viewer") ?? root;
    if (hadIt && home instanceof HTMLElement) home.focus({ preventScroll: true });
  }).observe(root, {
    subtree: true,
    childList: true,
    attributeFilter: ["disabled", "hidden", "style"],
  });
}
