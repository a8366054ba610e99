// The keys of the command's field, and the buttons that reset a knob.

/** @import { FrameMessage } from "./protocol.js" */
/** @import { Model } from "./types.js" */

/**
 * Returns the command's field if that is an event's target, or else null.
 * @param {Event} event
 */
function commandFieldOf({ target }) {
  return target instanceof HTMLTextAreaElement && target.matches(".px-command *") ? target : null;
}

/**
 * Gives the command's field its usual size, of one line.
 * @param {HTMLTextAreaElement} field
 */
function shrinkCommandField(field) {
  field.classList.remove("px-editing");
  field.style.height = "";
  field.style.minWidth = "";
  field.scrollTo(0, 0);
}

/**
 * Shows all of the command: if it is long, over the rest of the top bar, and then over the viewer.
 * @param {HTMLTextAreaElement} field
 */
function growCommandField(field) {
  field.classList.add("px-editing");
  field.style.height = "";
  const bar = field.closest(".px-top-bar");
  if (!bar || field.scrollHeight <= field.clientHeight) return;
  const width = bar.getBoundingClientRect().right - field.getBoundingClientRect().left;
  field.style.minWidth = `${width - 2}px`;
  field.style.height = `${field.scrollHeight + field.offsetHeight - field.clientHeight}px`;
}

/**
 * Has Enter in the command's field run it, and Escape take back what has been typed there.
 * @param {HTMLElement} box
 * @param {Model<FrameMessage>} model
 */
function handleCommandKeys(box, model) {
  /** @type {string | null} What the field held before the typing that has not been run yet. */
  let textBefore = null;
  const handleKey = (/** @type {KeyboardEvent} */ event) => {
    const field = commandFieldOf(event);
    if (!field || event.isComposing) return;
    if (event.key === "Enter") {
      event.preventDefault();
      if (event.shiftKey) return;
      model.send({ act: "command", given: [field.value] });
      textBefore = null;
      shrinkCommandField(field);
    } else if (event.key === "Escape") {
      field.value = textBefore ?? field.value;
      textBefore = null;
      shrinkCommandField(field);
    } else {
      growCommandField(field);
    }
  };
  box.addEventListener("keydown", handleKey, true);
  box.addEventListener("beforeinput", (event) => {
    textBefore ??= commandFieldOf(event)?.value ?? null;
  });
  for (const type of ["focusin", "focusout", "input", "click"]) {
    box.addEventListener(type, (event) => {
      const field = commandFieldOf(event);
      if (!field) return;
      if (type === "focusin") textBefore = null;
      if (type === "focusout") shrinkCommandField(field);
      else growCommandField(field);
    });
  }
}

/**
 * Connects the command's field and the knobs' buttons, within an Explorer's box, to the kernel.
 * @param {HTMLElement} box
 * @param {Model<FrameMessage>} model
 */
export function connectSettings(box, model) {
  handleCommandKeys(box, model);
  box.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLElement && target.dataset.reset)) return;
    // The button is about to go, so its knob takes the focus.
    const control = target.closest(".px-knob")?.querySelector("select, input");
    if (control instanceof HTMLElement) control.focus();
    model.send({ act: "reset", given: [target.dataset.reset] });
  });
}
