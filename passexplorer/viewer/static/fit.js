// Gives the Explorer, or a viewer that stands alone, the height that there is.

import { el, iconButton } from "./dom.js";

const LEAST_SHARE = 0.15;
const SHARE_PER_KEY = 0.05;
const LEAST_HEIGHT = 400;
const MOST_HEIGHT = 1000;
const SPARE_HEIGHT = 14;
// A guess at the browser's bars, and those of the page around a frame.
const BARS_HEIGHT = 200;
const FULL_SCREEN_ICON = "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4";

/**
 * Returns the height of the browser's window. In a frame, as around each output in Colab, it is
 * estimated, since the frame takes the height of what it holds.
 */
function windowHeight() {
  if (window.parent === window) return window.innerHeight;
  return (window.outerHeight || screen.availHeight) - BARS_HEIGHT;
}

/**
 * Returns the Explorer that a viewer is in, with its controls; or the viewer, if it stands alone.
 * @param {HTMLElement} viewer
 * @returns {HTMLElement}
 */
const frameAround = (viewer) => viewer.closest(".px-workbench") ?? viewer;

/** Returns the button that gives the whole screen to the frame that it is in, or takes that back. */
export function fullScreenButton() {
  const toggle = iconButton("Full screen", FULL_SCREEN_ICON, () => {
    const viewer = toggle.closest(".px-viewer");
    if (document.fullscreenElement) document.exitFullscreen();
    else if (viewer instanceof HTMLElement) frameAround(viewer).requestFullscreen();
  });
  return toggle;
}

/**
 * Keeps the frame around a viewer as high as the notebook's window, whatever is in it. A height that
 * the user drags it to, or sets in its `layout`, is an inline style, and so wins.
 * @param {HTMLElement} viewer
 */
export function fitHeight(viewer) {
  const fit = () => {
    if (!viewer.offsetHeight || document.fullscreenElement) return;
    const notebook = viewer.closest(".jp-Notebook, .jp-LinkedOutputView");
    if (notebook) watcher.observe(notebook);
    const room = (notebook?.clientHeight ?? windowHeight()) - SPARE_HEIGHT;
    const height = Math.min(Math.max(Math.floor(room), LEAST_HEIGHT), MOST_HEIGHT);
    frameAround(viewer).style.setProperty("--px-height", `${height}px`);
  };
  // Not from the observer itself, which must not resize what it watches.
  const watcher = new ResizeObserver(() => requestAnimationFrame(fit));
  watcher.observe(viewer);
}

/**
 * Returns the line between the two panes, which the user drags or moves with the arrow keys.
 * @param {HTMLElement} panes
 */
export function divider(panes) {
  const line = el("div", "divider");
  line.role = "separator";
  line.tabIndex = 0;
  line.ariaLabel = "Divider";
  line.ariaValueNow = "50";
  /** @param {number} wanted The first pane's share of the room, from 0 to 1. */
  const setShare = (wanted) => {
    const share = Math.min(Math.max(wanted, LEAST_SHARE), 1 - LEAST_SHARE);
    panes.style.setProperty("--px-share", `${share}`);
    line.ariaValueNow = `${Math.round(100 * share)}`;
  };
  const currentShare = () => Number(getComputedStyle(panes).getPropertyValue("--px-share"));
  line.onfocus = () => {
    line.ariaValueNow = `${Math.round(100 * currentShare())}`;
  };
  line.onpointerdown = (event) => {
    event.preventDefault();
    line.setPointerCapture(event.pointerId);
  };
  line.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!line.hasPointerCapture(pointerId)) return;
    const { x, y, width, height } = panes.getBoundingClientRect();
    const isStacked = line.offsetWidth > line.offsetHeight;
    setShare(isStacked ? (clientY - y) / height : (clientX - x) / width);
  };
  line.onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    event.stopPropagation();
    setShare(currentShare() + direction * SHARE_PER_KEY);
  };
  return line;
}
