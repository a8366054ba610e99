// The entry point in a notebook: the viewer's host is the kernel. See widgets/viewer.py.

import { App } from "./app.js";
import { el } from "./dom.js";
import { connectDraft } from "./draft.js";
import { fitHeight } from "./fit.js";
import { KernelWatch } from "./kernel_watch.js";
import { pollWhenAsked } from "./polling.js";
import { SESSION_PARTS } from "./protocol.js";
import { scriptedWidget } from "./scripted.js";

/** @import { Answer, Message, Overview, Poll, Selected, SessionParts } from "./protocol.js" */
/** @import { Model } from "./types.js" */

const NOTHING_SELECTED = { step: null, anchor: null, function: null, isWholeRun: true };

/**
 * Draws the viewer, and hides its still picture. Returns a function that undoes both.
 * A widget that comes from a notebook's saved state has no kernel, and must not look alive.
 * @param {{model: Model<Message | Poll>, el: HTMLElement}} context
 */
function render({ model, el: container }) {
  if (!model.hasKernel) {
    container.append(el("div", "nothing dead", "This widget has no kernel. Run its cell."));
    return;
  }
  const hideStandIn = `.px-for-${model.id}, .jp-OutputArea-child:has(.px-for-${model.id}) { display: none }`;
  const style = document.head.appendChild(el("style", "", hideStandIn));
  const stopViewer = showViewer(model, container);
  const stopPolling = model.get("_polls") ? pollWhenAsked(model) : undefined;
  return () => {
    style.remove();
    stopPolling?.();
    stopViewer();
  };
}

/**
 * Puts the viewer in an element, connected to the kernel. Returns a function that disconnects it.
 * @param {Model<Message>} model
 * @param {HTMLElement} container
 */
function showViewer(model, container) {
  /** @type {Map<string, ((answer: Answer) => void)[]>} Who waits for an answer, by question. */
  const waiting = new Map();
  let run = 0;
  let isCutOff = false;
  const status = () => {
    const kernel = model.widget_manager?.kernel;
    return kernel === null || isCutOff ? "dead" : kernel?.status;
  };
  /** @param {() => void} send It throws once the front end knows that the kernel has gone. */
  const sendIfAlive = (send) => {
    try {
      send();
    } catch {
      isCutOff = true;
    }
  };
  const watch = new KernelWatch(
    () => sendIfAlive(() => model.send({ run })),
    status,
    (warning) => app.renderer.warn(warning),
  );
  /** @param {() => void} send */
  const sendAndWatch = (send) => {
    sendIfAlive(send);
    watch.expectReply();
  };
  const app = new App({
    ask: (question, askedRun) =>
      new Promise((resolve) => {
        // What was under way for an earlier run stops here.
        if (askedRun !== run) return;
        const key = JSON.stringify(question);
        waiting.set(key, [...(waiting.get(key) ?? []), resolve]);
        sendAndWatch(() => model.send({ run, question }));
      }),
    selected: (choice) =>
      sendAndWatch(() => {
        model.set("_selection", { run, ...choice });
        model.save_changes();
      }),
    act: (action, ...given) => sendAndWatch(() => model.send({ run, action, given })),
  });
  fitHeight(app.element);

  model.on("msg:custom", (/** @type {Message | Poll} */ reply) => {
    if ("poll" in reply) return;
    if (reply.place) app.selection.choose(null, { place: reply.place });
    if (reply.view) return app.openView(reply.view);
    if (!reply.answer) return watch.stopWaiting();
    const key = JSON.stringify(reply.question);
    if (reply.run !== run) return;
    for (const resolve of waiting.get(key) ?? []) resolve(reply.answer);
    waiting.delete(key);
  });

  /** Shows the kernel's run and selection. */
  function update() {
    /** @type {Overview | null} */
    const overview = model.get("_overview");
    /** @type {Selected} */
    const selection = model.get("_selection");
    const shown = overview ? app.element : el("div", "nothing", "There is no run to show.");
    if (container.firstChild !== shown) container.replaceChildren(shown);
    if (overview && overview.run !== run) {
      run = overview.run;
      waiting.clear();
      app.load(overview, selection.run === run ? selection : NOTHING_SELECTED);
    } else if (overview && selection.run === run) {
      app.followKernel(selection);
    }
  }
  connectDraft(model, app.host.act);
  for (const name of /** @type {(keyof SessionParts)[]} */ (SESSION_PARTS)) {
    const takePart = () => app.takeSessionPart(name, model.get(`_part_${name}`));
    model.on(`change:_part_${name}`, takePart);
    takePart();
  }
  const takeMarks = () => app.verdicts.takeFromKernel(model.get("_verdict_marks"));
  model.on("change:_verdict_marks", takeMarks);
  takeMarks();
  // The two change together, but are announced one by one.
  for (const name of ["_overview", "_selection"]) {
    model.on(`change:${name}`, () => queueMicrotask(update));
  }
  update();
  // An Explorer of a function's comparison opens on that, in the wider pane.
  if (model.get("_part_parting") && model.get("_overview"))
    app.panes.ensureOpen("parting", [app.panes.all[1].name]);

  // The Explorer's other controls need the kernel as much.
  const watchOtherControls = (/** @type {Event} */ { target }) => {
    const box = container.closest(".px-explorer");
    if (target instanceof Node && box?.contains(target) && !container.contains(target))
      watch.expectReply();
  };
  const listening = new AbortController();
  for (const name of ["click", "change"]) {
    document.addEventListener(name, watchOtherControls, {
      capture: true,
      signal: listening.signal,
    });
  }
  return () => {
    listening.abort();
    watch.stopWaiting();
  };
}

export default scriptedWidget(render);
