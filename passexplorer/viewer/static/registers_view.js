// Machine code, with a bar beside it for each live interval, its pressure, and its spills.

import { codeBox, codeLine, keepScrollPosition } from "./code.js";
import { button, el, menu, messageView } from "./dom.js";
import { tokensOf } from "./tokens.js";

/** @import { CodeLine, Interval, PressureSet, SpillMark } from "./protocol.js" */
/** @import { View } from "./types.js" */
/** @typedef {Interval & {lane: number}} PlacedInterval */

/**
 * Puts each interval in the first lane that is free, so the width shows how many are live.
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
 * Returns the cell that shows the pressure at one row. It is filled as far as the limit is reached.
 * @param {PressureSet} set
 * @param {number} position
 */
function pressureCell({ name, limit, amounts }, position) {
  const amount = amounts[position];
  if (amount === undefined) return el("span", "pressure");
  const cell = el("span", `pressure ${amount > limit ? "over-limit" : ""}`, `${amount}`);
  cell.title = `The pressure in ${name} is ${amount}, and its limit is ${limit}`;
  cell.style.setProperty("--px-share", `${Math.min(100, (100 * amount) / Math.max(limit, 1))}%`);
  return cell;
}

/**
 * Returns what a spill is of, and why it was made.
 * @param {SpillMark} spill
 */
function spillInWords({ kind, name, details, reason }) {
  const subject = [kind, name, details && `(${details})`].filter(Boolean).join(" ");
  return `${subject}: ${reason}.`;
}

/**
 * Returns the badge beside a spill or a reload.
 * @param {SpillMark} spill
 * @param {() => void} select
 */
function spillBadge(spill, select) {
  const badge = el("span", "badge missed", `${spill.kind} ${spill.name}`.trim());
  badge.title = spillInWords(spill);
  badge.onclick = (event) => {
    event.stopPropagation();
    select();
  };
  return badge;
}

/**
 * Returns the words at the foot of the view: how high the pressure gets, and how much is spilled.
 * @param {PressureSet | undefined} set
 * @param {SpillMark[]} spills
 * @param {number} lanes
 * @param {boolean} isBeforeAllocation
 */
function registerTotals(set, spills, lanes, isBeforeAllocation) {
  const count = (/** @type {string} */ wanted) =>
    spills.filter(({ kind }) => kind === wanted).length;
  const parts = [lanes ? `Up to ${lanes} live at once` : "No virtual registers"];
  if (set) parts[0] = `Pressure peaks at ${peakOf(set)} of ${set.limit}`;
  if (isBeforeAllocation) parts.push(`${spills.length} to be spilled`);
  else parts.push(`spills ${count("spill")}, reloads ${count("reload")}${lanes ? " so far" : ""}`);
  return parts.join(" · ");
}

/**
 * Returns the highest pressure in a set.
 * @param {PressureSet} set
 */
function peakOf({ amounts }) {
  return amounts.reduce((highest, amount) => Math.max(highest, amount), 0);
}

/**
 * Returns the position at which each stretch of the highest pressure begins.
 * @param {PressureSet} set
 */
function peakPositions(set) {
  const { amounts } = set;
  const peak = peakOf(set);
  return [...amounts.keys()].filter((at) => amounts[at] === peak && amounts[at - 1] !== peak);
}

/**
 * The Registers view: machine code, with its live intervals, pressure, spills and reloads.
 * @type {View<"registers">}
 */
export const registersView = {
  label: "Registers",
  switches: { given: ["Before allocation", false] },
  needsBackEnd: true,
  needsKernel: true,
  probe: "registers",
  isOurAnalysis: true,
  isSlowToAnswer: true,
  doing: "Running passes again",
  question: ({ stepRange: { now, focus, allocation }, options }) =>
    focus === null ? null : ["registers", allocation?.version ?? now, focus, options.given],
  show(scene, answer) {
    if (!answer?.instructions.length)
      return messageView("Select a step after instruction selection.");
    const { instructions, labels, intervals, pressure, spills, isBeforeAllocation } = answer;
    const { selection, options, overview } = scene;
    const { focus, allocation } = scene.stepRange;
    const placed = assignLanes(intervals);
    const lanes = placed.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    const set = pressure.find(({ name }) => name === options.pressureSet) ?? pressure.at(0);
    const peaks = set ? peakPositions(set) : [];
    /** @type {(line: CodeLine, position: number) => {lines: CodeLine[], position: number, build: () => HTMLElement}} */
    const rowOf = (line, position) => ({
      lines: [line],
      position,
      build() {
        const row = codeLine(line, focus, tokensOf(line));
        row.firstChild?.after(
          ...(set ? [pressureCell(set, position)] : []),
          barsAt(placed, position),
          ...(peaks.includes(position) ? [el("span", "badge", "peak")] : []),
          ...spills
            .filter((spill) => spill.position === position)
            .map((spill) => spillBadge(spill, () => select(position, spill.place))),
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
     * Selects the instruction at a position, with its source line, and scrolls to it.
     * @param {number} position
     * @param {number} placeOfValue For a spill, the line that computes its value, if that is known.
     */
    const select = (position, placeOfValue = 0) => {
      const [, , key, placeOfInstruction, , framesOfInstruction] = instructions[position];
      const place = placeOfValue || placeOfInstruction;
      const frames = placeOfValue ? [placeOfValue] : framesOfInstruction;
      const { version } = answer;
      const instruction = { run: overview.run, owner: focus ?? "", key, value: null, version };
      selection.choose(box.element, { place, frames, instruction });
      box.goTo(rows.findIndex((row) => row.position === position));
    };
    const spillLabel = el("span", "faint");
    let spillIndex = -1;
    /**
     * Returns an action that goes to the next or the previous spill or reload.
     * @param {1 | -1} direction
     */
    const goToSpill = (direction) => () => {
      spillIndex = (Math.max(spillIndex + direction, -1) + spills.length) % spills.length;
      const { position, kind, place } = spills[spillIndex];
      spillLabel.textContent = `${kind}, ${spillIndex + 1} of ${spills.length}`;
      select(position, place);
    };
    let peakIndex = -1;
    const goToPeak = () => {
      peakIndex = (peakIndex + 1) % peaks.length;
      select(peaks[peakIndex]);
    };
    const tools = el("span", "tools");
    if (set) tools.append(button("Peak", "Go to where the pressure is highest", goToPeak));
    if (spills.length) {
      tools.append(
        spillLabel,
        button("‹", "Previous spill or reload", goToSpill(-1)),
        button("Next spill", "Next spill or reload", goToSpill(1)),
      );
    }
    const totals = el(
      "span",
      "faint register-totals",
      registerTotals(set, spills, lanes, isBeforeAllocation),
    );
    if (set) {
      const classes = set.classes.join(", ");
      totals.title = `In LLVM's set ${set.name}, for ${classes}. A register counts ${set.registerWeight}. Up to ${lanes} virtual registers are live at once.`;
    }
    const reason = el("div", "spill-reason");
    reason.role = "status";
    const setMenu = menu(
      "Pressure set",
      pressure.map(({ name, classes }) => [name, `${name}: ${classes.join(", ")}`]),
      set?.name ?? "",
      (name) => scene.set("pressureSet", name),
    );
    let when = allocation ? `After step ${allocation.step}, the register allocator.` : "";
    if (isBeforeAllocation) when = "As the register allocator was given it.";
    const shown = keepScrollPosition(scene, box, focus);
    return {
      ...shown,
      element: el("div", "stack", box.element, reason, el("div", "strip", totals, tools)),
      tools: pressure.length > 1 ? [setMenu] : [],
      note: [when, answer.note].filter(Boolean).join(" "),
      mark(shouldReveal) {
        shown.mark?.(shouldReveal);
        const key = selection.instruction?.key;
        const selected = spills.filter(({ position }) => instructions[position][2] === key);
        reason.textContent = [...new Set(selected.map(spillInWords))].join(" ");
      },
    };
  },
};
