// What one run says about the lines of one source file, at the numbers that those have on screen.

import { LineMatching } from "./line_matching.js";
import { LINES } from "./protocol.js";

/** @import { MarginRemark, Source } from "./protocol.js" */
/** @import { Scene } from "./types.js" */

/** Ties a file as it was compiled to the text on screen, which may have been edited since. */
export class SourceLinks {
  /**
   * Starts asking for the compiled text and its remarks. Until they come, no line is linked.
   * @param {Scene} scene
   * @param {number} file
   * @param {() => void} onAnswer Called whenever more is known.
   */
  constructor({ ask, overview }, file, onAnswer) {
    this.run = overview.run;
    this.file = file;
    this.onAnswer = onAnswer;
    /** @type {Source | null} */
    this.compiled = null;
    /** @type {MarginRemark[]} */
    this.remarks = [];
    /** @type {Set<number>} The compiled lines that the shown function has instructions for. */
    this.linesWithCode = new Set();
    /** @type {Set<number>} Those that it had instructions for before the first pass. */
    this.linesOfInput = new Set();
    /** The version and the function that those two are about. */
    this.subject = "";
    /** @type {LineMatching | null} */
    this.matching = null;
    /** @type {string[] | null} The lines on screen that `matching` is for. */
    this.matchedLines = null;
    this.hasText = ask("source", file).then((compiled) => {
      this.compiled = compiled;
      onAnswer();
      if (compiled.isIR || overview.isInside || overview.whyNot.margin_remarks) return;
      // If they cannot be had, the view of the remarks says why.
      ask("margin_remarks", file).then(
        (remarks) => {
          this.remarks = remarks;
          onAnswer();
        },
        () => {},
      );
    });
  }

  /**
   * Finds out which lines have code in the function that is shown, and which have lost theirs.
   * @param {Scene} scene
   */
  async followStep({ ask, stepRange: { now, focus } }) {
    const subject = `${now} ${focus}`;
    if (subject === this.subject) return;
    this.subject = subject;
    const linesAt = async (/** @type {number} */ version) => {
      const blocks = await ask("flow", version, focus).catch(() => []);
      const places = blocks.flatMap((block) => block.places);
      return new Set(places.map((place) => this.compiledLineOf(place)).filter(Boolean));
    };
    const [linesWithCode, linesOfInput] = await Promise.all([linesAt(now), linesAt(1)]);
    if (subject !== this.subject) return;
    this.linesWithCode = linesWithCode;
    this.linesOfInput = linesOfInput;
    this.onAnswer();
  }

  /**
   * Pairs the compiled lines with those on screen. Another program's lines are paired with none.
   * @param {string[]} lines
   * @param {string | null} programName The program that they belong to, or null for the run's.
   */
  matchWith(lines, programName) {
    const { compiled } = this;
    if (!compiled || compiled.isIR || (programName ?? compiled.program) !== compiled.program) {
      this.matching = null;
      this.matchedLines = null;
    } else if (lines !== this.matchedLines) {
      // The compiled text comes without the blank lines at its end.
      const length = lines.findLastIndex((line) => line.trim() !== "") + 1;
      this.matching = new LineMatching(compiled.lines, lines.slice(0, length));
      this.matchedLines = lines;
    }
  }

  /**
   * Returns the compiled line that a place is, or 0 if it is in another file.
   * @param {number} place
   */
  compiledLineOf(place) {
    return Math.floor(place / LINES) === this.file ? place % LINES : 0;
  }

  /**
   * Returns the line on screen that a place is, or 0 if there is none.
   * @param {number} place
   */
  lineOf(place) {
    return this.matching?.newLineOf(this.compiledLineOf(place)) ?? 0;
  }

  /**
   * Returns the place that a line on screen had when it was compiled, or 0 if it had none.
   * @param {number} line
   */
  placeOf(line) {
    const compiledLine = this.matching?.oldLineOf(line);
    return compiledLine ? this.file * LINES + compiledLine : 0;
  }

  /**
   * Says whether the shown function has code for a line on screen, or had before the passes.
   * @param {number} line
   * @returns {"has-code" | "lost-code" | ""}
   */
  codeAt(line) {
    const compiledLine = this.matching?.oldLineOf(line) ?? 0;
    if (this.linesWithCode.has(compiledLine)) return "has-code";
    // Nobody expects a closing brace to keep its branch.
    const hasWords = /\w/.test(this.compiled?.lines[compiledLine - 1] ?? "");
    return hasWords && this.linesOfInput.has(compiledLine) ? "lost-code" : "";
  }
}
