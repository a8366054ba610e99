// Finds where the lines of a text are in another version of it.

/**
 * Returns how many items two sequences share at their start, and how many more at their end.
 * @param {ArrayLike<string>} before
 * @param {ArrayLike<string>} after
 */
export function sharedEnds(before, after) {
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (
    tail < shorter - head &&
    before[before.length - 1 - tail] === after[after.length - 1 - tail]
  ) {
    tail++;
  }
  return { head, tail };
}

/**
 * Returns the number of each line in a range by its text, or 0 for a text that is there twice.
 * @param {string[]} lines
 * @param {number} head How many lines to leave out at the start.
 * @param {number} tail How many to leave out at the end.
 */
function numbersByText(lines, head, tail) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  for (let index = head; index < lines.length - tail; index++) {
    numbers.set(lines[index], numbers.has(lines[index]) ? 0 : index + 1);
  }
  return numbers;
}

/**
 * Returns lines in a form that does not depend on how their bytes were decoded. A byte that is not
 * UTF-8 is a letter in the editor, and a replacement character in a trace.
 * @param {string[]} lines
 */
function comparableLines(lines) {
  return lines.map((line) => line.replace(/[^\t -~]+/g, "?").trim());
}

/**
 * Pairs the lines of two texts. A line is paired only if its text is unchanged, and it is at the
 * texts' shared start or end, is the only one of its kind, or is next to a line that is paired.
 */
export class LineMatching {
  /**
   * Pairs the lines of a text with those of a later version.
   * @param {string[]} oldLines
   * @param {string[]} newLines
   */
  constructor(oldLines, newLines) {
    const before = comparableLines(oldLines);
    const after = comparableLines(newLines);
    // Lines count from 1, and 0 stands for none.
    this.newNumbers = new Uint32Array(before.length + 1);
    this.oldNumbers = new Uint32Array(after.length + 1);
    const { head, tail } = sharedEnds(before, after);
    for (let line = 1; line <= head; line++) this.pair(line, line);
    for (let back = 0; back < tail; back++) this.pair(before.length - back, after.length - back);
    const newByText = numbersByText(after, head, tail);
    for (const [text, oldLine] of numbersByText(before, head, tail)) {
      const newLine = newByText.get(text);
      // A lone brace or a blank line says nothing about where it came from.
      if (!(oldLine && newLine && /\w/.test(text))) continue;
      this.pair(oldLine, newLine);
    }
    /** @type {(line: number, direction: number) => void} */
    const pairNeighbour = (line, direction) => {
      const oldLine = line + direction;
      const newLine = this.newNumbers[line] + direction;
      const areFree = this.newNumbers[oldLine] === 0 && this.oldNumbers[newLine] === 0;
      if (this.newNumbers[line] && areFree && before[oldLine - 1] === after[newLine - 1]) {
        this.pair(oldLine, newLine);
      }
    };
    for (let line = 1; line < before.length; line++) pairNeighbour(line, 1);
    for (let line = before.length; line > 1; line--) pairNeighbour(line, -1);
  }

  /**
   * Notes that two lines are the same one.
   * @param {number} oldLine
   * @param {number} newLine
   */
  pair(oldLine, newLine) {
    this.newNumbers[oldLine] = newLine;
    this.oldNumbers[newLine] = oldLine;
  }

  /**
   * Returns the number that a line of the old text has now, or 0 if it is changed or gone.
   * @param {number} oldLine
   */
  newLineOf(oldLine) {
    return this.newNumbers[oldLine] ?? 0;
  }

  /**
   * Returns the number that a line had in the old text, or 0 if it is changed or new.
   * @param {number} newLine
   */
  oldLineOf(newLine) {
    return this.oldNumbers[newLine] ?? 0;
  }
}
