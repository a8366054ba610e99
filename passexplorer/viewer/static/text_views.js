// The views that are text: the IR, a pass's output, and an analysis.

import { codeBox, codeLine, steady } from "./code.js";
import { button, el, menu, save, saying } from "./dom.js";
import { hasOverlay, notedIrView, overlayMenu } from "./facts_view.js";
import { tokensOf } from "./tokens.js";

/** @import { Drawing, Line } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/** @type {View<"ir">} */
export const irView = {
  label: "IR",
  switches: { whole: ["Whole module", false], metadata: ["Metadata", false] },
  question: ({ moment: { after, now, focus }, options: { whole, metadata } }) =>
    whole || focus === null ? ["ir", after, null, metadata] : ["ir", now, focus, metadata],
  choices: overlayMenu,
  standIn: (scene) => (hasOverlay(scene) ? notedIrView : null),
  show(scene, parts) {
    /** @type {Line} */
    const gap = ["", 0, 0, 0, [], []];
    const rows = (parts ?? []).flatMap(({ function: owner, lines }, index) =>
      [...(index && owner !== null ? [gap] : []), ...lines].map((line) => ({
        lines: [line],
        build: () => codeLine(line, owner, tokensOf(line)),
      })),
    );
    const { focus } = scene.moment;
    const first = parts?.find((part) => part.function === focus)?.lines[0];
    const start = rows.findIndex(({ lines }) => lines[0] === first);
    return steady(
      scene,
      codeBox(scene, rows, "ir numbered", Math.max(start, 0)),
      `${scene.options.whole} ${focus}`,
    );
  },
};

/** @param {Drawing} graph */
function printedGraph({ title, svg, dot }) {
  // As an image, since the DOT is a pass's own and could hold links.
  const image = el("img", "printed");
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  image.alt = title;
  const tools = [
    button("SVG", "Save as SVG", () => save(`${title}.svg`, "image/svg+xml", svg)),
    button("DOT", "Save as DOT", () => save(`${title}.dot`, "text/vnd.graphviz", dot)),
  ];
  return el("div", "", el("div", "section", title, ...tools), image);
}

/** @type {View<"output">} */
export const outputView = {
  label: "Output",
  probe: "analysis",
  switches: {},
  question: ({ moment: { step } }) => step && ["output", step.number],
  show(_, answer) {
    if (!answer?.text && !answer?.graphs.length) return saying("This step printed nothing.");
    const text = answer.text && el("pre", "printout", answer.text);
    const element = el("div", "scroll", text, ...answer.graphs.map(printedGraph));
    return { element, note: answer.note };
  },
};

/** @param {Scene} scene */
const printerOf = ({ options }) => options.printer ?? "loops";

/** @type {View<"analysis">} */
export const analysisView = {
  label: "Analysis",
  switches: {},
  needsKernel: true,
  needsWholeRun: true,
  costly: true,
  doing: "Asking LLVM",
  choices(scene) {
    /** @type {[string, string][]} */
    const printers = scene.overview.printers.map((name) => [name, name]);
    return [menu("Printer", printers, printerOf(scene), (name) => scene.set("printer", name))];
  },
  question: (scene) => [
    "analysis",
    scene.moment.step?.number ?? null,
    printerOf(scene),
    scene.moment.focus,
  ],
  show: (_, text) => ({ element: el("div", "scroll", el("pre", "printout wrapped", text)) }),
};
