// The Source view's part of its pane's toolbar.

import { button, checkbox, el } from "./dom.js";
import { LINES } from "./protocol.js";
import { countOfNotes } from "./source_notes.js";

/** @import { SourcePane } from "./source_pane.js" */

/** The file's name, the count of notes, and Save. They are never built again, so no click is lost. */
export class SourceTools {
  /**
   * Builds the controls of a Source view.
   * @param {SourcePane} pane
   */
  constructor(pane) {
    this.pane = pane;
    this.name = el("span", "subject");
    this.mainFileSwitch = checkbox("Main file", false, (isOn) => {
      pane.scene.options.mainFile = isOn;
      pane.scene.selection.choose(null, {});
    });
    this.nextNote = button("", "Go to the next line that is marked in the margin (F8)", () =>
      pane.goToNextNote(1),
    );
    this.readOnly = button("Read-only", "", () => pane.explainReadOnly(!pane.showsWhyReadOnly));
    this.save = button("Save", "", () => pane.draft?.send("save"));
    this.save.classList.add("px-save-source");
    const { name, mainFileSwitch, nextNote, readOnly, save } = this;
    this.element = el("span", "source-tools", name, mainFileSwitch, nextNote, readOnly, save);
    this.element.hidden = true;
  }

  /** Shows the controls that apply to the pane's file, with their present labels. */
  update() {
    const { draft, isEditing, isUnsaved, links, notes, scene, whyReadOnly } = this.pane;
    const path = (isEditing ? draft?.base.name : links?.compiled?.path) ?? "";
    this.element.hidden = false;
    this.name.textContent = path.replace(/.*\//, "");
    this.name.title = isUnsaved ? `${path}: this text is not saved` : path;
    const isMainFile = links?.file === 0;
    this.mainFileSwitch.hidden = isMainFile && scene.stepRange.place < LINES;
    const box = this.mainFileSwitch.querySelector("input");
    if (box) box.checked = isMainFile;
    const count = countOfNotes([...notes.values()].flat());
    if (this.nextNote.textContent !== count) this.nextNote.textContent = count;
    this.nextNote.hidden = count === "";
    this.readOnly.hidden = isEditing;
    this.readOnly.title = whyReadOnly;
    this.save.hidden = !isUnsaved;
    this.save.title = `This text is not saved. Write it to ${draft?.status.savePath}`;
  }
}
