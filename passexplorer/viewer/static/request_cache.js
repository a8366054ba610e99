// Asks each question once.

/** @import { Answer, Overview, Question } from "./protocol.js" */
/** @import { Ask, Host } from "./types.js" */

const MOST_ANSWERS = 400;

/**
 * @param {Host} host
 * @param {Overview} overview
 * @returns {Ask} Rejects with the host's words if it fails.
 */
export function cachedAsk(host, overview) {
  /** @type {Map<string, Promise<Answer>>} */
  const known = new Map();
  for (const [question, answer] of overview.answers) {
    known.set(JSON.stringify(question), Promise.resolve(answer));
  }
  return async (name, ...given) => {
    const question = /** @type {Question} */ (/** @type {unknown} */ ([name, ...given]));
    const key = JSON.stringify(question);
    const pending = known.get(key) ?? host.ask(question, overview.run);
    known.delete(key);
    known.set(key, pending);
    if (known.size > MOST_ANSWERS) known.delete(known.keys().next().value ?? "");
    const { value, error } = await pending;
    if (error !== undefined) throw new Error(error);
    return value;
  };
}

/**
 * Runs one task at a time. Of those that arrive meanwhile, only the last is run.
 * A task is given a function that tells whether it has been overtaken.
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
