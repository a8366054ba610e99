// A ratio in a table's cell, with its interval drawn on an axis that all the rows share.

import { el } from "./dom.js";

/**
 * Returns a line at 1, a bar for the interval, and a dot at the ratio. The axis is logarithmic.
 * @param {number} ratio
 * @param {[number, number]} interval
 * @param {[number, number]} axis The least and the greatest ratio that there is room for.
 */
export function ratioPlot(ratio, [low, high], [least, greatest]) {
  const percentAt = (/** @type {number} */ value) =>
    (100 * Math.log(value / least)) / Math.log(greatest / least);
  const markAt = (/** @type {string} */ name, /** @type {number} */ value) => {
    const mark = el("span", name);
    mark.style.left = `${percentAt(value)}%`;
    return mark;
  };
  const bar = markAt("ratio-interval", low);
  bar.style.width = `${percentAt(high) - percentAt(low)}%`;
  const plot = el("span", "ratio-plot", markAt("ratio-one", 1), bar, markAt("ratio-dot", ratio));
  if (high < 1) plot.dataset.verdict = "faster";
  else if (low > 1) plot.dataset.verdict = "slower";
  return plot;
}
