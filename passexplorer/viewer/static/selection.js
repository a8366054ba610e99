// What the user has pointed at, in any view: a block, a value, or a line or variable of source.

import { LINES } from "./protocol.js";
import { VariableMarks } from "./variable_marks.js";

/** @import { FlowBlock, VariableChoice } from "./protocol.js" */

/**
 * A block of a function. If its key is 0, its name may be as instructions write it, such as "%a".
 * @typedef {{owner: string | null, key: number, name: string}} BlockName
 */

/** What the user has clicked or searched for, which every view highlights. */
export class Selection {
  /**
   * Makes an empty selection, which calls `onChange` whenever something is chosen.
   * @param {(origin: Element | null) => void} onChange
   */
  constructor(onChange) {
    this.onChange = onChange;
    /** @type {BlockName | null} */
    this.block = null;
    /** @type {{owner: string | null, text: string} | null} */
    this.value = null;
    /** @type {VariableChoice | null} */
    this.variable = null;
    this.variableMarks = new VariableMarks();
    /** The selected line of source, as a place; or 0. */
    this.place = 0;
    /** @type {number[]} All the places of the instruction by which that line was selected. */
    this.frames = [];
    /** Some text that was searched for. */
    this.sought = "";
    /** How often something has been chosen. */
    this.changeCount = 0;
    /** @type {{run: number, owner: string, key: number, value: string | null, version: number} | null} */
    this.instruction = null;
    /** @type {FlowBlock[]} The blocks of the selected block's function, at this step. */
    this.blocks = [];
    /** @type {Map<number, string>} By block: "chosen", "dominated", "frontier" or "sourced". */
    this.roles = new Map();
  }

  /**
   * Replaces the selection with `parts`. The parts that it leaves out are cleared.
   * @param {Element | null} origin The view that was clicked, which need not scroll.
   * @param {Partial<Pick<Selection, "block" | "value" | "variable" | "place" | "frames" | "sought" | "instruction">>} parts
   */
  choose(origin, parts) {
    this.block = parts.block ?? null;
    this.value = parts.value ?? null;
    this.variable = parts.variable ?? null;
    this.place = parts.place ?? 0;
    this.frames = parts.frames ?? [];
    this.sought = parts.sought ?? "";
    this.instruction = parts.instruction ?? null;
    this.changeCount++;
    this.onChange(origin);
  }

  /**
   * Selects another of the source lines that the selected instruction was inlined through.
   * @param {number} place
   */
  showPlace(place) {
    const { block, value, frames, instruction } = this;
    this.choose(null, { block, value, place, frames, instruction });
  }

  /** Clears what would mean something else in another run. A block is found again by its name. */
  leaveRun() {
    if (this.block) this.block.key = 0;
    this.leaveFunction();
  }

  /** Clears the selected value, variable, source line and instruction. */
  leaveFunction() {
    this.variable = null;
    this.value = null;
    this.place = 0;
    this.frames = [];
    this.instruction = null;
  }

  /**
   * Moves the selection to a function. In another one, the block of the same name is selected.
   * @param {string | null} owner
   */
  carryTo(owner) {
    if (this.block && this.block.owner !== owner) {
      this.block.owner = owner;
      this.block.key = 0;
    }
    if (this.value?.owner && this.value.owner !== owner) this.value = null;
  }

  /** Whether no block, value or source line is selected. */
  get isEmpty() {
    return !this.block && !this.value && !this.place;
  }

  /**
   * Works out each block's role. In another run keys differ, so there the block has only its name.
   * @param {FlowBlock[]} blocks
   */
  assignRoles(blocks) {
    this.blocks = blocks;
    this.roles = new Map();
    const wanted = this.block;
    if (!wanted) {
      const blocksOfLine = blocks.filter((block) => block.places.includes(this.place));
      for (const block of blocksOfLine) this.roles.set(block.key, "sourced");
      return;
    }
    const selectedBlock = blocks.find(({ key, name, reference }) =>
      wanted.key ? key === wanted.key : [name, reference].includes(wanted.name),
    );
    if (selectedBlock) {
      wanted.key = selectedBlock.key;
      wanted.name = selectedBlock.name;
    }
    if (!wanted.key) {
      this.block = null;
      return;
    }
    /** @type {Map<number, number[]>} */
    const children = new Map(blocks.map(({ key }) => [key, []]));
    for (const { key, parent } of blocks) children.get(parent)?.push(key);
    const dominated = selectedBlock ? [selectedBlock.key] : [];
    for (const key of dominated) dominated.push(...(children.get(key) ?? []));
    for (const key of dominated) this.roles.set(key, "dominated");
    for (const key of selectedBlock?.frontier ?? []) this.roles.set(key, "frontier");
    this.roles.set(wanted.key, "chosen");
  }

  /**
   * Gives an element the look of its block's role.
   * @param {HTMLElement | SVGElement} element
   * @param {number} key
   */
  paint(element, key) {
    const role = this.roles.get(key);
    if (role) element.dataset.role = role;
    else delete element.dataset.role;
  }

  /**
   * Returns the parts of the footer's line that says what is selected.
   * @returns {[string, string][]} The role and the phrase of each.
   */
  legend() {
    const selectedBlock = this.blocks.find(({ key }) => key === this.block?.key);
    /**
     * Returns a short list of the names of these blocks.
     * @param {number[]} keys
     */
    const names = (keys) => {
      const all = this.blocks.filter(({ key }) => keys.includes(key)).map(({ name }) => name);
      if (all.length > 5) return `${all.slice(0, 4).join(", ")} and ${all.length - 4} more`;
      return all.join(", ") || "none";
    };
    /** @type {[string, string][]} */
    const parts = [];
    if (this.variable) parts.push(["value", this.variableMarks.text]);
    if (this.value) parts.push(["value", this.value.text]);
    if (this.block)
      parts.push(["chosen", this.block.name + (selectedBlock ? "" : " is not there now")]);
    if (selectedBlock?.knowsEdges) {
      const dominated = [...this.roles]
        .filter(([, role]) => role === "dominated")
        .map(([key]) => key);
      parts.push(["dominated", `dominates: ${names(dominated)}`]);
      parts.push(["frontier", `frontier: ${names(selectedBlock.frontier)}`]);
    }
    if (this.place) parts.push(["sourced", `source line ${this.place % LINES}`]);
    if (this.sought) parts.push(["value", this.sought.trim()]);
    return parts;
  }
}
