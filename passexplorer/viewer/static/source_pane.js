// The Source view of one pane. It lasts from step to step and from run to run, so nothing in it is lost.

import { el } from "./dom.js";
import { SourceEditor } from "./editor.js";
import { LINES } from "./protocol.js";
import { SourceLinks } from "./source_links.js";
import { marksFor, noteRow, notesByLine, tooltipLinesFor } from "./source_notes.js";
import { SourceTools } from "./source_tools.js";
import { TextSheet } from "./text_sheet.js";
import { selectClickedVariable } from "./variable_marks.js";

/** @import { Draft } from "./draft.js" */
/** @import { Source } from "./protocol.js" */
/** @import { LineNote } from "./source_notes.js" */
/** @import { LineLook } from "./text_sheet.js" */
/** @import { Scene } from "./types.js" */

const MILLISECONDS_BEFORE_COLOURING = 150;
const CODE_TOOLTIPS = {
  "has-code": "Blue bar: the function that is shown has instructions from this line.",
  "lost-code":
    "Dotted bar: this line had instructions before the passes. None is marked as coming from it now.",
};

/**
 * Returns the line of some IR or MIR at which a function starts, or 0.
 * @param {string[]} lines
 * @param {string | null} symbol
 */
function lineOfDefinition(lines, symbol) {
  const defines = (/** @type {string} */ line) =>
    /^\s*define /.test(line) && (line.includes(`@${symbol}(`) || line.includes(`@"${symbol}"(`));
  const machineLine = lines.findIndex((line) => /^name:\s+(\S+)/.exec(line)?.[1] === symbol);
  return (machineLine >= 0 ? machineLine : lines.findIndex(defines)) + 1;
}

/** A file's text with its margin and, if it is an Explorer's main file, an editor over that. */
export class SourcePane {
  /**
   * Builds the view, which is empty until `show` is called.
   * @param {Scene} scene
   * @param {Draft | null} draft
   */
  constructor(scene, draft) {
    this.scene = scene;
    this.draft = draft;
    this.reader = new TextSheet((line) => this.lookOf(line));
    this.reader.element.tabIndex = 0;
    this.reader.element.role = "group";
    this.reader.element.ariaLabel = "Source, read-only";
    this.reader.element.onkeydown = (event) => this.refuseTyping(event);
    this.editor =
      draft &&
      new SourceEditor(draft, new TextSheet((line) => this.lookOf(line)), () => this.followCaret());
    /** The sheet that is on screen. */
    this.sheet = this.reader;
    /** @type {SourceLinks | null} */
    this.links = null;
    /** @type {Map<number, LineNote[]>} */
    this.notes = new Map();
    /** The line that the user picked here, and the selection's count of changes at that time. */
    this.picked = { line: 0, changeCount: -1 };
    /** The selection's count of changes when its line was last brought into view. */
    this.revealedChange = -1;
    /** @type {{focus: string | null}} The function that the reader last scrolled to. */
    this.readerBookmark = { focus: null };
    /** @type {{lines: string[] | null, run: number, timer: number}} What colours were asked for. */
    this.colouring = { lines: null, run: 0, timer: 0 };
    this.whyReadOnly = "";
    this.showsWhyReadOnly = false;
    /** Whether the user has pressed the notebook's key for saving while this text was unsaved. */
    this.hasTriedToSave = false;
    /** What the box of notes shows, so that it is not built again under the pointer. */
    this.shownNotes = "";
    this.tools = new SourceTools(this);
    this.notesBox = el("div", "line-notes");
    this.notesBox.ariaLive = "polite";
    this.frames = el("div", "frames");
    this.element = el("div", "source-pane", this.sheet.element, this.notesBox, this.frames);
    this.element.onclick = (event) => {
      const line = this.sheet.clickedLine(event);
      if (line && window.getSelection()?.isCollapsed) this.pick(line);
      if (line || event.target === this.editor?.area) selectClickedVariable(this);
    };
    this.element.onkeydown = (event) => {
      if (event.key !== "F8") return;
      event.preventDefault();
      this.goToNextNote(event.shiftKey ? -1 : 1);
    };
    this.element.addEventListener("px-notebook-save", () => {
      this.hasTriedToSave = true;
      this.showNotes();
    });
    /** How many of the draft's requests for the main file this pane has seen to. */
    this.revealCount = draft?.reveals.done ?? 0;
    this.followDraft = () => {
      if (this.wantsMainFile && this.links?.file !== 0) this.scene.set("mainFile", true);
      else this.update();
    };
  }

  /** Whether the main file has been asked onto the screen since this pane last showed it. */
  get wantsMainFile() {
    return this.revealCount < (this.draft?.reveals.asked ?? 0);
  }

  /** Whether the editor is on screen, and not a file that is only read. */
  get isEditing() {
    return this.sheet !== this.reader;
  }

  /** Whether the editor is on screen, with a text that its file does not hold. */
  get isUnsaved() {
    const { draft } = this;
    return Boolean(draft && this.isEditing && (draft.isAhead || draft.status.isUnsaved));
  }

  /** The line that is linked to the selection, or 0. */
  get selectedLine() {
    return this.links?.lineOf(this.scene.selection.place) ?? 0;
  }

  /** The line whose notes are spelled out: the selected one, or one picked that has no link. */
  get currentLine() {
    const isStillPicked = this.picked.changeCount === this.scene.selection.changeCount;
    return this.selectedLine || (isStillPicked ? this.picked.line : 0);
  }

  /**
   * Shows a file for the selected steps.
   * @param {Scene} scene
   * @param {number} file
   * @param {Source | null} source The file as it was compiled, or null to show the editor.
   * @param {string} whyReadOnly
   */
  show(scene, file, source, whyReadOnly) {
    this.scene = scene;
    this.whyReadOnly = whyReadOnly;
    const sheet = !source && this.editor ? this.editor.sheet : this.reader;
    const isOtherText = sheet !== this.sheet || file !== this.links?.file;
    if (sheet !== this.sheet) this.sheet.element.replaceWith(sheet.element);
    this.sheet = sheet;
    if (isOtherText) {
      this.picked.line = 0;
      this.showsWhyReadOnly = false;
      this.readerBookmark.focus = null;
      this.revealedChange = -1;
      this.reader.scrollPlace = { line: 1, offset: 0 };
    }
    if (source && source.lines !== sheet.lines) sheet.setLines(source.lines);
    if (isOtherText) this.restoreScroll();
    if (isOtherText || scene.overview.run !== this.links?.run) {
      const links = new SourceLinks(scene, file, () => {
        if (this.links === links) this.update();
      });
      this.links = links;
      links.hasText.then(() => {
        // A new run has cleared the selection, and the line that is being typed has links again.
        if (this.editor?.hasFocus) this.followCaret();
        else this.markSelection(false);
      });
    }
    this.links?.followStep(scene);
  }

  /** Goes back to where the text was left. The page forgets that when the view is taken off it. */
  restoreScroll() {
    if (!(this.editor && this.isEditing)) return this.reader.scrollTo(this.reader.scrollPlace);
    this.editor.showDraft();
    if (!this.editor.hasFocus) this.editor.goToBookmark();
  }

  /** Brings the text, its margin, the notes and the toolbar up to date. */
  update() {
    const { draft, editor, links, scene, sheet } = this;
    if (!links) return;
    const shownDraft = this.isEditing ? draft : null;
    if (shownDraft && editor) {
      if (sheet.lines !== shownDraft.lines && !editor.hasFocus) this.picked.line = 0;
      editor.showDraft();
    }
    links.matchWith(sheet.lines, shownDraft?.runProgram ?? null);
    this.notes = notesByLine(shownDraft?.movedDiagnostics() ?? [], links, scene.stepRange.focus);
    this.askForColours();
    this.tools.update();
    this.showNotes();
    this.scrollToFunction();
    if (draft && this.wantsMainFile && links.file === 0) {
      this.revealCount = draft.reveals.asked;
      draft.reveals.done = draft.reveals.asked;
      sheet.reveal(draft.editedLines[0] ?? 0);
    }
    sheet.draw();
  }

  /**
   * Marks the selected line. With `shouldReveal`, or if it has not been in view yet, scrolls to it.
   * @param {boolean} shouldReveal
   */
  markSelection(shouldReveal) {
    const { changeCount } = this.scene.selection;
    const isNew = this.revealedChange !== changeCount && this.picked.changeCount !== changeCount;
    this.showNotes();
    if (this.selectedLine && (shouldReveal || isNew) && !this.editor?.hasFocus) {
      this.revealedChange = changeCount;
      this.sheet.reveal(this.selectedLine);
    }
    this.sheet.draw();
  }

  /** Scrolls to the start of the function, if it is another than before and no line is selected. */
  scrollToFunction() {
    const { links, sheet } = this;
    const { focus, place } = this.scene.stepRange;
    const bookmark = this.isEditing ? this.draft?.program.bookmark : this.readerBookmark;
    if (!(bookmark && links?.compiled) || bookmark.focus === focus) return;
    const line = links.compiled.isIR ? lineOfDefinition(sheet.lines, focus) : links.lineOf(place);
    if (!line) return;
    bookmark.focus = focus;
    if (this.selectedLine || this.editor?.hasFocus) return;
    const [top, bottom] = sheet.linesInView;
    const isWellInView = sheet.element.clientHeight && line >= top && line <= (top + bottom) / 2;
    if (!isWellInView) sheet.scrollTo({ line: Math.max(line - 1, 1), offset: 0 });
  }

  /** Asks for the colours of the text: at once if it is as compiled, or else when typing pauses. */
  askForColours() {
    const { colouring, draft, links, sheet } = this;
    const { ask, overview } = this.scene;
    const { lines } = sheet;
    if (!links?.compiled || (colouring.lines === lines && colouring.run === overview.run)) return;
    clearTimeout(colouring.timer);
    Object.assign(colouring, { lines, run: overview.run });
    // Without them the text only stays plain.
    const colourWith = (/** @type {Promise<number[][]>} */ answer) =>
      answer
        .then((tokens) => {
          if (sheet.lines === lines) sheet.setTokens(tokens);
        })
        .catch(() => {});
    if (draft && this.isEditing && draft.text.trimEnd() !== links.compiled.lines.join("\n")) {
      const { text, base } = draft;
      colouring.timer = setTimeout(
        () => colourWith(ask("typed_tokens", text, base.language)),
        MILLISECONDS_BEFORE_COLOURING + text.length / 500,
      );
    } else {
      colourWith(ask("source_tokens", links.file));
    }
  }

  /**
   * Says how a line is marked.
   * @param {number} line
   * @returns {LineLook}
   */
  lookOf(line) {
    const notes = this.notes.get(line) ?? [];
    const code = this.links?.codeAt(line) ?? "";
    const classes = [`${code}`];
    if (line === this.selectedLine) classes.push("sourced");
    if (notes[0]?.kind === "error") classes.push("mistaken");
    if (this.isEditing && this.draft?.editedLines.includes(line)) classes.push("edited-line");
    const tooltipLines = tooltipLinesFor(notes);
    if (code) tooltipLines.push(CODE_TOOLTIPS[code]);
    return { classes: classes.join(" "), marks: marksFor(notes), tooltip: tooltipLines.join("\n") };
  }

  /** Spells out, below the text, every error and all the notes of the current line. */
  showNotes() {
    const { currentLine, draft, notesBox, scene, sheet } = this;
    const errors = [...this.notes.values()].flat().filter(({ kind }) => kind === "error");
    const notes = [...new Set([...(this.notes.get(currentLine) ?? []), ...errors])];
    let message = this.showsWhyReadOnly ? this.whyReadOnly : "";
    if (!this.isUnsaved) this.hasTriedToSave = false;
    if (this.hasTriedToSave) {
      message = "That key saves only the notebook. To write this file, press Save, above.";
    }
    if (this.isEditing && draft?.isOvertaken) {
      message = `The Explorer has opened another text meanwhile. This one will run as an edit of ${draft.base.name}.`;
    }
    const { focus, step } = scene.stepRange;
    const shownNotes = JSON.stringify([message, notes, scene.overview.run, focus, step?.number]);
    if (shownNotes === this.shownNotes) return;
    this.shownNotes = shownNotes;
    const row = sheet.column.rowOf(currentLine);
    const pixelsBelowView = () =>
      row ? row.getBoundingClientRect().bottom - sheet.element.getBoundingClientRect().bottom : 0;
    const wasInView = pixelsBelowView() <= 1;
    const rows = notes.map((note) => noteRow(note, scene, (line) => this.goToLine(line)));
    notesBox.replaceChildren(...(message ? [el("div", "note", message)] : []), ...rows);
    notesBox.scrollTop = 0;
    // The notes must not cover the line that they are about.
    if (wasInView && pixelsBelowView() > 0) sheet.element.scrollTop += pixelsBelowView();
  }

  /**
   * Selects a line, which marks its code in the other views, and shows its notes.
   * @param {number} line
   */
  pick(line) {
    const { selection } = this.scene;
    const place = this.links?.placeOf(line) ?? 0;
    // The main file stays, though the function may be a header's.
    if (this.isEditing && this.scene.stepRange.place >= LINES) this.scene.options.mainFile = true;
    const wasPickedHere = this.picked.changeCount === selection.changeCount;
    if (place !== selection.place || !wasPickedHere) selection.choose(this.element, { place });
    this.picked = { line, changeCount: selection.changeCount };
    this.markSelection(false);
  }

  /** Selects the line that the caret is in. */
  followCaret() {
    if (this.editor && this.isEditing) this.pick(this.editor.caretLine);
  }

  /**
   * Selects a line, scrolls to it and, in the editor, puts the caret there.
   * @param {number} line
   */
  goToLine(line) {
    if (this.editor && this.isEditing) {
      this.editor.moveCaretTo(line);
      if (this.notesBox.contains(document.activeElement)) {
        this.editor.area.focus({ preventScroll: true });
      }
    }
    this.pick(line);
    this.sheet.reveal(line);
  }

  /**
   * Goes to the next line that has a note, or the previous one, wrapping round at the ends.
   * @param {1 | -1} direction
   */
  goToNextNote(direction) {
    const lines = [...this.notes.keys()].sort((a, b) => (a - b) * direction);
    const from = this.currentLine || this.sheet.scrollPlace.line - 1;
    const next = lines.find((line) => (line - from) * direction > 0) ?? lines[0];
    if (next) this.goToLine(next);
  }

  /**
   * Shows or hides the reason why the text cannot be edited.
   * @param {boolean} isShown
   */
  explainReadOnly(isShown) {
    this.showsWhyReadOnly = isShown;
    this.showNotes();
  }

  /**
   * Answers a key that would type in a file that is only read, and keeps it from the shortcuts.
   * @param {KeyboardEvent} event
   */
  refuseTyping(event) {
    if (event.key === "Escape") this.explainReadOnly(false);
    const isTyping = /^([^/?[\] ]|Backspace|Delete)$/u.test(event.key);
    if (!isTyping || event.ctrlKey || event.metaKey) return;
    event.stopPropagation();
    this.explainReadOnly(true);
  }
}
