// Pans and zooms a picture inside a frame.

/** @typedef {{x: number, y: number}} Point */

// The scale at which text is easy to read, and the least that is used to make one block fit.
const LEGIBLE_SCALE = 0.62;
const SMALLEST_SCALE = 0.45;
const PIXELS_PER_POINT = 4 / 3;
const LARGEST_FIT = 1.15;
const MARGIN = 8;

/** Pans and zooms a picture inside a frame, by the pointer, the wheel or a call. */
export class Camera {
  /**
   * Starts to listen to the frame's pointer and wheel.
   * @param {HTMLElement} frame
   * @param {SVGSVGElement} picture
   */
  constructor(frame, picture) {
    this.frame = frame;
    this.picture = picture;
    this.x = 0;
    this.y = 0;
    this.scale = 1;
    /** Whether the user has moved it since it was last fitted. */
    this.moved = false;
    /** Whether the pointer's last press was a drag, and so not a click. */
    this.dragged = false;
    frame.addEventListener("wheel", (event) => this.handleWheel(event), { passive: false });
    frame.onpointerdown = () => {
      this.dragged = false;
      this.travel = 0;
    };
    frame.onpointermove = (event) => this.handleDrag(event);
    /** How many pixels the pointer has moved since it was pressed. */
    this.travel = 0;
  }

  /** Draws the picture at the camera's position and scale. */
  apply() {
    this.picture.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  /**
   * Moves the picture by so many pixels.
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    this.x += x;
    this.y += y;
    this.apply();
  }

  /**
   * Multiplies the scale by a factor, within limits, and keeps the point `about` still.
   * @param {number} factor
   * @param {Point} [about]
   */
  zoom(factor, about = this.middle()) {
    const limitedFactor = Math.min(Math.max(this.scale * factor, 0.02), 5) / this.scale;
    this.scale *= limitedFactor;
    this.moved = true;
    this.pan((about.x - this.x) * (1 - limitedFactor), (about.y - this.y) * (1 - limitedFactor));
  }

  /** Returns the point in the middle of the frame. */
  middle() {
    return { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 };
  }

  /**
   * Returns the position in the frame of the middle of a part of the picture.
   * @param {Element} part
   */
  positionOf(part) {
    const inner = part.getBoundingClientRect();
    const outer = this.frame.getBoundingClientRect();
    return { x: inner.x + inner.width / 2 - outer.x, y: inner.y + inner.height / 2 - outer.y };
  }

  /**
   * Pans so that a part of the picture is at a point of the frame, by default its middle.
   * @param {Element} part
   * @param {Point} [point]
   */
  panTo(part, point = this.middle()) {
    const current = this.positionOf(part);
    this.pan(point.x - current.x, point.y - current.y);
  }

  /**
   * Pans to a part of the picture, if it is out of view.
   * @param {Element} part
   */
  bringIntoView(part) {
    const { x, y } = this.positionOf(part);
    if (x < 0 || y < 0 || x > this.frame.clientWidth || y > this.frame.clientHeight)
      this.panTo(part);
  }

  /**
   * Zooms to show the whole picture. If that would be too small to read, and a part is given, it
   * shows that part.
   * @param {Element} [part]
   */
  fit(part) {
    const size = [this.picture.width, this.picture.height].map((side) => side.baseVal.value);
    const room = [this.frame.clientWidth, this.frame.clientHeight].map((side) => side - 2 * MARGIN);
    const scaleToFitAll = Math.max(
      Math.min(room[0] / size[0], room[1] / size[1], LARGEST_FIT),
      0.02,
    );
    this.scale = scaleToFitAll;
    if (part) {
      // A block that is cut off at both sides cannot be read either.
      const scaleToFitPart =
        part instanceof SVGGraphicsElement
          ? room[0] / (part.getBBox().width * PIXELS_PER_POINT)
          : 1;
      const readable = Math.min(LEGIBLE_SCALE, Math.max(scaleToFitPart, SMALLEST_SCALE));
      this.scale = Math.max(scaleToFitAll, readable);
    }
    this.moved = false;
    this.apply();
    if (part) this.panTo(part);
    // Centred where it fits, and with no empty margin where it does not.
    [this.x, this.y] = [this.x, this.y].map((offset, axis) => {
      const spare = room[axis] - size[axis] * this.scale;
      return MARGIN + (spare >= 0 ? spare / 2 : Math.min(Math.max(offset, spare), 0));
    });
    this.apply();
  }

  /**
   * Pans by a turn of the wheel or, with Ctrl or Cmd held, zooms.
   * @param {WheelEvent} event
   */
  handleWheel(event) {
    // Until the picture is clicked, the wheel scrolls the notebook as it does everywhere else.
    if (!event.ctrlKey && !event.metaKey && !this.frame.matches(":focus")) return;
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) {
      const { x, y } = this.frame.getBoundingClientRect();
      const step = Math.min(Math.max(event.deltaY, -25), 25);
      this.zoom(Math.exp(-step / 120), { x: event.clientX - x, y: event.clientY - y });
    } else {
      this.moved = true;
      this.pan(-event.deltaX, -event.deltaY);
    }
  }

  /**
   * Pans with the pointer, once it has moved too far for a click.
   * @param {PointerEvent} event
   */
  handleDrag(event) {
    if (event.buttons !== 1) return;
    this.travel += Math.hypot(event.movementX, event.movementY);
    if (this.travel < 4) return;
    this.frame.setPointerCapture(event.pointerId);
    this.dragged = true;
    this.moved = true;
    this.pan(event.movementX, event.movementY);
  }
}
