// The words of the view "Where they part": its summary, the cause, and the remarks of a step.

import { button, el } from "./dom.js";

/** @import { PartingRemark, PartingReport } from "./protocol.js" */
/** @import { PartingSubject } from "./parting_view.js" */
/** @import { RenderedView, Scene } from "./types.js" */

/**
 * Returns both functions' remarks at a point, which are filled in when they come.
 * @param {Scene} scene
 * @param {PartingSubject} subject
 * @param {number} index
 */
export function pointRemarks(scene, subject, index) {
  const list = el("div", "parting-remarks");
  /** @param {PartingRemark[]} remarks */
  const fill = (remarks) => {
    for (const [point, side, kind, message] of remarks) {
      if (point !== index) continue;
      const badge = el("span", "badge", kind);
      badge.dataset.word = kind;
      list.append(el("p", "", badge, " ", el("b", "", `${side}: `), message));
    }
    // The keyboard can scroll only what can have the focus.
    if (list.childElementCount) list.tabIndex = 0;
  };
  scene.ask("parting_remarks", ...subject).then(fill, ({ message }) => {
    list.append(el("p", "faint", message));
  });
  return list;
}

/**
 * Returns the paragraph on the cause: a button, which gives way to the answer.
 * @param {Scene} scene
 * @param {string} shownFunction
 * @param {PartingReport} report
 */
function causeParagraph({ ask, memory, overview }, shownFunction, report) {
  const paragraph = el("p", "cause");
  paragraph.role = "status";
  const find = () => {
    memory.causeFor = report;
    paragraph.replaceChildren("Giving one run's IR to the other's compiler…");
    ask("parting_cause", shownFunction)
      .catch(({ message }) => message)
      .then((text) => paragraph.replaceChildren(text));
  };
  if (!overview.live) {
    paragraph.append("Finding the cause takes the compilers, which a page does not have.");
  } else if (memory.causeFor === report) {
    find();
  } else {
    const tooltip = "Is it the front end, the optimiser or the back end? This compiles again";
    paragraph.append(button("Find the cause", tooltip, find));
  }
  return paragraph;
}

/**
 * Returns the sentences that follow the headline and, for two runs of one function, the cause.
 * @param {Scene} scene
 * @param {PartingSubject} subject
 * @param {PartingReport} report
 * @returns {RenderedView}
 */
export function summaryPart(scene, [shownFunction, , other], report) {
  const sentences = report.details.map((sentence) => el("p", "", sentence));
  const cause = other === null && causeParagraph(scene, shownFunction, report);
  const isEmpty = !cause && !sentences.length;
  const parts = isEmpty ? [el("p", "faint", "There is no more to say.")] : [cause, ...sentences];
  return { element: el("div", "scroll parting-summary", ...parts) };
}
