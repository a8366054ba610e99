// The answer to a question of the Explorer's Ask panel. See widgets/asked_questions.py.

import { button, el, menu, messageView } from "./dom.js";
import { showTable } from "./show_table.js";
import { breakableText } from "./table_cells.js";

/** @import { AnswerStatus, ShownAnswer } from "./protocol.js" */
/** @import { Scene, View } from "./types.js" */

/**
 * Returns the parts of the view, which stay the same elements, so that a click on one is not lost
 * while rows and progress come in.
 * @param {Scene} scene
 */
function buildAnswerParts({ act, session }) {
  const actOnShown = (/** @type {string} */ action) => act(action, session.answer?.question);
  const status = el("span", "answer-status");
  status.role = "status";
  const cancel = button("Cancel", "Stop working on this question", () =>
    actOnShown("cancel_answer"),
  );
  const again = button("Ask again", "Ask about the run that is shown", () =>
    actOnShown("ask_again"),
  );
  const measure = button("Measure", "Time a call with each row, on this machine", () =>
    actOnShown("measure"),
  );
  const statusLine = el("div", "answer-line", status, cancel, again);
  const summary = el("div", "answer-summary");
  summary.tabIndex = 0;
  const tablePlace = el("div", "answer-table");
  const element = el("div", "answer", statusLine, summary, tablePlace);
  /** @type {{answer: ShownAnswer | null}} */
  const drawn = { answer: null };
  return { element, statusLine, status, cancel, again, measure, summary, tablePlace, drawn };
}

/**
 * Shows the progress, or why the answer is incomplete or stale, with the button that goes with it.
 * @param {ReturnType<typeof buildAnswerParts>} parts
 * @param {AnswerStatus} status
 */
function showAnswerStatus(parts, { text, isWorking, isStale, canAskAgain }) {
  parts.statusLine.hidden = !text;
  parts.status.textContent = text;
  parts.cancel.hidden = !isWorking;
  parts.again.hidden = !canAskAgain;
  parts.element.classList.toggle("px-stale", isStale);
  parts.element.ariaBusy = `${isWorking}`;
}

/**
 * The Answer view: the heading and the table of the question that was asked last, or chosen here.
 * @type {View<any>}
 */
export const answerView = {
  label: "Answer",
  isTable: true,
  needsWholeRun: true,
  needsSessionPart: "answer",
  readsSessionPart: "answerStatus",
  switches: {},
  question: () => null,
  choices({ session: { answerStatus }, act, memory }) {
    if (!answerStatus) return [];
    const { asked, question } = answerStatus;
    const titles = JSON.stringify(asked);
    if (memory.titles !== titles) {
      memory.titles = titles;
      memory.menu = menu(
        "Question",
        asked.map((title) => [title, title]),
        question,
        (title) => act("show_answer", title),
      );
    }
    memory.menu.value = question;
    return [memory.menu];
  },
  show(scene) {
    const { answer, answerStatus: status } = scene.session;
    if (!answer || !status) return messageView("Ask a question in the Ask panel.");
    scene.memory.parts ??= buildAnswerParts(scene);
    /** @type {ReturnType<typeof buildAnswerParts>} */
    const parts = scene.memory.parts;
    showAnswerStatus(parts, status);
    if (parts.drawn.answer !== answer) {
      parts.drawn.answer = answer;
      const heading = el("b", "", ...breakableText(answer.heading));
      const notes = answer.notes.map((note) => el("div", "answer-note", ...breakableText(note)));
      const detail = el("span", "faint", " ", ...breakableText(answer.detail));
      parts.summary.replaceChildren(el("div", "", heading, detail), ...notes);
      parts.summary.hidden = !answer.heading && !answer.detail && !notes.length;
    }
    const tools = answer.canMeasure && !status.isStale ? [parts.measure] : [];
    if (!answer.table) {
      parts.tablePlace.replaceChildren();
      return { element: parts.element };
    }
    const step = scene.stepRange.step?.number ?? -1;
    const { element, placed } = showTable(scene, answer.table, {
      label: answer.question,
      isStale: status.isStale,
      follow: ({ key }) => scene.act("follow_row", answer.question, key),
      isCurrent: ({ key, link }) =>
        !status.isStale && (link?.step === step || key === status.rowInUse),
    });
    if (parts.tablePlace.firstChild !== element) parts.tablePlace.replaceChildren(element);
    return { element: parts.element, placed, tools };
  },
};
