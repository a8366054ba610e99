// The views that are pictures: the CFG, the two trees and the call graph.

import { Camera } from "./camera.js";
import { button, downloadFile, el, messageView } from "./dom.js";
import { hasOverlay, overlayMenu } from "./facts_view.js";
import { markersButton } from "./markers.js";
import { minimapOf } from "./minimap.js";
import { elidedName } from "./names.js";
import { LIGHT_COLOURS } from "./protocol.js";

/** @import { Picture } from "./protocol.js" */
/** @import { Scene, RenderedView, View } from "./types.js" */
/** @typedef {{key: number, name: string, change: string, values: string[][], place: number, frames: number[], element: SVGGElement}} NodeElement */
/** @typedef {"blocks" | "functions" | "instructions"} NodeKind */

const ZOOM_STEP = 1.25;
const PAN_STEP = 60;
export const LAYING_OUT = "Laying out the graph";
/** @type {Record<string, Record<string, string>>} As in graph.css. */
const ROLE_ATTRIBUTES_IN_FILES = {
  chosen: { stroke: LIGHT_COLOURS.accent, "stroke-width": "3.5" },
  dominated: { stroke: LIGHT_COLOURS.accent, "stroke-width": "1.75" },
  frontier: { stroke: LIGHT_COLOURS.orange, "stroke-width": "3.5", "stroke-dasharray": "2 3" },
  sourced: { stroke: LIGHT_COLOURS.amber, "stroke-width": "3.5" },
};
const USE_ATTRIBUTES_IN_FILES = { "font-weight": "bold", "text-decoration": "underline" };

/**
 * Returns a picture's SVG as an element, with its nodes. That is safe, since Graphviz has escaped
 * all the text in the SVG, and graphs/drawing.py asks for no links.
 * @param {Picture} picture
 */
export function parsePicture(picture) {
  const root = new DOMParser().parseFromString(picture.svg, "image/svg+xml").documentElement;
  const svg = /** @type {SVGSVGElement} */ (/** @type {Element} */ (document.adoptNode(root)));
  /** @type {NodeElement[]} */
  const nodes = [];
  for (const element of svg.querySelectorAll("g")) {
    const title = element.querySelector(":scope > title");
    const node = element.matches(".node") && picture.nodes[Number(title?.textContent?.slice(1))];
    if (node) {
      const [key, name, change, values, place, frames] = node;
      nodes.push({ key, name, change, values, place, frames, element });
      element.dataset.name = name;
      element.dataset.change = change;
    }
    title?.remove();
    element.removeAttribute("id");
  }
  svg.role = "img";
  svg.ariaLabel = picture.title;
  return { svg, nodes };
}

/**
 * Returns how a node stands to the selection, such as "chosen"; or "" if it has no part in it.
 * @param {NodeElement} node
 * @param {Scene["selection"]} selection
 * @param {NodeKind} kind
 */
function roleOf({ key, name, frames }, selection, kind) {
  if (kind === "functions") return "";
  if (kind === "blocks") return selection.roles.get(key) ?? "";
  // A click on an operand selects the node that it names, and not the one whose line it is on.
  const namesNode = /^t\d+$/.test(selection.value?.text ?? "");
  if (namesNode ? name === selection.value?.text : key === selection.instruction?.key)
    return "chosen";
  return frames.includes(selection.place) ? "sourced" : "";
}

/**
 * Highlights a node by its role, and the lines in it that name the selected value.
 * @param {NodeElement} node
 * @param {Scene["selection"]} selection
 * @param {NodeKind} kind
 */
function markNode(node, selection, kind) {
  const { values, element } = node;
  const role = roleOf(node, selection, kind);
  if (role) element.dataset.role = role;
  else delete element.dataset.role;
  for (const [index, text] of element.querySelectorAll("text").entries()) {
    const isSelected = (/** @type {string} */ value) =>
      value === selection.value?.text || selection.variableMarks.after.has(`0 ${value}`);
    text.classList.toggle("px-use", values[index]?.some(isSelected) ?? false);
  }
}

/**
 * Returns the text of an SVG file of the picture, with the selection highlighted in the colours of
 * the light theme.
 * @param {Picture} picture
 * @param {Scene["selection"]} selection
 * @param {NodeKind} kind
 */
function markedSvg(picture, selection, kind) {
  const { svg, nodes } = parsePicture(picture);
  let isMarked = false;
  /** @type {(part: Element | null, attributes?: Record<string, string>) => void} */
  const mark = (part, attributes = {}) => {
    for (const [name, value] of Object.entries(attributes)) {
      part?.setAttribute(name, value);
      isMarked = true;
    }
  };
  for (const node of nodes) {
    markNode(node, selection, kind);
    const role = roleOf(node, selection, kind);
    mark(node.element.querySelector("polygon:last-of-type"), ROLE_ATTRIBUTES_IN_FILES[role]);
  }
  for (const text of svg.querySelectorAll(".px-use")) mark(text, USE_ATTRIBUTES_IN_FILES);
  return isMarked ? new XMLSerializer().serializeToString(svg) : picture.svg;
}

/**
 * Returns the action of each key that pans or zooms a picture.
 * @param {Camera} camera
 * @returns {Record<string, () => void>}
 */
function cameraKeys(camera) {
  return {
    "+": () => camera.zoom(ZOOM_STEP),
    "=": () => camera.zoom(ZOOM_STEP),
    "-": () => camera.zoom(1 / ZOOM_STEP),
    0: () => camera.fit(),
    w: () => camera.pan(0, PAN_STEP),
    a: () => camera.pan(PAN_STEP, 0),
    s: () => camera.pan(0, -PAN_STEP),
    d: () => camera.pan(-PAN_STEP, 0),
  };
}

/**
 * Selects the instruction that a node stands for, with its source line.
 * @param {Scene} scene
 * @param {Element} origin
 * @param {NodeElement} node
 */
function selectInstruction({ selection, stepRange, overview }, origin, node) {
  const { key, name, change, place, frames } = node;
  const owner = stepRange.focus ?? "";
  const version = change === "deleted" ? stepRange.before : stepRange.after;
  const instruction = { run: overview.run, owner, key, value: null, version };
  const value = overview.hasDags ? { owner, text: name } : null;
  selection.choose(origin, { value, place, frames, instruction });
}

/**
 * Returns the legend of a picture's edges. The picture's own is often out of view.
 * @param {Picture} picture
 */
function edgeLegend({ legend }) {
  const rows = legend.map(([meaning, colour, style, width]) => {
    const line = el("span", "edge-sample");
    line.style.borderTop = `${width}px ${style} var(--px-${colour})`;
    const row = el("span", "", line, meaning.split(":")[0]);
    row.title = meaning;
    return row;
  });
  return el("span", "edge-legend", ...rows);
}

/**
 * Returns the view of a graph, which can be panned, zoomed, clicked and saved.
 * @param {Scene} scene
 * @param {Picture | null} picture
 * @param {NodeKind} kind What its nodes are.
 * @returns {RenderedView}
 */
export function showPicture(scene, picture, kind) {
  const { selection, memory, labelOf } = scene;
  const { focus, absence } = scene.stepRange;
  if (!picture?.nodes.length) return messageView("The module defines no function.");
  const { svg, nodes } = parsePicture(picture);
  // The camera stays where the user put it while the same function, or the same DAG, is shown.
  const subject = kind === "instructions" ? picture.title.replace("Changes to the ", "") : focus;
  const frame = el("div", "picture", svg);
  frame.classList.toggle("px-legend-below", picture.legend.length > 0);
  frame.tabIndex = 0;
  const camera = new Camera(frame, svg);
  const minimap = minimapOf(camera, nodes);
  const withRole = (/** @type {string} */ role) =>
    nodes.find((node) => roleOf(node, selection, kind) === role)?.element;
  const selectedNode = () => withRole("chosen");
  const fit = () => {
    const isOfInterest = (/** @type {NodeElement} */ node) =>
      kind === "functions" ? node.name === focus : !["", "same"].includes(node.change);
    const selected = selectedNode();
    const wanted = selected ? [selected] : nodes.filter(isOfInterest).map(({ element }) => element);
    // A graph of instructions has no start that matters more than the rest.
    const fallback = kind === "instructions" ? nodes : nodes.slice(0, 1);
    if (!wanted.length) wanted.push(...fallback.map(({ element }) => element));
    const lines = [...wanted[0].querySelectorAll("text")];
    const changedLine = lines.find(({ textContent }) => /^[-+]/.test(textContent ?? ""));
    camera.showNodes(wanted, changedLine ?? wanted[0]);
  };
  const resizeObserver = new ResizeObserver(() => {
    const size = `${frame.clientWidth} ${frame.clientHeight}`;
    if (memory.size !== size && !camera.moved) fit();
    memory.size = size;
  });

  frame.onclick = ({ target }) => {
    if (camera.dragged) return;
    const node = nodes.find(({ element }) => target instanceof Node && element.contains(target));
    if (!node?.key) selection.choose(frame, {});
    else if (kind === "instructions") selectInstruction(scene, frame, node);
    else if (kind === "blocks")
      selection.choose(frame, { block: { owner: focus, key: node.key, name: node.name } });
    else selection.choose(null, { value: { owner: null, text: `@${node.name}` } });
  };
  const keys = cameraKeys(camera);
  frame.onkeydown = (event) => {
    if (!event.ctrlKey && !event.metaKey) keys[event.key]?.();
  };

  const { title, dot, note } = picture;
  const tools = el(
    "span",
    "tools",
    button("−", "Zoom out (-)", keys["-"]),
    button("+", "Zoom in (+, or Ctrl and the wheel)", keys["+"]),
    button("Fit", "Show the whole graph (0)", keys[0]),
    button("SVG", "Save as SVG", () =>
      downloadFile(`${title}.svg`, "image/svg+xml", markedSvg(picture, selection, kind)),
    ),
    button("DOT", "Save as DOT", () => downloadFile(`${title}.dot`, "text/vnd.graphviz", dot)),
  );
  const caption = picture.legend.length
    ? edgeLegend(picture)
    : elidedName("subject", kind === "functions" ? "" : labelOf(focus ?? ""));
  const markers = picture.markers > 0 && markersButton(scene, picture.markers, "marker");
  // In a narrow strip the button takes the caption's place. The header names the function too.
  const strip = el("div", "strip", markers || caption, tools);
  return {
    element: el("div", "stack", el("div", "easel", frame, minimap), strip),
    note: note || absence,
    placed() {
      const last = memory.subject === subject ? memory.last : null;
      const anchor = selectedNode();
      if (last && (last.moved || (anchor && last.anchor))) {
        camera.x = last.x;
        camera.y = last.y;
        camera.scale = last.scale;
        camera.moved = last.moved;
        camera.apply();
        if (anchor && last.anchor) camera.panTo(anchor, last.anchor);
      } else {
        fit();
      }
      resizeObserver.observe(frame);
    },
    mark(shouldReveal) {
      for (const node of nodes) markNode(node, selection, kind);
      const anchor = selectedNode() ?? (kind === "instructions" && withRole("sourced"));
      if (shouldReveal && anchor) camera.bringIntoView(anchor);
    },
    removed() {
      resizeObserver.disconnect();
      const { x, y, scale, moved } = camera;
      const anchor = selectedNode();
      memory.subject = subject;
      memory.last = { x, y, scale, moved, anchor: anchor && camera.positionOf(anchor) };
    },
  };
}

/**
 * Returns the view of one kind of graph of a function's blocks: "cfg", "domtree" or "postdomtree".
 * @param {string} label
 * @param {string} kind
 * @param {boolean} namesOnly
 * @returns {View<"graph">}
 */
export function blocksView(label, kind, namesOnly) {
  return {
    label,
    isSlowToPaint: true,
    doing: LAYING_OUT,
    switches: { names: ["Names only", namesOnly], changes: ["Changes", true] },
    stepSwitches: ["changes"],
    question({ stepRange: { was, now, focus }, options, showsSymbols, showsMarkers, overview }) {
      if (focus === null) return null;
      const before = options.changes ? was : now;
      const symbols = showsSymbols && overview.live;
      const markers = showsMarkers && !options.names;
      return ["graph", kind, before, now, focus, options.names, symbols, markers];
    },
    show: (scene, picture) => showPicture(scene, picture, "blocks"),
  };
}

/**
 * The CFG view with an overlay of one kind of fact.
 * @type {View<"graph_with">}
 */
const cfgOverlayView = {
  isOurAnalysis: true,
  label: "CFG",
  isSlowToPaint: true,
  doing: "Running passes again",
  switches: {},
  question: ({ stepRange: { now, focus }, options: { fact, names }, showsSymbols }) => [
    "graph_with",
    now,
    focus ?? "",
    fact,
    names,
    showsSymbols,
  ],
  show(scene, picture) {
    const shown = showPicture(scene, picture, "blocks");
    const { was, now } = scene.stepRange;
    const hidesChanges = scene.options.changes && was !== now;
    if (shown.note || !hidesChanges) return shown;
    return { ...shown, note: "With an overlay, the graph is shown as it is after the step." };
  },
};

/**
 * The CFG view: the function's control-flow graph, with the step's changes marked.
 * @type {View<"graph">}
 */
export const cfgView = {
  ...blocksView("CFG", "cfg", false),
  choices: overlayMenu,
  standIn: (scene) => (hasOverlay(scene) ? cfgOverlayView : null),
};

/**
 * The Call graph view: which functions call which, after the step.
 * @type {View<"callgraph">}
 */
export const callGraphView = {
  label: "Call graph",
  isSlowToPaint: true,
  doing: LAYING_OUT,
  switches: {},
  question: ({ stepRange: { after, focus } }) => ["callgraph", after, focus],
  show: (scene, picture) => showPicture(scene, picture, "functions"),
};
