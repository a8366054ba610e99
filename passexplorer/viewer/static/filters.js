// The menus and switches that narrow the list of steps.

import { checkbox, el, menu } from "./dom.js";
import { MINE } from "./protocol.js";

/** @import { Overview } from "./protocol.js" */

/**
 * @typedef {object} FilterChoices
 * @property {string | null} filter The one function whose steps are listed.
 * @property {string | null} pass The one pass whose steps are listed.
 * @property {boolean} idle Whether to list the steps that did nothing.
 * @property {boolean} library Whether to list steps on functions that are not the user's.
 * @property {boolean | null} folded Whether the list is folded. With null, only a long one is.
 */

/**
 * Returns the options of a menu of functions: the user's, and then the library's in a group.
 * @param {Overview["functions"]} functions
 */
export function functionOptions(functions) {
  /** @param {boolean} areMine */
  const options = (areMine) =>
    functions
      .filter(([, , isMine]) => isMine === areMine)
      .map(([name, label]) => new Option(label, name));
  const library = el("optgroup", "", ...options(false));
  library.label = "Library";
  return library.firstChild ? [...options(true), library] : options(true);
}

/** The menus and switches above the list of steps, and what is chosen in them. */
export class Filters {
  /**
   * Builds the controls, which call `choose` with each change that the user makes.
   * @param {(change: Partial<FilterChoices>) => void} choose
   */
  constructor(choose) {
    this.choose = choose;
    /** @type {FilterChoices} */
    this.choices = { filter: null, pass: null, idle: false, library: false, folded: null };
    this.libraryCount = 0;
    this.isExtract = false;
    this.functions = menu("Function", [], "", (name) => choose({ filter: name || null }));
    this.passes = menu("Pass", [], "", (name) => choose({ pass: name || null }));
    this.idle = checkbox("Idle", false, (idle) => choose({ idle }));
    this.idle.title = "Also list the steps that changed nothing";
    this.library = checkbox("Library", false, (library) => choose({ library }));
    this.folded = checkbox("Fold", false, (folded) => choose({ folded }));
    this.folded.title = "Group the steps that run on one function into one row";
    const switches = el("div", "switches", this.idle, this.library, this.folded);
    this.element = el("div", "filters", this.functions, this.passes, switches);
  }

  /** The functions that the list is about, as the questions name them. */
  get scope() {
    const { filter, library } = this.choices;
    if (filter !== null) return filter;
    const hidesLibrary = this.libraryCount > 0 && !library;
    return this.isExtract || hidesLibrary ? MINE : null;
  }

  /**
   * Fills the menus with a run's functions and passes.
   * @param {Overview} overview
   */
  load({ functions, passes, all }) {
    const mine = functions.filter(([, , isMine]) => isMine);
    const others = functions.filter(([, , isMine]) => !isMine);
    this.libraryCount = mine.length ? others.length : 0;
    this.isExtract = !all;
    this.library.title = `List the steps on ${others.length} functions from outside your files too`;
    this.allFunctionsOption = new Option("", "");
    this.functions.replaceChildren(this.allFunctionsOption, ...functionOptions(functions));
    this.passes.replaceChildren(
      new Option("All passes", ""),
      ...passes.map((name) => new Option(name)),
    );
    if (!passes.includes(this.choices.pass ?? "")) this.choices.pass = null;
  }

  /** Sets the controls to match the choices. */
  show() {
    const { filter, pass, idle, library } = this.choices;
    if (this.allFunctionsOption)
      this.allFunctionsOption.text =
        this.libraryCount && !library ? "Your functions" : "All functions";
    this.functions.value = filter ?? "";
    this.passes.value = pass ?? "";
    this.library.hidden = !this.libraryCount || filter !== null;
    setChecked(this.idle, idle);
    setChecked(this.library, library);
  }

  /**
   * Shows the number of idle steps, and whether the list is folded.
   * @param {number} idle How many steps are idle.
   * @param {boolean | null} folded Null if there is nothing to fold.
   */
  describeList(idle, folded) {
    this.idle.lastChild?.replaceWith(`Idle (${idle.toLocaleString()})`);
    this.folded.hidden = folded === null;
    setChecked(this.folded, folded ?? false);
  }
}

/**
 * Ticks or clears the checkbox in a label.
 * @param {HTMLLabelElement} label
 * @param {boolean} isOn
 */
function setChecked(label, isOn) {
  if (label.firstChild instanceof HTMLInputElement) label.firstChild.checked = isOn;
}
