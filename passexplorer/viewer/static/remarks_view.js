// What passes say that they did, missed and found.

import { fillLazily } from "./chunks.js";
import { button, el, menu, saying } from "./dom.js";

/** @import { Remark } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

const REMARK_HEIGHT = 52;

/**
 * @param {Scene} scene
 * @param {Remark} remark
 */
function remarkRow({ go, showSource }, { step, times, name, kind, where, place, message }) {
  const again = times > 1 ? ` · ${times} times` : "";
  const link = button(
    `step ${step} · ${name} · ${where}${again}`,
    "Go to this step and line",
    () => {
      if (place) showSource(place);
      go(step);
    },
  );
  return el(
    "div",
    "remark",
    el("span", `badge ${kind}`, kind),
    el("div", "", el("div", "", message), link),
  );
}

/**
 * A menu of the values that a field has, each with its count.
 * @param {Scene} scene
 * @param {Remark[]} remarks
 * @param {"name" | "kind"} field
 * @param {string} noun
 */
function remarkFilter({ options, set }, remarks, field, noun) {
  const chosen = options[field] ?? "";
  /** @type {Map<string, number>} */
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const { [field]: value } of remarks) counts.set(value, (counts.get(value) ?? 0) + 1);
  /** @type {[string, string][]} */
  const choices = [...counts].sort().map(([value, count]) => [value, `${value} (${count})`]);
  return menu(`Remarks' ${noun}`, [["", `Any ${noun}`], ...choices], chosen, (v) => set(field, v));
}

/**
 * @param {Scene} scene
 * @param {Remark[]} remarks
 */
function remarkList(scene, remarks) {
  const element = el("div", "scroll");
  const rows = remarks.map((remark) => () => remarkRow(scene, remark));
  return { element, removed: fillLazily(element, rows, REMARK_HEIGHT).stop };
}

/** @type {View<"remarks">} */
export const remarksView = {
  label: "Remarks",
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
