// The shapes that only the JavaScript has. Those that cross from Python are in ../protocol.py. This
// file holds no code.

/** @import { Answer, AnswerTo, Moment, Name, Overview, Question, QuestionOf, Questions } from "./protocol.js" */

/**
 * Whoever holds the trace: a kernel, or the page itself.
 * @typedef {object} Host
 * @property {(question: Question, run: number) => Promise<Answer>} ask
 * @property {(step: number | null, name: string | null) => void} selected
 * @property {(step: number) => void} skip
 */

/** @typedef {<N extends Name>(name: N, ...given: Questions[N]["given"]) => Promise<AnswerTo<N>>} Ask */

/**
 * What a view is given.
 * @typedef {object} Scene
 * @property {Ask} ask
 * @property {Overview} overview
 * @property {Moment} moment
 * @property {string | null} filter The function that the user chose.
 * @property {Record<string, any>} options The pane's switches and choices.
 * @property {Record<string, any>} memory What the view keeps from one step to the next.
 * @property {import("./selection.js").Selection} selection
 * @property {(step: number) => void} go
 */

/**
 * What a view gives back.
 * @typedef {object} Shown
 * @property {HTMLElement} element
 * @property {HTMLElement[]} [tools]
 * @property {string} [note]
 * @property {() => void} [placed] Called once the element is on the page.
 * @property {(reveal: boolean) => void} [mark] Called when the selection changes.
 * @property {() => void} [removed]
 * @property {Promise<unknown>} [more] When this is done, the view has more to show.
 */

/**
 * @template {Name} N
 * @typedef {object} View
 * @property {string} label
 * @property {Record<string, [string, boolean]>} switches The label and first value of each.
 * @property {(scene: Scene) => QuestionOf<N> | null} question What it needs, so that it can be fetched ahead.
 * @property {(scene: Scene, answer: AnswerTo<N> | null) => Shown} show
 * @property {(scene: Scene, set: (key: string, value: unknown) => void) => HTMLElement[]} [choices]
 * @property {string} [doing] What to say while its answer is slow to come.
 * @property {boolean} [followsSelection]
 * @property {boolean} [needsKernel]
 * @property {boolean} [needsBackEnd]
 * @property {boolean} [heavy] Whether it is slow to paint, and so lets the other pane go first.
 * @property {boolean} [costly] Whether it is not worth fetching ahead.
 */

export {};
