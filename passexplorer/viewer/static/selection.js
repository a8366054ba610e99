// What the user has pointed at, in any view: a block, a value, or a line of source.

import { LINES } from "./protocol.js";

/** @import { Block } from "./protocol.js" */
/** @import { Aside } from "./types.js" */
/** @typedef {{owner: string | null, key: number, name: string}} BlockName Without a key, its name may be a reference to it. */

export class Selection {
  /** @param {(origin: Element | null) => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    /** @type {BlockName | null} */
    this.block = null;
    /** @type {{owner: string | null, text: string} | null} */
    this.value = null;
    /** A line of source, */
    this.place = 0;
    /** @type {number[]} and all the places of the instruction that it was chosen by. */
    this.frames = [];
    /** Some text that was searched for. */
    this.sought = "";
    /** @type {Aside | null} */
    this.aside = null;
    /** How often something has been chosen. */
    this.choices = 0;
    /** @type {{run: number, owner: string, key: number, value: string | null, version: number} | null} */
    this.instruction = null;
    /** @type {Block[]} The blocks of the selected block's function, at this step. */
    this.blocks = [];
    /** @type {Map<number, string>} */
    this.roles = new Map();
  }

  /**
   * @param {Element | null} origin The view that was clicked, which need not scroll.
   * @param {Partial<Pick<Selection, "block" | "value" | "place" | "frames" | "sought" | "instruction" | "aside">>} what
   */
  choose(origin, what) {
    const nothing = {
      block: null,
      value: null,
      place: 0,
      frames: [],
      sought: "",
      instruction: null,
      // A click inside it must not take it away.
      aside: origin ? this.aside : null,
    };
    Object.assign(this, nothing, what);
    this.choices++;
    this.onChange(origin);
  }

  /**
   * Goes to another frame of the same instruction.
   * @param {number} place
   */
  showPlace(place) {
    const { block, value, frames, instruction } = this;
    this.choose(null, { block, value, place, frames, instruction });
  }

  /** Lines and values may be others in another run. A block is found again by its name. */
  leaveRun() {
    if (this.block) this.block.key = 0;
    this.leaveFunction();
    this.aside = null;
  }

  leaveFunction() {
    Object.assign(this, { value: null, place: 0, frames: [], instruction: null });
  }

  /**
   * In another function, the selected block is the one of the same name.
   * @param {string | null} owner
   */
  carryTo(owner) {
    if (this.block && this.block.owner !== owner) Object.assign(this.block, { owner, key: 0 });
    if (this.value?.owner && this.value.owner !== owner) this.value = null;
  }

  get isEmpty() {
    return !this.block && !this.value && !this.place;
  }

  /**
   * Works out each block's role. In another run keys differ, so there the block has only its name.
   * @param {Block[]} blocks
   */
  assignRoles(blocks) {
    this.blocks = blocks;
    this.roles = new Map();
    const wanted = this.block;
    if (!wanted) {
      const from = blocks.filter((block) => block.places.includes(this.place));
      for (const block of from) this.roles.set(block.key, "sourced");
      return;
    }
    const own = blocks.find(({ key, name, reference }) =>
      wanted.key ? key === wanted.key : [name, reference].includes(wanted.name),
    );
    if (own) Object.assign(wanted, { key: own.key, name: own.name });
    if (!wanted.key) {
      this.block = null;
      return;
    }
    /** @type {Map<number, number[]>} */
    const children = new Map(blocks.map(({ key }) => [key, []]));
    for (const { key, parent } of blocks) children.get(parent)?.push(key);
    const dominated = own ? [own.key] : [];
    for (const key of dominated) dominated.push(...(children.get(key) ?? []));
    for (const key of dominated) this.roles.set(key, "dominated");
    for (const key of own?.frontier ?? []) this.roles.set(key, "frontier");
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

  /** @returns {[string, string][]} A role and a phrase, for the line that says what is selected. */
  legend() {
    const own = this.blocks.find(({ key }) => key === this.block?.key);
    /** @param {number[]} keys */
    const names = (keys) => {
      const all = this.blocks.filter(({ key }) => keys.includes(key)).map(({ name }) => name);
      const more = all.length > 5 ? ` and ${all.length - 4} more` : "";
      return (more ? all.slice(0, 4) : all).join(", ") + more || "none";
    };
    /** @type {[string, string][]} */
    const parts = [];
    if (this.value) parts.push(["value", this.value.text]);
    if (this.block) parts.push(["chosen", this.block.name + (own ? "" : " is not there now")]);
    if (own) {
      const below = [...this.roles].filter(([, role]) => role === "dominated").map(([key]) => key);
      parts.push(["dominated", `dominates: ${names(below)}`]);
      parts.push(["frontier", `frontier: ${names(own.frontier)}`]);
    }
    if (this.place) parts.push(["sourced", `source line ${this.place % LINES}`]);
    if (this.sought) parts.push(["value", this.sought.trim()]);
    return parts;
  }
}
