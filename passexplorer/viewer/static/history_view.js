// The life of the selected instruction, with the way to its copies and to its original.

import { fillLazily } from "./chunks.js";
import { button, el, saying } from "./dom.js";
import { showLabels } from "./names.js";
import { coloured, tokensOf } from "./tokens.js";

/** @import { Event } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const EVENT_HEIGHT = 52;
/** @type {Record<string, string>} */
const EVENT_LOOKS = { created: "new", copied: "new", deleted: "deleted" };

/**
 * @param {Scene} scene
 * @param {Event} event
 */
function eventRow(
  { go, moment, selection, overview, labels },
  { step, name, event, line, where, other },
) {
  const badge = el("span", `badge ${EVENT_LOOKS[event] ?? ""}`, event);
  const words = el("div", "code ir", event === "replaced" && "by ", coloured(tokensOf(line)));
  showLabels(words, labels);
  const link =
    step === null
      ? el("span", "faint", "in the input")
      : button(`step ${step} · ${name}`, "Go to this step", () => go(step));
  const follow =
    other &&
    overview.functions.some(([own]) => own === other.owner) &&
    button(
      `Follow the ${event === "copied" ? "copy" : event} in ${where}`,
      "Show its history",
      () => {
        const instruction = { ...other, run: overview.run, value: null };
        selection.choose(null, { instruction, sought: line[0].split("\n")[0] });
        // The step that copies an instruction may also change or delete it.
        const at = Math.max((step ?? 0) - Number(event === "original"), 0);
        go(at, other.owner === moment.focus ? undefined : other.owner);
      },
    );
  const isNow = step !== null && step === moment.step?.number;
  return el(
    "div",
    `remark event ${isNow ? "now" : ""}`,
    badge,
    el("div", "", words, el("div", "links", link, follow)),
  );
}

/** @type {View<"history">} */
export const historyView = {
  label: "History",
  switches: {},
  costly: true,
  doing: "Following the instruction",
  question({ selection: { instruction }, overview }) {
    if (instruction?.run !== overview.run) return null;
    const { owner, key, value, version } = instruction;
    return ["history", owner, key, value, version];
  },
  show(scene, events) {
    if (!events) return saying("Click a value or an instruction in the diff or the IR.");
    const element = el("div", "scroll");
    const rows = events.map((event) => () => eventRow(scene, event));
    const { goTo, stop } = fillLazily(element, rows, EVENT_HEIGHT);
    const now = events.findIndex(({ step }) => step === scene.moment.step?.number);
    return { element, placed: () => goTo(Math.max(now, 0)), removed: stop };
  },
};
