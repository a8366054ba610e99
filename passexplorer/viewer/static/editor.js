// The entry point of the source editor. See widgets/editor.py.
// The text is typed in a transparent text area. The lines in view are drawn behind it, in colour.

import { el } from "./dom.js";
import { scriptedWidget } from "./scripted.js";
import { colouredText, tokensOf } from "./tokens.js";

/** @import { EditorMessage, EditorText } from "./protocol.js" */
/** @import { Model } from "./types.js" */

// As in editor.css.
const EDITOR_LINE_HEIGHT = 18;
const MILLISECONDS_BEFORE_COLOURING = 150;

/**
 * Replaces a range of the text, in a way that the text area's own undo can reverse.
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
 * Indents the selected lines or, with `outward`, unindents them. With no selection, Tab types one
 * indent.
 * @param {HTMLTextAreaElement} area
 * @param {boolean} outward
 */
function indent(area, outward) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const unit = /^(\t| {2,4})\S/m.exec(value)?.[1] ?? "  ";
  if (start === end && !outward) return typeOver(area, start, end, unit);
  const first = start === 0 ? 0 : value.lastIndexOf("\n", start - 1) + 1;
  const next = value.indexOf("\n", Math.max(start, end - 1));
  const last = next < 0 ? value.length : next;
  const margin = outward ? new RegExp(`^(\t| {1,${unit.length}})`, "gm") : /^(?=.)/gm;
  const text = value.slice(first, last).replace(margin, outward ? "" : unit);
  typeOver(area, first, last, text);
  if (start < end) area.setSelectionRange(first, first + text.length);
}

/**
 * Starts a new line, indented like the current one.
 * @param {HTMLTextAreaElement} area
 */
function newLine(area) {
  const { value, selectionStart: start, selectionEnd: end } = area;
  const line = value.slice(0, start).split("\n").at(-1) ?? "";
  typeOver(area, start, end, `\n${/^\s*/.exec(line)?.[0]}`);
}

/** A text box for source code, with colours, line numbers and the compiler's errors. */
class SourceEditor {
  /**
   * Builds an empty editor, which sends its text to the kernel through `model`.
   * @param {Model<EditorMessage>} model
   */
  constructor(model) {
    this.model = model;
    this.area = el("textarea");
    this.area.spellcheck = false;
    this.area.wrap = "off";
    this.area.ariaLabel = "Source";
    this.area.title = "Tab indents. To leave by the keyboard, press Escape and then Tab.";
    this.colouredLines = el("div", "drawn");
    this.numbers = el("div", "drawn");
    const text = el("div", "typed", this.colouredLines, this.area);
    this.element = el("div", "source-editor", el("div", "numbers", this.numbers), text);
    this.lines = [""];
    /** @type {Map<string, number[]>} By a line's text, so that they outlast an edit above it. */
    this.tokens = new Map();
    /** @type {[number, string][]} The line number and the message of each error. */
    this.mistakes = [];
    /** @type {number[]} The lines that were edited for the user. */
    this.edited = [];
    /** A line to bring into view, once the box has a size. */
    this.lineToShow = 0;
    /** The text that the kernel has. */
    this.kernelText = "";
    this.timer = 0;
    /** Whether Escape was the last key, so that Tab moves the focus instead of indenting. */
    this.isLeaving = false;
    this.area.onscroll = () => this.draw();
    this.area.oninput = () => this.handleTextChange();
    this.area.onblur = () => {
      if (this.area.value !== this.kernelText) this.run();
    };
    this.area.onkeydown = (event) => this.handleKey(event);
    new ResizeObserver(() => this.draw()).observe(this.area);
  }

  /**
   * Shows the kernel's text, unless the user is in the middle of editing.
   * @param {EditorText} shown
   */
  show({ text }) {
    const { area } = this;
    const isBeingTyped = document.activeElement === area && area.value !== this.kernelText;
    this.kernelText = (text ?? "").replace(/\r\n?/g, "\n");
    area.disabled = text === null;
    if (!isBeingTyped && area.value !== this.kernelText) area.value = this.kernelText;
    this.handleTextChange();
  }

  /** Sends the text to the kernel to be compiled. */
  run() {
    this.kernelText = this.area.value;
    this.model.send({ text: this.kernelText });
  }

  /** Redraws after the text has changed, and asks for its colours once typing pauses. */
  handleTextChange() {
    const lines = this.area.value.split("\n");
    // An error's line number no longer holds.
    if (lines.length !== this.lines.length && this.area.value !== this.kernelText)
      this.mistakes = [];
    if (this.area.value !== this.kernelText) this.edited = [];
    this.lines = lines;
    this.draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(
      () => {
        try {
          this.model.send({ text: this.area.value, tokens: [] });
        } catch {
          // The kernel has gone since the key was pressed. The text only stays uncoloured.
        }
      },
      MILLISECONDS_BEFORE_COLOURING + this.area.value.length / 500,
    );
  }

  /**
   * Redraws with the tokens that the kernel has sent.
   * @param {Required<EditorMessage>} reply
   */
  showColours({ text, tokens }) {
    this.tokens = new Map(text.split("\n").map((line, index) => [line, tokens[index]]));
    this.draw();
  }

  /**
   * Shows the compiler's errors beside their lines, and scrolls to the first.
   * @param {[number, string][]} mistakes
   */
  showMistakes(mistakes) {
    this.mistakes = mistakes;
    this.lineToShow = mistakes[0]?.[0] ?? this.lineToShow;
    this.draw();
  }

  /**
   * Highlights the lines that were edited for the user, and scrolls to the first.
   * @param {number[]} lines
   */
  showEditedLines(lines) {
    this.edited = lines;
    this.lineToShow = lines[0] ?? 0;
    this.draw();
  }

  /** Scrolls to the line that is waiting to be shown, if there is one. */
  scrollToLine() {
    const { area } = this;
    if (!this.lineToShow || !area.clientHeight) return;
    const top = (this.lineToShow - 1) * EDITOR_LINE_HEIGHT;
    const isInView =
      top >= area.scrollTop && top < area.scrollTop + area.clientHeight - EDITOR_LINE_HEIGHT;
    if (!isInView) area.scrollTop = top - area.clientHeight / 3;
    this.lineToShow = 0;
  }

  /**
   * Handles Enter and Tab, which run the text, start a line or indent.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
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

  /** Draws the lines that are in view, with their numbers, colours and errors. */
  draw() {
    this.scrollToLine();
    const { scrollTop, scrollLeft, clientHeight } = this.area;
    const first = Math.floor(scrollTop / EDITOR_LINE_HEIGHT);
    const shown = this.lines.slice(first, first + Math.ceil(clientHeight / EDITOR_LINE_HEIGHT) + 1);
    const messagesAt = (/** @type {number} */ index) =>
      this.mistakes.flatMap(([line, message]) => (line === first + index + 1 ? [message] : []));
    const classAt = (/** @type {number} */ index) => {
      if (messagesAt(index).length) return "mistaken";
      return this.edited.includes(first + index + 1) ? "edited-line" : "";
    };
    this.numbers.replaceChildren(
      ...shown.map((_, index) => el("div", classAt(index), `${first + index + 1}`)),
    );
    this.colouredLines.replaceChildren(
      ...shown.map((text, index) => {
        const code = colouredText(
          tokensOf([text, 0, 0, 0, this.tokens.get(text) ?? [], []]),
          false,
        );
        const message = messagesAt(index).join("; ");
        return el("div", classAt(index), code, message && el("span", "mistake", message));
      }),
    );
    const offsetY = first * EDITOR_LINE_HEIGHT - scrollTop;
    this.numbers.style.translate = `0 ${offsetY}px`;
    this.colouredLines.style.translate = `${-scrollLeft}px ${offsetY}px`;
  }
}

/**
 * Puts an editor in an element, and keeps it up to date with the widget's traits.
 * @param {{model: Model<EditorMessage>, el: HTMLElement}} context
 */
function render({ model, el: container }) {
  const editor = new SourceEditor(model);
  container.append(editor.element);
  model.on("msg:custom", (reply) => editor.showColours(reply));
  model.on("change:_shown", () => editor.show(model.get("_shown")));
  model.on("change:_mistakes", () => editor.showMistakes(model.get("_mistakes")));
  model.on("change:_edited_lines", () => editor.showEditedLines(model.get("_edited_lines")));
  editor.show(model.get("_shown"));
  editor.showEditedLines(model.get("_edited_lines"));
  editor.showMistakes(model.get("_mistakes"));
}

export default scriptedWidget(render);
