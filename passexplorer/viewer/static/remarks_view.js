// What passes say that they did, missed and found.

import { canAsk } from "./availability.js";
import { codeLine } from "./code.js";
import { el, menu, messageView } from "./dom.js";
import { showLabels } from "./names.js";
import { showTable } from "./show_table.js";
import { breakableText } from "./table_cells.js";
import { tokensOf } from "./tokens.js";

/** @import { Mention, ListedRemark, Table, TableRow } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/** @type {Table["columns"]} */
const REMARK_COLUMNS = [
  { title: "step", kind: "step" },
  { title: "pass", kind: "name" },
  { title: "kind", kind: "badge" },
  { title: "where", kind: "name" },
  { title: "times", kind: "number", help: "How often the pass made this same remark." },
  { title: "hotness", kind: "number", help: "How often the profile ran this code." },
  { title: "remark", kind: "prose" },
];

/**
 * Goes to a remark's step, and selects the source line and the instruction that it mentions.
 * @param {Scene} scene
 * @param {ListedRemark} remark
 * @param {Mention} mention
 */
async function followMention(scene, { step, function: owner, name }, [, place, column, opcode]) {
  const { ask, go, overview, showSource, showInstruction } = scene;
  // First, since the whole run and the steps each have their own views.
  if (step !== null) await go(step);
  showSource(place);
  if (step === null) return;
  // A loop's remark is at no instruction, nor is a function's.
  if (!overview.live || !column || (name.startsWith("loop-") && !opcode)) return;
  const mentioned = await ask("instruction_at", step, owner, place, column, opcode).catch(
    () => null,
  );
  if (!mentioned) return;
  const instruction = { ...mentioned, run: overview.run, value: null };
  if (opcode) showInstruction(instruction, place);
  else scene.selection.choose(null, { place, instruction });
}

/**
 * Fills a box with the items of the inlining cost in a remark, or empties it if it is filled.
 * @param {Scene} scene
 * @param {ListedRemark} remark
 * @param {HTMLElement} box
 */
async function toggleCost({ ask, labels }, { step, function: caller, callee, cost }, box) {
  if (step === null || box.firstChild) return box.replaceChildren();
  box.replaceChildren(el("div", "faint", "Asking LLVM…"));
  try {
    const { rows, total, note } = await ask("inline_cost", step, caller, callee, cost);
    const items = rows.map(([line, itemCost, simplified]) => {
      const element = codeLine(line, null, tokensOf(line), itemCost ? "" : "free", `${itemCost}`);
      // The items in brackets are prose, and not IR.
      if (line[0].startsWith("(")) element.lastElementChild?.replaceChildren(line[0]);
      if (simplified) element.append(el("span", "aside fact", `is ${simplified}`));
      return element;
    });
    box.replaceChildren(
      el("div", "faint", `In all, ${total}. ${note}`),
      el("div", "code ir costs", ...items),
    );
    showLabels(box, labels);
  } catch (problem) {
    box.replaceChildren(el("div", "faint", problem instanceof Error ? problem.message : ""));
  }
}

/**
 * Returns the place that a remark is about, if it has one. That comes first, and names no opcode.
 * @param {ListedRemark} remark
 */
const placeOfRemark = ({ mentions: [first] }) => (first?.[3] === "" ? first : null);

/**
 * Returns a table of remarks, without the columns in which none of them has a value.
 * @param {ListedRemark[]} remarks
 * @returns {Table}
 */
function tableOfRemarks(remarks) {
  /** @type {TableRow[]} */
  const rows = remarks.map((remark) => {
    const { step, times, name, kind, where, message, details, hotness } = remark;
    const place = placeOfRemark(remark)?.[0] ?? null;
    const location = [where, place].filter(Boolean).join(", ");
    const text = details ? `${message} ${details}` : message;
    const repeats = times > 1 ? times : null;
    const cells = [step, name || "step not known", kind, location, repeats, hotness, text];
    if (step !== null) return { cells, link: { tooltip: "Go to this step and line", step } };
    return place ? { cells, link: { tooltip: "Go to this line" } } : { cells };
  });
  const isUsed = REMARK_COLUMNS.map((_, index) => rows.some(({ cells }) => cells[index] !== null));
  const columns = REMARK_COLUMNS.filter((_, index) => isUsed[index]);
  for (const row of rows) row.cells = row.cells.filter((_, index) => isUsed[index]);
  return { columns, rows, linkColumn: columns.findIndex(({ title }) => title === "pass") };
}

/**
 * Returns a button that looks like a link.
 * @param {string} label
 * @param {string} tooltip
 * @param {() => void} action
 */
function mentionButton(label, tooltip, action) {
  const element = el("button", "mention", ...breakableText(label));
  element.ariaLabel = label;
  element.title = tooltip;
  element.onclick = action;
  return element;
}

/**
 * Returns links to the other places that a remark mentions, and to its cost; or null for none.
 * @param {Scene} scene
 * @param {ListedRemark} remark
 * @param {(mention: Mention) => void} follow
 */
function remarkFoot(scene, remark, follow) {
  /** @type {HTMLElement[]} */
  const parts = remark.mentions
    .filter((mention) => mention !== placeOfRemark(remark))
    .map((mention) =>
      mentionButton(mention[0], "Show this place in the code", () => follow(mention)),
    );
  if (remark.callee !== "" && canAsk(scene.overview, "inline_cost")) {
    const costs = el("div");
    const itemise = mentionButton(
      "Itemise the cost",
      "Show or hide what each instruction costs",
      () => toggleCost(scene, remark, costs),
    );
    parts.push(itemise, costs);
  }
  return parts.length ? el("div", "remark-foot", ...parts) : null;
}

/**
 * Returns a menu of the values that one field of the remarks has, each with its count.
 * @param {Scene} scene
 * @param {ListedRemark[]} remarks
 * @param {"name" | "kind"} field
 * @param {string} noun
 */
function remarkFilter({ options, set }, remarks, field, noun) {
  const chosen = options[field] ?? "";
  /** @type {Map<string, number>} */
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const { [field]: value } of remarks) {
    // A remark whose step is not known has no pass.
    if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  /** @type {[string, string][]} */
  const choices = [...counts].sort().map(([value, count]) => [value, `${value} (${count})`]);
  return menu(`Remarks' ${noun}`, [["", `Any ${noun}`], ...choices], chosen, (value) =>
    set(field, value),
  );
}

/**
 * Returns the table of some remarks. While they are the same, it is not drawn again.
 * @param {Scene} scene
 * @param {ListedRemark[]} remarks
 * @param {boolean} keepsItsPane Whether it stays on screen when a row is followed.
 */
function showRemarks(scene, remarks, keepsItsPane) {
  const { memory, options, stepRange } = scene;
  const isSame =
    memory.remarks?.length === remarks.length &&
    remarks.every((remark, index) => remark === memory.remarks[index]);
  if (!isSame) Object.assign(memory, { remarks, tableOfRemarks: tableOfRemarks(remarks) });
  const listsAllSteps = options.allSteps || !stepRange.step;
  /**
   * Goes to a place that a remark mentions or, with null, to its step.
   * @param {ListedRemark} remark
   * @param {Mention | null} mention
   */
  const follow = (remark, mention) => {
    // A link selects a step, and the other steps' remarks must stay.
    if (!stepRange.step) options.allSteps = true;
    if (mention) followMention(scene, remark, mention);
    else if (remark.step !== null) scene.go(remark.step);
  };
  const shown = showTable(scene, memory.tableOfRemarks, {
    label: "Remarks",
    keepsItsPane,
    isCurrent: ({ link }) => listsAllSteps && link?.step === (stepRange.step?.number ?? -1),
    follow: (_, index) => follow(remarks[index], placeOfRemark(remarks[index])),
    below: (index) =>
      remarkFoot(scene, remarks[index], (mention) => {
        shown.leaveFrom(index);
        follow(remarks[index], mention);
      }),
  });
  return shown;
}

/**
 * The Remarks view: what the selected steps, or all steps, say that they did and missed.
 * @type {View<"remarks">}
 */
export const remarksView = {
  label: "Remarks",
  probe: "remarks",
  needsWholeRun: true,
  switches: { allSteps: ["All steps", false] },
  stepSwitches: ["allSteps"],
  isSlowToAnswer: true,
  doing: "Collecting remarks",
  question: ({ stepRange: { first, step }, scope, options }) =>
    options.allSteps || !step || first === null
      ? ["remarks", 0, 2 ** 31, scope]
      : ["remarks", first, step.number, scope],
  show(scene, answer) {
    const { options, pass } = scene;
    const listed = (answer ?? []).filter(({ name }) => !pass || name === pass);
    const shown = listed
      .filter(({ name }) => !options.name || name === options.name)
      .filter(({ kind }) => !options.kind || kind === options.kind);
    const tools = [
      remarkFilter(scene, listed, "name", "pass"),
      remarkFilter(scene, listed, "kind", "kind"),
    ];
    if (shown.length) return { ...showRemarks(scene, shown, false), tools };
    if (answer?.length) return { ...messageView("No remark matches the filters."), tools };
    const listsAllSteps = options.allSteps || !scene.stepRange.step;
    return messageView(
      listsAllSteps ? "No pass made a remark here." : "No remarks here. Try All steps.",
    );
  },
};

/**
 * The view that replaces the diff of a step that made remarks and changed nothing.
 * @type {View<"remarks">}
 */
export const onlyRemarksView = {
  ...remarksView,
  show: (scene, answer) => ({
    ...showRemarks(scene, answer ?? [], true),
    note: `${scene.stepRange.step?.name} changed nothing. It says why:`,
  }),
};
