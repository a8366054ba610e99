// The steps of the pinned run and of this one, side by side.

import { fillLazily } from "./chunks.js";
import { button, el, messageView } from "./dom.js";
import { elidedName } from "./names.js";

/** @import { StepPair } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

// As in views.css.
const PAIR_HEIGHT = 38;

/**
 * Returns whether a step had a different effect in the two runs.
 * @param {StepPair} pair
 */
function differs([, , , , effect, [pinnedGrowth, shownGrowth]]) {
  return effect !== "both" || pinnedGrowth !== shownGrowth;
}

/**
 * Returns a few characters on what a step did in one run, such as "+3", "changed" or "idle".
 * @param {StepPair} pair
 * @param {0 | 1} side 0 for the pinned run, and 1 for this one.
 */
function effectLabel([, , , , effect, growths], side) {
  if (effect === (side ? "stopped" : "started")) return "idle";
  const growth = growths[side];
  if (!growth) return "changed";
  return growth > 0 ? `+${growth}` : `−${-growth}`;
}

/**
 * Returns the row for a step of the pinned run and its counterpart in this run.
 * @param {Scene} scene
 * @param {StepPair} pair
 * @param {boolean} isFirstDifference Whether this is the runs' first difference.
 */
function pairRow({ go, showAside, filter }, pair, isFirstDifference) {
  const [pinned, shownStep, name, where, effect, , versions] = pair;
  /** @type {(step: number | null, side: 0 | 1, tooltip: string, action: (step: number) => void) => Element} */
  const link = (step, side, tooltip, action) => {
    if (step === null) return el("span", "faint", "not run");
    const control = button(`${step}`, tooltip, () => action(step));
    control.append(el("span", "faint", effectLabel(pair, side)));
    return control;
  };
  const passButton = button("", "Show how the two runs differ after this step", () =>
    showAside({
      question: ["between_runs", ...versions, filter],
      note: `From the pinned run to this one, after ${name} on ${where}.`,
    }),
  );
  passButton.append(el("b", "", name), elidedName("faint", where));
  return el(
    "div",
    `pair ${effect} ${differs(pair) ? "unlike" : ""} ${isFirstDifference ? "parting" : ""}`,
    link(pinned, 0, "Show this step of the pinned run", (step) =>
      showAside({
        question: ["pinned_diff", step, filter],
        note: `Step ${step} of the pinned run: ${name} on ${where}.`,
      }),
    ),
    passButton,
    link(shownStep, 1, "Go to this step", go),
  );
}

/**
 * The Comparison view: the steps of the pinned run beside those of this run.
 * @type {View<"aligned">}
 */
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
      (pair) => !scene.options.differing || pair === first || differs(pair),
    );
    if (!pairs.length) return { ...messageView("No step to show."), note };
    const list = el("div", "scroll");
    const rows = pairs.map((pair) => () => pairRow(scene, pair, pair === first));
    const { goTo, stop } = fillLazily(list, rows, PAIR_HEIGHT);
    list.onclick = ({ target }) => {
      for (const row of list.querySelectorAll(".px-pair")) {
        row.ariaCurrent = `${target instanceof Node && row.contains(target)}`;
      }
    };
    const heads = ["Pinned", "Pass", "This run"].map((heading) => el("span", "", heading));
    return {
      element: el("div", "stack headed", el("div", "pair heads", ...heads), list),
      note,
      placed: () => goTo(first ? pairs.indexOf(first) : 0),
      removed: stop,
    };
  },
};
