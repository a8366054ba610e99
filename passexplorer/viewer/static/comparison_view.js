// The steps of the pinned run and of this one, side by side.

import { fillLazily } from "./chunks.js";
import { button, el, saying } from "./dom.js";
import { twoEnded } from "./names.js";

/** @import { Pair } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

// As in views.css.
const PAIR_HEIGHT = 38;

/** @param {Pair} pair */
const differs = ([, , , , effect, [a, b]]) => effect !== "both" || a !== b;

/**
 * @param {Scene} scene
 * @param {Pair} pair
 * @param {boolean} isFirst Whether the runs part here.
 */
function pairRow({ go, showAside, filter }, pair, isFirst) {
  const [pinned, own, name, where, effect, growths, versions] = pair;
  /** @type {(step: number | null, side: 0 | 1, tip: string, act: (step: number) => void) => Element} */
  const link = (step, side, tip, act) => {
    if (step === null) return el("span", "faint", "not run");
    const growth = `${growths[side] > 0 ? "+" : ""}${growths[side]}`.replace("-", "−");
    const isIdle = effect === (side ? "stopped" : "started");
    const control = button(`${step}`, tip, () => act(step));
    control.append(el("span", "faint", isIdle ? "idle" : growths[side] ? growth : "changed"));
    return control;
  };
  const both = button("", "Show how the two runs differ after this", () =>
    showAside({
      question: ["between_runs", ...versions, filter],
      note: `From the pinned run to this one, after ${name} on ${where}.`,
    }),
  );
  both.append(el("b", "", name), twoEnded("faint", where));
  const row = el(
    "div",
    `pair ${effect} ${differs(pair) ? "unlike" : ""} ${isFirst ? "parting" : ""}`,
    link(pinned, 0, "Show this step of the pinned run", (step) =>
      showAside({
        question: ["pinned_diff", step, filter],
        note: `Step ${step} of the pinned run: ${name} on ${where}.`,
      }),
    ),
    both,
    link(own, 1, "Go to this step", go),
  );
  return row;
}

/** @type {View<"aligned">} */
export const comparisonView = {
  label: "Comparison",
  switches: { differing: ["Differences only", false] },
  needsPinned: true,
  costly: true,
  doing: "Aligning the steps",
  question: ({ scope }) => ["aligned", scope],
  subject: ({ options }) => `${options.differing}`,
  show(scene, answer) {
    const note = `Pinned: ${scene.overview.pinned}. ${answer?.summary}`;
    const first = answer?.rows[answer.first];
    const pairs = (answer?.rows ?? []).filter(
      (p) => !scene.options.differing || p === first || differs(p),
    );
    if (!pairs.length) return { ...saying("No step to show."), note };
    const list = el("div", "scroll");
    const rows = pairs.map((pair) => () => pairRow(scene, pair, pair === first));
    const { goTo, stop } = fillLazily(list, rows, PAIR_HEIGHT);
    list.onclick = ({ target }) => {
      for (const row of list.querySelectorAll(".px-pair")) {
        row.ariaCurrent = `${target instanceof Node && row.contains(target)}`;
      }
    };
    const heads = ["Pinned", "Pass", "This run"].map((words) => el("span", "", words));
    return {
      element: el("div", "stack headed", el("div", "pair heads", ...heads), list),
      note,
      placed: () => goTo(first ? pairs.indexOf(first) : 0),
      removed: stop,
    };
  },
};
