// The entry point of the box around ipywidgets' controls. See KeysAndLinks in widgets/controls.py.

import { keepKeysIn, takesText } from "./keys.js";
import { scriptedWidget } from "./scripted.js";

/** @import { FrameMessage } from "./protocol.js" */
/** @import { Model } from "./types.js" */

/**
 * Sends the kernel the undo and redo keys, and the clicks on links, from within an Explorer's box.
 * @param {HTMLElement} box
 * @param {Model<FrameMessage>} model
 */
function forwardKeysAndLinks(box, model) {
  keepKeysIn(box);
  const undoOrRedo = (/** @type {KeyboardEvent} */ event) => {
    const key = event.key.toLowerCase();
    // A text box has an undo of its own.
    if (!(event.ctrlKey || event.metaKey) || takesText(event.target) || !/^[zy]$/.test(key)) return;
    event.preventDefault();
    model.send({ act: key === "y" || event.shiftKey ? "redo" : "undo", given: [] });
  };
  box.addEventListener("keydown", undoOrRedo, true);
  box.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.matches(".px-link:not(.px-stale *)")) {
      const [[action, number]] = Object.entries(target.dataset);
      model.send({ act: action, given: [Number(number)] });
    }
  });
}

/**
 * Waits until the widget is in an Explorer's box, and then forwards that box's keys and links.
 * Returns a function that stops the wait.
 * @param {{model: Model<FrameMessage>, el: HTMLElement}} context
 */
function render({ model, el: container }) {
  let request = 0;
  // A view is put in its box only after it has been rendered.
  const findBox = () => {
    const box = container.closest(".px-explorer");
    if (box instanceof HTMLElement) forwardKeysAndLinks(box, model);
    else request = requestAnimationFrame(findBox);
  };
  findBox();
  return () => cancelAnimationFrame(request);
}

export default scriptedWidget(render);
