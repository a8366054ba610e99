// The count of instructions along the run, which is also a slider.

import { el, svgElement } from "./dom.js";

/** A chart of the instruction count along the run. Dragging on it selects a step. */
export class Chart {
  /**
   * Builds an empty chart, which calls `onPick` with the step that the user drags to.
   * @param {(step: number) => void} onPick
   */
  constructor(onPick) {
    /** @type {[number, number][]} A step and the count after it. The first is the input. */
    this.points = [];
    this.step = -1;
    this.area = svgElement("path", {});
    this.svg = svgElement("svg", { preserveAspectRatio: "none" });
    this.svg.append(this.area);
    this.thumb = el("span", "thumb");
    this.caption = el("span", "caption");
    /** What the caption says is counted. */
    this.subject = "Instructions";
    this.dots = el("div", "dots");
    this.element = el("div", "chart", this.svg, this.dots, this.thumb, this.caption);
    this.element.role = "slider";
    this.element.ariaLabel = "Instructions along the run";
    this.element.tabIndex = 0;
    /**
     * Picks the step under the pointer, while its button is held.
     * @param {PointerEvent} event
     */
    const slide = (event) => {
      if (event.buttons !== 1 || this.points.length < 2) return;
      this.element.setPointerCapture(event.pointerId);
      const { x, width } = this.element.getBoundingClientRect();
      const index = Math.floor(((event.clientX - x) / width) * this.points.length);
      const [step] = this.points[Math.min(Math.max(index, 1), this.points.length - 1)];
      if (step !== this.step) onPick(step);
    };
    this.element.onpointerdown = this.element.onpointermove = slide;
  }

  /**
   * Draws these points, each of which is a step and the instruction count after it.
   * @param {[number, number][]} points
   */
  show(points) {
    this.points = points;
    const highestCount = Math.max(...points.map(([, count]) => count), 1);
    this.svg.setAttribute("viewBox", `0 ${-highestCount} ${points.length} ${highestCount}`);
    this.area.setAttribute("d", `M0,0${points.map(([, count]) => `V${-count}h1`).join("")}V0`);
    this.element.ariaValueMin = "0";
    this.element.ariaValueMax = `${Math.max(points[points.length - 1][0], 0)}`;
    this.select(this.step);
  }

  /**
   * Puts a dot on the line at each of these steps.
   * @param {number[]} steps
   */
  markSteps(steps) {
    const { points } = this;
    const highestCount = Math.max(...points.map(([, count]) => count), 1);
    const dots = steps.map((step) => {
      const index = points.findLastIndex(([number]) => number <= step);
      const dot = el("span", "dot");
      dot.style.left = `${(100 * (index + 0.5)) / points.length}%`;
      dot.style.top = `${100 - (100 * points[index][1]) / highestCount}%`;
      return dot;
    });
    this.dots.replaceChildren(...dots);
  }

  /**
   * Moves the slider's thumb to a step.
   * @param {number} step
   */
  select(step) {
    this.step = step;
    const { points } = this;
    if (!points.length) return;
    const index = Math.max(
      points.findLastIndex(([number]) => number <= step),
      0,
    );
    this.thumb.style.left = `${(100 * (index + 0.5)) / points.length}%`;
    this.element.ariaValueNow = `${Math.max(step, 0)}`;
    const [start, end] = [points[0], points[points.length - 1]].map(([, count]) =>
      count.toLocaleString(),
    );
    this.caption.textContent = `${this.subject}: ${start} → ${end}`;
  }
}
