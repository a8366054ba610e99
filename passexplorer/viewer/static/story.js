// What the whole run made of one function: its name in the header, and its key steps at the side.

import { Chart } from "./chart.js";
import { button, el, menu } from "./dom.js";
import { functionOptions } from "./filters.js";
import { LINES } from "./protocol.js";

/** @import { App } from "./app.js" */
/** @import { Overview, StepRange, Story, StoryStep } from "./protocol.js" */

/** The parts of the viewer that only the whole run has. */
export class RunStory {
  /**
   * Builds the header's menu of functions and the side column, both empty.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    /** @type {Overview | null} The run whose functions are in the menu. */
    this.listedRun = null;
    /** The run and the function whose steps are shown or awaited, and whether with remarks. */
    this.subject = "";
    /** @type {number | null} The number of the run whose steps are drawn. */
    this.drawnRun = null;
    this.functions = menu("Function to show", [], "", (name) =>
      app.changeFilters({ filter: name }),
    );
    this.title = el("div", "title", this.functions);
    this.detail = el("div", "detail");
    this.chart = new Chart((step) => this.goTo(step));
    this.chart.element.ariaLabel = "Instructions along the run, with the key steps";
    this.rows = el("div", "key-steps");
    this.rows.role = "group";
    this.rows.ariaLabel = "Steps that mattered most";
    this.allButton = button("All steps", "Show the list of steps (↓)", () =>
      app.showWholeRun(false),
    );
    const heading = el("div", "story-heading", "What mattered most");
    this.listCaption = el("div", "list-caption");
    const footer = [this.allButton, this.listCaption];
    this.element = el("div", "story", this.chart.element, heading, this.rows, ...footer);
  }

  /**
   * Selects a step, and narrows the list to the function that the story is about.
   * @param {number} step
   */
  goTo(step) {
    this.app.revealStep(step, this.app.stepRange?.focus ?? undefined);
  }

  /**
   * Says on the button that opens the list how many steps that has, and below it which those are.
   * @param {number} count
   */
  countSteps(count) {
    const label = count > 1 ? `List ${count.toLocaleString()} steps` : "The list of steps";
    this.allButton.textContent = `${label} ›`;
    const { choices, scope } = this.app.filters;
    let where = scope === null ? "in all functions" : "in your functions";
    if (choices.filter !== null) where = "in this function";
    if (choices.pass !== null) where = `of ${choices.pass} ${where}`;
    const which = choices.idle ? "idle ones too" : "with a change, remark or output";
    this.listCaption.textContent = `${where}, ${which}`;
  }

  /**
   * Writes the function and what became of it in the header, and asks for its key steps.
   * @param {StepRange} stepRange
   * @param {Overview} overview
   */
  show({ focus, outcome }, overview) {
    const { description } = this.app;
    this.showSteps(focus, overview);
    if (focus === null) {
      const title = el("div", "title", overview.title);
      description.replaceChildren(title, el("div", "detail", overview.summary));
      return;
    }
    if (this.listedRun !== overview) {
      this.functions.replaceChildren(...functionOptions(overview.functions));
      this.listedRun = overview;
    }
    this.functions.value = focus;
    this.detail.textContent = outcome;
    this.detail.title = `${outcome}\n${overview.title}: ${overview.summary}`;
    // The menu may have the focus.
    if (!description.contains(this.title)) description.replaceChildren(this.title, this.detail);
  }

  /** Asks for the key steps again, if the remarks have come since they were listed. */
  refresh() {
    const { stepRange, overview } = this.app;
    if (overview && stepRange && !stepRange.step) this.showSteps(stepRange.focus, overview);
  }

  /**
   * Lists a function's key steps, unless they are listed already.
   * @param {string | null} focus
   * @param {Overview} overview
   */
  async showSteps(focus, overview) {
    const { ask, hasRemarks } = this.app;
    const subject = JSON.stringify([overview.run, focus, hasRemarks]);
    if (subject === this.subject) return;
    // Until the answer comes, the rows may have the numbers of another run's steps.
    this.rows.inert = this.chart.element.inert = this.drawnRun !== overview.run;
    this.subject = subject;
    this.rows.ariaBusy = "true";
    let answer = /** @type {Story | string} */ ("The module defines no function.");
    if (focus !== null) {
      answer = await ask("story", focus, hasRemarks).catch(({ message }) => `${message}`);
    }
    if (subject !== this.subject) return;
    this.rows.ariaBusy = "false";
    this.rows.inert = this.chart.element.inert = false;
    this.drawnRun = overview.run;
    this.chart.element.hidden = typeof answer === "string" || answer.points.length < 2;
    if (typeof answer === "string") this.rows.replaceChildren(el("div", "empty", answer));
    else this.drawSteps(answer);
  }

  /**
   * Draws a function's key steps and its chart.
   * @param {Story} story
   */
  drawSteps({ steps, failedPass, points }) {
    const focused = this.rows.querySelector(":focus")?.getAttribute("data-key-step");
    /** @type {HTMLElement[]} */
    const rows = steps.map((step) => this.stepButton(step));
    const firstOfBackEnd = steps.findIndex(([, , , isBackEnd]) => isBackEnd);
    if (firstOfBackEnd >= 0) {
      rows.splice(firstOfBackEnd, 0, el("div", "story-part", "In the back end"));
    }
    if (failedPass) {
      const phrase = el("span", "phrase", "failed on the IR that is shown");
      rows.push(el("div", "key-step failed", el("span", "pass", failedPass), phrase));
    }
    if (!rows.length) rows.push(el("div", "empty", "No step changed this function."));
    this.rows.replaceChildren(...rows);
    this.app.verdicts.draw();
    rows.find((row) => row.dataset.keyStep === focused)?.focus({ preventScroll: true });
    // Machine IR has pseudo instructions, so its count is not that of the assembly.
    const endsInMir = steps.some(([, , , isBackEnd]) => isBackEnd);
    this.chart.subject = endsInMir ? "IR and MIR" : "Instructions";
    this.chart.show(points);
    this.chart.markSteps(steps.map(([number]) => number));
  }

  /**
   * Returns the button that names a key step, and selects it.
   * @param {StoryStep} step
   */
  stepButton([number, name, phrase]) {
    const parts = [el("span", "pass", name), el("span", "faint", ` ${number} `)];
    const row = el("button", "key-step", ...parts, el("span", "phrase", phrase));
    row.title = `Step ${number}, ${name}: ${phrase}`;
    row.dataset.keyStep = `${number}`;
    row.onclick = () => this.goTo(number);
    return row;
  }

  /** Shows the function of the selected source line, if the one that is shown has none of it. */
  async followPlace() {
    const { app } = this;
    const { ask, selection } = app;
    const { place, changeCount } = selection;
    const isInCode = selection.block || selection.instruction || selection.value;
    if (!app.isWholeRun || !place || isInCode || selection.roles.size) return;
    // A page does not hold the spans of a library's file.
    const spans = await ask("spans", Math.floor(place / LINES)).catch(() => []);
    if (ask !== app.ask || !app.isWholeRun || selection.changeCount !== changeCount) return;
    const around = spans.filter(([first, last]) => first <= place && place <= last);
    // A lambda is within its function. The instances of a template all start together.
    const start = Math.max(...around.map(([first]) => first));
    const holders = around.filter(([first]) => first === start).map(([, , holder]) => holder);
    if (holders.includes(app.stepRange?.focus ?? "")) return;
    const holder = app.overview?.functions.find(([name]) => holders.includes(name));
    if (holder) app.applyFilters({ filter: holder[0] });
  }
}
