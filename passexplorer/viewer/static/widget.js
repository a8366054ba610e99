// The entry point in a notebook: the viewer's host is the kernel. See widgets/viewer.py.

import { App } from "./app.js";
import { el } from "./dom.js";

/** @import { Answer, Message, Overview, Selected } from "./protocol.js" */

/**
 * What is used here of anywidget's model.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(message: Message) => void} send
 * @property {(event: string, listener: (message: any) => void) => void} on
 */

/** @param {{model: Model, el: HTMLElement}} context */
function render({ model, el: place }) {
  /** @type {Map<string, ((answer: Answer) => void)[]>} */
  const waiting = new Map();
  let run = 0;
  const app = new App({
    ask: (question, about) =>
      new Promise((resolve) => {
        // What was under way for an earlier run stops here.
        if (about !== run) return;
        const key = JSON.stringify(question);
        waiting.set(key, [...(waiting.get(key) ?? []), resolve]);
        model.send({ run, question });
      }),
    selected(step, name) {
      model.set("_selection", { run, step, function: name });
      model.save_changes();
    },
    skip: (step) => model.send({ run, skip: step }),
  });

  model.on("msg:custom", (/** @type {Required<Message>} */ reply) => {
    const key = JSON.stringify(reply.question);
    if (reply.run !== run) return;
    for (const resolve of waiting.get(key) ?? []) resolve(reply.answer);
    waiting.delete(key);
  });

  function update() {
    /** @type {Overview | null} */
    const overview = model.get("_overview");
    /** @type {Selected} */
    const selection = model.get("_selection");
    const shown = overview ? app.element : el("div", "nothing", "There is no run to show.");
    if (place.firstChild !== shown) place.replaceChildren(shown);
    if (overview && overview.run !== run) {
      run = overview.run;
      waiting.clear();
      const isFitting = selection.run === run;
      app.load(overview, isFitting ? selection.step : null, isFitting ? selection.function : null);
    } else if (overview && selection.run === run) {
      app.follow(selection.step, selection.function);
    }
  }
  // The two change together, but are announced one by one.
  for (const name of ["_overview", "_selection"]) {
    model.on(`change:${name}`, () => queueMicrotask(update));
  }
  update();
}

export default { render };
