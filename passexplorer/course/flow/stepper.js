// Adds a slider and two buttons to the picture of a data-flow solution. course/flow/display.py writes the
// element, and puts this script after it in each output.

/**
 * @typedef {object} Frames
 * @property {string[]} pieces Joined, they are the SVG of the first frame.
 * @property {Record<string, string>[]} edits The pieces that each later frame replaces.
 * @property {string} style An element for the end of each SVG, with its colours for a dark page.
 * @property {[string, string][]} captions Two lines for each frame.
 * @property {[number, number][]} spans The top and foot of each iteration's block, from 0 to 1.
 */

if (!customElements.get("px-stepper")) {
  const STATUS_BAR_HEIGHT = 36;

  /**
   * Creates an element with an inline style and children.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {string} style
   * @param {(Node | string)[]} children
   */
  const createElement = (tag, style, ...children) => {
    const element = document.createElement(tag);
    element.style.cssText = style;
    element.append(...children);
    return element;
  };

  /**
   * Returns a data URL of the SVG picture of one frame.
   * @param {Frames} frames
   * @param {number} frame
   */
  const pictureOf = (frames, frame) => {
    const pieces = [...frames.pieces];
    for (const edit of frames.edits.slice(0, frame)) Object.assign(pieces, edit);
    const svg = pieces.join("").replace("</svg>", `${frames.style}</svg>`);
    return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  };

  /**
   * Scrolls the picture's box so that `span`, a top and foot from 0 to 1, is in sight.
   * @param {HTMLImageElement} image
   * @param {[number, number]} span
   */
  const reveal = (image, span) => {
    const box = image.parentElement;
    if (!box) return;
    const [top, foot] = span.map((share) => share * image.height);
    // On a laptop, the box often runs past the foot of the window, where there is a status bar.
    const room = window.innerHeight - STATUS_BAR_HEIGHT - box.getBoundingClientRect().top;
    const inSight = Math.min(box.clientHeight, Math.max(room, foot - top));
    // So that the last blocks can be scrolled into the part that is in sight.
    const isTall = image.height > box.clientHeight;
    image.style.marginBottom = isTall ? `${box.clientHeight - inSight}px` : "";
    if (top < box.scrollTop || foot > box.scrollTop + inSight) {
      box.scrollTop = (top + foot - inSight) / 2;
    }
  };

  /**
   * A wide picture is shrunk to fit. A click shows it at its full size, and another undoes that.
   * @param {HTMLImageElement} image
   */
  const zoomOnClick = (image) => {
    const isZoomed = () => image.style.maxWidth === "none";
    const updateCursor = () => {
      const isShrunk = image.width < image.naturalWidth;
      image.style.cursor = isZoomed() ? "zoom-out" : isShrunk ? "zoom-in" : "";
    };
    image.addEventListener("pointerenter", updateCursor);
    image.addEventListener("click", ({ offsetX, offsetY }) => {
      const box = image.parentElement;
      if (!box) return;
      const { scrollLeft, scrollTop } = box;
      const before = image.width;
      image.style.maxWidth = isZoomed() ? "100%" : "none";
      // What was clicked stays under the pointer.
      const growth = image.width / before - 1;
      box.scrollTo(scrollLeft + offsetX * growth, scrollTop + offsetY * growth);
      updateCursor();
    });
  };

  /**
   * Builds the buttons, slider and captions that choose which frame the image shows.
   * @param {Frames} frames
   * @param {HTMLImageElement} image
   */
  const controlsFor = (frames, image) => {
    const last = frames.edits.length;
    const slider = createElement("input", "flex:0 1 260px;min-width:80px");
    Object.assign(slider, { type: "range", min: "0", max: `${last}`, value: `${last}` });
    slider.setAttribute("aria-label", "Iteration");
    const [first, previous, next] = ["Start", "Previous", "Next"].map((label) =>
      createElement("button", "font:inherit;padding:1px 10px;cursor:pointer", label),
    );
    // One line each, so that the picture stays where it is.
    const line = "white-space:nowrap;overflow-x:auto;scrollbar-width:none";
    const happened = createElement("div", line);
    const worklist = createElement("div", `${line};opacity:0.7`);
    happened.setAttribute("role", "status");

    /**
     * Shows the frame that is nearest to the wanted one, and updates the controls.
     * @param {number} wanted
     */
    const show = (wanted) => {
      const frame = Math.max(0, Math.min(wanted, last));
      slider.value = `${frame}`;
      [happened.textContent, worklist.textContent] = frames.captions[frame];
      slider.setAttribute("aria-valuetext", frames.captions[frame][0]);
      // A button that was really disabled would drop the focus, and the keys with it.
      for (const button of [first, previous, next]) {
        const isOff = frame === (button === next ? last : 0);
        button.setAttribute("aria-disabled", `${isOff}`);
        button.style.opacity = isOff ? "0.5" : "";
      }
      image.src = pictureOf(frames, frame);
      if (frames.spans[frame - 1]) reveal(image, frames.spans[frame - 1]);
    };
    slider.addEventListener("input", () => show(slider.valueAsNumber));
    first.addEventListener("click", () => show(0));
    previous.addEventListener("click", () => show(slider.valueAsNumber - 1));
    next.addEventListener("click", () => show(slider.valueAsNumber + 1));

    const row = "display:flex;gap:6px;align-items:center;margin-bottom:4px";
    const buttons = createElement("div", row, first, previous, next, slider);
    const controls = createElement("div", "margin-bottom:4px", buttons, happened, worklist);
    controls.dataset.lmSuppressShortcuts = "true";
    controls.addEventListener("keydown", (event) => {
      const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!direction || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      show(slider.valueAsNumber + direction);
    });
    show(last);
    return controls;
  };

  customElements.define(
    "px-stepper",
    class extends HTMLElement {
      connectedCallback() {
        // While a page is being parsed, an element is connected before it has its children.
        if (document.readyState === "loading") {
          document.addEventListener("DOMContentLoaded", () => this.start(), { once: true });
        } else {
          this.start();
        }
      }

      /** Replaces the static picture with the controls and a scrolling picture. */
      start() {
        const image = this.querySelector("img");
        const data = this.querySelector("script");
        if (!image || !data) return;
        const controls = controlsFor(JSON.parse(data.textContent ?? ""), image);
        // The controls stay in sight while a tall picture scrolls.
        const box = createElement("div", "max-height:70vh;overflow:auto", image);
        this.replaceChildren(controls, box);
        this.style.display = "block";
        zoomOnClick(image);
      }
    },
  );
}
