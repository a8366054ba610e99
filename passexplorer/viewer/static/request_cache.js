// Asks each question once.

/** @import { Answer, Overview, Question } from "./protocol.js" */
/** @import { Ask, Host } from "./types.js" */

const MOST_ANSWERS = 400;

/**
 * Returns a function that asks the host about one run, and remembers the latest answers.
 * @param {Host} host
 * @param {Overview} overview
 * @returns {Ask} Rejects with the host's words if it fails.
 */
export function cachedAsk(host, overview) {
  /** @type {Map<string, Promise<Answer>>} */
  const answers = new Map();
  for (const [question, answer] of overview.answers) {
    answers.set(JSON.stringify(question), Promise.resolve(answer));
  }
  return async (name, ...args) => {
    const question = /** @type {Question} */ (/** @type {unknown} */ ([name, ...args]));
    const key = JSON.stringify(question);
    const pending = answers.get(key) ?? host.ask(question, overview.run);
    // The map is in order of use, so the answer that has been unused longest is dropped first.
    answers.delete(key);
    answers.set(key, pending);
    if (answers.size > MOST_ANSWERS) answers.delete(answers.keys().next().value ?? "");
    const { value, error, isCancelled } = await pending;
    if (isCancelled) answers.delete(key);
    if (error !== undefined) throw new Error(error);
    return value;
  };
}

/**
 * Returns a queue that runs one task at a time. Of the tasks that arrive meanwhile, only the last
 * is run. A task is given a function that tells whether a newer one is waiting.
 * @returns {(task: (isStale: () => boolean) => Promise<void>) => void}
 */
export function latestOnly() {
  /** @type {((isStale: () => boolean) => Promise<void>) | null} */
  let next = null;
  let busy = false;
  return async (task) => {
    next = task;
    if (busy) return;
    busy = true;
    try {
      while (next) {
        const current = next;
        next = null;
        await current(() => next !== null);
      }
    } finally {
      busy = false;
    }
  };
}
