// The views that are text: the IR, the source, a pass's output, and an analysis.

import { codeBox, codeLine } from "./code.js";
import { button, el, menu, save, saying } from "./dom.js";
import { tokensOf } from "./tokens.js";

/** @import { Drawing, Line } from "./protocol.js" */
/** @import { Scene, Shown, View } from "./types.js" */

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

/** @type {View<"ir">} */
export const irView = {
  label: "IR",
  switches: { whole: ["Whole module", false], metadata: ["Metadata", false] },
  question: ({ moment: { after, now, focus }, options: { whole, metadata } }) =>
    whole || focus === null ? ["ir", after, null, metadata] : ["ir", now, focus, metadata],
  show(scene, parts) {
    /** @type {Line} */
    const gap = ["", 0, 0, 0, []];
    const rows = (parts ?? []).flatMap(({ function: owner, lines }, index) =>
      [...(index && owner !== null ? [gap] : []), ...lines].map((line) => ({
        lines: [line],
        build: () => codeLine(line, owner, tokensOf(line), "", line[3] ? `${line[3]}` : ""),
      })),
    );
    return steady(scene, codeBox(scene, rows), scene.options.whole ? null : scene.moment.focus);
  },
};

/** @type {View<"source">} */
export const sourceView = {
  label: "Source",
  switches: {},
  question: () => ["source"],
  show(scene, answer) {
    const { ask, memory, overview } = scene;
    const { isIR, lines } = answer ?? { isIR: false, lines: [] };
    // The text is shown at once, and coloured when its tokens have come.
    const isColoured = memory.run === overview.run;
    const rows = lines.map((text, index) => {
      /** @type {Line} */
      const line = [text, 0, 0, isIR ? 0 : index + 1, isColoured ? memory.tokens[index] : []];
      return {
        lines: [line],
        build: () => codeLine(line, null, tokensOf(line), "", `${index + 1}`),
      };
    });
    const note = isIR ? "The input is IR, so its lines are not linked." : "";
    const more = isColoured
      ? undefined
      : ask("source_tokens").then((tokens) => Object.assign(memory, { tokens, run: overview.run }));
    return { ...steady(scene, codeBox(scene, rows), ""), note, more };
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
  switches: {},
  question: ({ moment: { step } }) => step && ["output", step.number],
  show(_, answer) {
    if (!answer?.text && !answer?.graphs.length) return saying("This step printed nothing.");
    const text = answer.text && el("pre", "printout", answer.text);
    return { element: el("div", "scroll", text, ...answer.graphs.map(printedGraph)) };
  },
};

/** @param {Scene} scene */
const printerOf = ({ options }) => options.printer ?? "loops";

/** @type {View<"analysis">} */
export const analysisView = {
  label: "Analysis",
  switches: {},
  needsKernel: true,
  costly: true,
  doing: "Running passes again",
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
  show(scene, answer) {
    if (!answer?.text.trim()) return saying(`print<${printerOf(scene)}> prints nothing here.`);
    return { element: el("div", "scroll", el("pre", "printout", answer.text)), note: answer.note };
  },
};
