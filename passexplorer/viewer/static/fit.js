// Gives the Explorer, or a viewer that stands alone, the height that there is.

const LEAST_HEIGHT = 400;
const MOST_HEIGHT = 1000;
const SPARE_HEIGHT = 14;
// A guess at the browser's bars, and those of the page around a frame.
const BARS_HEIGHT = 200;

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
export const frameAround = (viewer) => viewer.closest(".px-workbench") ?? viewer;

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
 * Returns the line between the two panes, which the user drags to resize them.
 * @param {HTMLElement} panes
 */
export function divider(panes) {
  const line = document.createElement("div");
  line.className = "px-divider";
  line.onpointerdown = (event) => {
    event.preventDefault();
    line.setPointerCapture(event.pointerId);
  };
  line.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (!line.hasPointerCapture(pointerId)) return;
    const { x, y, width, height } = panes.getBoundingClientRect();
    const isStacked = line.offsetWidth > line.offsetHeight;
    const share = isStacked ? (clientY - y) / height : (clientX - x) / width;
    panes.style.setProperty("--px-share", `${Math.min(Math.max(share, 0.15), 0.85)}`);
  };
  return line;
}
