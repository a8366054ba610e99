// One of the two panes: a menu of views, the view's switches, and the view.

import { answerView } from "./answer_view.js";
import { assemblyView } from "./assembly_view.js";
import { whyNot, whyNotInPage } from "./availability.js";
import { noBackEndView, turnOnBackEnd } from "./back_end.js";
import { comparisonView } from "./comparison_view.js";
import { dagView } from "./dag_view.js";
import { diffView } from "./diff_view.js";
import { button, checkbox, el, menu, messageView } from "./dom.js";
import { editsView } from "./edits_view.js";
import { factsView, hasOverlay } from "./facts_view.js";
import { blocksView, callGraphView, cfgView } from "./graph_views.js";
import { historyView } from "./history_view.js";
import { importsView } from "./imports_view.js";
import { partingView } from "./parting_view.js";
import { registersView } from "./registers_view.js";
import { remarksView } from "./remarks_view.js";
import { latestOnly } from "./request_cache.js";
import { scheduleView } from "./schedule_view.js";
import { sourceView } from "./source_view.js";
import { tableView } from "./table_view.js";
import { analysisView, irView, outputView } from "./text_views.js";
import { timingsView } from "./timings_view.js";
import { variablesView } from "./variables_view.js";
import { verdictView } from "./verdict_view.js";

/** @import { Scene, RenderedView, View } from "./types.js" */
/** @typedef {Omit<Scene, "options" | "memory" | "set">} SharedScene */

// How long a view that is slow to paint lets the other pane go first: a frame or two.
const HEAD_START_MILLISECONDS = 30;
const SCROLLING_BOXES = ":is(.px-body, .px-stack) > :is(.px-code, .px-scroll, .px-failure)";
const SECONDS_BEFORE_WAIT_IS_SHOWN = 2;
// Switches whose answers a page has only if it holds the whole run. See ../prefetch.py.
const NOT_IN_AN_EXTRACT = ["whole", "names", "changes"];
// The only views that have anything to show inside instruction selection.
const VIEWS_OF_DAGS = ["diff", "ir", "source", "dag", "history", "edits", "answer"];

/** @type {Record<string, View<any>>} */
const VIEWS = {
  diff: diffView,
  ir: irView,
  source: sourceView,
  cfg: cfgView,
  dag: dagView,
  domtree: blocksView("Dominator tree", "domtree", true),
  postdomtree: blocksView("Post-dominator tree", "postdomtree", true),
  callgraph: callGraphView,
  assembly: assemblyView,
  registers: registersView,
  schedule: scheduleView,
  comparison: comparisonView,
  parting: partingView,
  history: historyView,
  variables: variablesView,
  edits: editsView,
  facts: factsView,
  validate: verdictView,
  remarks: remarksView,
  output: outputView,
  analysis: analysisView,
  timings: timingsView,
  imports: importsView,
  answer: answerView,
};

/**
 * Asks a question that is given as one list.
 * @param {SharedScene} scene
 * @param {any[]} question
 */
const askFor = ({ ask }, [name, ...args]) => ask(name, ...args);

/**
 * Returns what to show in place of a view that has failed: the error or, if the function is not
 * there at this step, the reason for that.
 * @param {Scene} scene
 * @param {unknown} problem
 * @returns {RenderedView}
 */
function failureView(
  { stepRange: { absence, absentFrom: step, step: selectedStep }, go },
  problem,
) {
  const message = problem instanceof Error ? problem.message : String(problem);
  if (!absence) return { element: el("pre", "failure", message) };
  const element = el("div", "empty", el("p", "", absence));
  if (step !== null && step !== selectedStep?.number) {
    element.append(
      button(`Go to step ${step}`, "See the step at which that happens", () => go(step)),
    );
  }
  return { element };
}

/**
 * What a view shows, with a note if our own LLVM gave the answer about another LLVM's IR.
 * @param {RenderedView} shown
 * @param {Scene} scene
 * @param {View<any>} view
 * @param {unknown} answer
 * @returns {RenderedView}
 */
function withProbeNote(shown, scene, view, answer) {
  if (!answer || !view.isOurAnalysis) return shown;
  return { ...shown, note: [shown.note, scene.overview.probeNote].filter(Boolean).join(" ") };
}

/** One of the viewer's two panes: a menu of views, the chosen view's switches, and that view. */
export class Pane {
  /**
   * Builds an empty pane. `side` is "first" or "second".
   * @param {string} side
   * @param {string} name The view that it starts with.
   */
  constructor(side, name) {
    this.side = side;
    this.name = name;
    this.defaultName = name;
    /** The views by name: those above, and the tables that the kernel offers. */
    this.views = VIEWS;
    /** @type {Pick<Scene, "overview" | "session"> | null} What decides which views it offers. */
    this.menuContext = null;
    /** @type {SharedScene | null} */
    this.sharedScene = null;
    /** @type {RenderedView | null} */
    this.shown = null;
    /** The name of the view that drew `shown`. */
    this.shownName = "";
    /** @type {Record<string, Pick<Scene, "options" | "memory">>} What each view keeps. */
    this.viewState = {};
    this.queue = latestOnly();
    this.waitTimer = 0;
    /** The question whose answer is shown or awaited, and the subject of what is shown. */
    this.shownQuestion = "";
    this.subject = "";
    this.chooser = menu(`${side} view`, [], name, (viewName) => this.choose(viewName));
    this.controls = el("span", "controls", this.chooser);
    this.tools = el("span", "tools");
    this.note = el("div", "note");
    this.body = el("div", "body");
    const bar = el("div", "toolbar", this.controls, this.tools);
    this.element = el("section", `pane ${side}`, bar, this.note, this.body);
  }

  /**
   * Returns the shared scene together with the chosen view's own options and memory.
   * @param {SharedScene} sharedScene
   * @returns {Scene}
   */
  sceneFor(sharedScene) {
    const switches = Object.entries(this.view.switches);
    const options = Object.fromEntries(switches.map(([key, [, isOn]]) => [key, isOn]));
    this.viewState[this.name] ??= { options, memory: {} };
    const viewState = this.viewState[this.name];
    /** @type {Scene["set"]} */
    const set = (key, value) => {
      viewState.options[key] = value;
      this.refresh();
    };
    return { ...sharedScene, ...viewState, set };
  }

  /** The view that is chosen in the menu. */
  get view() {
    return this.views[this.name];
  }

  /**
   * Returns the view to show: the chosen one, its stand-in, or the reason why it has no answer.
   * @param {Scene} scene
   * @returns {View<any>}
   */
  viewOf(scene) {
    const { view } = this;
    if (view.needsBackEnd && !scene.overview.hasBackEnd) return noBackEndView;
    const reason = whyNotInPage(scene.overview, view) || (view.probe && whyNot(scene, view.probe));
    if (reason)
      return { ...view, question: () => null, subject: undefined, show: () => messageView(reason) };
    return view.standIn?.(scene) ?? view;
  }

  /** Whether the pane shows code in which a selected source line is highlighted. */
  get showsSource() {
    return !this.element.hidden && ["source", "ir", "assembly"].includes(this.name);
  }

  /**
   * Switches to the view that the user has picked in the menu, and gets it what it needs.
   * @param {string} name
   */
  choose(name) {
    this.open(name);
    if (this.sharedScene && this.view.needsBackEnd) turnOnBackEnd(this.sharedScene);
  }

  /**
   * Switches to the view of this name.
   * @param {string} name
   */
  open(name) {
    this.name = name;
    this.chooser.value = name;
    this.addSwitches();
    this.refresh();
  }

  /**
   * Switches to another view, which is drawn at the next `show`.
   * @param {string} name
   * @param {string} defaultName The view to fall back to in a run that lacks that one.
   */
  prepare(name, defaultName) {
    this.name = name;
    this.defaultName = defaultName;
    this.sharedScene = null;
    this.element.ariaBusy = "true";
    this.fillMenu();
  }

  /**
   * Fills the menu for a new run, and stops waiting for the old run's answers, which never come.
   * @param {SharedScene["overview"]} overview
   * @param {SharedScene["session"]} session
   */
  reset(overview, session) {
    this.queue = latestOnly();
    this.sharedScene = null;
    const tables = overview.tables.map((label) => [label, tableView(label)]);
    this.views = { ...VIEWS, ...Object.fromEntries(tables) };
    this.menuContext = { overview, session };
    this.fillMenu();
  }

  /** Lists in the menu the views that the run has. If the chosen one is not among them, it goes. */
  fillMenu() {
    if (!this.menuContext) return;
    const { overview, session } = this.menuContext;
    const views = Object.entries(this.views)
      .filter(([name]) => (overview.hasDags ? VIEWS_OF_DAGS.includes(name) : name !== "dag"))
      .filter(([, view]) => !view.needsSessionPart || session[view.needsSessionPart])
      .filter(([, view]) => overview.hasLink || !view.needsLink)
      .filter(([, view]) => overview.live || !view.needsKernel || whyNotInPage(overview, view))
      .filter(([, view]) => overview.hasBackEnd || !(overview.isInside && view.needsBackEnd))
      .filter(([, view]) => !(overview.isInside && view.needsWholeRun))
      .filter(([, view]) => overview.compared || overview.canPin || !view.needsComparison);
    // The DAG takes the place of the CFG, and gives it back.
    const choices = [this.name, this.defaultName, overview.hasDags ? "dag" : "cfg"];
    this.name = choices.find((choice) => views.some(([name]) => name === choice)) ?? this.name;
    const options = views.map(([name, view]) => {
      const { label, probe, needsBackEnd } = view;
      // A view with no answer is greyed. It can still be chosen, to read why.
      const lacksBackEnd = needsBackEnd && !overview.hasBackEnd;
      const reason = overview.whyNot[lacksBackEnd ? "back_end" : (probe ?? "")] ?? "";
      const title = whyNotInPage(overview, view) || reason;
      const option = new Option(label, name);
      option.title = title;
      option.className = title ? "px-faint" : "";
      return option;
    });
    this.chooser.replaceChildren(...options);
    this.chooser.value = this.name;
  }

  /** Replaces the controls beside the menu with those of the chosen view. */
  addSwitches() {
    if (!this.sharedScene) return;
    const scene = this.sceneFor(this.sharedScene);
    const view = this.view;
    const boxes = Object.entries(view.switches)
      .filter(([key]) => scene.overview.all || !NOT_IN_AN_EXTRACT.includes(key))
      .filter(([key]) => scene.stepRange.step || !view.stepSwitches?.includes(key))
      .map(([key, [label]]) => checkbox(label, scene.options[key], (isOn) => scene.set(key, isOn)));
    const controls = [...boxes, ...(view.choices?.(scene) ?? [])];
    const oldControls = [...this.controls.children].slice(1);
    // A view may give the same controls again. One that is open, or has the focus, then stays so.
    const isSame = controls.every((control, index) => control === oldControls[index]);
    if (isSame && controls.length === oldControls.length) return;
    for (const old of oldControls) old.remove();
    this.controls.append(...controls);
  }

  /**
   * Shows the chosen view for newly selected steps.
   * @param {SharedScene} sharedScene
   */
  show(sharedScene) {
    const isFirst = !this.sharedScene;
    this.sharedScene = sharedScene;
    if (isFirst) this.addSwitches();
    this.refresh();
  }

  /**
   * Asks for what would be shown of another step.
   * @param {SharedScene} sharedScene
   */
  async fetchAhead(sharedScene) {
    const { view } = this;
    const scene = this.sceneFor(sharedScene);
    if (view.needsBackEnd && !scene.overview.hasBackEnd) return;
    if (view.isSlowToAnswer || this.element.hidden || hasOverlay(scene)) return;
    const question = view.question(scene);
    // If it fails, the pane says so when that step is shown.
    if (question) await askFor(sharedScene, question).catch(() => {});
  }

  /**
   * Highlights a new selection, or asks again if the view's question depends on it.
   * @param {Element | null} origin The view in which the selection was made.
   */
  followSelection(origin) {
    const scene = this.sharedScene && this.sceneFor(this.sharedScene);
    if (scene && JSON.stringify(this.viewOf(scene).question(scene)) !== this.shownQuestion)
      this.refresh();
    else this.shown?.mark?.(!this.element.contains(origin));
  }

  /**
   * Redraws the view if it shows a part of the Explorer that has changed.
   * @param {keyof Scene["session"]} part
   */
  followSession(part) {
    const isShown = this.view.needsSessionPart === part || this.view.readsSessionPart === part;
    if (Object.values(this.views).some((view) => view.needsSessionPart === part)) this.fillMenu();
    if (!isShown) return;
    this.subject = "";
    this.addSwitches();
    this.refresh();
  }

  /** Notes that a hidden pane waits for nothing, and drops what another view has left in it. */
  idleWhileHidden() {
    this.element.ariaBusy = "false";
    if (this.shownName === this.name) return;
    this.shown?.removed?.();
    this.shown = null;
    this.subject = "";
    for (const part of [this.note, this.tools, this.body]) part.replaceChildren();
  }

  /** Asks the view's question and shows the answer, unless that is on screen already. */
  refresh() {
    if (this.element.hidden) this.idleWhileHidden();
    if (!this.sharedScene || this.element.hidden) return;
    const scene = this.sceneFor(this.sharedScene);
    const view = this.viewOf(scene);
    const question = view.question(scene);
    this.shownQuestion = JSON.stringify(question);
    const viewSubject = view.subject?.(scene);
    const subject = viewSubject
      ? `${scene.overview.run} ${scene.showsSymbols} ${this.shownQuestion} ${viewSubject}`
      : "";
    if (subject && subject === this.subject) return;
    this.subject = "";
    this.startWaiting(view.doing ?? "Working");
    this.queue(async (isStale) => {
      try {
        const answer = question && (await askFor(scene, question));
        if (view.isSlowToPaint)
          await new Promise((done) => setTimeout(done, HEAD_START_MILLISECONDS));
        if (isStale()) return;
        this.replace(() => withProbeNote(view.show(scene, answer), scene, view, answer));
        this.subject = subject;
      } catch (problem) {
        if (!isStale()) this.replace(() => failureView(scene, problem));
      }
    });
  }

  /**
   * Marks the pane as busy. After two seconds, it says above the view what it is `doing`, and for
   * how long.
   * @param {string} doing
   */
  startWaiting(doing) {
    this.element.ariaBusy = "true";
    clearInterval(this.waitTimer);
    let seconds = 0;
    this.waitTimer = setInterval(() => {
      if (!this.element.isConnected) clearInterval(this.waitTimer);
      if (++seconds >= SECONDS_BEFORE_WAIT_IS_SHOWN)
        this.note.textContent = `${doing}: ${seconds} s`;
    }, 1000);
  }

  /**
   * Replaces what the pane shows with what `make` returns, and keeps the focus in its place.
   * @param {() => RenderedView} make
   */
  replace(make) {
    const hadFocus = [this.body, this.tools].some((part) => part.contains(document.activeElement));
    const label = this.tools.contains(document.activeElement) && document.activeElement?.ariaLabel;
    this.shown?.removed?.();
    this.shown = null;
    clearInterval(this.waitTimer);
    const shown = make();
    this.shown = shown;
    this.shownName = this.name;
    // What is there already stays if the rest cannot be had.
    shown.more?.then(
      () => {
        if (this.shown === shown) this.refresh();
      },
      () => {},
    );
    this.note.textContent = this.shown.note ?? "";
    this.tools.replaceChildren(...(this.shown.tools ?? []));
    // A table is the same element each time, and keeps its place and its focus if it is left alone.
    if (this.body.firstChild !== shown.element) this.body.replaceChildren(shown.element);
    // The keyboard can scroll only what can have the focus.
    for (const box of this.body.querySelectorAll(SCROLLING_BOXES))
      box.setAttribute("tabindex", "0");
    this.shown.placed?.();
    this.shown.mark?.(false);
    this.element.ariaBusy = "false";
    // So that a picture's keys, or a menu's, go on working.
    if (!hadFocus || this.body.contains(document.activeElement)) return;
    const target = label
      ? this.tools.querySelector(`[aria-label="${label}"]`)
      : this.body.querySelector("[tabindex]");
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
  }
}
