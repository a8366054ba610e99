// The Validate view: whether the selected step is right and, if it is not, the counterexample.

import { button, el, messageView, scrollIntoBox } from "./dom.js";
import { parsePicture } from "./graph_views.js";
import { showLabels } from "./names.js";
import { colouredText, tokensOf } from "./tokens.js";
import { verdictIcon } from "./verdict_marks.js";

/** @import { ShownVerdict, ValueRow, VerdictPath } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

// The pane waits for this search, so it is short. A longer one leaves the pane free.
const SECONDS_OF_FIRST_SEARCH = 3;
const GROWTH_OF_SEARCH = 10;
const MOST_PARTS_LISTED = 50;
// More would push the diff, which says what is wrong, out of sight.
const MOST_MEMORY_AT_FIRST = 6;
const VALUE_ROW_CLASSES = { "+": "added", "-": "removed", " ": "" };

/**
 * Returns the pieces of a sentence, with what is between backticks as code.
 * @param {string} sentence
 */
const withCodeSpans = (sentence) =>
  sentence.split("`").map((piece, index) => (index % 2 ? el("code", "", piece) : piece));

/**
 * Returns a line that has a label and some things, or nothing if there are none.
 * @param {string} label
 * @param {(Node | string)[]} things
 */
const verdictFact = (label, things) =>
  things.length ? [el("span", "faint", label), el("div", "verdict-fact", ...things)] : [];

/**
 * Returns the name of the code that made the wrong rewrite, with a button that leads to it.
 * @param {Scene} scene
 * @param {ShownVerdict["rewrite"]} rewrite
 */
function faultyRewriteParts({ verdicts }, rewrite) {
  if (!rewrite) return [];
  const [number, by, stack] = rewrite;
  const author = el("code", "", by);
  author.title = stack.join("\n");
  if (number === null) return [author, el("span", "faint", "edited what first differs")];
  const show = button(`Show rewrite ${number}`, "Step inside, to the rewrite that is wrong", () =>
    verdicts.showRewrite(number),
  );
  return [author, show];
}

/**
 * Returns what a counterexample has in memory. If that is much, a button shows the rest.
 * @param {string[]} memory
 */
function memoryParts(memory) {
  const parts = memory.map((text) => el("code", "", text));
  const rest = parts.slice(MOST_MEMORY_AT_FIRST);
  if (rest.length < 2) return parts;
  const more = button(`Show ${rest.length} more`, "Show all of the memory that was read", () =>
    more.replaceWith(...rest),
  );
  return [...parts.slice(0, MOST_MEMORY_AT_FIRST), more];
}

/**
 * Returns the inputs of a counterexample, how each side ends on them, and what is at fault.
 * @param {Scene} scene
 * @param {ShownVerdict} verdict
 * @param {[VerdictPath, VerdictPath]} paths
 */
function counterexampleFacts(scene, { inputs, memory, rewrite }, [before, after]) {
  const asCode = (/** @type {string} */ text) => el("code", "", text);
  return el(
    "div",
    "verdict-facts",
    ...verdictFact("Inputs", inputs.map(asCode)),
    ...verdictFact("Memory", memoryParts(memory)),
    ...verdictFact("Before", [el("span", "", ...withCodeSpans(before.ending))]),
    ...verdictFact("After", [el("span", "", ...withCodeSpans(after.ending))]),
    ...verdictFact("At fault", faultyRewriteParts(scene, rewrite)),
  );
}

/**
 * Returns a row of the diff, with the instruction's value on each side if there are values.
 * @param {ValueRow | number} row A number stands for so many rows that are left out.
 * @param {boolean} hasValues
 */
function valueRowElement(row, hasValues) {
  if (typeof row === "number") {
    const gap = el("td", "faint", `${row.toLocaleString()} lines are left out`);
    gap.colSpan = hasValues ? 4 : 2;
    return el("tr", "", gap);
  }
  const [tag, line, isInstruction, before, after, isFirstDifference] = row;
  const code = el("td", "instruction", colouredText(tokensOf(line)));
  const element = el("tr", VALUE_ROW_CLASSES[tag], el("td", "sign", tag.replace("-", "−")), code);
  if (!hasValues) return element;
  element.append(el("td", "gave", before), el("td", "gave", after));
  if (isInstruction && before === null && after === null) {
    element.classList.add("px-not-run");
    element.title = "This did not run";
  }
  element.classList.toggle("px-first-difference", isFirstDifference);
  return element;
}

/**
 * Returns the function's diff as a table.
 * @param {Scene} scene
 * @param {ShownVerdict} verdict
 */
function valueTable({ labels }, { rows, paths }) {
  const body = el("tbody", "", ...rows.map((row) => valueRowElement(row, paths !== null)));
  showLabels(body, labels);
  const differing = [...body.querySelectorAll(".px-first-difference .px-gave:not(:empty)")];
  const lastCell =
    differing.at(-1) ?? body.querySelector(".px-first-difference .px-gave + .px-gave");
  lastCell?.append(el("div", "difference-label", "first difference"));
  if (!paths) return el("table", "verdict-values", body);
  const heads = ["Instruction", "Before", "After"].map((title) => el("th", "", title));
  heads[0].colSpan = 2;
  return el("table", "verdict-values", el("thead", "", el("tr", "", ...heads)), body);
}

/**
 * Returns the blocks that one side went through, in words and on its CFG.
 * @param {string} title
 * @param {VerdictPath} path
 */
function pathFigure(title, { blocks, picture }) {
  const caption = el("figcaption", "", el("b", "", title), ` ${blocks.join(" → ")}`);
  return el("figure", "", caption, picture && el("div", "picture", parsePicture(picture).svg));
}

/**
 * Returns the path of each side, or one for both if they are the same. One block has no path.
 * @param {[VerdictPath, VerdictPath]} paths
 */
function pathFigures([before, after]) {
  if ([before, after].every(({ blocks, picture }) => blocks.length < 2 && !picture)) return null;
  const figures = before.isSameAsOther
    ? [pathFigure("The path of both", before)]
    : [pathFigure("The path before", before), pathFigure("The path after", after)];
  return el("div", "verdict-paths", ...figures);
}

/**
 * Returns a line for each of the functions that the step changed, if it changed several.
 * @param {Scene} scene
 * @param {ShownVerdict["parts"]} parts
 */
function partsList({ labelOf, go, stepRange, overview }, parts) {
  if (!parts.length) return null;
  const unprovedFirst = parts.toSorted(
    (a, b) => Number(a[1] === "proved") - Number(b[1] === "proved"),
  );
  const lines = unprovedFirst.slice(0, MOST_PARTS_LISTED).map(([symbol, result, reason]) => {
    const isFunction = overview.functions.some(([name]) => name === symbol);
    const choose = () => go(stepRange.step?.number ?? 0, symbol ?? undefined);
    let name = /** @type {Node | string | null} */ (symbol && labelOf(symbol));
    if (symbol && isFunction)
      name = button(labelOf(symbol), "Show this function's verdict", choose);
    return el("div", "", verdictIcon(result), name, " ", ...withCodeSpans(reason));
  });
  const rest = parts.length - lines.length;
  const more =
    rest > 0 && el("div", "faint", `And ${rest} more. Choose a function to see its own.`);
  return el("div", "verdict-parts", ...lines, more);
}

/**
 * Returns the button that copies the pair. Where the clipboard is denied, it shows the text.
 * @param {string} pair
 * @param {HTMLElement} view
 */
function copyPairButton(pair, view) {
  const tooltip = "Copy both sides as @src and @tgt, for a bug report or for alive-tv";
  const copyButton = button("Copy the pair", tooltip, async () => {
    try {
      await navigator.clipboard.writeText(pair);
      copyButton.textContent = "Copied";
    } catch {
      copyButton.textContent = "Select it below";
      if (!view.querySelector(".px-printout")) view.prepend(el("pre", "printout", pair));
      view.scrollTop = 0;
    }
  });
  return copyButton;
}

/**
 * Returns the button that searches for longer, and then shows what that found. Meanwhile, it
 * cancels the search.
 * @param {Scene} scene
 * @param {ShownVerdict["mark"]} mark
 */
function searchLongerButton(scene, [number, , , secondsSoFar]) {
  const { ask, act, verdicts, overview, filter, set } = scene;
  const seconds = secondsSoFar * GROWTH_OF_SEARCH;
  const [label, tooltip] = [`Try for ${seconds} s`, "Search again, with more time"];
  /** @type {"idle" | "searching" | "cancelling"} */
  let state = "idle";
  const search = async () => {
    state = "searching";
    longer.textContent = `Trying for up to ${seconds} s… Cancel`;
    longer.title = "Stop this search";
    try {
      verdicts.add(overview.run, [(await ask("verdict", number, filter, seconds)).mark]);
      if (longer.isConnected) set("seconds", seconds);
    } catch (problem) {
      showEnd(problem);
    }
    state = "idle";
  };
  const showEnd = (/** @type {unknown} */ problem) => {
    const wasCancelled = state === "cancelling";
    longer.textContent = wasCancelled ? label : "The search failed";
    longer.title = wasCancelled ? tooltip : String(problem);
  };
  const cancel = () => {
    state = "cancelling";
    act("cancel_question", ["verdict", number, filter, seconds]);
  };
  const longer = button(label, tooltip, () => (state === "idle" ? search() : cancel()));
  return longer;
}

/**
 * The Validate view: the verdict on the selected step, above its diff.
 * @type {View<"verdict">}
 */
export const verdictView = {
  label: "Validate",
  switches: {},
  needsKernel: true,
  probe: "verdict",
  isOurAnalysis: true,
  isSlowToAnswer: true,
  doing: "Validating the step",
  question({ stepRange: { first, step }, verdicts, overview, filter }) {
    if (!step?.changed || first !== step.number) return null;
    const secondsSoFar = verdicts.markOf(overview.run, step.number, filter)?.[3] ?? 0;
    return ["verdict", step.number, filter, Math.max(secondsSoFar, SECONDS_OF_FIRST_SEARCH)];
  },
  show(scene, verdict) {
    if (!verdict) return messageView("Select one step that changed the IR, to validate it.");
    const { mark, paths, pair } = verdict;
    const [, onlyFunction, result] = mark;
    scene.verdicts.add(scene.overview.run, [mark]);
    const word = result[0].toUpperCase() + result.slice(1);
    const place = verdict.function ? ` in ${scene.labelOf(verdict.function)}` : "";
    const title = el("b", "", `${word}${place}. `);
    const sentence = el("div", "", title, ...withCodeSpans(verdict.reason));
    if (onlyFunction) sentence.append(el("span", "faint", " The step made other changes too."));
    const banner = el("div", "verdict-banner", verdictIcon(result), sentence);
    banner.dataset.result = result;
    const element = el(
      "div",
      "scroll verdict",
      banner,
      paths && counterexampleFacts(scene, verdict, paths),
      verdict.rows.length > 0 && valueTable(scene, verdict),
      paths && pathFigures(paths),
      partsList(scene, verdict.parts),
    );
    const tools = [];
    if (verdict.mayNeedMoreTime) tools.push(searchLongerButton(scene, mark));
    if (pair) tools.push(copyPairButton(pair, element));
    const difference = element.querySelector(".px-first-difference");
    if (difference) {
      const tooltip = "Scroll to the first instruction whose value differs";
      tools.unshift(button("First difference", tooltip, () => scrollIntoBox(element, difference)));
    }
    return { element, tools };
  },
};
