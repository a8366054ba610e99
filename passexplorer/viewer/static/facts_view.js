// What LLVM knows: of the selected value or block, and one kind of fact beside all the code.

import { canAsk } from "./availability.js";
import { codeBox, codeLine, keepScrollPosition } from "./code.js";
import { button, el, menu, messageView } from "./dom.js";
import { showLabels } from "./names.js";
import { OVERLAYS } from "./protocol.js";
import { colouredText, tokensOf } from "./tokens.js";

/** @import { FactChange } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * Returns a table of facts, given the label and the text of each.
 * @param {[string, string][]} rows
 */
function factTable(rows) {
  const cells = rows.flatMap(([label, words]) => {
    // Bits are grouped in eights from the low end, as bytes are.
    const shown = label.endsWith(" bits") ? words.replace(/.(?=(.{8})+$)/g, "$& ") : words;
    return [el("dt", "", label), el("dd", "", shown)];
  });
  return el("dl", "facts", ...cells);
}

/**
 * Returns a row for each step that changed a value's facts, with the current one highlighted.
 * @param {Scene} scene
 * @param {FactChange[]} changes
 */
function changeRows({ go, stepRange }, changes) {
  const current = changes.findLast(
    ({ step }) => (step ?? -1) <= (stepRange.step?.number ?? Infinity),
  );
  return changes.map((change) => {
    const { step, name, rows } = change;
    const link =
      step === null
        ? el("span", "faint", "in the input")
        : button(`step ${step} · ${name}`, "Go to this step", () => go(step));
    return el("div", `remark change ${change === current ? "now" : ""}`, link, factTable(rows));
  });
}

/**
 * Returns what is selected, as the questions about facts take it: the function, the key, the
 * value's name and the version. Returns null if nothing that has facts is selected.
 * @param {Scene} scene
 * @returns {[string, number, string | null, number] | null}
 */
function subjectOf({ selection: { instruction, value, block }, overview, stepRange }) {
  if (instruction?.run === overview.run) {
    const { owner, key, version } = instruction;
    return [owner, key, instruction.value, version];
  }
  if (value?.owner && value.text[0] === "%") return [value.owner, 0, value.text, stepRange.after];
  if (block?.owner && block.key) return [block.owner, block.key, null, 0];
  return null;
}

/**
 * The Facts view: what LLVM knows of the selected value or block, now and over the steps.
 * @type {View<"facts">}
 */
export const factsView = {
  label: "Facts",
  switches: {},
  needsKernel: true,
  probe: "facts",
  isOurAnalysis: true,
  isSlowToAnswer: true,
  doing: "Asking LLVM",
  question(scene) {
    const subject = subjectOf(scene);
    if (!subject) return null;
    const { now, after, focus } = scene.stepRange;
    const [owner] = subject;
    return ["facts", owner === focus ? now : after, ...subject];
  },
  show(scene, answer) {
    const { selection, ask, overview, stepRange, labels } = scene;
    const subject = subjectOf(scene);
    if (!subject)
      return messageView("Click a value, an instruction or a block in the diff or the IR.");
    const element = el("div", "scroll");
    if (answer) {
      const title = el("div", "section code ir", colouredText(tokensOf(answer.line)));
      element.append(title, factTable(answer.rows));
      showLabels(title, labels);
    } else {
      const when = stepRange.step ? "after this step" : "at the end";
      element.append(el("div", "section faint", `It is not in the IR ${when}.`));
    }
    if (answer?.clobber) {
      const clobber = { run: overview.run, owner: subject[0], key: answer.clobber, value: null };
      const go = () => scene.showInstruction({ ...clobber, version: stepRange.after });
      element.append(
        el(
          "div",
          "remark change",
          button(
            "Show what clobbers it",
            "Select the instruction that may last have written this memory",
            go,
          ),
        ),
      );
    }
    if (selection.instruction || selection.value) {
      const changesBox = el("div", "", el("div", "remark change faint", "Asking LLVM…"));
      element.append(el("div", "section", "Over the steps"), changesBox);
      ask("facts_over_time", ...subject).then(
        (changes) => changesBox.replaceChildren(...changeRows(scene, changes)),
        ({ message }) => changesBox.replaceChildren(el("pre", "failure", message)),
      );
    }
    return { element };
  },
};

/**
 * Returns the menu of the facts that can be shown over a view; no menu if LLVM cannot be asked.
 * @param {Scene} scene
 */
export function overlayMenu({ overview, options, set }) {
  /** @type {[string, string][]} */
  const kinds = [
    ["", "Overlay: none"],
    ...OVERLAYS.map((kind) => /** @type {[string, string]} */ ([kind, kind])),
  ];
  if (!canAsk(overview, "ir_with")) return [];
  return [menu("Facts", kinds, options.fact ?? "", (kind) => set("fact", kind))];
}

/**
 * Returns whether the user has chosen an overlay of facts that can be shown here.
 * @param {Scene} scene
 */
export const hasOverlay = ({ overview, options, stepRange }) =>
  canAsk(overview, "ir_with") && options.fact && stepRange.focus !== null;

/**
 * The IR view with an overlay: one function, with one kind of fact beside each line.
 * @type {View<"ir_with">}
 */
export const irOverlayView = {
  label: "IR",
  isOurAnalysis: true,
  switches: {},
  doing: "Asking LLVM",
  question: ({ stepRange: { now, focus }, options }) => ["ir_with", now, focus ?? "", options.fact],
  show(scene, lines) {
    const { focus } = scene.stepRange;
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
    let note = "";
    if (!lines?.some(([, words]) => words)) note = `${fact}: LLVM knows nothing of note here.`;
    else if (whole || metadata) note = "Facts are shown for one function, without metadata.";
    return {
      ...keepScrollPosition(scene, codeBox(scene, rows, "ir numbered"), `false ${focus}`),
      note,
    };
  },
};
