// The views that are pictures: the CFG, the two trees and the call graph.

import { Camera } from "./camera.js";
import { button, el, save, saying } from "./dom.js";
import { hasOverlay, overlayMenu } from "./facts_view.js";
import { twoEnded } from "./names.js";

/** @import { Picture } from "./protocol.js" */
/** @import { Scene, Shown, View } from "./types.js" */
/** @typedef {{key: number, name: string, change: string, values: string[][], element: SVGGElement}} Drawn */

const ZOOM_STEP = 1.25;
const PAN_STEP = 60;
const LAYING_OUT = "Laying out the graph";
/** @type {Record<string, Record<string, string>>} As in graph.css. */
const SAVED_ROLES = {
  chosen: { stroke: "#0969da", "stroke-width": "3.5" },
  dominated: { stroke: "#0969da", "stroke-width": "1.75" },
  frontier: { stroke: "#bc4c00", "stroke-width": "3.5", "stroke-dasharray": "2 3" },
  sourced: { stroke: "#9a6700", "stroke-width": "3.5" },
};
const SAVED_USE = { "font-weight": "bold", "text-decoration": "underline" };

/**
 * Graphviz has escaped all the text in the SVG, and graphs/drawing.py asks for no links.
 * @param {Picture} picture
 */
function parsed(picture) {
  const root = new DOMParser().parseFromString(picture.svg, "image/svg+xml").documentElement;
  const svg = /** @type {SVGSVGElement} */ (/** @type {Element} */ (document.adoptNode(root)));
  /** @type {Drawn[]} */
  const nodes = [];
  for (const element of svg.querySelectorAll("g")) {
    const title = element.querySelector(":scope > title");
    const node = element.matches(".node") && picture.nodes[Number(title?.textContent?.slice(1))];
    if (node) {
      const [key, name, change, values] = node;
      nodes.push({ key, name, change, values, element });
      Object.assign(element.dataset, { name, change });
    }
    title?.remove();
    element.removeAttribute("id");
  }
  svg.role = "img";
  svg.ariaLabel = picture.title;
  return { svg, nodes };
}

/**
 * @param {Drawn} node
 * @param {Scene["selection"]} selection
 */
function markNode({ key, values, element }, selection) {
  selection.paint(element, key);
  for (const [index, text] of element.querySelectorAll("text").entries()) {
    text.classList.toggle("px-use", values[index]?.includes(selection.value?.text ?? "") ?? false);
  }
}

/**
 * The picture as a file, with the selection's marks. Its colours are those of the light theme.
 * @param {Picture} picture
 * @param {Scene["selection"]} selection
 * @param {boolean} ofBlocks
 */
function markedSvg(picture, selection, ofBlocks) {
  const { svg, nodes } = parsed(picture);
  let isMarked = false;
  /** @type {(part: Element | null, look?: Record<string, string>) => void} */
  const mark = (part, look = {}) => {
    for (const [name, value] of Object.entries(look)) {
      part?.setAttribute(name, value);
      isMarked = true;
    }
  };
  for (const node of nodes) {
    markNode(node, selection);
    const role = ofBlocks ? selection.roles.get(node.key) : "";
    mark(node.element.querySelector("polygon:last-of-type"), SAVED_ROLES[role ?? ""]);
  }
  for (const text of svg.querySelectorAll(".px-use")) mark(text, SAVED_USE);
  return isMarked ? new XMLSerializer().serializeToString(svg) : picture.svg;
}

/**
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
 * @param {Scene} scene
 * @param {Picture | null} picture
 * @param {boolean} ofBlocks
 * @returns {Shown}
 */
function showPicture(
  { selection, memory, labelOf, moment: { focus, absence } },
  picture,
  ofBlocks,
) {
  if (!picture?.nodes.length) return saying("The module defines no function.");
  const { svg, nodes } = parsed(picture);
  const frame = el("div", "picture", svg);
  frame.tabIndex = 0;
  const camera = new Camera(frame, svg);
  const chosen = () =>
    nodes.find(({ key }) => ofBlocks && selection.roles.get(key) === "chosen")?.element;
  const fit = () => {
    const isNews = (/** @type {Drawn} */ node) =>
      ofBlocks ? !["", "same"].includes(node.change) : node.name === focus;
    camera.fit(chosen() ?? (nodes.find(isNews) ?? nodes[0]).element);
  };
  const resizing = new ResizeObserver(() => {
    const size = `${frame.clientWidth} ${frame.clientHeight}`;
    if (memory.size !== size && !camera.moved) fit();
    memory.size = size;
  });

  frame.onclick = ({ target }) => {
    if (camera.dragged) return;
    const node = nodes.find(({ element }) => target instanceof Node && element.contains(target));
    if (!node?.key) selection.choose(frame, {});
    else if (ofBlocks)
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
    button("Fit", "Show it all (0)", keys[0]),
    button("SVG", "Save as SVG", () =>
      save(`${title}.svg`, "image/svg+xml", markedSvg(picture, selection, ofBlocks)),
    ),
    button("DOT", "Save as DOT", () => save(`${title}.dot`, "text/vnd.graphviz", dot)),
  );
  const caption = twoEnded("subject", ofBlocks ? labelOf(focus ?? "") : "");
  return {
    element: el("div", "stack", el("div", "easel", frame), el("div", "strip", caption, tools)),
    note: note || absence,
    placed() {
      const last = memory.focus === focus ? memory.last : null;
      const anchor = chosen();
      if (last && (last.moved || (anchor && last.anchor))) {
        Object.assign(camera, { x: last.x, y: last.y, scale: last.scale, moved: last.moved });
        camera.apply();
        if (anchor && last.anchor) camera.put(anchor, last.anchor);
      } else {
        fit();
      }
      resizing.observe(frame);
    },
    mark(shouldReveal) {
      for (const node of nodes) markNode(node, selection);
      const anchor = chosen();
      if (shouldReveal && anchor) camera.bringIn(anchor);
    },
    removed() {
      resizing.disconnect();
      const { x, y, scale, moved } = camera;
      const anchor = chosen();
      memory.focus = focus;
      memory.last = { x, y, scale, moved, anchor: anchor && camera.whereIs(anchor) };
    },
  };
}

/**
 * @param {string} label
 * @param {string} kind
 * @param {boolean} namesOnly
 * @returns {View<"graph">}
 */
export function blocksView(label, kind, namesOnly) {
  return {
    label,
    heavy: true,
    doing: LAYING_OUT,
    switches: { names: ["Names only", namesOnly], changes: ["Changes", true] },
    question: ({ moment: { was, now, focus }, options, showsSymbols, overview }) =>
      focus === null
        ? null
        : [
            "graph",
            kind,
            options.changes ? was : now,
            now,
            focus,
            options.names,
            showsSymbols && overview.live,
          ],
    show: (scene, picture) => showPicture(scene, picture, true),
  };
}

/** @type {View<"graph_with">} */
const notedCfgView = {
  isOurAnalysis: true,
  label: "CFG",
  heavy: true,
  doing: "Running passes again",
  switches: {},
  question: ({ moment: { now, focus }, options: { fact, names }, showsSymbols }) => [
    "graph_with",
    now,
    focus ?? "",
    fact,
    names,
    showsSymbols,
  ],
  show(scene, picture) {
    const shown = showPicture(scene, picture, true);
    const { was, now } = scene.moment;
    const hidesChanges = scene.options.changes && was !== now;
    return {
      ...shown,
      note: shown.note || (hidesChanges ? "Facts are of the graph after the step." : ""),
    };
  },
};

/** @type {View<"graph">} */
export const cfgView = {
  ...blocksView("CFG", "cfg", false),
  choices: overlayMenu,
  standIn: (scene) => (hasOverlay(scene) ? notedCfgView : null),
};

/** @type {View<"callgraph">} */
export const callGraphView = {
  label: "Call graph",
  heavy: true,
  doing: LAYING_OUT,
  switches: {},
  question: ({ moment: { after, focus } }) => ["callgraph", after, focus],
  show: (scene, picture) => showPicture(scene, picture, false),
};
