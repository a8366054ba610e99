// The life of the selected instruction.

import { coloured } from "./code.js";
import { button, el, saying } from "./dom.js";
import { irTokens } from "./tokens.js";

/** @import { Scene, View } from "./types.js" */
/** @typedef {{step: number | null, name: string, event: string, text: string}} Happening */

/** @type {Record<string, string>} */
const EVENT_LOOKS = { created: "new", deleted: "deleted" };

/** @type {View} */
export const historyView = {
  label: "History",
  switches: {},
  needsKernel: true,
  costly: true,
  followsSelection: true,
  question({ selection: { instruction }, overview }) {
    if (instruction?.run !== overview.run) return null;
    const { owner, key, value, version } = instruction;
    return ["history", owner, key, value, version];
  },
  /**
   * @param {Scene} scene
   * @param {Happening[] | null} events
   */
  show({ go, moment }, events) {
    if (!events) return saying("Click a value or an instruction in the diff or the IR.");
    const rows = events.map(({ step, name, event, text }) => {
      const badge = el("span", `badge ${EVENT_LOOKS[event] ?? ""}`, event);
      const words = el("div", "code", event === "replaced" && "by ", coloured(irTokens(text)));
      const link =
        step === null
          ? el("span", "faint", "in the input")
          : button(`step ${step} · ${name}`, "Go to this step", () => go(step));
      const isNow = step !== null && step === moment.step?.number;
      return el("div", `remark event ${isNow ? "now" : ""}`, badge, el("div", "", words, link));
    });
    return { element: el("div", "scroll", ...rows) };
  },
};
