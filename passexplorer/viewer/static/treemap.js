// Draws a tree of folders, files and functions as nested tiles, for the pointer and the keyboard.

import { el } from "./dom.js";
import { formatAmount } from "./project_tree.js";
import { tileLabel } from "./tile_labels.js";
import { tileBoxes } from "./treemap_layout.js";

/** @import { MapMeasure } from "./protocol.js" */
/** @import { MapNode } from "./project_tree.js" */
/** @import { TileBox } from "./treemap_layout.js" */
/** @typedef {{node: MapNode, box: TileBox, element: HTMLElement}} Tile */

// The names of the palette's colours that tell neighbours apart. Red is kept for failures.
const TILE_HUES = ["accent", "green", "orange", "purple", "teal", "amber"];
/** @type {(place: number) => string} */
const hueAt = (place) => TILE_HUES[place % TILE_HUES.length];
// Sizes in pixels. The first is as in treemap.css.
const TILE_HEAD_HEIGHT = 19;
const LEAST_GROUP = { width: 56, height: 40 };
const LEAST_TILE_AREA = 60;
const TILE_STRETCH = 2.4;
// As in treemap.css, so that a name is measured as it is drawn.
const NAME_STYLES = { folder: "600", file: "600", function: "", rest: "italic" };
/** @type {Record<string, [number, number]>} */
const TILE_DIRECTIONS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/**
 * Returns the children of a node that are large enough to see, and one more for all the others.
 * @param {MapNode} node
 * @param {TileBox} box
 * @returns {MapNode[]}
 */
function visibleChildren({ children, area, path }, { width, height }) {
  const least = (LEAST_TILE_AREA * area) / (width * height);
  const withArea = children.filter((child) => child.area > 0);
  const small = withArea.filter((child) => child.area < least);
  if (small.length < 2) return withArea;
  const sum = (/** @type {"area" | "value"} */ key) =>
    small.reduce((total, child) => total + child[key], 0);
  const label = `${small.length.toLocaleString("en")} smaller`;
  return [
    ...withArea.filter((child) => child.area >= least),
    { kind: "rest", label, path, area: sum("area"), value: sum("value"), children: [] },
  ];
}

/**
 * Returns how far one box is from another in a direction, or Infinity if it does not lie that way.
 * @param {TileBox} from
 * @param {TileBox} to
 * @param {[number, number]} direction
 */
function tileDistance(from, to, [across, down]) {
  const gaps = {
    right: to.x - from.x - from.width,
    left: from.x - to.x - to.width,
    below: to.y - from.y - from.height,
    above: from.y - to.y - to.height,
  };
  const [before, after] = across ? [gaps.left, gaps.right] : [gaps.above, gaps.below];
  const ahead = across + down > 0 ? after : before;
  if (ahead < -1) return Infinity;
  const aside = across ? Math.max(gaps.above, gaps.below) : Math.max(gaps.left, gaps.right);
  const offset = Math.abs(across ? to.y - from.y : to.x - from.x);
  return ahead + 4 * Math.max(aside + 2, 0) + offset / 100;
}

/** A treemap. It is one stop for Tab, and the arrow keys go from tile to tile. */
export class Treemap {
  /**
   * Builds an empty map.
   * @param {object} actions
   * @param {(node: MapNode) => void} actions.choose Is called for a click on a tile, or Enter.
   * @param {() => void} actions.zoomOut
   * @param {(node: MapNode | null) => void} actions.describe Is given the tile that is pointed at.
   */
  constructor(actions) {
    this.actions = actions;
    /** @type {{top: MapNode, measure: MapMeasure, hue: number} | null} */
    this.shown = null;
    /** @type {Tile[]} */
    this.tiles = [];
    /** @type {MapNode | null} The node that the keyboard is at. */
    this.cursor = null;
    /** @type {string[]} Tiles that lack one of these words are dimmed. */
    this.words = [];
    this.fontFamily = "";
    this.id = `px-map-${Math.random().toString(36).slice(2)}`;
    this.element = el("div", "treemap");
    this.element.role = "tree";
    this.element.tabIndex = 0;
    this.element.onclick = (event) => this.chooseTile(this.tileOf(event));
    this.element.onpointerover = (event) => actions.describe(this.tileOf(event)?.node ?? null);
    this.element.onpointerleave = this.element.onblur = () => actions.describe(null);
    this.element.onfocus = () => {
      if (this.element.matches(":focus-visible")) this.moveTo(this.tileAtCursor ?? this.tiles[0]);
    };
    this.element.onkeydown = (event) => this.handleKey(event);
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.element);
  }

  /**
   * Shows what is below a node.
   * @param {MapNode} top
   * @param {MapMeasure} measure
   * @param {number} hue The place of the node among its siblings, which gives a file its colour.
   * @param {string[]} words
   */
  show(top, measure, hue, words) {
    this.shown = { top, measure, hue };
    this.words = words;
    this.element.ariaLabel = `Map of ${top.label}, by ${measure.label.toLowerCase()}`;
    this.draw();
  }

  /** Lays the tiles out for the room that there is. */
  draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.shown || !width || !height) return;
    const { top } = this.shown;
    const hue = top.hasFailed ? "red" : hueAt(this.shown.hue);
    this.fontFamily = getComputedStyle(this.element).fontFamily;
    this.tiles = [];
    this.addChildren(top, { x: 0, y: 0, width, height }, 1, top.kind === "file" ? hue : null);
    this.element.replaceChildren(...this.tiles.map(({ element }) => element));
    this.element.removeAttribute("aria-activedescendant");
    if (this.element.matches(":focus-visible")) this.moveTo(this.tileAtCursor ?? this.tiles[0]);
  }

  /**
   * Adds a tile for each child of a node, and for what is in those that have room for it.
   * @param {MapNode} parent
   * @param {TileBox} room
   * @param {number} level
   * @param {string | null} hue Null if each child has a colour of its own.
   */
  addChildren(parent, room, level, hue) {
    const children = visibleChildren(parent, room);
    const weights = children.map(({ area }) => area);
    for (const [index, box] of tileBoxes(weights, room, TILE_STRETCH).entries()) {
      const node = children[index];
      const hasRoom = box.width >= LEAST_GROUP.width && box.height >= LEAST_GROUP.height;
      const isGroup = hasRoom && node.children.some(({ area }) => area > 0);
      const nodeHue = node.hasFailed ? "red" : (hue ?? hueAt(index));
      const element = this.buildTile(node, box, isGroup, nodeHue);
      element.ariaLevel = `${level}`;
      element.id = `${this.id}-${this.tiles.length}`;
      this.tiles.push({ node, element, box: isGroup ? { ...box, height: TILE_HEAD_HEIGHT } : box });
      if (!isGroup) continue;
      const inside = {
        x: box.x + 2,
        y: box.y + TILE_HEAD_HEIGHT,
        width: box.width - 5,
        height: box.height - TILE_HEAD_HEIGHT - 3,
      };
      this.addChildren(node, inside, level + 1, nodeHue);
    }
  }

  /**
   * Returns the element of a tile, with as much of its name and its amount as there is room for.
   * @param {MapNode} node
   * @param {TileBox} box
   * @param {boolean} isGroup Whether other tiles will lie on it, below its head.
   * @param {string} hue
   */
  buildTile(node, { x, y, width, height }, isGroup, hue) {
    const { measure } = /** @type {NonNullable<Treemap["shown"]>} */ (this.shown);
    const amount = formatAmount(measure, node.value);
    const label = node.kind === "folder" ? `${node.label}/` : node.label;
    const tile = el("div", isGroup ? "tile tile-group" : "tile");
    const font = `${isGroup ? 12 : 11}px ${this.fontFamily}`;
    const fonts = { name: `${NAME_STYLES[node.kind]} ${font}`, amount: font };
    const room = { width, height: isGroup ? TILE_HEAD_HEIGHT : height };
    const shownLabel = tileLabel(label, amount, room, fonts);
    if (shownLabel) shownLabel.ariaHidden = "true";
    const spoken = `${node.label}, ${node.kind === "rest" ? "" : `${node.kind}, `}${amount}`;
    tile.append(shownLabel ?? "", el("span", "tile-spoken", spoken));
    let colour = hue;
    if (measure.kind === "change") colour = node.value > 0 ? "green" : "red";
    if (measure.kind === "change" && (isGroup || !node.value)) colour = "outline";
    const [left, top] = [Math.round(x), Math.round(y)];
    Object.assign(tile.style, {
      left: `${left}px`,
      top: `${top}px`,
      width: `${Math.round(x + width) - left}px`,
      height: `${Math.round(y + height) - top}px`,
    });
    tile.style.setProperty("--px-hue", `var(--px-${colour})`);
    const searched = `${node.path} ${node.label}`.toLowerCase();
    const isMatch = this.words.every((word) => searched.includes(word));
    tile.classList.toggle("px-unmatched", !isMatch);
    tile.dataset.kind = node.kind;
    tile.role = "treeitem";
    return tile;
  }

  /**
   * Returns the tile that an event is about, if any.
   * @param {Event} event
   */
  tileOf({ target }) {
    const element = target instanceof Element && target.closest(".px-tile");
    return this.tiles.find((tile) => tile.element === element);
  }

  /** The tile of the node that the keyboard is at, if the map has one. */
  get tileAtCursor() {
    const { cursor } = this;
    return this.tiles.find(({ node }) => node.path === cursor?.path && node.label === cursor.label);
  }

  /**
   * Does what a click on a tile does.
   * @param {Tile | undefined} tile
   */
  chooseTile(tile) {
    if (!tile) return;
    this.cursor = tile.node;
    this.actions.choose(tile.node);
  }

  /**
   * Puts the keyboard's cursor on a tile.
   * @param {Tile | undefined} tile
   */
  moveTo(tile) {
    if (!tile) return;
    this.cursor = tile.node;
    this.element.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    tile.element.ariaSelected = "true";
    this.element.setAttribute("aria-activedescendant", tile.element.id);
    this.actions.describe(tile.node);
  }

  /**
   * Returns the nearest tile in a direction from another, if there is one.
   * @param {Tile} from
   * @param {[number, number]} direction
   */
  neighbourOf(from, direction) {
    const distances = this.tiles.map((tile) =>
      tile === from ? Infinity : tileDistance(from.box, tile.box, direction),
    );
    const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
    return least === Infinity ? undefined : this.tiles[distances.indexOf(least)];
  }

  /**
   * Moves by an arrow, Home or End, chooses by Enter, and zooms out by Escape or Backspace.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const { key } = event;
    const tile = this.tileAtCursor;
    if (Object.hasOwn(TILE_DIRECTIONS, key)) {
      this.moveTo(tile ? this.neighbourOf(tile, TILE_DIRECTIONS[key]) : this.tiles[0]);
    } else if (key === "Home" || key === "End") {
      this.moveTo(this.tiles.at(key === "Home" ? 0 : -1));
    } else if (key === "Enter" || key === " ") {
      this.chooseTile(tile);
    } else if (key === "Escape" || key === "Backspace") {
      this.cursor = this.shown?.top ?? null;
      this.actions.zoomOut();
    } else return;
    event.preventDefault();
  }
}
