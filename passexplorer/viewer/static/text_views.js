// The views that are text: the IR, a pass's output, and an analysis.

import { codeBox, codeLine, keepScrollPosition } from "./code.js";
import { button, downloadFile, el, menu, messageView } from "./dom.js";
import { hasOverlay, irOverlayView, overlayMenu } from "./facts_view.js";
import { isFoldedMarker, isMarker, markersButton } from "./markers.js";
import { tokensOf } from "./tokens.js";

/** @import { Drawing, CodeLine } from "./protocol.js" */
/** @import { CodeRow } from "./code.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * Returns the rows of one global. If it has lifetime markers, their button is above its body.
 * @param {Scene} scene
 * @param {string | null} owner
 * @param {CodeLine[]} lines
 * @returns {CodeRow[]}
 */
function globalRows(scene, owner, lines) {
  const isFolded = lines.map((line) => isFoldedMarker(scene, line));
  const rows = lines.flatMap((line, index) => {
    if (isFolded[index]) return [];
    const classes = isFolded[index - 1] ? "after-markers" : "";
    return [{ lines: [line], build: () => codeLine(line, owner, tokensOf(line), classes) }];
  });
  const foldedCount = lines.length - rows.length;
  if (!foldedCount && !(scene.showsMarkers && lines.some(isMarker))) return rows;
  const build = () => el("div", "markers-row", markersButton(scene, foldedCount));
  const body = lines.findIndex(([, block]) => block !== 0);
  return rows.toSpliced(body, 0, { lines: [], build });
}

/**
 * The IR view: the function, or the whole module, after the selected step.
 * @type {View<"ir">}
 */
export const irView = {
  label: "IR",
  switches: { whole: ["Whole module", false], metadata: ["Metadata", false] },
  question: ({ stepRange: { after, now, focus }, options: { whole, metadata } }) =>
    whole || focus === null ? ["ir", after, null, metadata] : ["ir", now, focus, metadata],
  choices: overlayMenu,
  standIn: (scene) => (hasOverlay(scene) ? irOverlayView : null),
  show(scene, parts) {
    /** @type {CodeLine} */
    const gap = ["", 0, 0, 0, [], []];
    const rows = (parts ?? []).flatMap(({ function: owner, lines }, index) => {
      const needsGap = index > 0 && owner !== null;
      return globalRows(scene, owner, needsGap ? [gap, ...lines] : lines);
    });
    const { focus } = scene.stepRange;
    const first = parts?.find((part) => part.function === focus)?.lines[0];
    const start = rows.findIndex(({ lines }) => lines[0] === first);
    return keepScrollPosition(
      scene,
      codeBox(scene, rows, "ir numbered", Math.max(start, 0)),
      `${scene.options.whole} ${focus}`,
    );
  },
};

/**
 * Returns the element for a graph that a pass drew, with buttons that save it.
 * @param {Drawing} graph
 */
function printedGraph({ title, svg, dot }) {
  // As an image, since the DOT is a pass's own and could hold links.
  const image = el("img", "printed");
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  image.alt = title;
  const tools = [
    button("SVG", "Save as SVG", () => downloadFile(`${title}.svg`, "image/svg+xml", svg)),
    button("DOT", "Save as DOT", () => downloadFile(`${title}.dot`, "text/vnd.graphviz", dot)),
  ];
  return el("div", "", el("div", "section", title, ...tools), image);
}

/**
 * The Output view of the whole run: what each step printed, under a link to that step.
 * @type {View<"printouts">}
 */
const printoutsView = {
  label: "Output",
  switches: {},
  question: () => ["printouts"],
  show({ go }, answer) {
    if (!answer?.total)
      return messageView(
        "No pass printed anything. This view is for what LLVM's passes print: your program is compiled, but never run.",
      );
    const { rows, total } = answer;
    const parts = rows.flatMap(([step, title, text, hasFiles]) => {
      const link = button(`Step ${step}`, "Go to this step", () => go(step));
      const files = hasFiles && el("span", "faint", "The step has its graphs.");
      return [el("div", "section", link, title, files), text && el("pre", "printout", text)];
    });
    const isCut = rows.length < total;
    const note = `The first ${rows.length} of ${total} steps that printed. Select another to read it.`;
    return { element: el("div", "scroll", ...parts), note: isCut ? note : "" };
  },
};

/**
 * The Output view: what the selected step printed and drew.
 * @type {View<"output">}
 */
export const outputView = {
  label: "Output",
  needsWholeRun: true,
  switches: {},
  question: ({ stepRange: { step } }) => step && ["output", step.number],
  standIn: ({ stepRange }) => (stepRange.step ? null : printoutsView),
  show(_, answer) {
    if (!answer?.text && !answer?.graphs.length) return messageView("This step printed nothing.");
    const text = answer.text && el("pre", "printout", answer.text);
    const element = el("div", "scroll", text, ...answer.graphs.map(printedGraph));
    return { element, note: answer.note };
  },
};

/**
 * Returns the name of the analysis printer that is chosen.
 * @param {Scene} scene
 */
const printerOf = ({ options }) => options.printer ?? "loops";

/**
 * The Analysis view: what one of LLVM's analysis printers says after the selected step.
 * @type {View<"analysis">}
 */
export const analysisView = {
  label: "Analysis",
  probe: "analysis",
  isOurAnalysis: true,
  switches: {},
  needsKernel: true,
  needsWholeRun: true,
  isSlowToAnswer: true,
  doing: "Asking LLVM",
  choices(scene) {
    /** @type {[string, string][]} */
    const printers = scene.overview.printers.map((name) => [name, name]);
    return [menu("Printer", printers, printerOf(scene), (name) => scene.set("printer", name))];
  },
  question: (scene) => [
    "analysis",
    scene.stepRange.step?.number ?? null,
    printerOf(scene),
    scene.stepRange.focus,
  ],
  show: (_, text) => ({ element: el("div", "scroll", el("pre", "printout wrapped", text)) }),
};
