// One of the two panes: a menu of views, the view's switches, and the view.

import { diffView } from "./diff_view.js";
import { checkbox, el, menu } from "./dom.js";
import { blocksView, callGraphView } from "./graph_views.js";
import { historyView } from "./history_view.js";
import { assemblyView, registersView } from "./machine_views.js";
import { latestOnly } from "./request_cache.js";
import { remarksView, timingsView } from "./table_views.js";
import { analysisView, irView, outputView, sourceView } from "./text_views.js";

/** @import { Scene, Shown, View } from "./types.js" */
/** @typedef {Omit<Scene, "options" | "memory">} Stage */

// Milliseconds: a frame or two.
const HEAD_START = 30;
const QUIET_SECONDS = 2;

/** @type {Record<string, View<any>>} */
const VIEWS = {
  diff: diffView,
  ir: irView,
  source: sourceView,
  cfg: blocksView("CFG", "cfg", false),
  domtree: blocksView("Dominator tree", "domtree", true),
  postdomtree: blocksView("Post-dominator tree", "postdomtree", true),
  callgraph: callGraphView,
  assembly: assemblyView,
  registers: registersView,
  history: historyView,
  remarks: remarksView,
  output: outputView,
  analysis: analysisView,
  timings: timingsView,
};

/**
 * @param {Stage} stage
 * @param {any[]} question
 */
const askFor = ({ ask }, [name, ...given]) => ask(name, ...given);

export class Pane {
  /**
   * @param {string} side
   * @param {string} name The view that it starts with.
   */
  constructor(side, name) {
    this.side = side;
    this.name = name;
    /** @type {Stage | null} */
    this.stage = null;
    /** @type {Shown | null} */
    this.shown = null;
    /** @type {Record<string, Pick<Scene, "options" | "memory">>} */
    this.kept = {};
    this.queue = latestOnly();
    this.clock = 0;
    this.controls = el("span", "controls");
    this.tools = el("span", "tools");
    this.note = el("div", "note");
    this.body = el("div", "body");
    const bar = el("div", "toolbar", this.controls, this.tools);
    this.element = el("section", `pane ${side}`, bar, this.note, this.body);
  }

  /**
   * @param {Stage} stage
   * @returns {Scene}
   */
  sceneFor(stage) {
    const switches = Object.entries(VIEWS[this.name].switches);
    const options = Object.fromEntries(switches.map(([key, [, on]]) => [key, on]));
    this.kept[this.name] ??= { options, memory: {} };
    return { ...stage, ...this.kept[this.name] };
  }

  /**
   * Takes up a new trace, whose answers to the old one's questions will never come.
   * @param {Stage["overview"]} overview
   */
  reset(overview) {
    this.queue = latestOnly();
    this.stage = null;
    /** @type {[string, string][]} */
    const views = Object.entries(VIEWS)
      .filter(([, view]) => overview.live || !view.needsKernel)
      .filter(([, view]) => overview.hasBackEnd || !view.needsBackEnd)
      .map(([name, view]) => [name, view.label]);
    if (!views.some(([name]) => name === this.name)) this.name = "ir";
    const chooser = menu(`${this.side} view`, views, this.name, (name) => {
      this.name = name;
      this.addSwitches();
      this.refresh();
    });
    this.controls.replaceChildren(chooser);
  }

  addSwitches() {
    if (!this.stage) return;
    const scene = this.sceneFor(this.stage);
    /** @type {(key: string, value: unknown) => void} */
    const set = (key, value) => {
      scene.options[key] = value;
      this.refresh();
    };
    const view = VIEWS[this.name];
    const boxes = Object.entries(view.switches)
      .filter(([key]) => key !== "whole" || scene.overview.all)
      .map(([key, [label]]) => checkbox(label, scene.options[key], (on) => set(key, on)));
    for (const old of [...this.controls.children].slice(1)) old.remove();
    this.controls.append(...boxes, ...(view.choices?.(scene, set) ?? []));
  }

  /** @param {Stage} stage */
  show(stage) {
    const isFirst = !this.stage;
    this.stage = stage;
    if (isFirst) this.addSwitches();
    this.refresh();
  }

  /**
   * Asks for what would be shown of another step.
   * @param {Stage} stage
   */
  async fetchAhead(stage) {
    const view = VIEWS[this.name];
    const question = !view.costly && !this.element.hidden && view.question(this.sceneFor(stage));
    // If it fails, the pane says so when that step is shown.
    if (question) await askFor(stage, question).catch(() => {});
  }

  /** @param {Element | null} origin The view in which the selection was made. */
  followSelection(origin) {
    if (VIEWS[this.name].followsSelection) this.refresh();
    else this.shown?.mark?.(!this.element.contains(origin));
  }

  refresh() {
    if (!this.stage || this.element.hidden) return;
    const view = VIEWS[this.name];
    const scene = this.sceneFor(this.stage);
    this.startWaiting(view.doing ?? "Working");
    this.queue(async (isStale) => {
      try {
        const question = view.question(scene);
        const answer = question && (await askFor(scene, question));
        if (view.heavy) await new Promise((done) => setTimeout(done, HEAD_START));
        if (!isStale()) this.replace(() => view.show(scene, answer));
      } catch (problem) {
        const words = problem instanceof Error ? problem.message : String(problem);
        if (!isStale()) this.replace(() => ({ element: el("pre", "failure", words) }));
      }
    });
  }

  /**
   * A wait of over two seconds is counted off above the view.
   * @param {string} doing
   */
  startWaiting(doing) {
    this.element.ariaBusy = "true";
    clearInterval(this.clock);
    let seconds = 0;
    this.clock = setInterval(() => {
      if (!this.element.isConnected) clearInterval(this.clock);
      if (++seconds >= QUIET_SECONDS) this.note.textContent = `${doing}: ${seconds} s`;
    }, 1000);
  }

  /** @param {() => Shown} make */
  replace(make) {
    const hadFocus = [this.body, this.tools].some((part) => part.contains(document.activeElement));
    this.shown?.removed?.();
    this.shown = null;
    clearInterval(this.clock);
    const shown = make();
    this.shown = shown;
    // What is there already stays if the rest cannot be had.
    shown.more?.then(
      () => this.shown === shown && this.refresh(),
      () => {},
    );
    this.note.textContent = this.shown.note ?? "";
    this.tools.replaceChildren(...(this.shown.tools ?? []));
    this.body.replaceChildren(this.shown.element);
    this.shown.placed?.();
    this.shown.mark?.(false);
    this.element.ariaBusy = "false";
    // Otherwise the next key would go to the notebook.
    if (hadFocus) {
      const target = this.body.querySelector("[tabindex]") ?? this.shown.element;
      target.setAttribute("tabindex", "0");
      if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    }
  }
}
