// A small map of a picture that is not all in view, which shows what is, and pans on a click.

import { el, svgElement } from "./dom.js";

/** @import { Camera } from "./camera.js" */

const MAP_WIDTH = 48;
const MAP_HEIGHT = 64;
const LEAST_MAP_SIDE = 24;

/**
 * Returns the map of a camera's picture. It follows the camera, and hides while all is in view.
 * @param {Camera} camera
 * @param {{element: Element, change: string}[]} nodes
 */
export function minimapOf(camera, nodes) {
  const element = el("div", "minimap");
  element.title = "The whole graph. Click or drag to move there; Fit shows it all";
  element.hidden = true;
  const svg = element.appendChild(
    svgElement("svg", { preserveAspectRatio: "none", "aria-hidden": "true" }),
  );
  const windowBox = svgElement("rect", { class: "px-map-window" });

  /**
   * Sets a rectangle's place and size.
   * @param {Element} rectangle
   * @param {{x: number, y: number, width: number, height: number}} box
   */
  const place = (rectangle, box) => {
    for (const [name, value] of Object.entries(box)) rectangle.setAttribute(name, `${value}`);
  };
  const drawNodes = () => {
    const { width, height } = camera.size;
    const rectangles = nodes.map((node) => {
      const rectangle = svgElement("rect", { class: `px-map-${node.change}` });
      place(rectangle, camera.boxOf(node.element));
      return rectangle;
    });
    const scale = Math.min(MAP_WIDTH / width, MAP_HEIGHT / height);
    element.style.width = `${Math.max(width * scale, LEAST_MAP_SIDE)}px`;
    element.style.height = `${Math.max(height * scale, LEAST_MAP_SIDE)}px`;
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.append(...rectangles, windowBox);
  };
  camera.onMove = () => {
    const { width, height } = camera.size;
    const inView = camera.boxInView;
    const isAllInView = inView.width >= width - 1 && inView.height >= height - 1;
    if (!isAllInView && !svg.firstChild) drawNodes();
    element.hidden = isAllInView;
    place(windowBox, inView);
  };
  element.onpointerdown = element.onpointermove = (/** @type {PointerEvent} */ event) => {
    if (event.buttons !== 1) return;
    element.setPointerCapture(event.pointerId);
    const { x, y, width, height } = svg.getBoundingClientRect();
    camera.centreOn({
      x: ((event.clientX - x) / width) * camera.size.width,
      y: ((event.clientY - y) / height) * camera.size.height,
    });
    camera.moved = true;
  };
  return element;
}
