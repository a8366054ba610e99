// The shapes that only the JavaScript has. Those that cross from Python are in ../*protocol.py. This
// file holds no code.

/** @import { Answer, AnswerTo, StepRange, Name, Overview, Question, QuestionOf, Questions, Selected, SessionParts } from "./protocol.js" */

/** @typedef {Omit<Selected, "run">} SelectedSteps */

/**
 * Whoever holds the trace: a kernel, or the page itself.
 * @typedef {object} Host
 * @property {(question: Question, run: number) => Promise<Answer>} ask
 * @property {(choice: SelectedSteps) => void} selected Tells it what the user has selected.
 * @property {(action: string, ...given: unknown[]) => void} act Has an Explorer do one of the things
 *   that were given to its viewer's `offer`.
 */

/** @typedef {<N extends Name>(name: N, ...given: Questions[N]["given"]) => Promise<AnswerTo<N>>} Ask */

/**
 * A widget's traits and messages, as scripted.js gives them to a view.
 * @template Message
 * @typedef {object} Model
 * @property {string} id
 * @property {boolean} hasKernel False for a widget that comes from a notebook's saved state.
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(message: Message) => void} send
 * @property {(event: string, listener: (message: any) => void) => void} on
 * @property {Manager} [widget_manager]
 */

/**
 * @typedef {object} Manager
 * @property {{status: string} | null} [kernel] JupyterLab's has this.
 */

/**
 * The state and the actions that a view is given, to draw itself with.
 * @typedef {object} Scene
 * @property {Ask} ask
 * @property {Overview} overview
 * @property {StepRange} stepRange For the whole run, it has no step, and goes from the input to the end.
 * @property {Partial<SessionParts>} session What an Explorer has to show besides the run.
 * @property {Host["act"]} act
 * @property {string | null} filter The function that the user chose.
 * @property {string | null} scope The functions that the list is about: `filter`, MINE, or null for all.
 * @property {string | null} pass The pass that the list is narrowed to.
 * @property {Map<number, number>} remarkCounts How many remarks each step made, once that is known.
 * @property {Map<string, string>} labels What to show in code in place of each mangled symbol.
 * @property {boolean} showsSymbols Whether the user wants mangled symbols, and the run has some.
 * @property {boolean} showsMarkers Whether lifetime markers are shown, and not folded.
 * @property {(isOn: boolean) => void} showMarkers Shows or folds them, in both panes.
 * @property {(symbol: string) => string} labelOf
 * @property {Record<string, any>} options The pane's switches and choices.
 * @property {(key: string, value: unknown) => void} set Changes one of `options`, and redraws.
 * @property {Record<string, any>} memory What the view keeps from one step to the next.
 * @property {import("./selection.js").Selection} selection
 * @property {import("./verdict_marks.js").StepVerdicts} verdicts
 * @property {(step: number, owner?: string) => Promise<void>} go Selects a step, and a function to show there.
 * @property {(pass: string, step: number) => void} showPass Lists a pass's steps, and selects this one.
 * @property {(table: import("./table.js").DataTable) => void} showEffectOf Makes room to see what a row does.
 * @property {(instruction: NonNullable<Scene["selection"]["instruction"]>, place?: number) => void} showInstruction
 * @property {(place: number) => void} showSource Selects a line, and has a pane show it.
 */

/**
 * A view that has been drawn, and the calls by which its pane keeps it up to date.
 * @typedef {object} RenderedView
 * @property {HTMLElement} element
 * @property {HTMLElement[]} [tools]
 * @property {string} [note]
 * @property {() => void} [placed] Called once the element is on the page.
 * @property {(reveal: boolean) => void} [mark] Called when the selection changes.
 * @property {() => void} [removed]
 * @property {Promise<unknown>} [more] When this is done, the view has more to show.
 */

/**
 * One entry of a pane's menu: the question that it asks, and how it draws the answer.
 * @template {Name} N
 * @typedef {object} View
 * @property {string} label
 * @property {Record<string, [string, boolean]>} switches The label and first value of each.
 * @property {string[]} [stepSwitches] Those of its switches that mean nothing for the whole run.
 * @property {(scene: Scene) => QuestionOf<N> | null} question What it needs, so that it can be fetched ahead.
 * @property {(scene: Scene, answer: AnswerTo<N> | null) => RenderedView} show Draws the answer.
 * @property {(scene: Scene) => HTMLElement[]} [choices] Its controls other than switches.
 * @property {string} [doing] What to say while its answer is slow to come.
 * @property {(scene: Scene) => View<any> | null} [standIn] Another view that says more here.
 * @property {(scene: Scene) => string | false} [subject] While this and the question stay, so does what is shown.
 * @property {keyof SessionParts} [needsSessionPart] It shows this part, and is offered only with it.
 * @property {keyof SessionParts} [readsSessionPart] It is drawn again when this part changes.
 * @property {boolean} [isTable] Whether the kernel opens it beside the view that the user is reading.
 * @property {boolean} [needsKernel]
 * @property {string} [probe] The question whose reason it shows where there is no answer.
 * @property {boolean} [isOurAnalysis] Whether our own LLVM answers it, whoever ran the passes.
 * @property {boolean} [needsWholeRun] Whether it has nothing to show inside a step.
 * @property {boolean} [staysAtSteps] Whether it stays on screen as the user goes from the whole run to a step.
 * @property {boolean} [needsBackEnd] Whether choosing it turns the back end on.
 * @property {boolean} [needsLink] Whether it is offered only for a run that goes through a link.
 * @property {boolean} [needsComparison] Whether it is offered only where runs can be compared.
 * @property {boolean} [isSlowToPaint] If so, it lets the other pane go first.
 * @property {boolean} [isSlowToAnswer] If so, its answer is not fetched ahead.
 */

export {};
