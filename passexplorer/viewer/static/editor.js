// The entry point of the source editor. See widgets/editor.py.
// The text is typed in a transparent text area. The lines in view are drawn behind it, in colour.

import { el } from "./dom.js";
import { scriptedWidget } from "./scripted.js";
import { coloured, tokensOf } from "./tokens.js";

/** @import { EditorMessage, EditorText } from "./protocol.js" */
/** @import { Model } from "./types.js" */

// As in editor.css.
const EDITOR_LINE = 18;
const COLOUR_AFTER = 150;

/**
 * Types over a stretch, in a way that the text area's own undo knows of.
 * @param {HTMLTextAreaElement} area
 * @param {number} start
 * @param {number} end
 * @param {string} text
 */
function typeOver(area, start, end, text) {
  area.setSelectionRange(start, end);
  if (text || start < end) document.execCommand(text ? "insertText" : "delete", false, text);
}

/**
 * @param {HTMLTextAreaElement} area
 * @param {boolean} outward
 */
function indent(area, outward) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const unit = /^(\t| {2,4})\S/m.exec(value)?.[1] ?? "  ";
  if (start === end && !outward) return typeOver(area, start, end, unit);
  const first = start && value.lastIndexOf("\n", start - 1) + 1;
  const next = value.indexOf("\n", Math.max(start, end - 1));
  const last = next < 0 ? value.length : next;
  const margin = outward ? new RegExp(`^(\t| {1,${unit.length}})`, "gm") : /^(?=.)/gm;
  const text = value.slice(first, last).replace(margin, outward ? "" : unit);
  typeOver(area, first, last, text);
  if (start < end) area.setSelectionRange(first, first + text.length);
}

/** @param {HTMLTextAreaElement} area */
function newLine(area) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const line = value.slice(0, start).split("\n").at(-1) ?? "";
  typeOver(area, start, end, `\n${/^\s*/.exec(line)?.[0]}`);
}

class SourceEditor {
  /** @param {Model<EditorMessage>} model */
  constructor(model) {
    this.model = model;
    this.area = el("textarea");
    Object.assign(this.area, { spellcheck: false, wrap: "off", ariaLabel: "Source" });
    this.area.title = "Tab indents. To leave by the keyboard, press Escape and then Tab.";
    this.sheet = el("div", "drawn");
    this.numbers = el("div", "drawn");
    const text = el("div", "typed", this.sheet, this.area);
    this.element = el("div", "source-editor", el("div", "numbers", this.numbers), text);
    this.lines = [""];
    /** @type {Map<string, number[]>} By a line's text, so that they outlast an edit above it. */
    this.tokens = new Map();
    /** @type {[number, string][]} */
    this.mistakes = [];
    /** @type {number[]} The lines that were edited for the user. */
    this.edited = [];
    /** A line to bring into view, once the box has a size. */
    this.wanted = 0;
    /** The text that the kernel has. */
    this.known = "";
    this.timer = 0;
    this.isLeaving = false;
    this.area.onscroll = () => this.draw();
    this.area.oninput = () => this.changed();
    this.area.onblur = () => this.area.value !== this.known && this.run();
    this.area.onkeydown = (event) => this.press(event);
    new ResizeObserver(() => this.draw()).observe(this.area);
  }

  /** @param {EditorText} shown */
  show({ text }) {
    const { area } = this;
    const isBeingTyped = document.activeElement === area && area.value !== this.known;
    this.known = (text ?? "").replace(/\r\n?/g, "\n");
    area.disabled = text === null;
    if (!isBeingTyped && area.value !== this.known) area.value = this.known;
    this.changed();
  }

  run() {
    this.known = this.area.value;
    this.model.send({ text: this.known });
  }

  changed() {
    const lines = this.area.value.split("\n");
    // An error's line number no longer holds.
    if (lines.length !== this.lines.length && this.area.value !== this.known) this.mistakes = [];
    if (this.area.value !== this.known) this.edited = [];
    this.lines = lines;
    this.draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => this.model.send({ text: this.area.value, tokens: [] }),
      COLOUR_AFTER + this.area.value.length / 500,
    );
  }

  /** @param {Required<EditorMessage>} reply */
  colour({ text, tokens }) {
    this.tokens = new Map(text.split("\n").map((line, index) => [line, tokens[index]]));
    this.draw();
  }

  /** @param {[number, string][]} mistakes */
  mark(mistakes) {
    this.mistakes = mistakes;
    this.wanted = mistakes[0]?.[0] ?? this.wanted;
    this.draw();
  }

  /** @param {number[]} lines */
  pointAt(lines) {
    this.edited = lines;
    this.wanted = lines[0] ?? 0;
    this.draw();
  }

  scrollToWanted() {
    const { area } = this;
    if (!this.wanted || !area.clientHeight) return;
    const top = (this.wanted - 1) * EDITOR_LINE;
    const isInView =
      top >= area.scrollTop && top < area.scrollTop + area.clientHeight - EDITOR_LINE;
    if (!isInView) area.scrollTop = top - area.clientHeight / 3;
    this.wanted = 0;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, shiftKey, ctrlKey, metaKey } = event;
    const wasLeaving = this.isLeaving;
    if (key !== "Shift") this.isLeaving = key === "Escape";
    if (event.isComposing) return;
    if (key === "Enter" && (shiftKey || ctrlKey || metaKey)) this.run();
    else if (key === "Enter") newLine(this.area);
    else if (key === "Tab" && !wasLeaving) indent(this.area, shiftKey);
    else return;
    event.preventDefault();
  }

  draw() {
    this.scrollToWanted();
    const { scrollTop, scrollLeft, clientHeight } = this.area;
    const first = Math.floor(scrollTop / EDITOR_LINE);
    const shown = this.lines.slice(first, first + Math.ceil(clientHeight / EDITOR_LINE) + 1);
    const wordsAt = (/** @type {number} */ index) =>
      this.mistakes.flatMap(([line, words]) => (line === first + index + 1 ? [words] : []));
    const look = (/** @type {number} */ index) => {
      if (wordsAt(index).length) return "mistaken";
      return this.edited.includes(first + index + 1) ? "edited-line" : "";
    };
    this.numbers.replaceChildren(...shown.map((_, n) => el("div", look(n), `${first + n + 1}`)));
    this.sheet.replaceChildren(
      ...shown.map((text, index) => {
        const code = coloured(tokensOf([text, 0, 0, 0, this.tokens.get(text) ?? [], []]), false);
        const words = wordsAt(index).join("; ");
        return el("div", look(index), code, words && el("span", "mistake", words));
      }),
    );
    const up = first * EDITOR_LINE - scrollTop;
    this.numbers.style.translate = `0 ${up}px`;
    this.sheet.style.translate = `${-scrollLeft}px ${up}px`;
  }
}

/** @param {{model: Model<EditorMessage>, el: HTMLElement}} context */
function render({ model, el: place }) {
  const editor = new SourceEditor(model);
  place.append(editor.element);
  model.on("msg:custom", (reply) => editor.colour(reply));
  model.on("change:_shown", () => editor.show(model.get("_shown")));
  model.on("change:_mistakes", () => editor.mark(model.get("_mistakes")));
  model.on("change:_edited_lines", () => editor.pointAt(model.get("_edited_lines")));
  editor.show(model.get("_shown"));
  editor.pointAt(model.get("_edited_lines"));
  editor.mark(model.get("_mistakes"));
}

export default scriptedWidget(render);
