// The life of the selected instruction.

import { coloured } from "./code.js";
import { button, el, saying } from "./dom.js";
import { tokensOf } from "./tokens.js";

/** @import { View } from "./types.js" */

/** @type {Record<string, string>} */
const EVENT_LOOKS = { created: "new", deleted: "deleted" };

/** @type {View<"history">} */
export const historyView = {
  label: "History",
  switches: {},
  needsKernel: true,
  costly: true,
  doing: "Following the instruction",
  followsSelection: true,
  question({ selection: { instruction }, overview }) {
    if (instruction?.run !== overview.run) return null;
    const { owner, key, value, version } = instruction;
    return ["history", owner, key, value, version];
  },
  show({ go, moment }, events) {
    if (!events) return saying("Click a value or an instruction in the diff or the IR.");
    const rows = events.map(({ step, name, event, line }) => {
      const badge = el("span", `badge ${EVENT_LOOKS[event] ?? ""}`, event);
      const words = el("div", "code", event === "replaced" && "by ", coloured(tokensOf(line)));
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
