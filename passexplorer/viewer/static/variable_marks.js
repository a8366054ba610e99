// The selected variable of the source, and the values and registers that hold it at this step.

/** @import { CodeLine, StepRange, VariableChoice, VariableName } from "./protocol.js" */
/** @import { Ask, Scene } from "./types.js" */

const SOURCE_WORD = /[\p{L}_$][\p{L}\p{N}_$]*/gu;
// A word after one of these is a member, and no variable. Rust's `..` is a range.
const BEFORE_MEMBER = /(?:(?<!\.)\.|->|::)\s*$/;

/** Finds out what holds the selected variable, before the selected steps and after them. */
export class VariableMarks {
  /** Makes marks for no variable. */
  constructor() {
    /** The variable, the function and the versions that the marks are for. */
    this.subject = "";
    /** @type {VariableChoice | null} */
    this.variable = null;
    /** @type {string | null} */
    this.owner = null;
    /** @type {Set<string>} Each is an instruction's key, or 0 for any, a space and a value. */
    this.before = new Set();
    /** @type {Set<string>} */
    this.after = new Set();
    /** What the footer says. */
    this.text = "";
    /** Whether the user has asked about variables, so that they are worth another compile. */
    this.isWanted = false;
  }

  /**
   * Starts asking what holds a variable, unless that is known.
   * @param {VariableChoice | null} variable
   * @param {Ask} ask
   * @param {StepRange} stepRange
   * @param {(isNewVariable: boolean) => void} onAnswer Called when the marks have come.
   */
  async follow(variable, ask, { was, now, focus, absence, first, step }, onAnswer) {
    // With full debug information, a step that changes no code may still move a variable.
    const stepBefore = first ? first - 1 : null;
    const stepNow = step?.number ?? null;
    const subject = variable ? JSON.stringify([variable.key, focus, was, now, first, stepNow]) : "";
    if (subject === this.subject) return;
    const isNewVariable = variable !== this.variable;
    this.variable = variable;
    Object.assign(this, { subject, owner: focus, before: new Set(), after: new Set() });
    this.text = variable?.name ?? "";
    if (!variable || focus === null) return;
    const holdersAt = async (
      /** @type {number} */ version,
      /** @type {number | null} */ lastStep,
    ) => {
      const holders = await ask("variable_holders", version, focus, lastStep);
      const [, text = "", marks = []] = holders.find(([key]) => key === variable.key) ?? [];
      return { text, marks: new Set(marks.map((mark) => mark.join(" "))) };
    };
    const [before, after] = await Promise.allSettled([
      holdersAt(was, stepBefore),
      holdersAt(now, stepNow),
    ]);
    if (subject !== this.subject) return;
    if (before.status === "fulfilled") this.before = before.value.marks;
    if (after.status === "rejected") {
      this.text = `${variable.name}: ${absence || after.reason.message}`;
    } else {
      this.after = after.value.marks;
      const { text } = after.value;
      this.text = text
        ? `${variable.name} lives in ${text}`
        : `${variable.name} has no location here`;
    }
    onAnswer(isNewVariable);
  }

  /**
   * Returns whether a line of code defines a value or a register that holds the variable.
   * @param {CodeLine} line
   */
  isDefinedBy([text, , instructionKey]) {
    const [, value] = /^\s*(?:[a-z]+ )*([%$][^\s:]+)\S* = /.exec(text) ?? [];
    return this.after.has(`0 ${value}`) || this.after.has(`${instructionKey} ${value}`);
  }

  /**
   * Returns whether a value in a line of code holds the variable.
   * @param {HTMLElement} line
   * @param {number} instructionKey
   * @param {string} value
   */
  holds(line, instructionKey, value) {
    if (!this.subject || line.dataset.owner !== this.owner) return false;
    const marks = line.matches(".px-removed") ? this.before : this.after;
    return marks.has(`0 ${value}`) || marks.has(`${instructionKey} ${value}`);
  }
}

/**
 * Returns the word at a column of a line of source, and how often the line has it before that.
 * Returns null if there is no word there that could be a variable.
 * @param {string} text
 * @param {number} column
 */
function wordAtColumn(text, column) {
  const words = [...text.matchAll(SOURCE_WORD)].filter(
    ({ index }) => !BEFORE_MEMBER.test(text.slice(0, index)),
  );
  const clicked = words.find(
    (word) => word.index <= column && column <= word.index + word[0].length,
  );
  if (!clicked) return null;
  const earlier = words.filter((word) => word[0] === clicked[0] && word.index < clicked.index);
  return { name: clicked[0], timesBefore: earlier.length };
}

/**
 * Returns the variable that a word of the source means: the last to be declared that is in scope.
 * @param {VariableName[]} variables
 * @param {{name: string, timesBefore: number}} word
 * @param {number} place
 */
function variableMeantBy(variables, word, place) {
  const inScope = variables
    .filter(({ name, place: start, end }) => name === word.name && start <= place && place <= end)
    .sort((a, b) => b.place - a.place);
  const [innermost, shadowed] = inScope;
  const isInInitialiser = innermost?.place === place && word.timesBefore > 0;
  if (isInInitialiser && innermost.startsAfterDeclaration && shadowed) return shadowed;
  return innermost;
}

/**
 * Returns the column of the caret that a click has put in a line of source.
 * @param {HTMLTextAreaElement | null} area The editor's text area, if that was clicked.
 */
function caretColumn(area) {
  if (area) {
    const { value, selectionStart, selectionEnd } = area;
    if (selectionStart !== selectionEnd) return -1;
    return selectionStart - (value.slice(0, selectionStart).lastIndexOf("\n") + 1);
  }
  const { anchorNode, anchorOffset = 0, isCollapsed } = window.getSelection() ?? {};
  const text = anchorNode?.parentElement?.closest(".px-text");
  if (!(anchorNode && text && isCollapsed)) return -1;
  const beforeCaret = new Range();
  beforeCaret.setStart(text, 0);
  beforeCaret.setEnd(anchorNode, anchorOffset);
  return beforeCaret.toString().length;
}

/**
 * Selects the variable whose name was clicked in the source, once its line has been selected.
 * @param {import("./source_pane.js").SourcePane} pane
 */
export async function selectClickedVariable(pane) {
  const { ask, overview, selection, stepRange } = pane.scene;
  const { place, changeCount } = selection;
  const area = pane.isEditing ? (pane.editor?.area ?? null) : null;
  const word = wordAtColumn(pane.sheet.lines[pane.currentLine - 1] ?? "", caretColumn(area));
  let clicked;
  if (word && place && stepRange.focus !== null && !overview.whyNot.variables) {
    // If they cannot be had, the view of the variables says why.
    const names = await ask("variable_names", stepRange.focus, overview.live).catch(() => []);
    clicked = variableMeantBy(names, word, place);
  }
  if (selection.changeCount !== changeCount || !(clicked || selection.variable)) return;
  const variable = clicked ? { ...clicked, row: null, owner: stepRange.focus ?? "" } : null;
  selection.choose(pane.element, { place, variable });
  pane.picked.changeCount = selection.changeCount;
}
