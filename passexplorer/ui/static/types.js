// The view model's shapes. ui/timeline.py and ui/views.py make them. This file holds no code.

/**
 * @typedef {object} Overview
 * @property {number} run Tells one trace from the next.
 * @property {boolean} live Whether there is a kernel to ask.
 * @property {boolean} all Whether all the functions can be shown at once.
 * @property {boolean} canSkip Whether a step can be switched off.
 * @property {boolean} hasBackEnd
 * @property {string} title
 * @property {string} summary
 * @property {[string, string][]} functions Each one's name, and that name demangled.
 * @property {string[]} passes
 * @property {string[]} printers
 * @property {[Question, Answer][]} [answers] Those sent ahead.
 */

/** @typedef {(string | number | boolean | null)[]} Question */
/** @typedef {{value?: any, error?: string}} Answer */

/**
 * Whoever holds the trace: a kernel, or the page itself.
 * @typedef {object} Host
 * @property {(question: Question, run: number) => Promise<Answer>} ask
 * @property {(step: number | null, name: string | null) => void} selected
 * @property {(step: number) => void} skip
 */

/** @typedef {{length: number, firsts: number[], idle: number}} Outline */

/**
 * @typedef {object} StepRow
 * @property {number} number
 * @property {string} name
 * @property {"module" | "cgscc" | "function" | "loop" | "machine"} scope
 * @property {string} where
 * @property {number} seconds
 * @property {boolean} changed
 * @property {boolean} skipped
 */

/**
 * A step, or a range of steps. Versions name states of the module.
 * @typedef {object} Moment
 * @property {number | null} first
 * @property {(StepRow & {summary: string, optional: boolean, switchedOff: boolean}) | null} step
 * @property {number} before
 * @property {number} after
 * @property {string | null} focus The function to show.
 * @property {number} was The version in which that function last changed, before the step,
 * @property {number} now and after it.
 */

/**
 * A line of IR: its text, the keys of its block and instruction, and its line of source; or zeros.
 * @typedef {[string, number, number, number]} Line
 */

/**
 * @typedef {object} Section
 * @property {string} title
 * @property {string | null} function
 * @property {"" | "new" | "deleted"} fate
 * @property {["+" | "-" | " ", ...Line][]} rows
 */

/** @typedef {{key: number, name: string, parent: number, frontier: number[], lines: number[]}} Block */

/**
 * @typedef {object} Picture
 * @property {string} title
 * @property {string} svg
 * @property {string} dot
 * @property {[number, string, string][]} nodes The key, name and change of "n0", "n1", ...
 * @property {string} note
 */

/**
 * What a view is given.
 * @typedef {object} Scene
 * @property {(...question: Question) => Promise<any>} ask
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
 */

/**
 * @typedef {object} View
 * @property {string} label
 * @property {Record<string, [string, boolean]>} switches The label and first value of each.
 * @property {(scene: Scene) => Question | null} question What it needs, so that it can be fetched ahead.
 * @property {(scene: Scene, answer: any) => Shown} show
 * @property {(scene: Scene, set: (key: string, value: unknown) => void) => HTMLElement[]} [choices]
 * @property {boolean} [followsSelection]
 * @property {boolean} [needsKernel]
 * @property {boolean} [needsBackEnd]
 * @property {boolean} [heavy] Whether it is slow to paint, and so lets the other pane go first.
 * @property {boolean} [costly] Whether it is not worth fetching ahead.
 */

export {};
