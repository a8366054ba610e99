// Pans and zooms a picture inside a frame.

/** @typedef {{x: number, y: number}} Point */

// The scale at which text is easy to read, and the least at which it can be read at all.
const LEGIBLE_SCALE = 0.62;
const SMALLEST_SCALE = 0.46;
// Smaller text is a price worth paying to have no changed block cut off at its sides.
const SMALLEST_SCALE_FOR_CHANGES = 0.36;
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
    /** Called whenever the picture has been moved or zoomed. */
    this.onMove = () => {};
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
    this.onMove();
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

  /** The picture's size in pixels, at a scale of 1. */
  get size() {
    return { width: this.picture.width.baseVal.value, height: this.picture.height.baseVal.value };
  }

  /** The part of the picture that is in the frame, in the picture's own pixels. */
  get boxInView() {
    const { frame, scale, size } = this;
    const x = Math.max(-this.x / scale, 0);
    const y = Math.max(-this.y / scale, 0);
    const right = Math.min((frame.clientWidth - this.x) / scale, size.width);
    const bottom = Math.min((frame.clientHeight - this.y) / scale, size.height);
    return { x, y, width: Math.max(right - x, 0), height: Math.max(bottom - y, 0) };
  }

  /**
   * Returns the box around some parts of the picture, in the picture's own pixels.
   * @param {...Element} parts
   */
  boxOf(...parts) {
    const origin = this.picture.getBoundingClientRect();
    const boxes = parts.map((part) => part.getBoundingClientRect());
    const left = Math.min(...boxes.map((box) => box.left));
    const top = Math.min(...boxes.map((box) => box.top));
    return {
      x: (left - origin.x) / this.scale,
      y: (top - origin.y) / this.scale,
      width: (Math.max(...boxes.map((box) => box.right)) - left) / this.scale,
      height: (Math.max(...boxes.map((box) => box.bottom)) - top) / this.scale,
    };
  }

  /**
   * Returns the scale at which something of this size just fits in the frame.
   * @param {{width: number, height: number}} size
   */
  scaleToFit({ width, height }) {
    const { clientWidth, clientHeight } = this.frame;
    return Math.min((clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
  }

  /**
   * Pans to a point of the picture. Along a side that fits, the picture is centred, and along one
   * that does not, it leaves no empty margin.
   * @param {Point} point In the picture's own pixels.
   */
  centreOn(point) {
    /** @type {(position: number, length: number, room: number) => number} */
    const offset = (position, length, room) => {
      const spare = room - length * this.scale;
      if (spare >= 2 * MARGIN) return spare / 2;
      return Math.min(Math.max(room / 2 - position * this.scale, spare - MARGIN), MARGIN);
    };
    const { width, height } = this.size;
    this.x = offset(point.x, width, this.frame.clientWidth);
    this.y = offset(point.y, height, this.frame.clientHeight);
    this.apply();
  }

  /** Zooms to show the whole picture, however small that makes it. */
  fit() {
    this.scale = Math.max(Math.min(this.scaleToFit(this.size), LARGEST_FIT), 0.02);
    this.moved = false;
    this.centreOn({ x: 0, y: 0 });
  }

  /**
   * Shows the whole picture if it can then be read. Otherwise it shows all the nodes of interest or,
   * if those are too far apart, the first, with the others' width in view if that can be.
   * @param {Element[]} nodes
   * @param {Element} line The line of the first node to show, if that node is too tall.
   */
  showNodes(nodes, line) {
    if (this.scaleToFit(this.size) >= SMALLEST_SCALE) return this.fit();
    const all = this.boxOf(...nodes);
    const first = this.boxOf(nodes[0]);
    const lineTop = this.boxOf(line).y;
    const box = this.scaleToFit(all) >= SMALLEST_SCALE ? all : first;
    // What is cut off at its sides cannot be read, whatever its size.
    const widths = [this.size.width, box.width].map((width) =>
      this.scaleToFit({ width, height: 1 }),
    );
    const widest = widths.find((scale) => scale >= SMALLEST_SCALE) ?? SMALLEST_SCALE;
    const whole = this.scaleToFit(box);
    this.scale = Math.min(LEGIBLE_SCALE, widest, whole >= SMALLEST_SCALE ? whole : Infinity);
    const scaleForAll = this.scaleToFit({ width: all.width, height: 1 });
    const showsAllAcross = scaleForAll >= SMALLEST_SCALE_FOR_CHANGES;
    if (showsAllAcross) this.scale = Math.min(this.scale, scaleForAll);
    const across = showsAllAcross ? all : box;
    this.moved = false;
    const roomAcross = (this.frame.clientWidth - 2 * MARGIN) / this.scale;
    const roomDown = (this.frame.clientHeight - 2 * MARGIN) / this.scale;
    const down = showsAllAcross && all.height <= roomDown ? all : box;
    // Of a node that is too wide, the starts of the lines are shown.
    this.centreOn({
      x: across.x + Math.min(across.width, roomAcross) / 2,
      y: down.height <= roomDown + 1 ? down.y + down.height / 2 : lineTop + roomDown / 4,
    });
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
