// Finds steps in a list that is known a page at a time.

import { STEPS_PER_PAGE } from "./protocol.js";

/** @import { Questions } from "./protocol.js" */
/** @import { Ask } from "./types.js" */
/** @typedef {ReturnType<typeof pagedList>} PagedList */

/**
 * Returns functions that ask about the list of steps that these filters leave.
 * @param {Ask} ask
 * @param {Questions["outline"]["given"]} filters
 */
export function pagedList(ask, filters) {
  const outline = () => ask("outline", ...filters);
  /**
   * Returns the rows of one page.
   * @param {number} page
   */
  const rows = (page) => ask("rows", ...filters, page);

  /**
   * Returns how many of the listed steps come before this one.
   * @param {number} step
   */
  async function rank(step) {
    const page = (await outline()).firsts.findLastIndex((first) => first <= step);
    if (page < 0) return 0;
    const earlierOnPage = (await rows(page)).filter((row) => row.number < step);
    return page * STEPS_PER_PAGE + earlierOnPage.length;
  }

  /**
   * Returns the listed step after this one, or before it; null at the end.
   * @param {number} step
   * @param {1 | -1} direction
   */
  async function neighbour(step, direction) {
    const index = direction > 0 ? await rank(step + 1) : (await rank(step)) - 1;
    if (index < 0 || index >= (await outline()).length) return null;
    return (await rows(Math.floor(index / STEPS_PER_PAGE)))[index % STEPS_PER_PAGE].number;
  }

  /**
   * Returns how many lines each step of a page added and removed.
   * @param {number} page
   */
  const counts = (page) => ask("counts", ...filters, page);
  const chart = () => ask("chart", ...filters);
  return { outline, rows, counts, chart, rank, neighbour };
}
