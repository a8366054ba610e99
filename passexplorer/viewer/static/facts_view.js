// What LLVM knows: of the selected value or block, and one kind of fact beside all the code.

import { canAsk } from "./availability.js";
import { codeBox, codeLine, steady } from "./code.js";
import { button, el, menu, saying } from "./dom.js";
import { showLabels } from "./names.js";
import { OVERLAYS } from "./protocol.js";
import { coloured, tokensOf } from "./tokens.js";

/** @import { FactChange } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/** @param {[string, string][]} rows */
function factTable(rows) {
  const cells = rows.flatMap(([label, words]) => {
    // In eights from the low end, as bytes are.
    const shown = label.endsWith(" bits") ? words.replace(/.(?=(.{8})+$)/g, "$& ") : words;
    return [el("dt", "", label), el("dd", "", shown)];
  });
  return el("dl", "facts", ...cells);
}

/**
 * @param {Scene} scene
 * @param {FactChange[]} changes
 */
function changeRows({ go, moment }, changes) {
  const now = changes.findLast(({ step }) => (step ?? -1) <= (moment.step?.number ?? Infinity));
  return changes.map((change) => {
    const { step, name, rows } = change;
    const link =
      step === null
        ? el("span", "faint", "in the input")
        : button(`step ${step} · ${name}`, "Go to this step", () => go(step));
    return el("div", `remark change ${change === now ? "now" : ""}`, link, factTable(rows));
  });
}

/**
 * @param {Scene} scene
 * @returns {[string, number, string | null, number] | null}
 */
function subjectOf({ selection: { instruction, value, block }, overview, moment }) {
  if (instruction?.run === overview.run) {
    const { owner, key, version } = instruction;
    return [owner, key, instruction.value, version];
  }
  if (value?.owner && value.text[0] === "%") return [value.owner, 0, value.text, moment.after];
  return block?.owner && block.key ? [block.owner, block.key, null, 0] : null;
}

/** @type {View<"facts">} */
export const factsView = {
  label: "Facts",
  switches: {},
  needsKernel: true,
  probe: "facts",
  isOurAnalysis: true,
  costly: true,
  doing: "Asking LLVM",
  question(scene) {
    const [subject, { now, after, focus }] = [subjectOf(scene), scene.moment];
    return subject && ["facts", subject[0] === focus ? now : after, ...subject];
  },
  show(scene, answer) {
    const { selection, ask, overview, moment, labels } = scene;
    const subject = subjectOf(scene);
    if (!subject) return saying("Click a value, an instruction or a block in the diff or the IR.");
    const element = el("div", "scroll");
    if (answer) {
      const title = el("div", "section code ir", coloured(tokensOf(answer.line)));
      element.append(title, factTable(answer.rows));
      showLabels(title, labels);
    } else element.append(el("div", "section faint", "It is not in the IR after this step."));
    if (answer?.clobber) {
      const own = { run: overview.run, owner: subject[0], key: answer.clobber, value: null };
      const go = () => scene.showInstruction({ ...own, version: moment.after });
      element.append(el("div", "remark change", button("Show what clobbers it", "Select it", go)));
    }
    if (selection.instruction || selection.value) {
      const course = el("div", "", el("div", "remark change faint", "Asking LLVM…"));
      element.append(el("div", "section", "Over the steps"), course);
      ask("facts_over_time", ...subject).then(
        (changes) => course.replaceChildren(...changeRows(scene, changes)),
        ({ message }) => course.replaceChildren(el("pre", "failure", message)),
      );
    }
    return { element };
  },
};

/**
 * The menu of the facts that can be laid on a view.
 * @param {Scene} scene
 */
export function overlayMenu({ overview, options, set }) {
  /** @type {[string, string][]} */
  const kinds = [
    ["", "Overlay: none"],
    ...OVERLAYS.map((kind) => /** @type {[string, string]} */ ([kind, kind])),
  ];
  return canAsk(overview, "ir_with")
    ? [menu("Facts", kinds, options.fact ?? "", (kind) => set("fact", kind))]
    : [];
}

/** @param {Scene} scene */
export const hasOverlay = ({ overview, options, moment }) =>
  canAsk(overview, "ir_with") && options.fact && moment.focus !== null;

/** @type {View<"ir_with">} */
export const notedIrView = {
  label: "IR",
  isOurAnalysis: true,
  switches: {},
  doing: "Asking LLVM",
  question: ({ moment: { now, focus }, options }) => ["ir_with", now, focus ?? "", options.fact],
  show(scene, lines) {
    const { focus } = scene.moment;
    const rows = (lines ?? []).map(([line, words, heat]) => ({
      lines: [line],
      build() {
        const element = codeLine(line, focus, tokensOf(line), "heated");
        element.style.setProperty("--px-heat", `${heat}`);
        if (words) element.append(el("span", "aside fact", words));
        return element;
      },
    }));
    const { whole, metadata, fact } = scene.options;
    const isBare = !lines?.some(([, words]) => words);
    const note = isBare
      ? `${fact}: LLVM knows nothing of note here.`
      : whole || metadata
        ? "Facts are shown for one function, without metadata."
        : "";
    return { ...steady(scene, codeBox(scene, rows, "ir numbered"), `false ${focus}`), note };
  },
};
