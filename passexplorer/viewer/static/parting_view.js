// The view "Where they part": one function beside itself in an earlier run, or beside its twin.

import { comparedDiffBox } from "./comparison_detail.js";
import { button, el, menu, messageView } from "./dom.js";
import { pointRemarks, summaryPart } from "./parting_summary.js";
import { showTable } from "./show_table.js";

/** @import { PartingPoint, PartingReport, SectionedDiff, Table } from "./protocol.js" */
/** @import { RenderedView, Scene, View } from "./types.js" */
/** @typedef {[shown: string, where: "earlier" | "same", other: string | null]} PartingSubject */

// The menu's value for the same function in the earlier run. No symbol is empty.
const SAME_FUNCTION = "";
/** @type {Record<string, string>} */
const VERDICT_PHRASES = {
  parts: "makes a difference that lasts",
  temporary: "makes a difference that does not last",
  heals: "heals a difference",
  reworks: "reworks a difference",
  alike: "leaves the differences as they are",
  same: "leaves the code the same",
};

/**
 * Returns the two functions that the user has chosen to compare, the other one first; or null.
 * @param {Scene} scene
 * @returns {{other: string, shown: string, where: "earlier" | "same"} | null}
 */
function chosenTwins({ options, session, overview }) {
  const twins = options.twins === undefined ? session.parting : options.twins;
  const has = (/** @type {string} */ name) =>
    overview.functions.some(([symbol]) => symbol === name);
  if (!twins?.other || !has(twins.shown)) return null;
  return (twins.where === "same" ? has(twins.other) : overview.compared) ? twins : null;
}

/**
 * Returns what is compared with what, as the first arguments of this view's questions; or null.
 * @param {Scene} scene
 * @returns {PartingSubject | null}
 */
function partingSubject(scene) {
  const twins = chosenTwins(scene);
  const shown = scene.filter ?? scene.stepRange.focus ?? twins?.shown;
  if (!shown) return null;
  if (!twins) return scene.overview.compared ? [shown, "earlier", null] : null;
  // At a step of the twin, the two change places.
  const isSwapped = twins.where === "same" && shown === twins.other;
  return [shown, twins.where, isSwapped ? twins.shown : twins.other];
}

/**
 * Returns the menu of what to compare the shown function with.
 * @param {Scene} scene
 */
function twinMenu(scene) {
  const { overview, labelOf, set, memory } = scene;
  const [shown, where, other] = partingSubject(scene) ?? [scene.filter ?? scene.stepRange.focus];
  /** @type {[string, string][]} */
  const choices = [[SAME_FUNCTION, `With ${overview.compared?.name ?? "a function…"}`]];
  if (other && where === "earlier")
    choices.push([other, `With ${labelOf(other)} of ${overview.compared?.name}`]);
  for (const [symbol] of overview.live ? overview.functions : []) {
    const isListed = where === "earlier" && symbol === other;
    if (symbol !== shown && !isListed) choices.push([symbol, `With ${labelOf(symbol)}`]);
  }
  const control = menu("Compare with", choices, other ?? SAME_FUNCTION, (symbol) => {
    memory.chosenPoint = null;
    set("twins", symbol && shown ? { other: symbol, shown, where: "same" } : null);
  });
  control.classList.add("px-twin-menu");
  control.title = overview.live
    ? "Compare this function with itself in an earlier run, or with another function of this run"
    : "To compare two functions of one run, open the run in a notebook";
  return control;
}

/**
 * Returns the index of the point to show: that of the selected step, or else where they part.
 * @param {Scene} scene
 * @param {PartingReport} report
 */
function pointToShow({ stepRange, memory }, report) {
  const step = stepRange.step?.number ?? null;
  if (memory.chosenPoint?.report === report && memory.chosenPoint.step === step)
    return memory.chosenPoint.index;
  if (step === null) return report.firstPoint;
  return report.points.findLastIndex(
    ([reached, isOwnStep]) => reached === null || reached < step || (isOwnStep && reached === step),
  );
}

/**
 * Selects the step of a point, and shows the code there.
 * @param {Scene} scene
 * @param {PartingReport} report
 * @param {number} index
 */
async function goToPoint(scene, report, index) {
  const [reached] = report.points[index];
  const step = reached ?? scene.stepRange.step?.number ?? null;
  scene.memory.chosenPoint = { report, step, index };
  scene.options.part = "code";
  if (reached !== null) await scene.go(reached, partingSubject(scene)?.[0]);
  // The step may be the one that was selected already, and then nothing else redraws the view.
  scene.set("part", scene.options.part);
}

/**
 * Returns the line that names the shown point, between buttons for the differences around it.
 * @param {Scene} scene
 * @param {PartingReport} report
 * @param {number} index
 */
function pointLine(scene, report, index) {
  const [, isOwnStep, name, verdict] = report.points[index];
  const matters = (/** @type {PartingPoint} */ point) => /parts|temporary|heals/.test(point[3]);
  /** @type {(label: string, name: string, target: number) => HTMLElement} */
  const arrow = (label, spokenName, target) => {
    const control = button(label, spokenName, () => {
      if (target >= 0) goToPoint(scene, report, target);
    });
    control.ariaLabel = spokenName;
    // A disabled button would lose the keyboard's focus at the last difference.
    control.ariaDisabled = `${target < 0}`;
    return control;
  };
  const previous = report.points.findLastIndex((point, at) => at < index && matters(point));
  const next = report.points.findIndex((point, at) => at > index && matters(point));
  const actor = isOwnStep ? name : `${name}, for ${report.names[0]},`;
  const inputs = verdict === "same" ? "The inputs are the same" : "The inputs differ";
  const title = el("span", "detail-title", index ? `${actor} ${VERDICT_PHRASES[verdict]}` : inputs);
  title.title = title.textContent ?? "";
  const arrows = [
    arrow("‹", "Previous step that makes or heals a difference", previous),
    arrow("›", "Next step that makes or heals a difference", next),
    arrow("First", "The first difference that lasts", report.firstPoint),
  ];
  return { line: el("div", "one-sided", title), arrows };
}

/**
 * Returns the table of all the differences. A row's key is its index.
 * @param {PartingReport} report
 * @returns {Table}
 */
function differencesTable({ differences, points, names }) {
  return {
    columns: [
      { title: "Step", kind: "step", help: "The step of this run at which it begins." },
      { title: "Pass", kind: "name" },
      { title: "Fate", kind: "badge", help: "Whether it lasts to the end." },
      { title: "Until", kind: "name", help: "The pass after which nothing is left of it." },
      { title: "Kind", kind: "name" },
      { title: "Lines", kind: "number", help: "How many lines differ when it begins." },
      { title: `In ${names[0]}`, kind: "code" },
      { title: `In ${names[1]}`, kind: "code" },
    ],
    rows: differences.map(([point, kind, fate, endedBy, size, otherLine, shownLine], key) => {
      const [step, isOwnStep, name] = points[point];
      const cells = [
        isOwnStep ? step : null,
        name,
        fate,
        endedBy,
        kind,
        size,
        otherLine,
        shownLine,
      ];
      return { key, cells, link: { tooltip: "Show this difference where it begins" } };
    }),
    linkColumn: 1,
  };
}

/**
 * Returns the buttons that choose the code, the list or the summary.
 * @param {Scene} scene
 */
function partingControls(scene) {
  const group = el("span", "parts");
  group.role = "group";
  group.ariaLabel = "What to show";
  for (const [part, label, tooltip] of [
    ["code", "Code", "The real differences at the selected step"],
    ["list", "List", "Every difference, and whether it lasts"],
    ["summary", "Summary", "What else there is to say, and which stage is the cause"],
  ]) {
    const control = button(label, tooltip, () => scene.set("part", part));
    control.ariaLabel = `Show the ${part}`;
    control.ariaPressed = `${part === (scene.options.part ?? "code")}`;
    group.append(control);
  }
  return group;
}

/**
 * Returns the list of all the differences.
 * @param {Scene} scene
 * @param {PartingReport} report
 * @param {number} index The point whose differences are marked.
 * @returns {RenderedView}
 */
function differenceList(scene, report, index) {
  const { memory } = scene;
  if (!report.differences.length) return messageView("There is no difference to list.");
  if (memory.list?.report !== report) memory.list = { report, table: differencesTable(report) };
  return showTable(scene, memory.list.table, {
    label: "Differences",
    keepsItsPane: true,
    isCurrent: ({ key }) => report.differences[Number(key)][0] === index,
    follow: ({ key }) => goToPoint(scene, report, report.differences[Number(key)][0]),
  });
}

/**
 * Returns the diff at a point. It adds what is to be said of that point to the view's `head`.
 * @param {Scene} scene
 * @param {PartingReport} report
 * @param {SectionedDiff | null} diff
 * @param {HTMLElement} head
 * @returns {RenderedView}
 */
function codePart(scene, report, diff, head) {
  const subject = partingSubject(scene);
  const index = pointToShow(scene, report);
  const { line, arrows } = pointLine(scene, report, index);
  head.append(line);
  if (subject && report.points[index][3] === "parts")
    head.append(pointRemarks(scene, subject, index));
  if (diff?.note) head.append(el("details", "faint unmarked", el("summary", "", diff.note)));
  const [otherName, shownName] = report.names;
  const title = `− is ${otherName}, + is ${shownName}`;
  const sections = (diff?.sections ?? []).map((section) => ({ ...section, title }));
  const body = sections.length
    ? comparedDiffBox(scene, sections, false)
    : messageView("Neither side has the function here.");
  return { ...body, tools: [el("span", "parting-arrows", ...arrows)] };
}

/**
 * Returns the view for a report that has come: the diff at the selected step, or another part.
 * @param {Scene} scene
 * @param {PartingSubject} subject
 * @param {PartingReport} report
 * @returns {View<"parting_diff">}
 */
function reportView(scene, subject, report) {
  const index = pointToShow(scene, report);
  const part = scene.options.part ?? "code";
  return {
    label: "",
    switches: {},
    doing: "Comparing the code",
    question: () => (part === "code" ? ["parting_diff", ...subject, index] : null),
    show(shownScene, diff) {
      const head = el("div", "parting-head", el("p", "parting-headline", report.headline));
      let body;
      if (part === "list") body = differenceList(shownScene, report, index);
      else if (part === "summary") body = summaryPart(shownScene, subject, report);
      else body = codePart(shownScene, report, diff, head);
      const tools = [twinMenu(shownScene), partingControls(shownScene), ...(body.tools ?? [])];
      return { ...body, tools, element: el("div", "stack headed", head, body.element) };
    },
  };
}

/**
 * The view "Where they part". As itself, it fetches the report, and then `reportView` stands in.
 * @type {View<"parting">}
 */
export const partingView = {
  label: "Where they part",
  switches: {},
  needsWholeRun: true,
  isSlowToAnswer: true,
  doing: "Following the differences",
  staysAtSteps: true,
  question(scene) {
    const subject = partingSubject(scene);
    return subject && ["parting", ...subject];
  },
  standIn(scene) {
    const subject = partingSubject(scene);
    const { fetched } = scene.memory;
    const isFetched = subject && fetched?.about === `${scene.overview.run} ${subject}`;
    return isFetched ? reportView(scene, subject, fetched.report) : null;
  },
  show(scene, report) {
    const tools = [twinMenu(scene)];
    if (report) {
      scene.memory.fetched = { about: `${scene.overview.run} ${partingSubject(scene)}`, report };
      return { ...messageView(report.headline), tools, more: Promise.resolve() };
    }
    let text = "Choose a function above the list of steps, or select a step of one.";
    if (!scene.overview.live && !scene.overview.compared) {
      text = "This page has one run. To compare two of its functions, open the run in a notebook.";
    } else if (scene.filter ?? scene.stepRange.focus) {
      text =
        "Choose a function above to compare this one with. " +
        "Or change the compiler, the level or the source, and this compares the two runs.";
    }
    return { ...messageView(text), tools };
  },
};
