// Finds steps in a list that is known a page at a time.

import { PAGE } from "./protocol.js";

/** @import { Questions } from "./protocol.js" */
/** @import { Ask } from "./types.js" */
/** @typedef {ReturnType<typeof pagedList>} PagedList */

/**
 * @param {Ask} ask
 * @param {Questions["outline"]["given"]} filters
 */
export function pagedList(ask, filters) {
  const outline = () => ask("outline", ...filters);
  /** @param {number} page */
  const rows = (page) => ask("rows", ...filters, page);

  /**
   * How many of the listed steps come before this one.
   * @param {number} step
   */
  async function rank(step) {
    const page = (await outline()).firsts.findLastIndex((first) => first <= step);
    return page < 0 ? 0 : page * PAGE + (await rows(page)).filter((r) => r.number < step).length;
  }

  /**
   * The listed step after this one, or before it; null at the end.
   * @param {number} step
   * @param {1 | -1} direction
   */
  async function neighbour(step, direction) {
    const index = direction > 0 ? await rank(step + 1) : (await rank(step)) - 1;
    if (index < 0 || index >= (await outline()).length) return null;
    return (await rows(Math.floor(index / PAGE)))[index % PAGE].number;
  }

  /** @param {number} page */
  const counts = (page) => ask("counts", ...filters, page);
  const chart = () => ask("chart", ...filters);
  return { outline, rows, counts, chart, rank, neighbour };
}
