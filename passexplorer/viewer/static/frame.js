// The entry point of the box around ipywidgets' controls. See KeysAndLinks in widgets/controls.py.

import { keepKeysIn, takesText } from "./keys.js";
import { connectForms } from "./panel_forms.js";
import { scriptedWidget } from "./scripted.js";
import { connectSettings } from "./settings.js";

/** @import { FrameMessage } from "./protocol.js" */
/** @import { Model } from "./types.js" */

/**
 * Sends the kernel the undo and redo keys from within an Explorer's box.
 * @param {HTMLElement} box
 * @param {Model<FrameMessage>} model
 */
function forwardKeys(box, model) {
  keepKeysIn(box);
  const undoOrRedo = (/** @type {KeyboardEvent} */ event) => {
    const key = event.key.toLowerCase();
    // A text box has an undo of its own.
    if (!(event.ctrlKey || event.metaKey) || takesText(event.target) || !/^[zy]$/.test(key)) return;
    event.preventDefault();
    model.send({ act: key === "y" || event.shiftKey ? "redo" : "undo", given: [] });
  };
  box.addEventListener("keydown", undoOrRedo, true);
}

/**
 * Tells screen readers which of a box's toggle buttons are pressed. ipywidgets only colours them.
 * @param {HTMLElement} box
 */
function announceToggles(box) {
  const announce = () => {
    for (const toggle of box.getElementsByClassName("widget-toggle-button")) {
      toggle.ariaPressed = `${toggle.classList.contains("mod-active")}`;
    }
  };
  const isOutsideViewer = (/** @type {MutationRecord} */ { target }) =>
    target instanceof Element && !target.closest(".px-viewer");
  const observer = new MutationObserver((changes) => {
    if (changes.some(isOutsideViewer)) announce();
  });
  observer.observe(box, { subtree: true, childList: true, attributeFilter: ["class"] });
  announce();
}

/**
 * Closes the open notes, which lie over the viewer, on Escape or a click below the status line.
 * @param {HTMLElement} box
 */
function closeNotesWhenLeft(box) {
  const close = () => {
    const opener = box.querySelector(".px-notes-opener.mod-active");
    if (opener instanceof HTMLElement) opener.click();
  };
  box.addEventListener(
    "keydown",
    ({ key }) => {
      if (key === "Escape") close();
    },
    true,
  );
  box.addEventListener("pointerdown", ({ target }) => {
    if (target instanceof Element && target.closest(".px-bench")) close();
  });
}

/**
 * Waits until the widget is in an Explorer's box, and then forwards that box's keys.
 * Returns a function that stops the wait.
 * @param {{model: Model<FrameMessage>, el: HTMLElement}} context
 */
function render({ model, el: container }) {
  let request = 0;
  // A view is put in its box only after it has been rendered.
  const findBox = () => {
    const box = container.closest(".px-explorer");
    if (!(box instanceof HTMLElement)) {
      request = requestAnimationFrame(findBox);
      return;
    }
    forwardKeys(box, model);
    connectSettings(box, model);
    announceToggles(box);
    connectForms(box);
    closeNotesWhenLeft(box);
  };
  findBox();
  return () => cancelAnimationFrame(request);
}

export default scriptedWidget(render);
