// Machine code, with a bar beside it for each live interval, and its spills and reloads.

import { codeBox, codeLine, steady } from "./code.js";
import { button, el, saying } from "./dom.js";
import { tokensOf } from "./tokens.js";

/** @import { Interval, Line } from "./protocol.js" */
/** @import { View } from "./types.js" */
/** @typedef {Interval & {lane: number}} Placed */

/**
 * Puts each interval in the first lane that is free, so the width shows the pressure.
 * @param {Interval[]} intervals
 * @returns {Placed[]}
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

/**
 * Each row draws its own piece of the bars that pass it.
 * @param {Placed[]} placed
 * @param {number} position A label is half-way between two instructions.
 */
function barsAt(placed, position) {
  const bars = el("span", "bars");
  for (const { register, register_class, start, end, lane } of placed) {
    if (start > position) break;
    if (end < position) continue;
    const ends = `${start === position ? "born" : ""} ${end === position ? "dying" : ""}`;
    const bar = bars.appendChild(el("span", `interval ${ends}`));
    bar.title = `${register} (${register_class}): instructions ${start} to ${end}`;
    bar.dataset.spelling = register;
    bar.style.setProperty("--px-lane", `${lane}`);
  }
  return bars;
}

/** @type {View<"registers">} */
export const registersView = {
  label: "Registers",
  switches: {},
  needsBackEnd: true,
  needsKernel: true,
  probe: "registers",
  costly: true,
  doing: "Running passes again",
  question: ({ moment: { now, focus } }) => (focus === null ? null : ["registers", now, focus]),
  show(scene, answer) {
    if (!answer?.instructions.length) return saying("Select a step after instruction selection.");
    const { instructions, labels, intervals, spills } = answer;
    const { focus } = scene.moment;
    const placed = inLanes(intervals);
    const lanes = placed.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    /** @type {(line: Line, position: number) => {lines: Line[], position: number, build: () => HTMLElement}} */
    const rowOf = (line, position) => ({
      lines: [line],
      position,
      build() {
        const row = codeLine(line, focus, tokensOf(line));
        const own = spills.filter((spill) => spill.position === position);
        row.firstChild?.after(
          barsAt(placed, position),
          ...own.map(({ kind }) => el("span", "badge missed", kind)),
        );
        return row;
      },
    });
    const rows = [...instructions.map(rowOf), ...labels.map(([at, line]) => rowOf(line, at - 0.5))];
    rows.sort((a, b) => a.position - b.position);
    const box = codeBox(scene, rows, "ir intervals unwrapped");
    box.element.style.setProperty("--px-lanes", `${lanes}`);

    /** @param {string} wanted */
    const count = (wanted) => spills.filter(({ kind }) => kind === wanted).length;
    const pressure = lanes ? `Up to ${lanes} live at once` : "No virtual registers";
    const totals = `${pressure} · spills ${count("spill")}, reloads ${count("reload")}${lanes ? " so far" : ""}`;
    const where = el("span", "faint");
    let at = -1;
    /** @param {1 | -1} direction */
    const toSpill = (direction) => () => {
      at = (Math.max(at + direction, -1) + spills.length) % spills.length;
      const { position, kind } = spills[at];
      const [, , , place, , frames] = instructions[position];
      where.textContent = `${kind}, ${at + 1} of ${spills.length}`;
      scene.selection.choose(box.element, { place, frames });
      box.goTo(rows.findIndex((row) => row.position === position));
    };
    const buttons = [
      button("‹", "Previous spill or reload", toSpill(-1)),
      button("Next spill", "Or reload", toSpill(1)),
    ];
    const bar = el(
      "div",
      "strip",
      el("span", "faint", totals),
      spills.length > 0 && el("span", "tools", where, ...buttons),
    );
    return { ...steady(scene, box, focus), element: el("div", "stack", box.element, bar) };
  },
};
