// Where the time went.

import { button, el, formatDuration, messageView } from "./dom.js";

/** @import { Timing } from "./protocol.js" */
/** @import { View } from "./types.js" */

/** @type {[keyof Timing, string][]} */
const TIMING_COLUMNS = [
  ["name", "Name"],
  ["kind", "Kind"],
  ["runs", "Runs"],
  ["seconds", "Time"],
  ["share", "Share"],
];

/**
 * The Timings view: a sortable table of the time that each pass and analysis took.
 * @type {View<"timings">}
 */
export const timingsView = {
  label: "Timings",
  needsWholeRun: true,
  switches: {},
  question: () => ["timings"],
  show({ memory, stepRange }, timings) {
    if (!timings?.length) return messageView("No pass ran.");
    const largest = Math.max(...timings.map(({ share }) => share));
    const body = el("tbody");
    /**
     * Returns the table's row for one pass or analysis.
     * @param {Timing} timing
     */
    const row = ({ name, kind, runs, seconds, share }) => {
      const bar = el("span", `bar ${kind}`);
      bar.style.width = `${(100 * share) / largest}%`;
      const chart = el(
        "div",
        "share",
        el("span", "", `${(100 * share).toFixed(1)}%`),
        el("span", "", bar),
      );
      const cells = [name, kind, runs.toLocaleString(), formatDuration(seconds), chart];
      const isCurrent = kind === "pass" && name === stepRange.step?.name;
      return el("tr", isCurrent ? "current" : "", ...cells.map((cell) => el("td", "", cell)));
    };
    const sort = () => {
      const { column = "seconds", sign = -1 } =
        /** @type {{column?: keyof Timing, sign?: number}} */ (memory);
      const order = timings.toSorted((a, b) => {
        if (a[column] === b[column]) return 0;
        return a[column] < b[column] ? -sign : sign;
      });
      body.replaceChildren(...order.map(row));
      const direction = sign > 0 ? "ascending" : "descending";
      for (const [index, [field]] of TIMING_COLUMNS.entries()) {
        heads[index].ariaSort = field === column ? direction : "none";
      }
    };
    const heads = TIMING_COLUMNS.map(([column, label]) => {
      const choose = () => {
        const isSortedByIt = (memory.column ?? "seconds") === column;
        // Text starts in ascending order, and numbers with the largest.
        const firstSign = column === "name" || column === "kind" ? 1 : -1;
        memory.sign = isSortedByIt ? -(memory.sign ?? -1) : firstSign;
        memory.column = column;
        sort();
      };
      return el("th", "", button(label, `Sort by ${label.toLowerCase()}`, choose));
    });
    sort();
    const total = timings.reduce((sum, { seconds }) => sum + seconds, 0);
    return {
      element: el(
        "div",
        "scroll",
        el("table", "table timings", el("thead", "", el("tr", "", ...heads)), body),
      ),
      tools: [
        el(
          "span",
          "faint",
          `${formatDuration(total)} in passes and analyses, without the front end`,
        ),
      ],
    };
  },
};
