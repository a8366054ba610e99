// Typing in the Source view. The text is typed in a transparent text area, over a sheet that shows it.

import { el } from "./dom.js";
import { changeBetween, indent, newLine } from "./typing.js";

/** @import { Draft } from "./draft.js" */
/** @import { TextSheet } from "./text_sheet.js" */

// The kinds of input that are taken back together when they come in a row.
const SINGLE_KEYS = /^(insertText|insertCompositionText|deleteContent\w+)$/;

/** One text area on an Explorer's draft. Any number of them can show the same draft. */
export class SourceEditor {
  /**
   * Lays a text area over a sheet.
   * @param {Draft} draft
   * @param {TextSheet} sheet
   * @param {() => void} onCaretMove
   */
  constructor(draft, sheet, onCaretMove) {
    this.draft = draft;
    this.sheet = sheet;
    /** @type {Draft["program"] | null} The program whose text the area has. */
    this.program = null;
    /** Whether Escape was the last key, so that Tab moves the focus instead of indenting. */
    this.isLeaving = false;
    const area = el("textarea");
    this.area = area;
    area.spellcheck = false;
    area.autocapitalize = "off";
    area.ariaLabel = "Source";
    area.ariaDescription =
      "Shift+Enter runs an edit. F8 goes to the next remark or error. Tab indents: to leave, " +
      "press Escape and then Tab.";
    sheet.page.append(area);
    sheet.column.element.ariaHidden = "true";
    sheet.element.classList.add("px-source-editor");

    const followCaret = () => {
      this.updateBookmark();
      onCaretMove();
    };
    area.addEventListener("input", (event) => {
      const kind = event instanceof InputEvent ? event.inputType : "";
      draft.program.history.record(area.value, SINGLE_KEYS.test(kind) ? kind : "");
      draft.handleTyping();
      followCaret();
    });
    area.addEventListener("beforeinput", (event) => {
      if (!event.inputType.startsWith("history")) return;
      event.preventDefault();
      this.goThroughHistory(event.inputType === "historyUndo");
    });
    area.onkeydown = (event) => this.handleKey(event);
    // Not while the button is down, since a line's remarks may move the text under the pointer.
    area.onclick = followCaret;
    area.onkeyup = ({ key }) => {
      if (key !== "Escape") followCaret();
    };
    area.onblur = () => {
      this.updateBookmark();
      draft.send("leave");
    };
    // For a moment after a key, the area has more lines than the sheet, and scrolls by itself.
    area.onscroll = () => {
      sheet.element.scrollTop += area.scrollTop;
      area.scrollTo(0, 0);
    };
    sheet.element.addEventListener("scroll", () => {
      if (this.program) this.program.bookmark.scroll = sheet.scrollPlace;
    });
  }

  /** Whether the keys go to this text area. */
  get hasFocus() {
    return document.activeElement === this.area;
  }

  /** The number of the line that the caret is in. */
  get caretLine() {
    const { value, selectionStart, selectionEnd, selectionDirection } = this.area;
    const caret = selectionDirection === "backward" ? selectionStart : selectionEnd;
    return value.slice(0, caret).split("\n").length;
  }

  /**
   * Puts the caret before the first word of a line.
   * @param {number} line
   */
  moveCaretTo(line) {
    const { lines } = this.draft;
    const lineStart = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    const caret = lineStart + Math.max(lines[line - 1].search(/\S/), 0);
    this.area.setSelectionRange(caret, caret);
    this.updateBookmark();
  }

  /** Notes where the caret is, for whichever pane shows this program next. */
  updateBookmark() {
    const { selectionStart: start, selectionEnd: end } = this.area;
    if (this.program) Object.assign(this.program.bookmark, { start, end });
  }

  /** Goes to where the user last was in the program's text, in this pane or in another. */
  goToBookmark() {
    const { scroll, start, end } = this.draft.program.bookmark;
    this.area.setSelectionRange(start, end);
    this.sheet.scrollTo(scroll);
  }

  /** Shows the draft's text. Within one program, the caret stays with the text that it is in. */
  showDraft() {
    const { area, draft, sheet } = this;
    if (sheet.lines !== draft.lines) sheet.setLines(draft.lines);
    if (this.program !== draft.program) {
      this.program = draft.program;
      area.value = draft.text;
      this.goToBookmark();
    } else if (area.value !== draft.text) {
      const { start, removed, inserted } = changeBetween(area.value, draft.text);
      area.setRangeText(inserted, start, start + removed.length, "preserve");
    }
  }

  /**
   * Takes the last typing back or, without `isUndo`, types it again.
   * @param {boolean} isUndo
   */
  goThroughHistory(isUndo) {
    const { history } = this.draft.program;
    const caret = isUndo ? history.undo() : history.redo();
    if (caret === null) return;
    this.draft.handleTyping();
    this.area.setSelectionRange(caret, caret);
    this.sheet.reveal(this.caretLine);
  }

  /**
   * Handles the keys that run the text, start a line, indent, undo and redo.
   * @param {KeyboardEvent} event
   */
  handleKey(event) {
    const { key, shiftKey } = event;
    const isCommand = (event.ctrlKey || event.metaKey) && !event.altKey;
    const wasLeaving = this.isLeaving;
    if (key !== "Shift") this.isLeaving = key === "Escape";
    if (event.isComposing) return;
    if (key === "Enter" && (shiftKey || isCommand)) this.draft.send("run");
    else if (key === "Enter") newLine(this.area);
    else if (key === "Tab" && !wasLeaving) indent(this.area, shiftKey);
    else if (isCommand && /^[zy]$/i.test(key)) this.goThroughHistory(/z/i.test(key) && !shiftKey);
    else return;
    event.preventDefault();
  }
}
