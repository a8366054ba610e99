// The menus and switches that narrow the list of steps.

import { checkbox, el, menu } from "./dom.js";
import { MINE } from "./protocol.js";

/** @import { Overview } from "./protocol.js" */

/**
 * @typedef {object} Choices
 * @property {string | null} filter The function.
 * @property {string | null} pass
 * @property {boolean} idle
 * @property {boolean} library Whether to list steps on functions that are not the user's.
 * @property {boolean | null} folded If the user has not said, a long list is.
 */

export class Filters {
  /** @param {(change: Partial<Choices>) => void} choose */
  constructor(choose) {
    this.choose = choose;
    /** @type {Choices} */
    this.choices = { filter: null, pass: null, idle: false, library: false, folded: null };
    this.libraries = 0;
    this.isExtract = false;
    this.functions = menu("Function", [], "", (name) => choose({ filter: name || null }));
    this.passes = menu("Pass", [], "", (name) => choose({ pass: name || null }));
    this.idle = checkbox("Idle", false, (idle) => choose({ idle }));
    this.library = checkbox("Library", false, (library) => choose({ library }));
    this.folded = checkbox("Fold", false, (folded) => choose({ folded }));
    this.folded.title = "Fold the steps that run on one function";
    const switches = el("div", "switches", this.idle, this.library, this.folded);
    this.element = el("div", "filters", this.functions, this.passes, switches);
  }

  /** The functions that the list is about, as the questions name them. */
  get scope() {
    const { filter, library } = this.choices;
    return filter ?? (this.isExtract || (this.libraries && !library) ? MINE : null);
  }

  /** @param {Overview} overview */
  load({ functions, passes, all }) {
    const [mine, others] = [true, false].map((kind) =>
      functions.filter((each) => each[2] === kind),
    );
    this.libraries = mine.length ? others.length : 0;
    this.isExtract = !all;
    this.library.title = `List the steps on ${others.length} functions from outside your files too`;
    const options = (/** @type {typeof mine} */ own) =>
      own.map(([name, label]) => new Option(label, name));
    const library = Object.assign(el("optgroup", "", ...options(others)), { label: "Library" });
    this.every = new Option("", "");
    this.functions.replaceChildren(
      this.every,
      ...options(mine),
      ...(others.length ? [library] : []),
    );
    this.passes.replaceChildren(
      new Option("All passes", ""),
      ...passes.map((name) => new Option(name)),
    );
    if (!passes.includes(this.choices.pass ?? "")) this.choices.pass = null;
  }

  /** Makes the controls say what is chosen. */
  show() {
    const { filter, pass, idle, library } = this.choices;
    if (this.every)
      this.every.text = this.libraries && !library ? "Your functions" : "All functions";
    this.functions.value = filter ?? "";
    this.passes.value = pass ?? "";
    this.library.hidden = !this.libraries || filter !== null;
    tick(this.idle, idle);
    tick(this.library, library);
  }

  /**
   * @param {number} idle How many steps are.
   * @param {boolean | null} folded Null if there is nothing to fold.
   */
  describeList(idle, folded) {
    this.idle.lastChild?.replaceWith(`Idle (${idle.toLocaleString()})`);
    this.folded.hidden = folded === null;
    tick(this.folded, folded ?? false);
  }
}

/**
 * @param {HTMLLabelElement} label
 * @param {boolean} on
 */
function tick(label, on) {
  Object.assign(label.firstChild ?? {}, { checked: on });
}
