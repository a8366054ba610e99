// The views that are text: the IR, the source, a pass's output, and an analysis.

import { codeBox, codeLine } from "./code.js";
import { button, el, menu, save, saying } from "./dom.js";
import { irTokens, sourceTokens } from "./tokens.js";

/** @import { Line, Scene, Shown, View } from "./types.js" */

/**
 * Keeps a box scrolled as it was, for as long as it shows the same thing.
 * @param {Scene} scene
 * @param {Shown} shown
 * @param {string | null} subject
 * @returns {Shown}
 */
export function steady({ memory }, shown, subject) {
  const top = memory.subject === subject ? memory.top : 0;
  Object.assign(memory, { subject, top });
  shown.element.onscroll = () => {
    memory.top = shown.element.scrollTop;
  };
  const placed = () => {
    if (top) shown.element.scrollTop = top;
    else shown.placed?.();
  };
  return { ...shown, placed };
}

/** @type {View} */
export const irView = {
  label: "IR",
  switches: { whole: ["Whole module", false], metadata: ["Metadata", false] },
  question: ({ moment: { after, now, focus }, options: { whole, metadata } }) =>
    whole || focus === null ? ["ir", after, null, metadata] : ["ir", now, focus, metadata],
  /** @param {{function: string | null, lines: Line[]}[]} parts */
  show(scene, parts) {
    /** @type {Line} */
    const gap = ["", 0, 0, 0];
    const rows = parts.flatMap(({ function: owner, lines }, index) =>
      [...(index && owner !== null ? [gap] : []), ...lines].map((line) => ({
        lines: [line],
        build: () => codeLine(line, owner, irTokens(line[0]), "", line[3] ? `${line[3]}` : ""),
      })),
    );
    return steady(scene, codeBox(scene, rows), scene.options.whole ? null : scene.moment.focus);
  },
};

/** @type {View} */
export const sourceView = {
  label: "Source",
  switches: {},
  question: () => ["source"],
  /**
   * @param {Scene} scene
   * @param {{language: string, text: string}} answer
   */
  show(scene, { language, text }) {
    const isIR = language === "llvm" || language === "mir";
    const plain = text.replace(/\r\n?/g, "\n").trimEnd();
    const lines = isIR ? plain.split("\n").map(irTokens) : sourceTokens(plain);
    const rows = lines.map((tokens, index) => {
      /** @type {Line} */
      const line = ["", 0, 0, isIR ? 0 : index + 1];
      return { lines: [line], build: () => codeLine(line, null, tokens, "", `${index + 1}`) };
    });
    const note = isIR ? "The input is IR, so its lines are not linked." : "";
    return { ...steady(scene, codeBox(scene, rows), ""), note };
  },
};

/** @param {{title: string, svg: string, dot: string}} graph */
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

/** @type {View} */
export const outputView = {
  label: "Output",
  switches: {},
  question: ({ moment: { step } }) => step && ["output", step.number],
  /** @param {{text: string, graphs: {title: string, svg: string, dot: string}[]} | null} answer */
  show(_, answer) {
    if (!answer?.text && !answer?.graphs.length) return saying("This step printed nothing.");
    const text = answer.text && el("pre", "printout", answer.text);
    return { element: el("div", "scroll", text, ...answer.graphs.map(printedGraph)) };
  },
};

/** @param {Scene} scene */
const printerOf = ({ options }) => options.printer ?? "loops";

/** @type {View} */
export const analysisView = {
  label: "Analysis",
  switches: {},
  needsKernel: true,
  costly: true,
  choices(scene, set) {
    /** @type {[string, string][]} */
    const printers = scene.overview.printers.map((name) => [name, `print<${name}>`]);
    return [menu("Printer", printers, printerOf(scene), (name) => set("printer", name))];
  },
  question: (scene) => [
    "analysis",
    scene.moment.step?.number ?? null,
    printerOf(scene),
    scene.moment.focus,
  ],
  /** @param {string} text */
  show(scene, text) {
    if (!text.trim()) return saying(`print<${printerOf(scene)}> prints nothing here.`);
    return {
      element: el("div", "scroll", el("pre", "printout", text)),
      note: /%\d/.test(text) ? "Unnamed values have LLVM's own numbers here." : "",
    };
  },
};
