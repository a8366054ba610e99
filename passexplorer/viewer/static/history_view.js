// The life of the selected instruction or block, with the way to its copies and to its original.

import { fillLazily } from "./chunks.js";
import { button, el, messageView } from "./dom.js";
import { showLabels } from "./names.js";
import { colouredText, tokensOf } from "./tokens.js";

/** @import { HistoryRow } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const EVENT_HEIGHT = 52;
/** @type {Record<string, string>} */
const EVENT_BADGE_CLASSES = { created: "new", copied: "new", deleted: "deleted" };

/**
 * Returns a button that follows an event to the instruction's copy or original. Returns null if the
 * event is about neither, or if the viewer does not have that function.
 * @param {Scene} scene
 * @param {HistoryRow} row
 */
function followButton({ go, stepRange, selection, overview }, { step, event, line, where, other }) {
  if (!other || !overview.functions.some(([name]) => name === other.owner)) return null;
  const label = `Follow the ${event === "copied" ? "copy" : event} in ${where}`;
  return button(label, "Show that instruction's history", () => {
    const [text] = line;
    const instruction = { ...other, run: overview.run, value: null };
    selection.choose(null, { instruction, sought: text.split("\n")[0] });
    // The step that copies an instruction may also change or delete it.
    const stepsBack = event === "original" ? 1 : 0;
    go(
      Math.max((step ?? 0) - stepsBack, 0),
      other.owner === stepRange.focus ? undefined : other.owner,
    );
  });
}

/**
 * Returns the row for one event in an instruction's history, with a link to its step.
 * @param {Scene} scene
 * @param {HistoryRow} row
 */
function eventRow(scene, row) {
  const { go, stepRange, labels } = scene;
  const { step, name, event, line } = row;
  const badge = el("span", `badge ${EVENT_BADGE_CLASSES[event] ?? ""}`, event);
  const [text] = line;
  const shown = text ? colouredText(tokensOf(line)) : "the entry block, which has no label";
  const code = el("div", "code ir", event === "replaced" && "by ", shown);
  showLabels(code, labels);
  const link =
    step === null
      ? el("span", "faint", "in the input")
      : button(`step ${step} · ${name}`, "Go to this step", () => go(step));
  const follow = followButton(scene, row);
  const isNow = step !== null && step === stepRange.step?.number;
  return el(
    "div",
    `remark event ${isNow ? "now" : ""}`,
    badge,
    el("div", "", code, el("div", "links", link, follow)),
  );
}

/**
 * The History view: what each step did to the selected instruction, or to a block's label.
 * @type {View<"history">}
 */
export const historyView = {
  label: "History",
  switches: {},
  isSlowToAnswer: true,
  doing: "Following the instruction",
  question({ selection: { instruction, block }, overview }) {
    if (instruction?.run === overview.run) {
      const { owner, key, value, version } = instruction;
      return ["history", owner, key, value, version];
    }
    return block?.owner && block.key ? ["history", block.owner, block.key, null, 0] : null;
  },
  show(scene, events) {
    if (!events)
      return messageView("Click a value, an instruction or a block in the diff or the IR.");
    const element = el("div", "scroll");
    const rows = events.map((event) => () => eventRow(scene, event));
    const { goTo, stop } = fillLazily(element, rows, EVENT_HEIGHT);
    const currentIndex = events.findIndex(({ step }) => step === scene.stepRange.step?.number);
    return { element, placed: () => goTo(Math.max(currentIndex, 0)), removed: stop };
  },
};
