// What the forms of the Ask and Export panels need and ipywidgets cannot do.

/**
 * Has Enter in a box of text within `.px-form` click the form's `.px-submit`. That is done as the
 * key comes up: ipywidgets has then sent the text, which it has not when it reports the key itself.
 * @param {HTMLElement} box
 */
function submitFormsOnEnter(box) {
  /** @type {EventTarget | null} */
  let pressedIn = null;
  const noteEnter = (/** @type {KeyboardEvent} */ event) => {
    const { key, target, shiftKey, isComposing } = event;
    pressedIn = key === "Enter" && !shiftKey && !isComposing ? target : null;
    if (pressedIn instanceof HTMLTextAreaElement && pressedIn.closest(".px-form")) {
      // A box of several lines would start a new line, and send nothing.
      event.preventDefault();
      pressedIn.dispatchEvent(new Event("change", { bubbles: true }));
    }
  };
  const submit = (/** @type {KeyboardEvent} */ { key, target }) => {
    const isBox = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (key !== "Enter" || target !== pressedIn || !isBox) return;
    const submitButton = target.closest(".px-form")?.querySelector(".px-submit");
    if (submitButton instanceof HTMLElement) submitButton.click();
  };
  // On the way down, since a text box of ipywidgets stops every key.
  box.addEventListener("keydown", noteEnter, true);
  box.addEventListener("keyup", submit, true);
}

/**
 * Has a click on `.px-copies-script` press the viewer's button of the same name, since only the
 * browser can reach the clipboard.
 * @param {HTMLElement} box
 */
function forwardCopyButtons(box) {
  box.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.matches(".px-copies-script"))) return;
    for (const viewerButton of box.querySelectorAll(".px-viewer .px-head button")) {
      const isNamesake = viewerButton.textContent === target.textContent?.trim();
      if (isNamesake && viewerButton instanceof HTMLElement) viewerButton.click();
    }
  });
}

/**
 * Makes the forms within an Explorer's box work.
 * @param {HTMLElement} box
 */
export function connectForms(box) {
  submitFormsOnEnter(box);
  forwardCopyButtons(box);
}
