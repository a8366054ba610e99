// The views of the back end: the assembly, and the registers.

import { codeBox, codeLine, coloured } from "./code.js";
import { el, saying } from "./dom.js";
import { steady } from "./text_views.js";
import { assemblyTokens, tokensOf } from "./tokens.js";

/** @import { Interval, Line } from "./protocol.js" */
/** @import { View } from "./types.js" */

const MOST_INSTRUCTIONS = 600;
const MOST_LANES = 40;

/** @type {View<"assembly">} */
export const assemblyView = {
  label: "Assembly",
  switches: {},
  needsBackEnd: true,
  question: () => ["assembly"],
  show(scene, lines) {
    if (!lines?.length) return saying("This run did not reach assembly.");
    const rows = lines.map(([text, source]) => {
      /** @type {Line} */
      const line = [text, 0, 0, source, []];
      const gutter = source ? `${source}` : "";
      return { lines: [line], build: () => codeLine(line, null, assemblyTokens(text), "", gutter) };
    });
    const { focus } = scene.moment;
    // Mach-O puts an underscore before every name.
    const labels = [`${focus}:`, `_${focus}:`];
    const start = lines.findIndex(([text]) => labels.some((label) => text.startsWith(label)));
    return steady(scene, codeBox(scene, rows, Math.max(start, 0)), focus);
  },
};

/**
 * Puts each interval in the first lane that is free, so the width shows the pressure.
 * @param {Interval[]} intervals
 */
function inLanes(intervals) {
  /** @type {number[]} */
  const busyUntil = [];
  return intervals
    .toSorted((a, b) => a.start - b.start)
    .map((interval) => {
      const free = busyUntil.findIndex((end) => end <= interval.start);
      const lane = free < 0 ? busyUntil.length : free;
      busyUntil[lane] = Math.max(interval.end, interval.start + 1);
      return { ...interval, lane };
    });
}

/** @type {View<"registers">} */
export const registersView = {
  label: "Registers",
  switches: {},
  needsBackEnd: true,
  needsKernel: true,
  costly: true,
  doing: "Running passes again",
  question: ({ moment: { now, focus } }) => (focus === null ? null : ["registers", now, focus]),
  show(_, answer) {
    if (!answer?.instructions.length) return saying("Select a step after instruction selection.");
    const { instructions, intervals, spills } = answer;
    const placed = inLanes(intervals);
    const lanes = placed.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    const chart = el("div", "intervals");
    chart.style.setProperty("--px-lanes", `${Math.min(lanes, MOST_LANES)}`);
    for (const [position, line] of instructions.slice(0, MOST_INSTRUCTIONS).entries()) {
      const marks = spills.filter((spill) => spill.position === position);
      const badges = marks.map(({ kind }) => el("span", "badge missed", kind));
      chart.append(el("div", "instruction", ...badges, coloured(tokensOf(line))));
    }
    for (const { register, register_class, start, end, lane } of placed) {
      if (start >= MOST_INSTRUCTIONS || lane >= MOST_LANES) continue;
      const bar = chart.appendChild(el("span", "interval"));
      bar.title = `${register} (${register_class}): instructions ${start} to ${end}`;
      const span = Math.min(end, MOST_INSTRUCTIONS) - start;
      for (const [name, value] of Object.entries({ start, span, lane })) {
        bar.style.setProperty(`--px-${name}`, `${value}`);
      }
    }
    /** @param {string} wanted */
    const count = (wanted) => spills.filter(({ kind }) => kind === wanted).length;
    const pressure = lanes ? `Up to ${lanes} live at once` : "No virtual registers";
    const isCut = instructions.length > MOST_INSTRUCTIONS || lanes > MOST_LANES;
    return {
      element: el("div", "code", chart),
      tools: [
        el("span", "faint", `${pressure} · spills ${count("spill")}, reloads ${count("reload")}`),
      ],
      note: isCut ? "Only the start is drawn. snapshot.live_intervals() has it all." : "",
    };
  },
};
