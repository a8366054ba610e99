// The entry point of the box around ipywidgets' controls. See KeysAndLinks in widgets/controls.py.

import { keepKeysIn, takesText } from "./keys.js";
import { scriptedWidget } from "./scripted.js";

/** @import { FrameMessage } from "./protocol.js" */
/** @import { Model } from "./types.js" */

/**
 * @param {HTMLElement} box
 * @param {Model<FrameMessage>} model
 */
function frameBox(box, model) {
  keepKeysIn(box);
  const travel = (/** @type {KeyboardEvent} */ event) => {
    const key = event.key.toLowerCase();
    // A text box has an undo of its own.
    if (!(event.ctrlKey || event.metaKey) || takesText(event.target) || !/^[zy]$/.test(key)) return;
    event.preventDefault();
    model.send({ act: key === "y" || event.shiftKey ? "redo" : "undo", given: [] });
  };
  box.addEventListener("keydown", travel, true);
  box.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && target.matches(".px-link:not(.px-stale *)")) {
      const [[act, number]] = Object.entries(target.dataset);
      model.send({ act, given: [Number(number)] });
    }
  });
}

/** @param {{model: Model<FrameMessage>, el: HTMLElement}} context */
function render({ model, el: place }) {
  let request = 0;
  // A view is put in its box only after it has been rendered.
  const look = () => {
    const box = place.closest(".px-explorer");
    if (box instanceof HTMLElement) frameBox(box, model);
    else request = requestAnimationFrame(look);
  };
  look();
  return () => cancelAnimationFrame(request);
}

export default scriptedWidget(render);
