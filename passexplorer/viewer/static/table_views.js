// The views that are tables: remarks and timings.

import { button, duration, el, saying } from "./dom.js";

/** @import { Timing } from "./protocol.js" */
/** @import { View } from "./types.js" */

/** @type {Record<string, string>} */
const REMARK_SIGNS = { passed: "✓", missed: "✗", analysis: "ⓘ" };

/** @type {View<"remarks">} */
export const remarksView = {
  label: "Remarks",
  switches: { every: ["All steps", false] },
  costly: true,
  doing: "Collecting remarks",
  question: ({ moment: { first, step }, filter, options }) =>
    options.every || !step || first === null
      ? ["remarks", 0, 2 ** 31, filter]
      : ["remarks", first, step.number, filter],
  show({ go, selection, options }, answer) {
    const { rows, more } = answer ?? { rows: [], more: 0 };
    if (!rows.length) {
      return saying(options.every ? "No pass made a remark." : "No remarks here. Try All steps.");
    }
    const items = rows.map(({ step, name, kind, function: owner, line, message }) => {
      const place = `step ${step} · ${name} · ${owner}${line ? ` · line ${line}` : ""}`;
      const link = button(place, "Go to this step and line", () => {
        selection.choose(null, { sourceLine: line });
        go(step);
      });
      const badge = el("span", `badge ${kind}`, `${REMARK_SIGNS[kind]} ${kind}`);
      return el("div", "remark", badge, el("div", "", el("div", "", message), link));
    });
    const note = more ? `${more.toLocaleString()} more are in trace.remarks.` : "";
    return { element: el("div", "scroll", ...items), note };
  },
};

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
        el("table", "table", el("thead", "", el("tr", "", ...heads)), body),
      ),
      tools: [el("span", "faint", `${duration(total)} in all`)],
    };
  },
};
