// The bar above the panes: which step this is, and what can be done with it and with the run.

import { button, el, formatDuration } from "./dom.js";

/** @import { StepRange, Overview } from "./protocol.js" */
/** @import { Scene } from "./types.js" */

/**
 * Returns the header's title and its line of detail, for the selected steps or the whole run.
 * @param {StepRange} stepRange
 * @param {Overview} overview
 * @param {number} remarks How many the step made.
 */
export function describeSteps({ first, step }, overview, remarks) {
  if (!step) return [el("div", "title", overview.title), el("div", "detail", overview.summary)];
  if (first !== step.number) {
    const title = el("div", "title", el("b", "", `Steps ${first} to ${step.number}`));
    return [title, el("div", "detail", `Their net effect, up to ${step.name} on ${step.where}`)];
  }
  const notes = step.skipped ? ["skipped"] : [formatDuration(step.seconds)];
  if (!step.skipped && !step.changed) notes.push(remarks ? "only remarks" : "idle");
  const time = notes.filter(Boolean).join(", ");
  const title = el(
    "div",
    "title",
    el("b", "", step.name),
    el("span", "faint", ` on ${step.where}`),
  );
  title.title = title.textContent ?? "";
  const summary = step.summary === step.name ? "" : step.summary;
  const detailText = [`Step ${step.number}`, time, summary].filter(Boolean).join(" · ");
  const detail = el("div", "detail", detailText);
  detail.title = detailText;
  return [title, detail];
}

/**
 * Why the selection cannot be switched off or on; "" if it can.
 * @param {StepRange} stepRange
 * @param {Overview} overview
 */
function whyNotSkip({ first, step }, overview) {
  if (overview.whyNot.skip) return overview.whyNot.skip;
  if (!step || first !== step.number) return "Select a single step to switch it off";
  if (!step.optional) return "LLVM requires this pass, and does not let it be skipped";
  if (step.skipped !== step.switchedOff) return "LLVM itself skipped this step";
  return "";
}

/**
 * Returns whether a button is greyed out. Such a button still takes a click, and then shows its
 * reason, since neither a finger nor the keyboard can bring up a tooltip.
 * @param {HTMLButtonElement} control
 */
export const isGreyed = (control) => control.ariaDisabled === "true";

/**
 * Labels the button that switches a step off or on, or greys it out with the reason.
 * @param {HTMLButtonElement} control
 * @param {StepRange} stepRange
 * @param {Overview} overview
 */
export function updateSkipButton(control, stepRange, overview) {
  const isOff = stepRange.step?.switchedOff;
  const reason = whyNotSkip(stepRange, overview);
  control.textContent = isOff ? "Switch on" : "Switch off";
  control.ariaDisabled = String(Boolean(reason));
  control.title = reason || `Run again ${isOff ? "with" : "without"} this step (x)`;
}

/**
 * Returns the buttons that copy a script for the run. They also show it in the tray, since a page
 * may be denied the clipboard.
 * @param {() => Scene["ask"]} currentAsk
 * @param {HTMLElement} tray
 */
export function copyButtons(currentAsk, tray) {
  /**
   * Returns the action of the button for one kind of script.
   * @param {"python" | "shell"} kind
   */
  const copy = (kind) => async () => {
    const status = el("span", "faint", "Select the text to copy it.");
    const text = await currentAsk()("script", kind).catch(({ message }) => {
      status.hidden = true;
      return `${message}`;
    });
    const close = button("Close", "Close", () => tray.replaceChildren());
    tray.replaceChildren(el("pre", "printout", text), el("div", "tools", status, close));
    if (status.hidden) return;
    navigator.clipboard?.writeText(text).then(
      () => status.replaceChildren("Copied."),
      () => {},
    );
  };
  return [
    button("Copy Python", "Copy a script that makes this trace", copy("python")),
    button("Copy shell", "Copy shell commands that print the same result", copy("shell")),
  ];
}
