// The entry point of an Explorer's overview, whose host is the kernel. See widgets/project_overview.py.

import { button, el, iconButton } from "./dom.js";
import { fitHeight, fullScreenButton } from "./fit.js";
import { KernelWatch } from "./kernel_watch.js";
import { ProjectOverview } from "./project_overview.js";
import { scriptedWidget } from "./scripted.js";

/** @import { FoundRows, ProjectMessage, ProjectSpot, ProjectStatus, RowQuery } from "./protocol.js" */
/** @import { Model } from "./types.js" */

/** Sends the kernel an overview's queries and actions, and warns if it does not answer. */
class ProjectKernel {
  /**
   * Starts to listen to the kernel.
   * @param {Model<ProjectMessage>} model
   */
  constructor(model) {
    this.model = model;
    this.warning = el("div", "warning");
    this.warning.role = "alert";
    /** @type {Map<string, (reply: ProjectMessage) => void>} Who waits for each request's reply. */
    this.waiting = new Map();
    this.isCutOff = false;
    const status = () => {
      const kernel = model.widget_manager?.kernel;
      return kernel === null || this.isCutOff ? "dead" : kernel?.status;
    };
    const warn = (/** @type {string} */ text) => this.warning.replaceChildren(text);
    this.watch = new KernelWatch(() => this.send({ request: "" }), status, warn);
    model.on("msg:custom", (/** @type {ProjectMessage} */ reply) => {
      this.watch.stopWaiting();
      this.waiting.get(reply.request)?.(reply);
      this.waiting.delete(reply.request);
    });
  }

  /**
   * Sends a message. That throws once the front end knows that the kernel has gone.
   * @param {ProjectMessage} message
   */
  send(message) {
    try {
      this.model.send(message);
    } catch {
      this.isCutOff = true;
    }
  }

  /**
   * Has the kernel do something to the project.
   * @param {string} action
   * @param {...ProjectSpot} given
   */
  act(action, ...given) {
    this.send({ request: "", action, given });
    this.watch.expectReply();
  }

  /**
   * Returns the kernel's answers to some queries.
   * @param {RowQuery[]} queries
   * @returns {Promise<FoundRows[]>}
   */
  find(queries) {
    /** @type {Record<string, FoundRows>} A kernel that is running cells answers nothing. */
    const sentAhead = Object.fromEntries(
      this.model
        .get("_contents")
        .answers.map((/** @type {[RowQuery, FoundRows]} */ [query, found]) => [
          keyOfQuery(query),
          found,
        ]),
    );
    const known = queries.map((query) => sentAhead[keyOfQuery(query)]);
    if (known.every(Boolean)) return Promise.resolve(known);
    // Every display of the widget hears each reply.
    const request = Math.random().toString(36);
    this.send({ request, queries });
    this.watch.expectReply();
    return new Promise((resolve, reject) =>
      this.waiting.set(request, ({ found, error }) =>
        found ? resolve(found) : reject(new Error(error)),
      ),
    );
  }
}

/**
 * Returns a text that is the same for equal queries.
 * @param {RowQuery} query
 */
function keyOfQuery({ table, scope, text, sort, count }) {
  return JSON.stringify([table, scope, text, sort, count]);
}

/**
 * Adds the Explorer's buttons and status to an overview. Returns the function that updates them.
 * @param {ProjectOverview} overview
 * @param {ProjectKernel} kernel
 */
function addStatus(overview, kernel) {
  const text = el("span", "project-status");
  text.role = "status";
  const bar = el("progress", "project-progress");
  bar.ariaLabel = "Progress";
  const cancel = button("Cancel", "Stop, and keep what is done", () => kernel.act("cancel"));
  const compile = button("", "Compile the files that are new or have changed on disk", () =>
    kernel.act("compile"),
  );
  const back = button("", "Go back to the trace that is open", () => kernel.act("leave"));
  overview.tools.append(text, bar, cancel, compile, back, fullScreenButton());
  const errorText = el("pre", "crash");
  errorText.tabIndex = 0;
  const dismiss = iconButton("Hide this error", "M4 4l8 8M12 4l-8 8", () => kernel.act("dismiss"));
  const error = el("div", "project-error", errorText, dismiss);
  error.role = "alert";
  const unsaved = el("div", "note");
  overview.bars.append(kernel.warning, error, unsaved);
  return (/** @type {ProjectStatus} */ status) => {
    text.textContent = text.title = status.text;
    bar.hidden = cancel.hidden = !status.isWorking;
    if (status.fractionDone === null) bar.removeAttribute("value");
    else bar.value = status.fractionDone;
    compile.hidden = status.isWorking;
    compile.textContent = status.isIncomplete ? "Compile the rest" : "Compile again";
    back.hidden = !status.openFile;
    back.textContent = `${status.openFile.split("/").at(-1)} ›`;
    error.hidden = !status.error;
    errorText.textContent = status.error;
    const names = status.unsavedFiles.join(", ");
    unsaved.textContent = names && `These numbers lack your edits that are not saved: ${names}.`;
  };
}

/**
 * Keeps the focus in whichever of the overview and the viewer is on screen, once it was in either.
 * @param {HTMLElement} overview
 */
function handOverFocus(overview) {
  /** @type {HTMLElement} */
  let lastFocused = overview;
  let isShown = true;
  const follow = (/** @type {Element} */ explorer) => {
    const wasShown = isShown;
    isShown = explorer.matches(".px-on-overview");
    if (isShown === wasShown || !explorer.contains(document.activeElement)) return;
    const back = overview.contains(lastFocused) ? lastFocused : overview;
    const next = isShown ? back : explorer.querySelector(".px-viewer");
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  };
  overview.addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement) lastFocused = target;
  });
  // By the time that it has the focus, it is in its Explorer.
  const watchExplorer = () => {
    const explorer = overview.closest(".px-explorer");
    if (!explorer) return;
    new MutationObserver(() => follow(explorer)).observe(explorer, { attributeFilter: ["class"] });
  };
  overview.addEventListener("focusin", watchExplorer, { once: true });
}

/**
 * Draws the overview. Returns a function that disconnects it.
 * @param {{model: Model<ProjectMessage>, el: HTMLElement}} context
 */
function render({ model, el: container }) {
  if (!model.hasKernel) return;
  const kernel = new ProjectKernel(model);
  const overview = new ProjectOverview({
    find: (queries) => kernel.find(queries),
    open: (spot) => kernel.act("open", spot),
  });
  const showStatus = addStatus(overview, kernel);
  handOverFocus(overview.element);
  const takeStatus = () => showStatus(model.get("_status"));
  const takeContents = () => overview.load(model.get("_contents").summary);
  model.on("change:_status", takeStatus);
  model.on("change:_contents", takeContents);
  container.append(overview.element);
  fitHeight(overview.element);
  takeStatus();
  takeContents();
  return () => kernel.watch.stopWaiting();
}

export default scriptedWidget(render);
