// Machine code, with a bar beside it for each live interval, and its spills and reloads.

import { codeBox, codeLine, keepScrollPosition } from "./code.js";
import { button, el, messageView } from "./dom.js";
import { tokensOf } from "./tokens.js";

/** @import { Interval, CodeLine } from "./protocol.js" */
/** @import { View } from "./types.js" */
/** @typedef {Interval & {lane: number}} PlacedInterval */

/**
 * Puts each interval in the first lane that is free, so the width shows the pressure.
 * @param {Interval[]} intervals
 * @returns {PlacedInterval[]}
 */
function assignLanes(intervals) {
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
 * Returns the pieces of the intervals' bars that pass one row.
 * @param {PlacedInterval[]} placed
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

/**
 * The Registers view: machine code, with its live intervals, spills and reloads.
 * @type {View<"registers">}
 */
export const registersView = {
  label: "Registers",
  switches: {},
  needsBackEnd: true,
  needsKernel: true,
  probe: "registers",
  costly: true,
  doing: "Running passes again",
  question: ({ stepRange: { now, focus, allocation } }) =>
    focus === null ? null : ["registers", allocation?.version ?? now, focus],
  show(scene, answer) {
    if (!answer?.instructions.length)
      return messageView("Select a step after instruction selection.");
    const { instructions, labels, intervals, spills } = answer;
    const { focus, allocation } = scene.stepRange;
    const placed = assignLanes(intervals);
    const lanes = placed.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    /** @type {(line: CodeLine, position: number) => {lines: CodeLine[], position: number, build: () => HTMLElement}} */
    const rowOf = (line, position) => ({
      lines: [line],
      position,
      build() {
        const row = codeLine(line, focus, tokensOf(line));
        const spillsHere = spills.filter((spill) => spill.position === position);
        row.firstChild?.after(
          barsAt(placed, position),
          ...spillsHere.map(({ kind }) => el("span", "badge missed", kind)),
        );
        return row;
      },
    });
    const rows = [
      ...instructions.map(rowOf),
      ...labels.map(([index, line]) => rowOf(line, index - 0.5)),
    ];
    rows.sort((a, b) => a.position - b.position);
    const box = codeBox(scene, rows, "ir intervals unwrapped");
    box.element.style.setProperty("--px-lanes", `${lanes}`);

    /**
     * Returns the number of spills, or of reloads.
     * @param {string} wantedKind
     */
    const count = (wantedKind) => spills.filter(({ kind }) => kind === wantedKind).length;
    const pressure = lanes ? `Up to ${lanes} live at once` : "No virtual registers";
    const totals = `${pressure} · spills ${count("spill")}, reloads ${count("reload")}${lanes ? " so far" : ""}`;
    const spillLabel = el("span", "faint");
    let index = -1;
    /**
     * Returns an action that goes to the next or the previous spill or reload.
     * @param {1 | -1} direction
     */
    const goToSpill = (direction) => () => {
      index = (Math.max(index + direction, -1) + spills.length) % spills.length;
      const { position, kind } = spills[index];
      const [, , , place, , frames] = instructions[position];
      spillLabel.textContent = `${kind}, ${index + 1} of ${spills.length}`;
      scene.selection.choose(box.element, { place, frames });
      box.goTo(rows.findIndex((row) => row.position === position));
    };
    const buttons = [
      button("‹", "Previous spill or reload", goToSpill(-1)),
      button("Next spill", "Next spill or reload", goToSpill(1)),
    ];
    const bar = el(
      "div",
      "strip",
      el("span", "faint", totals),
      spills.length > 0 && el("span", "tools", spillLabel, ...buttons),
    );
    return {
      ...keepScrollPosition(scene, box, focus),
      element: el("div", "stack", box.element, bar),
      note: allocation ? `After step ${allocation.step}, the register allocator.` : "",
    };
  },
};
