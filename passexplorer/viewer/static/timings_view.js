// Where the time went.

import { button, duration, el, saying } from "./dom.js";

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

/** @type {View<"timings">} */
export const timingsView = {
  label: "Timings",
  needsWholeRun: true,
  switches: {},
  question: () => ["timings"],
  show({ memory, moment }, timings) {
    if (!timings?.length) return saying("No pass ran.");
    const largest = Math.max(...timings.map(({ share }) => share));
    const body = el("tbody");
    /** @param {Timing} timing */
    const row = ({ name, kind, runs, seconds, share }) => {
      const bar = el("span", `bar ${kind}`);
      bar.style.width = `${(100 * share) / largest}%`;
      const chart = el(
        "div",
        "share",
        el("span", "", `${(100 * share).toFixed(1)}%`),
        el("span", "", bar),
      );
      const cells = [name, kind, runs.toLocaleString(), duration(seconds), chart];
      const isCurrent = kind === "pass" && name === moment.step?.name;
      return el("tr", isCurrent ? "current" : "", ...cells.map((cell) => el("td", "", cell)));
    };
    const sort = () => {
      const { column = "seconds", sign = -1 } =
        /** @type {{column?: keyof Timing, sign?: number}} */ (memory);
      const order = timings.toSorted(
        (a, b) => sign * (a[column] < b[column] ? -1 : +(a[column] > b[column])),
      );
      body.replaceChildren(...order.map(row));
      for (const [index, [own]] of TIMING_COLUMNS.entries()) {
        heads[index].ariaSort = own !== column ? "none" : sign > 0 ? "ascending" : "descending";
      }
    };
    const heads = TIMING_COLUMNS.map(([column, label], index) => {
      const choose = () => {
        const again = (memory.column ?? "seconds") === column;
        Object.assign(memory, { column, sign: again ? -(memory.sign ?? -1) : index < 2 ? 1 : -1 });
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
        el("span", "faint", `${duration(total)} in passes and analyses, without the front end`),
      ],
    };
  },
};
