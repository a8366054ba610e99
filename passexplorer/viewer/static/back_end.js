// What a view of machine code shows for a run that has none, and how that turns the back end on.

import { button, el, messageView } from "./dom.js";

/** @import { Scene, View } from "./types.js" */

/**
 * Asks the Explorer to turn the back end on, if this run lacks it and the Explorer can do that.
 * @param {Pick<Scene, "overview" | "act">} scene
 */
export function turnOnBackEnd({ overview, act }) {
  if (!overview.hasBackEnd && !overview.whyNot.back_end) act("back_end");
}

/**
 * The view that takes the place of one that needs the back end, in a run without it. Showing it
 * changes nothing, so that Undo can bring such a run back.
 * @type {View<any>}
 */
export const noBackEndView = {
  label: "",
  switches: {},
  question: () => null,
  show(scene) {
    const reason = scene.overview.whyNot.back_end;
    if (reason) return messageView(reason);
    const turnOn = button("Turn the back end on", "Run again with code generation", () =>
      turnOnBackEnd(scene),
    );
    return { element: el("div", "empty", el("p", "", "This run made no machine code."), turnOn) };
  },
};
