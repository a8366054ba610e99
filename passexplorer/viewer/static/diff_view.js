// The diff, unified or split.

import { codeBox, codeLine } from "./code.js";
import { button, el, messageView } from "./dom.js";
import { showAuthors } from "./edits_view.js";
import { isFoldedMarker, isMarker, markersButton } from "./markers.js";
import { linkPartners, markedTokens, sideBySide } from "./pairing.js";
import { onlyRemarksView } from "./remarks_view.js";
import { showStepLosses } from "./step_losses.js";
import { isLabel } from "./tokens.js";

/** @import { DiffSection } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */
/** @import { CodeRow } from "./code.js" */
/** @import { DiffEntry } from "./pairing.js" */

// How many unchanged lines are shown on each side of a change.
const CONTEXT_LINES = 3;
const FEWEST_LINES_TO_FOLD = 4;
// A block's label stays in sight if that takes fewer extra lines than this.
const LABEL_REACH = 6;

/**
 * Returns the element for one line of a diff or, given null, for a gap in a split diff.
 * @param {DiffEntry | null} entry
 * @param {string | null} owner
 */
function diffLine(entry, owner) {
  if (!entry) return el("div", "line absent");
  const { tag, moved } = entry;
  const classes = `${{ "+": "added", "-": "removed" }[tag] ?? ""} ${moved ? "moved" : ""}`;
  const sign = `${tag === "-" ? "−" : tag.trim()}${moved ? "↕" : ""}`;
  const line = codeLine(entry.line, owner, markedTokens(entry), classes, sign);
  if (entry.isAfterMarkers) line.classList.add("px-after-markers");
  if (moved) line.append(el("span", "aside", tag === "+" ? "moved here" : "moved away"));
  return line;
}

/**
 * Returns a section's entries without the lifetime markers that are folded, and those markers.
 * @param {Scene} scene
 * @param {DiffSection} section
 */
function foldMarkers(scene, section) {
  /** @type {DiffEntry[]} */
  const entries = [];
  /** @type {DiffEntry[]} */
  const folded = [];
  let isAfterMarkers = false;
  for (const entry of linkPartners(section.rows)) {
    const versions = entry.partner ? [entry, entry.partner] : [entry];
    const isFolded = versions.every(({ line }) => isFoldedMarker(scene, line));
    entry.isAfterMarkers = isAfterMarkers;
    (isFolded ? folded : entries).push(entry);
    isAfterMarkers = isFolded;
  }
  return { entries, folded };
}

/**
 * Returns the rows of one section of a diff, unified or split.
 * @param {DiffSection} section
 * @param {DiffEntry[]} entries
 * @param {boolean} isSplit
 * @returns {(CodeRow & {changed: boolean})[]}
 */
function sectionRows(section, entries, isSplit) {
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
  for (let start = 0; start < rows.length; ) {
    let end = start;
    while (end < rows.length && !rows[end].changed) end++;
    const from = start === 0 ? 0 : start + CONTEXT_LINES;
    let to = end === rows.length ? end : end - CONTEXT_LINES;
    // A change is easier to place with the label of its block in sight.
    const label = rows.slice(from, end).findLastIndex(({ lines }) => isLabel(lines[0]));
    const isLabelNear = label >= 0 && to - (from + label) < LABEL_REACH;
    if (end < rows.length && isLabelNear) to = Math.min(to, from + label);
    const hidden = rows.slice(from, Math.max(from, to));
    if (hidden.length < FEWEST_LINES_TO_FOLD) {
      shown.push(...rows.slice(start, end + 1));
    } else {
      const build = () => {
        const fold = button(`⋯ ${hidden.length} unchanged lines`, "Show these lines", () => {
          holder.replaceChildren(...hidden.map((row) => row.build()));
          holder.className = "";
          scene.selection.onChange(holder);
        });
        const holder = el("div", "fold", fold);
        return holder;
      };
      shown.push(...rows.slice(start, from), { build, lines: [] }, ...rows.slice(to, end + 1));
    }
    start = end + 1;
  }
  return shown;
}

/**
 * Returns a sentence that says why the diff is empty.
 * @param {Scene} scene
 */
function whyNoDiff({ stepRange: { step, first, before, after, absence }, filter }) {
  if (absence) return absence;
  if (!step) return `The run changed nothing${before === after ? "" : " in this function"}.`;
  if (first !== step.number) return "Together, these steps changed nothing.";
  if (step.skipped) return `${step.name} was skipped.`;
  return `${step.name} changed nothing${filter && before !== after ? " in this function" : ""}.`;
}

/**
 * Returns whether a line of a diff was added or removed.
 * @param {DiffEntry} entry
 */
const isChange = ({ tag }) => tag !== " ";

/**
 * Returns the sentence for a function in which nothing changed but these folded markers.
 * @param {DiffEntry[]} markers
 */
function onlyMarkersSentence(markers) {
  const [added, removed] = ["+", "-"].map(
    (sign) => markers.filter(({ tag }) => tag === sign).length,
  );
  return `Only lifetime markers changed: ${added} added, ${removed} removed.`;
}

/**
 * Returns a box of code with each section of a diff under its heading.
 * @param {Scene} scene
 * @param {DiffSection[]} sections
 */
export function diffBox(scene, sections) {
  const rows = sections.flatMap((section) => {
    const fate = section.fate && el("span", `badge ${section.fate}`, section.fate);
    const { entries, folded } = foldMarkers(scene, section);
    const hasButton = scene.showsMarkers
      ? entries.some(({ line }) => isMarker(line))
      : folded.length > 0;
    const markers = hasButton && markersButton(scene, folded.length);
    const heading = { lines: [], build: () => el("div", "section", section.title, fate, markers) };
    const hasOnlyMarkers = folded.some(isChange) && !entries.some(isChange);
    if (!hasOnlyMarkers) {
      return [heading, ...withFolds(sectionRows(section, entries, scene.options.split), scene)];
    }
    return [
      heading,
      { lines: [], build: () => el("div", "only-markers", onlyMarkersSentence(folded)) },
    ];
  });
  return codeBox(scene, rows, "ir");
}

/**
 * The Diff view: what the selected steps changed, or what the whole run did to the function.
 * @type {View<"diff">}
 */
export const diffView = {
  label: "Diff",
  switches: { split: ["Split", false], metadata: ["Metadata", false] },
  question: ({ stepRange: { before, after, step, focus }, filter, options }) =>
    before === after ? null : ["diff", before, after, step ? filter : focus, options.metadata],
  standIn({ stepRange: { first, step }, remarkCounts }) {
    const hasOnlyRemarks = first === step?.number && !step.changed && remarkCounts.has(step.number);
    return hasOnlyRemarks ? onlyRemarksView : null;
  },
  show(scene, answer) {
    if (!answer?.sections.length) {
      const message = messageView(answer?.note || whyNoDiff(scene));
      showStepLosses(scene, message.element);
      return message;
    }
    const shown = diffBox(scene, answer.sections);
    showAuthors(scene, shown.element);
    showStepLosses(scene, shown.element);
    return { ...shown, note: answer.note || scene.stepRange.absence };
  },
};
