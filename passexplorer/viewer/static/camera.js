// Pans and zooms a picture inside a frame.

/** @typedef {{x: number, y: number}} Point */

const LEGIBLE = 0.62;
const SMALLEST = 0.45;
const PIXELS_A_POINT = 4 / 3;
const LARGEST_FIT = 1.15;
const MARGIN = 8;

export class Camera {
  /**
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
    frame.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    frame.onpointerdown = () => {
      this.dragged = false;
      this.travel = 0;
    };
    frame.onpointermove = (event) => this.drag(event);
    this.travel = 0;
  }

  apply() {
    this.picture.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.scale})`;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  pan(x, y) {
    this.x += x;
    this.y += y;
    this.apply();
  }

  /**
   * @param {number} factor
   * @param {Point} [about]
   */
  zoom(factor, about = this.middle()) {
    const by = Math.min(Math.max(this.scale * factor, 0.02), 5) / this.scale;
    this.scale *= by;
    this.moved = true;
    this.pan((about.x - this.x) * (1 - by), (about.y - this.y) * (1 - by));
  }

  middle() {
    return { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 };
  }

  /**
   * Where the middle of a part of the picture is in the frame.
   * @param {Element} part
   */
  whereIs(part) {
    const [inner, outer] = [part, this.frame].map((each) => each.getBoundingClientRect());
    return { x: inner.x + inner.width / 2 - outer.x, y: inner.y + inner.height / 2 - outer.y };
  }

  /**
   * @param {Element} part
   * @param {Point} [point]
   */
  put(part, point = this.middle()) {
    const now = this.whereIs(part);
    this.pan(point.x - now.x, point.y - now.y);
  }

  /** @param {Element} part */
  bringIn(part) {
    const { x, y } = this.whereIs(part);
    if (x < 0 || y < 0 || x > this.frame.clientWidth || y > this.frame.clientHeight) this.put(part);
  }

  /**
   * Shows the whole picture or, if a part is given and the whole would be too small to read, that part.
   * @param {Element} [part]
   */
  fit(part) {
    const size = [this.picture.width, this.picture.height].map((side) => side.baseVal.value);
    const room = [this.frame.clientWidth, this.frame.clientHeight].map((side) => side - 2 * MARGIN);
    const whole = Math.max(Math.min(room[0] / size[0], room[1] / size[1], LARGEST_FIT), 0.02);
    // A block that is cut off at both sides cannot be read either.
    const widest =
      part instanceof SVGGraphicsElement ? room[0] / (part.getBBox().width * PIXELS_A_POINT) : 1;
    this.scale = part ? Math.max(whole, Math.min(LEGIBLE, Math.max(widest, SMALLEST))) : whole;
    this.moved = false;
    this.apply();
    if (part) this.put(part);
    // Centred where it fits, and with no empty margin where it does not.
    [this.x, this.y] = [this.x, this.y].map((at, axis) => {
      const spare = room[axis] - size[axis] * this.scale;
      return MARGIN + (spare >= 0 ? spare / 2 : Math.min(Math.max(at, spare), 0));
    });
    this.apply();
  }

  /** @param {WheelEvent} event */
  wheel(event) {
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

  /** @param {PointerEvent} event */
  drag(event) {
    if (event.buttons !== 1) return;
    this.travel += Math.hypot(event.movementX, event.movementY);
    if (this.travel < 4) return;
    this.frame.setPointerCapture(event.pointerId);
    this.dragged = this.moved = true;
    this.pan(event.movementX, event.movementY);
  }
}
