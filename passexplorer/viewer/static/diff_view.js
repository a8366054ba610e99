// The diff, unified or split.

import { codeBox, codeLine } from "./code.js";
import { button, el, saying } from "./dom.js";
import { showAuthors } from "./edits_view.js";
import { markedTokens, paired, sideBySide } from "./pairing.js";
import { onlyRemarksView } from "./remarks_view.js";
import { isLabel } from "./tokens.js";

/** @import { Section } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */
/** @import { CodeRow } from "./code.js" */
/** @import { Entry } from "./pairing.js" */

const CONTEXT = 3;
const LEAST_FOLD = 4;

/**
 * @param {Entry | null} entry
 * @param {string | null} owner
 */
function diffLine(entry, owner) {
  if (!entry) return el("div", "line absent");
  const { tag, moved } = entry;
  const classes = `${{ "+": "added", "-": "removed" }[tag] ?? ""} ${moved ? "moved" : ""}`;
  const sign = `${tag === "-" ? "−" : tag.trim()}${moved ? "↕" : ""}`;
  const line = codeLine(entry.line, owner, markedTokens(entry), classes, sign);
  if (moved) line.append(el("span", "aside", tag === "+" ? "moved here" : "moved away"));
  return line;
}

/**
 * @param {Section} section
 * @param {boolean} isSplit
 * @returns {(CodeRow & {changed: boolean})[]}
 */
function sectionRows(section, isSplit) {
  const entries = paired(section.rows);
  // Globals stand alone, so each reads best with its new line right below its old one.
  const inOrder = section.function === null ? sideBySide(entries).flat() : entries;
  const unified = [...new Set(inOrder)].filter(Boolean).map((entry) => [entry]);
  const rows = isSplit ? sideBySide(entries) : unified;
  return rows.map((sides) => ({
    changed: sides.some((entry) => entry?.tag !== " "),
    lines: sides.flatMap((entry) => (entry ? [entry.line] : [])),
    build: () => {
      const lines = sides.map((entry) => diffLine(entry, section.function));
      return isSplit ? el("div", "split", ...lines) : lines[0];
    },
  }));
}

/**
 * Puts a button in the place of each long stretch that is far from any change.
 * @param {ReturnType<typeof sectionRows>} rows
 * @param {Scene} scene
 * @returns {CodeRow[]}
 */
function withFolds(rows, scene) {
  const shown = [];
  for (let at = 0; at < rows.length; ) {
    let end = at;
    while (end < rows.length && !rows[end].changed) end++;
    const from = at === 0 ? 0 : at + CONTEXT;
    let to = end === rows.length ? end : end - CONTEXT;
    // A change is easier to place with the label of its block in sight.
    const label = rows.slice(from, end).findLastIndex(({ lines }) => isLabel(lines[0]));
    if (end < rows.length && label >= 0 && to - (from + label) < 6) to = Math.min(to, from + label);
    const hidden = rows.slice(from, Math.max(from, to));
    if (hidden.length < LEAST_FOLD) {
      shown.push(...rows.slice(at, end + 1));
    } else {
      const build = () => {
        const fold = button(`⋯ ${hidden.length} unchanged lines`, "Show them", () => {
          holder.replaceChildren(...hidden.map((row) => row.build()));
          holder.className = "";
          scene.selection.onChange(holder);
        });
        const holder = el("div", "fold", fold);
        return holder;
      };
      shown.push(...rows.slice(at, from), { build, lines: [] }, ...rows.slice(to, end + 1));
    }
    at = end + 1;
  }
  return shown;
}

/** @param {Scene} scene */
function whyNoDiff({ moment: { step, first, before, after, absence }, filter }) {
  if (absence) return absence;
  if (!step) return "Select a step to see what it changed.";
  if (first !== step.number) return "Together, these steps changed nothing.";
  if (step.skipped) return `${step.name} was skipped.`;
  return `${step.name} changed nothing${filter && before !== after ? " in this function" : ""}.`;
}

/**
 * @param {Scene} scene
 * @param {Section[]} sections
 */
function diffBox(scene, sections) {
  const rows = sections.flatMap((section) => {
    const fate = section.fate && el("span", `badge ${section.fate}`, section.fate);
    const heading = { lines: [], build: () => el("div", "section", section.title, fate) };
    return [heading, ...withFolds(sectionRows(section, scene.options.split), scene)];
  });
  return codeBox(scene, rows, "ir");
}

/** @type {View<"pinned_diff" | "between_runs">} */
const asideView = {
  label: "Diff",
  switches: {},
  question: ({ selection }) => selection.aside?.question ?? null,
  show: (scene, answer) => ({
    ...(answer?.sections.length
      ? diffBox(scene, answer.sections)
      : saying("There is no difference.")),
    note: `${scene.selection.aside?.note} ${answer?.note}`,
  }),
};

/** @type {View<"diff">} */
export const diffView = {
  label: "Diff",
  switches: { split: ["Split", false], metadata: ["Metadata", false] },
  question: ({ moment: { before, after }, filter, options }) =>
    before === after ? null : ["diff", before, after, filter, options.metadata],
  standIn({ moment: { first, step }, remarked, selection }) {
    if (selection.aside) return asideView;
    const hasOnlyRemarks = first === step?.number && !step.changed && remarked.has(step.number);
    return hasOnlyRemarks ? onlyRemarksView : null;
  },
  show(scene, answer) {
    if (!answer?.sections.length) return saying(answer?.note || whyNoDiff(scene));
    const shown = diffBox(scene, answer.sections);
    showAuthors(scene, shown.element);
    return { ...shown, note: answer.note || scene.moment.absence };
  },
};
