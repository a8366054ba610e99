// What passes say that they did, missed and found.

import { canAsk } from "./availability.js";
import { fillLazily } from "./chunks.js";
import { codeLine } from "./code.js";
import { button, el, menu, messageView } from "./dom.js";
import { showLabels } from "./names.js";
import { tokensOf } from "./tokens.js";

/** @import { Mention, ListedRemark } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const REMARK_HEIGHT = 52;

/**
 * Goes to a remark's step, and selects the source line and the instruction that it mentions.
 * @param {Scene} scene
 * @param {ListedRemark} remark
 * @param {Mention} mention
 */
async function followMention(scene, { step, function: owner, name }, [, place, column, opcode]) {
  const { ask, go, overview, showSource, showInstruction } = scene;
  showSource(place);
  if (step === null) return;
  go(step);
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
 * Returns the row for one remark: its kind, its message, and links to what it mentions.
 * @param {Scene} scene
 * @param {ListedRemark} remark
 */
function remarkRow(scene, remark) {
  const { step, times, name, kind, where, message, details, hotness, mentions, callee } = remark;
  // The remark's own place comes first, and names no opcode.
  const [firstPlaceLabel, , , firstOpcode] = mentions[0] ?? [];
  const ownPlace = firstOpcode === "" ? mentions[0] : null;
  const stepLabel = step === null ? "step not known" : `step ${step}`;
  const labelParts = [
    stepLabel,
    name,
    where,
    ownPlace && firstPlaceLabel,
    times > 1 && `${times} times`,
  ];
  const label = labelParts.filter(Boolean).join(" · ");
  const title = step === null ? "Go to this line" : "Go to this step and line";
  let link = el("span", "faint", label);
  if (ownPlace) link = button(label, title, () => followMention(scene, remark, ownPlace));
  else if (step !== null) link = button(label, title, () => scene.go(step));
  const others = mentions
    .filter((mention) => mention !== ownPlace)
    .map((mention) =>
      button(mention[0], "Show this place in the code", () =>
        followMention(scene, remark, mention),
      ),
    );
  const costs = el("div");
  const itemise =
    callee !== "" &&
    canAsk(scene.overview, "inline_cost") &&
    button("Itemise the cost", "Show or hide what each instruction costs", () =>
      toggleCost(scene, remark, costs),
    );
  const heat = hotness !== null && el("span", "faint", `hotness ${hotness.toLocaleString()}`);
  const text = el("div", "", message, details && el("span", "faint", ` ${details}`));
  const links = el("div", "links", link, ...others, itemise, heat);
  return el("div", "remark", el("span", `badge ${kind}`, kind), el("div", "", text, links, costs));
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
 * Returns a scrolling list of remarks.
 * @param {Scene} scene
 * @param {ListedRemark[]} remarks
 */
function remarkList(scene, remarks) {
  const element = el("div", "scroll");
  const rows = remarks.map((remark) => () => remarkRow(scene, remark));
  return { element, removed: fillLazily(element, rows, REMARK_HEIGHT).stop };
}

/**
 * The Remarks view: what the selected steps, or all steps, say that they did and missed.
 * @type {View<"remarks">}
 */
export const remarksView = {
  label: "Remarks",
  probe: "remarks",
  needsWholeRun: true,
  switches: { every: ["All steps", false] },
  costly: true,
  doing: "Collecting remarks",
  question: ({ stepRange: { first, step }, scope, options }) =>
    options.every || !step || first === null
      ? ["remarks", 0, 2 ** 31, scope]
      : ["remarks", first, step.number, scope],
  // A link changes the step, and the list of all steps' remarks must stay where it is.
  subject: ({ options, pass }) => options.every && `${options.name} ${options.kind} ${pass}`,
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
    if (shown.length) return { ...remarkList(scene, shown), tools };
    if (answer?.length) return { ...messageView("No remark matches the filters."), tools };
    return messageView(
      options.every ? "No pass made a remark here." : "No remarks here. Try All steps.",
    );
  },
};

/**
 * The view that replaces the diff of a step that made remarks and changed nothing.
 * @type {View<"remarks">}
 */
export const onlyRemarksView = {
  ...remarksView,
  subject: undefined,
  show: (scene, answer) => ({
    ...remarkList(scene, answer ?? []),
    note: `${scene.stepRange.step?.name} changed nothing. It says why:`,
  }),
};
