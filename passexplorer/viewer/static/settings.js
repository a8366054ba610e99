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
 * Makes the command's field as tall as its text while it has the focus, and one line otherwise.
 * @param {Event} event
 */
function fitCommandField(event) {
  const field = commandFieldOf(event);
  if (!field) return;
  field.style.height = "";
  if (event.type === "focusout") field.scrollTo(0, 0);
  else field.style.height = `${field.scrollHeight + field.offsetHeight - field.clientHeight}px`;
}

/**
 * Has Enter in the command's field run it, and Escape take back what has been typed there.
 * @param {HTMLElement} box
 * @param {Model<FrameMessage>} model
 */
function handleCommandKeys(box, model) {
  let textBefore = "";
  const handleKey = (/** @type {KeyboardEvent} */ event) => {
    const field = commandFieldOf(event);
    if (!field || event.isComposing) return;
    if (event.key === "Enter") {
      event.preventDefault();
      if (event.shiftKey) return;
      model.send({ act: "command", given: [field.value] });
      textBefore = field.value;
      field.classList.add("px-submitted");
      field.style.height = "";
      field.scrollTo(0, 0);
    } else if (event.key === "Escape") {
      field.value = textBefore;
      fitCommandField(event);
    } else {
      field.classList.remove("px-submitted");
      fitCommandField(event);
    }
  };
  box.addEventListener("keydown", handleKey, true);
  box.addEventListener("focusin", (event) => {
    textBefore = commandFieldOf(event)?.value ?? textBefore;
  });
  for (const type of ["focusin", "focusout", "input", "click"]) {
    box.addEventListener(type, (event) => {
      commandFieldOf(event)?.classList.remove("px-submitted");
      fitCommandField(event);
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
