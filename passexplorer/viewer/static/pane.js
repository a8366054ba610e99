// One of the two panes: a menu of views, the view's switches, and the view.

import { assemblyView } from "./assembly_view.js";
import { whyNot } from "./availability.js";
import { comparisonView } from "./comparison_view.js";
import { diffView } from "./diff_view.js";
import { button, checkbox, el, menu, saying } from "./dom.js";
import { editsView } from "./edits_view.js";
import { factsView, hasOverlay } from "./facts_view.js";
import { blocksView, callGraphView, cfgView } from "./graph_views.js";
import { historyView } from "./history_view.js";
import { registersView } from "./registers_view.js";
import { remarksView } from "./remarks_view.js";
import { latestOnly } from "./request_cache.js";
import { sourceView } from "./source_view.js";
import { tableView } from "./table_view.js";
import { analysisView, irView, outputView } from "./text_views.js";
import { timingsView } from "./timings_view.js";

/** @import { Scene, Shown, View } from "./types.js" */
/** @typedef {Omit<Scene, "options" | "memory" | "set">} Stage */

// Milliseconds: a frame or two.
const HEAD_START = 30;
const QUIET_SECONDS = 2;
// Switches whose answers a page has only if it holds the whole run. See ../prefetch.py.
const NOT_IN_AN_EXTRACT = ["whole", "names", "changes"];

/** @type {Record<string, View<any>>} */
const VIEWS = {
  diff: diffView,
  ir: irView,
  source: sourceView,
  cfg: cfgView,
  domtree: blocksView("Dominator tree", "domtree", true),
  postdomtree: blocksView("Post-dominator tree", "postdomtree", true),
  callgraph: callGraphView,
  assembly: assemblyView,
  registers: registersView,
  comparison: comparisonView,
  history: historyView,
  edits: editsView,
  facts: factsView,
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

/**
 * What to show where a view has failed. A function that has gone is no failure.
 * @param {Scene} scene
 * @param {unknown} problem
 * @returns {Shown}
 */
function failure({ moment: { absence, absentFrom: step, step: now }, go }, problem) {
  const words = problem instanceof Error ? problem.message : String(problem);
  if (!absence) return { element: el("pre", "failure", words) };
  const link =
    step !== null &&
    step !== now?.number &&
    button(`Go to step ${step}`, "See it happen", () => go(step));
  return { element: el("div", "empty", el("p", "", absence), link) };
}

/**
 * What a view shows, with a note if our own LLVM gave the answer about another LLVM's IR.
 * @param {Shown} shown
 * @param {Scene} scene
 * @param {View<any>} view
 * @param {unknown} answer
 * @returns {Shown}
 */
function withProbeNote(shown, scene, view, answer) {
  if (!answer || !view.isOurAnalysis) return shown;
  return { ...shown, note: [shown.note, scene.overview.probeNote].filter(Boolean).join(" ") };
}

export class Pane {
  /**
   * @param {string} side
   * @param {string} name The view that it starts with.
   */
  constructor(side, name) {
    this.side = side;
    this.name = this.home = name;
    /** The views by name: those above, and the tables that the kernel offers. */
    this.views = VIEWS;
    /** @type {Stage | null} */
    this.stage = null;
    /** @type {Shown | null} */
    this.shown = null;
    /** @type {Record<string, Pick<Scene, "options" | "memory">>} */
    this.kept = {};
    this.queue = latestOnly();
    this.clock = 0;
    /** The question whose answer is shown or awaited, and the subject of what is shown. */
    this.asked = "";
    this.subject = "";
    this.chooser = menu(`${side} view`, [], name, (own) => this.open(own));
    this.controls = el("span", "controls", this.chooser);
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
    const switches = Object.entries(this.view.switches);
    const options = Object.fromEntries(switches.map(([key, [, on]]) => [key, on]));
    this.kept[this.name] ??= { options, memory: {} };
    const kept = this.kept[this.name];
    /** @type {Scene["set"]} */
    const set = (key, value) => {
      kept.options[key] = value;
      this.refresh();
    };
    return { ...stage, ...kept, set };
  }

  get view() {
    return this.views[this.name];
  }

  /**
   * The view that is shown: the chosen one, its stand-in, or the reason why it has no answer.
   * @param {Scene} scene
   * @returns {View<any>}
   */
  viewOf(scene) {
    const { view } = this;
    const reason = view.probe && whyNot(scene, view.probe);
    if (reason)
      return { ...view, question: () => null, subject: undefined, show: () => saying(reason) };
    return view.standIn?.(scene) ?? view;
  }

  get showsSource() {
    return !this.element.hidden && ["source", "ir", "assembly"].includes(this.name);
  }

  /** @param {string} name */
  open(name) {
    this.chooser.value = this.name = name;
    this.addSwitches();
    this.refresh();
  }

  /**
   * Takes up a new trace, whose answers to the old one's questions will never come.
   * @param {Stage["overview"]} overview
   */
  reset(overview) {
    this.queue = latestOnly();
    this.stage = null;
    const tables = overview.tables.map((label) => [label, tableView(label)]);
    this.views = { ...VIEWS, ...Object.fromEntries(tables) };
    const views = Object.entries(this.views)
      .filter(([, view]) => overview.live || !view.needsKernel)
      .filter(([, view]) => overview.hasBackEnd || !view.needsBackEnd)
      .filter(([, view]) => !(overview.isInside && view.needsWholeRun))
      .filter(([, view]) => overview.pinned || !view.needsPinned);
    if (!views.some(([name]) => name === this.name)) this.name = this.home;
    const options = views.map(([name, { label, probe }]) => {
      // A view with no answer is greyed. It can still be chosen, to read why.
      const title = overview.whyNot[probe ?? ""] ?? "";
      return Object.assign(new Option(label, name), { title, className: title ? "px-faint" : "" });
    });
    this.chooser.replaceChildren(...options);
    this.chooser.value = this.name;
  }

  addSwitches() {
    if (!this.stage) return;
    const scene = this.sceneFor(this.stage);
    const view = this.view;
    const boxes = Object.entries(view.switches)
      .filter(([key]) => scene.overview.all || !NOT_IN_AN_EXTRACT.includes(key))
      .map(([key, [label]]) => checkbox(label, scene.options[key], (on) => scene.set(key, on)));
    for (const old of [...this.controls.children].slice(1)) old.remove();
    this.controls.append(...boxes, ...(view.choices?.(scene) ?? []));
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
    const [view, scene] = [this.view, this.sceneFor(stage)];
    const isWorthIt = !view.costly && !this.element.hidden && !hasOverlay(scene);
    const question = isWorthIt && view.question(scene);
    // If it fails, the pane says so when that step is shown.
    if (question) await askFor(stage, question).catch(() => {});
  }

  /** @param {Element | null} origin The view in which the selection was made. */
  followSelection(origin) {
    const scene = this.stage && this.sceneFor(this.stage);
    if (scene && JSON.stringify(this.viewOf(scene).question(scene)) !== this.asked) this.refresh();
    else this.shown?.mark?.(!this.element.contains(origin));
  }

  refresh() {
    if (!this.stage || this.element.hidden) return;
    const scene = this.sceneFor(this.stage);
    const view = this.viewOf(scene);
    const question = view.question(scene);
    this.asked = JSON.stringify(question);
    const own = view.subject?.(scene);
    const subject = own ? `${scene.overview.run} ${scene.showsSymbols} ${this.asked} ${own}` : "";
    if (subject && subject === this.subject) return;
    this.subject = "";
    this.startWaiting(view.doing ?? "Working");
    this.queue(async (isStale) => {
      try {
        const answer = question && (await askFor(scene, question));
        if (view.heavy) await new Promise((done) => setTimeout(done, HEAD_START));
        if (isStale()) return;
        this.replace(() => withProbeNote(view.show(scene, answer), scene, view, answer));
        this.subject = subject;
      } catch (problem) {
        if (!isStale()) this.replace(() => failure(scene, problem));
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
    const label = this.tools.contains(document.activeElement) && document.activeElement?.ariaLabel;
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
    // So that a picture's keys, or a menu's, go on working.
    const again = label ? `[aria-label="${label}"]` : "[tabindex]";
    const target = hadFocus && (label ? this.tools : this.body).querySelector(again);
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  }
}
