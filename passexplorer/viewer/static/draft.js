// The main file's text as it is being typed, and its exchange with the kernel. See widgets/editor.py.
// There is one draft for an Explorer, however many panes and displays show it, or if none does.

import { LineMatching } from "./line_matching.js";
import { TypingHistory } from "./typing.js";

/** @import { Diagnostic, EditorStatus, EditorText } from "./protocol.js" */
/** @import { ScrollPlace } from "./text_sheet.js" */
/** @import { Host, Model } from "./types.js" */

/**
 * Where the user last was in a program's text, and the function that the text last scrolled to.
 * @typedef {{scroll: ScrollPlace, start: number, end: number, focus: string | null}} Bookmark
 */

const MILLISECONDS_IN_A_PAUSE = 900;
/** @type {Map<string, Draft>} By the id of the viewer's model. */
const DRAFTS = new Map();

/**
 * Returns the draft of the Explorer that has sent this text; or null, outside an Explorer.
 * @param {EditorText | null | undefined} editorText
 */
export const draftOf = (editorText) => DRAFTS.get(editorText?.viewer ?? "") ?? null;

/**
 * Keeps an Explorer's draft up to date with its viewer's model. A lone viewer gets no draft.
 * @param {Model<any>} model
 * @param {Host["act"]} act
 */
export function connectDraft(model, act) {
  const update = () => {
    const text = model.get("_part_editor");
    const status = model.get("_part_editor_status");
    if (!(text && status)) return;
    const draft = DRAFTS.get(model.id) ?? new Draft(text, status);
    DRAFTS.set(model.id, draft);
    draft.act = act;
    draft.takeFromKernel(text, status);
  };
  model.on("change:_part_editor", update);
  model.on("change:_part_editor_status", update);
  update();
}

/** The text in the editor. The kernel's text replaces it only once the kernel has all of it. */
export class Draft {
  /**
   * Starts with the kernel's text.
   * @param {EditorText} kernelText
   * @param {EditorStatus} status
   */
  constructor(kernelText, status) {
    /** @type {Host["act"]} */
    this.act = () => {};
    /** The text of the program that the Explorer has open. */
    this.kernelText = kernelText;
    this.status = status;
    /** The version that is being typed in. It lags behind `kernelText` while there is typing. */
    this.base = kernelText;
    /** The text that the kernel was last sent, or that it last gave. */
    this.sharedText = kernelText.text ?? "";
    /** The id of the last edit that was sent, until the kernel says that it has taken that. */
    this.awaitedEdit = "";
    /** Whether a pause has sent an edit that a further one would replace. */
    this.isUnfinished = false;
    this.pauseTimer = 0;
    /** @type {Map<number, {history: TypingHistory, bookmark: Bookmark}>} By original program. */
    this.programs = new Map();
    this.program = this.programFor(kernelText);
    this.lines = this.text.split("\n");
    /** @type {{lines: string[], diagnostics: Diagnostic[]}} With the text that they are about. */
    this.diagnosed = { lines: [], diagnostics: [] };
    /** How often the main file has been asked onto the screen, and the last time that it came. */
    this.reveals = { asked: 0, done: 0 };
    /** @type {Set<() => void>} */
    this.listeners = new Set();
  }

  /** The text that the editor shows. */
  get text() {
    return this.program.history.text;
  }

  /** Whether the text has typing that the kernel is not known to have. */
  get isAhead() {
    return this.awaitedEdit !== "" || this.text !== this.sharedText;
  }

  /** Whether the Explorer has gone to another program or version while this was being typed. */
  get isOvertaken() {
    return this.awaitedEdit === "" && this.kernelText.version !== this.base.version;
  }

  /** The name that a run must give its program for its lines to be linked to this text. */
  get runProgram() {
    return this.kernelText.name === this.base.name ? this.status.runProgram : "";
  }

  /**
   * Returns what is kept for a version's program. Undo never leads from one program to another.
   * @param {EditorText} version
   */
  programFor({ original, text }) {
    const program = this.programs.get(original) ?? {
      history: new TypingHistory(text ?? ""),
      bookmark: { scroll: { line: 1, offset: 0 }, start: 0, end: 0, focus: null },
    };
    this.programs.set(original, program);
    return program;
  }

  /**
   * Takes what the kernel now says about the editor.
   * @param {EditorText} kernelText
   * @param {EditorStatus} status
   */
  takeFromKernel(kernelText, status) {
    const hasNewEditedLines =
      status.editedLines.length > 0 && status.version !== this.status.version;
    if (status.reveals !== this.status.reveals || hasNewEditedLines) this.reveals.asked++;
    this.kernelText = kernelText;
    this.status = status;
    if (status.takenEdit?.[0] === this.awaitedEdit) {
      this.awaitedEdit = "";
      this.base = { ...this.base, version: status.takenEdit[1] };
    }
    this.announce();
  }

  /** Takes the kernel's text if that loses no typing, and then tells the listeners. */
  announce() {
    const { kernelText, status } = this;
    if (this.isOvertaken && !this.isAhead) {
      this.base = kernelText;
      this.sharedText = kernelText.text ?? "";
      this.isUnfinished = false;
      this.program = this.programFor(kernelText);
      this.program.history.record(this.sharedText, "");
      this.diagnosed = { lines: [], diagnostics: [] };
    }
    const isAboutBase = status.version === kernelText.version && !this.isOvertaken;
    if (isAboutBase && kernelText.original === this.base.original && status.diagnostics) {
      const lines = status.diagnostics.length ? (kernelText.text ?? "").split("\n") : [];
      this.diagnosed = { lines, diagnostics: status.diagnostics };
    }
    if (this.lines.join("\n") !== this.text) this.lines = this.text.split("\n");
    for (const listener of [...this.listeners]) listener();
  }

  /**
   * Returns the compiler's errors and warnings, at the lines that those have moved to. The line of
   * one whose line has been changed since is 0.
   * @returns {Diagnostic[]}
   */
  movedDiagnostics() {
    const { lines, diagnostics } = this.diagnosed;
    if (!diagnostics.length) return [];
    const matching = new LineMatching(lines, this.lines);
    return diagnostics.map(([line, kind, message]) => [
      matching.newLineOf(Math.min(line, lines.length)),
      kind,
      message,
    ]);
  }

  /** The lines that Try it has edited, for as long as the text is as it left it. */
  get editedLines() {
    return this.status.version === this.base.version && !this.isAhead
      ? this.status.editedLines
      : [];
  }

  /** Shows a change that the user has made to the history's text, and runs it after a pause. */
  handleTyping() {
    this.announce();
    clearTimeout(this.pauseTimer);
    this.pauseTimer = setTimeout(() => {
      if (this.status.runsOnPause && !this.isOvertaken) this.send("pause");
    }, MILLISECONDS_IN_A_PAUSE);
  }

  /**
   * Sends the kernel the text, and the version that it was typed in, if there is anything to do.
   * @param {"pause" | "leave" | "run" | "save"} occasion
   */
  send(occasion) {
    const isChanged = this.text !== this.sharedText;
    if (occasion === "pause" && !isChanged) return;
    if (occasion === "leave" && !isChanged && !this.isUnfinished) return;
    clearTimeout(this.pauseTimer);
    this.sharedText = this.text;
    this.isUnfinished = occasion === "pause";
    this.awaitedEdit = `${Math.random()}`;
    this.act("edit", this.awaitedEdit, this.base.version, this.text, occasion);
  }
}
