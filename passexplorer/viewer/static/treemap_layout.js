// Cuts a rectangle into tiles of given areas that are as near to squares as they can be.

/** @typedef {{x: number, y: number, width: number, height: number}} TileBox */

/**
 * Returns how far from a square the worst tile of a strip is: 1 if all are squares.
 * @param {number} largest The area of its largest tile.
 * @param {number} smallest
 * @param {number} sum The area of the strip.
 * @param {number} length The length of the side that it lies along.
 */
function worstAspect(largest, smallest, sum, length) {
  const thicknessSquared = (sum / length) ** 2;
  return Math.max(largest / thicknessSquared, thicknessSquared / smallest);
}

/**
 * Returns a box for each weight, which together fill `whole`. Tiles are laid in strips along the
 * shorter side of what is left, and a strip grows for as long as that makes its tiles squarer.
 * @param {number[]} weights All above 0, and best with the largest first.
 * @param {TileBox} whole
 * @param {number} stretch How many times as wide as high a tile should be, since labels are wide.
 * @returns {TileBox[]}
 */
export function tileBoxes(weights, whole, stretch) {
  const room = { ...whole, x: 0, width: whole.width / stretch };
  const scale = (room.width * room.height) / weights.reduce((sum, weight) => sum + weight, 0);
  const areas = weights.map((weight) => weight * scale);
  /** @type {TileBox[]} */
  const boxes = [];
  while (boxes.length < areas.length) {
    const isColumn = room.width >= room.height;
    const length = isColumn ? room.height : room.width;
    let end = boxes.length;
    let strip = { largest: 0, smallest: Infinity, sum: 0, aspect: Infinity };
    for (; end < areas.length; end++) {
      const largest = Math.max(strip.largest, areas[end]);
      const smallest = Math.min(strip.smallest, areas[end]);
      const sum = strip.sum + areas[end];
      const aspect = worstAspect(largest, smallest, sum, length);
      if (aspect > strip.aspect) break;
      strip = { largest, smallest, sum, aspect };
    }
    const thickness = strip.sum / length;
    let offset = 0;
    for (const area of areas.slice(boxes.length, end)) {
      const extent = area / thickness;
      if (isColumn) boxes.push({ x: room.x, y: room.y + offset, width: thickness, height: extent });
      else boxes.push({ x: room.x + offset, y: room.y, width: extent, height: thickness });
      offset += extent;
    }
    room[isColumn ? "x" : "y"] += thickness;
    room[isColumn ? "width" : "height"] -= thickness;
  }
  return boxes.map((box) => ({ ...box, x: whole.x + box.x * stretch, width: box.width * stretch }));
}
