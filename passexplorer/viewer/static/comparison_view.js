// The view "What changed": how this run differs from the pinned one, or else from the run before.

import { codeBox, codeLine, keepScrollPosition } from "./code.js";
import { comparedDiffBox, detailOf, detailView, showPair } from "./comparison_detail.js";
import { functionsTableView, stepsTableView } from "./comparison_tables.js";
import { button, checkbox, el, messageView } from "./dom.js";
import { tokensOf } from "./tokens.js";

/** @import { ResultDiff, StepPair } from "./protocol.js" */
/** @import { RenderedView, Scene, View } from "./types.js" */
/** @typedef {"ir" | "assembly" | "steps" | "functions"} ComparedPart */

// In a larger module, the diff of the shown function comes first, and the rest follows.
const MOST_FUNCTIONS_AT_ONCE = 12;
const MOST_LINKED_PASSES = 12;

/**
 * Returns the part of the comparison to show: the chosen one, if these two runs have it.
 * @param {Scene} scene
 * @returns {ComparedPart}
 */
function partToShow({ options, overview: { compared } }) {
  if (compared?.whyNoResult) return "steps";
  if (options.part === "assembly" && !compared?.hasAssembly) return "ir";
  return options.part ?? "ir";
}

/**
 * Returns the question for the diff of the results.
 * @param {Scene} scene
 * @param {boolean} isOfAll Whether it is of all functions, if the user has chosen none.
 * @returns {import("./protocol.js").QuestionOf<"result_diff">}
 */
function resultQuestion(scene, isOfAll) {
  const { filter, stepRange, options } = scene;
  // The selected step's function is no concern of this view, which stays as the user steps.
  const first = filter ?? (stepRange.step ? null : stepRange.focus);
  const kind = partToShow(scene) === "assembly" ? "assembly" : "ir";
  const showsMetadata = kind === "ir" && Boolean(options.metadata);
  return ["result_diff", kind, isOfAll ? filter : first, first, showsMetadata];
}

/**
 * Returns whether the diff of all functions is to be asked for now, and not after that of one.
 * @param {Scene} scene
 */
function isReadyForAll(scene) {
  const { overview, memory, filter, stepRange } = scene;
  if (filter || stepRange.step || !overview.live) return true;
  if (overview.functions.length <= MOST_FUNCTIONS_AT_ONCE) return true;
  return memory.fetched === `${overview.run} ${resultQuestion(scene, true)}`;
}

/**
 * Returns a link for each pass that has steps among these. It leads to the first of them.
 * @param {Scene} scene
 * @param {StepPair[]} pairs
 */
function passLinks(scene, pairs) {
  const focus = scene.stepRange.focus;
  const names = [...new Set(pairs.map(([, , name]) => name))];
  return names.slice(0, MOST_LINKED_PASSES).map((name) => {
    const pairsOfPass = pairs.filter(([, , passName]) => passName === name);
    const pair = pairsOfPass.find(([, , , , , , , owner]) => owner === focus) ?? pairsOfPass[0];
    const [, later, , where, effect] = pair;
    const hasStarted = effect === "started" && later !== null;
    const tooltip = hasStarted
      ? `Go to step ${later}, ${name} on ${where}`
      : `See what ${name} did to ${where} in ${scene.overview.compared?.name}`;
    const link = button(name, tooltip, () =>
      hasStarted ? scene.go(later) : showPair(scene, pair),
    );
    link.className = "px-pass-link";
    return link;
  });
}

/**
 * Returns the line of steps that stopped or started changing the IR, which is filled in later.
 * @param {Scene} scene
 */
function oneSidedLine(scene) {
  const line = el("div", "one-sided");
  /** @param {StepPair[]} pairs */
  const fill = (pairs) => {
    if (!pairs.length) return line.append("No step started or stopped changing the code.");
    for (const [effect, label] of Object.entries({ stopped: "Stopped", started: "Started" })) {
      const links = passLinks(
        scene,
        pairs.filter(([, , , , pairEffect]) => pairEffect === effect),
      );
      const badge = el("span", "badge", label);
      badge.dataset.word = effect;
      badge.title = `Steps that ${effect} changing the IR`;
      if (links.length) line.append(el("span", "passes", badge, ...links));
    }
    const all = button(`All ${pairs.length}`, "List the steps", () => scene.set("part", "steps"));
    all.className = "px-pass-link";
    line.append(all);
  };
  scene.ask("one_sided", scene.scope).then(fill, ({ message }) => line.append(message));
  return line;
}

/**
 * Returns a function's code as it is in both runs, below a sentence that says so.
 * @param {Scene} scene
 * @param {ResultDiff["unchanged"]} lines
 * @returns {RenderedView}
 */
function unchangedCode(scene, lines) {
  const [, kind, only, first, showsMetadata] = resultQuestion(scene, isReadyForAll(scene));
  const isAssembly = kind === "assembly";
  const what = isAssembly ? "assembly" : "IR";
  const subject = only ? `${what} of ${scene.labelOf(only)}` : what;
  const hidden = isAssembly
    ? " Comments are left out."
    : " Names, spelling, harmless order and metadata are left out.";
  const sentence = `No line of the ${subject} differs.${showsMetadata ? "" : hidden}`;
  if (!lines.length) return messageView(sentence);
  const heading = { lines: [], build: () => el("div", "section no-difference", sentence) };
  const rows = lines.map((line) => ({
    lines: [line],
    build: () => codeLine(line, first, tokensOf(line)),
  }));
  return codeBox(scene, [heading, ...rows], isAssembly ? "numbered" : "ir numbered");
}

/**
 * The diff of the two runs' IR or assembly, below the steps that started or stopped.
 * @type {View<"result_diff">}
 */
const resultDiffView = {
  label: "",
  switches: {},
  doing: "Comparing the results",
  question: (scene) => resultQuestion(scene, isReadyForAll(scene)),
  show(scene, answer) {
    const { overview, memory } = scene;
    const diff = answer?.sections.length
      ? comparedDiffBox(scene, answer.sections, partToShow(scene) === "assembly")
      : unchangedCode(scene, answer?.unchanged ?? []);
    const wholeQuestion = resultQuestion(scene, true);
    const [name, ...given] = wholeQuestion;
    const subject = `${overview.run} ${wholeQuestion}`;
    const noteFetched = () => {
      memory.fetched = subject;
    };
    const isWhole = isReadyForAll(scene);
    return {
      ...keepScrollPosition(scene, diff, subject),
      element: el("div", "stack headed", oneSidedLine(scene), diff.element),
      note: isWhole ? answer?.note : "Comparing the other functions…",
      more: isWhole ? undefined : scene.ask(name, ...given).then(noteFetched, noteFetched),
    };
  },
};

/**
 * Returns the buttons that choose the part of the comparison, and that part's switches.
 * @param {Scene} scene
 */
function partControls(scene) {
  const { overview, options, memory, set } = scene;
  const shownPart = partToShow(scene);
  const hasResults = !overview.compared?.whyNoResult;
  /** @type {[ComparedPart, string, string, boolean | undefined][]} */
  const parts = [
    ["ir", "IR", "How the final IR differs", hasResults],
    ["assembly", "Assembly", "How the assembly differs", overview.compared?.hasAssembly],
    ["steps", "Steps", "Both runs' steps, side by side", true],
    ["functions", "Functions", "Each function's size in both runs", hasResults],
  ];
  const group = el("span", "parts");
  group.role = "group";
  group.ariaLabel = "What to compare";
  for (const [part, label, tooltip, isOffered] of parts) {
    if (!isOffered) continue;
    const control = button(label, tooltip, () => {
      memory.detail = null;
      set("part", part);
    });
    control.ariaLabel = `Compare ${label}`;
    control.ariaPressed = `${part === shownPart}`;
    group.append(control);
  }
  /** @type {(key: string, label: string, startsOn?: boolean) => HTMLElement} */
  const switchFor = (key, label, startsOn = false) => {
    const box = checkbox(label, options[key] ?? startsOn, (isOn) => set(key, isOn));
    box.querySelector("input")?.setAttribute("aria-label", label);
    box.dataset.key = key;
    return box;
  };
  const switches = {
    ir: [switchFor("split", "Split"), switchFor("metadata", "Metadata")],
    assembly: [switchFor("split", "Split")],
    steps: [switchFor("differences", "Differences only", true)],
    functions: [],
  };
  return [group, ...(detailOf(scene) ? [] : switches[shownPart])];
}

/**
 * Returns the button that times a call in both runs; none outside an Explorer.
 * @param {Scene} scene
 */
function measureControls({ overview, act }) {
  if (!overview.canPin || overview.compared?.whyNoResult) return [];
  const tooltip = "Time a call in both runs, on this machine";
  return [button("Measure", tooltip, () => act("measure", comparisonView.label))];
}

/**
 * Returns the button that pins the shown run or lets the pinned one go; none outside an Explorer.
 * @param {Scene} scene
 */
function pinControls({ overview, act }) {
  if (!overview.canPin) return [];
  const control = overview.pinned
    ? button("Unpin", `Stop comparing with ${overview.pinned}`, () => act("pin", false))
    : button("Pin", "Pin this run, so that later runs are compared with it", () =>
        act("pin", true),
      );
  control.ariaLabel = overview.pinned ? "Unpin" : "Pin this run";
  return [control];
}

/**
 * The view "What changed". As itself, it only says that there is nothing to compare yet.
 * @type {View<any>}
 */
export const comparisonView = {
  label: "What changed",
  switches: {},
  needsComparison: true,
  needsWholeRun: true,
  isSlowToAnswer: true,
  question: () => null,
  standIn(scene) {
    if (!scene.overview.compared) return null;
    const tables = { steps: stepsTableView, functions: functionsTableView };
    const part = partToShow(scene);
    /** @type {View<any>} */
    let view = part === "ir" || part === "assembly" ? resultDiffView : tables[part];
    if (detailOf(scene)) view = detailView;
    return {
      ...view,
      subject: ({ options, scope, memory }) =>
        JSON.stringify([options, scope, memory.detail, memory.cyclesOfRun]),
      show(shownScene, answer) {
        const shown = view.show(shownScene, answer);
        const tools = [partControls, measureControls, pinControls];
        return { ...shown, tools: tools.flatMap((controlsOf) => controlsOf(shownScene)) };
      },
    };
  },
  show(scene) {
    const text = scene.overview.pinned
      ? "This run is pinned. Change something, and each later run is compared with this one."
      : "Turn a knob, or change the passes or the source, and this shows what that did. " +
        "To compare several changes with this run, pin it.";
    return { ...messageView(text), tools: pinControls(scene) };
  },
};
