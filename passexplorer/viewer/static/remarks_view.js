// What passes say that they did, missed and found.

import { canAsk } from "./availability.js";
import { fillLazily } from "./chunks.js";
import { codeLine } from "./code.js";
import { button, el, menu, saying } from "./dom.js";
import { showLabels } from "./names.js";
import { tokensOf } from "./tokens.js";

/** @import { Mention, RemarkRow } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const REMARK_HEIGHT = 52;

/**
 * @param {Scene} scene
 * @param {RemarkRow} remark
 * @param {Mention} mention
 */
async function follow(scene, { step, function: owner, name }, [, place, column, opcode]) {
  const { ask, go, overview, showSource, showInstruction } = scene;
  showSource(place);
  if (step === null) return;
  go(step);
  // A loop's remark is at no instruction, nor is a function's.
  if (!overview.live || !column || (name.startsWith("loop-") && !opcode)) return;
  const found = await ask("instruction_at", step, owner, place, column, opcode).catch(() => null);
  if (found && opcode) showInstruction({ ...found, run: overview.run, value: null }, place);
  else if (found)
    scene.selection.choose(null, {
      place,
      instruction: { ...found, run: overview.run, value: null },
    });
}

/**
 * @param {Scene} scene
 * @param {RemarkRow} remark
 * @param {HTMLElement} box
 */
async function showCost({ ask, labels }, { step, function: caller, callee, cost }, box) {
  if (step === null || box.firstChild) return box.replaceChildren();
  box.replaceChildren(el("div", "faint", "Asking LLVM…"));
  try {
    const { rows, total, note } = await ask("inline_cost", step, caller, callee, cost);
    const items = rows.map(([line, own, simplified]) => {
      const element = codeLine(line, null, tokensOf(line), own ? "" : "free", `${own}`);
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
 * @param {Scene} scene
 * @param {RemarkRow} remark
 */
function remarkRow(scene, remark) {
  const { step, times, name, kind, where, message, details, hotness, mentions, callee } = remark;
  const own = mentions[0]?.[3] === "" ? mentions[0] : null;
  const stepLabel = step === null ? "step not known" : `step ${step}`;
  const words = [stepLabel, name, where, own?.[0], times > 1 && `${times} times`];
  const label = words.filter(Boolean).join(" · ");
  const title = step === null ? "Go to this line" : "Go to this step and line";
  let link = el("span", "faint", label);
  if (own) link = button(label, title, () => follow(scene, remark, own));
  else if (step !== null) link = button(label, title, () => scene.go(step));
  const others = mentions
    .filter((each) => each !== own)
    .map((each) => button(each[0], "Show it", () => follow(scene, remark, each)));
  const costs = el("div");
  const itemise =
    callee !== "" &&
    canAsk(scene.overview, "inline_cost") &&
    button("Itemise the cost", "Show it, or hide it", () => showCost(scene, remark, costs));
  const heat = hotness !== null && el("span", "faint", `hotness ${hotness.toLocaleString()}`);
  const text = el("div", "", message, details && el("span", "faint", ` ${details}`));
  const links = el("div", "links", link, ...others, itemise, heat);
  return el("div", "remark", el("span", `badge ${kind}`, kind), el("div", "", text, links, costs));
}

/**
 * A menu of the values that a field has, each with its count.
 * @param {Scene} scene
 * @param {RemarkRow[]} remarks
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
  return menu(`Remarks' ${noun}`, [["", `Any ${noun}`], ...choices], chosen, (v) => set(field, v));
}

/**
 * @param {Scene} scene
 * @param {RemarkRow[]} remarks
 */
function remarkList(scene, remarks) {
  const element = el("div", "scroll");
  const rows = remarks.map((remark) => () => remarkRow(scene, remark));
  return { element, removed: fillLazily(element, rows, REMARK_HEIGHT).stop };
}

/** @type {View<"remarks">} */
export const remarksView = {
  label: "Remarks",
  probe: "remarks",
  needsWholeRun: true,
  switches: { every: ["All steps", false] },
  costly: true,
  doing: "Collecting remarks",
  question: ({ moment: { first, step }, scope, options }) =>
    options.every || !step || first === null
      ? ["remarks", 0, 2 ** 31, scope]
      : ["remarks", first, step.number, scope],
  // A link changes the step, and the list of all steps' remarks must stay where it is.
  subject: ({ options, pass }) => options.every && `${options.name} ${options.kind} ${pass}`,
  show(scene, answer) {
    const { options, pass } = scene;
    const listed = (answer ?? []).filter(({ name }) => !pass || name === pass);
    const shown = listed.filter(
      (r) => (options.name || r.name) === r.name && (options.kind || r.kind) === r.kind,
    );
    const tools = [
      remarkFilter(scene, listed, "name", "pass"),
      remarkFilter(scene, listed, "kind", "kind"),
    ];
    if (shown.length) return { ...remarkList(scene, shown), tools };
    if (answer?.length) return { ...saying("The filters leave no remark."), tools };
    return saying(
      options.every ? "No pass made a remark here." : "No remarks here. Try All steps.",
    );
  },
};

/**
 * In place of the diff of a step that made remarks, and changed nothing.
 * @type {View<"remarks">}
 */
export const onlyRemarksView = {
  ...remarksView,
  subject: undefined,
  show: (scene, answer) => ({
    ...remarkList(scene, answer ?? []),
    note: `${scene.moment.step?.name} changed nothing. It says why:`,
  }),
};
