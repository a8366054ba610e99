// What is written on a tile of the treemap: as much as can be read there, and never a mere stump.

import { el } from "./dom.js";

// Sizes in pixels, as in treemap.css.
const LABEL_LINE_HEIGHT = 14;
const LABEL_MARGIN = 7;
const LABEL_GAP = 6;
// A name that must be cut shorter than this is left out.
const LEAST_LETTERS = 4;
const labelRuler = document.createElement("canvas").getContext("2d");

/**
 * Returns the forms of a name, from the whole down to its last part with no arguments.
 * @param {string} name
 */
function shorterNames(name) {
  // A file that is compiled twice has its target in brackets.
  let bare = name.replace(/ \([^()]*\)$/, "");
  // From the inside out, since brackets nest.
  for (let before = ""; before !== bare; ) {
    before = bare;
    bare = bare.replace(/(?<=\w)(?<!operator)(<[^<>]*>|\([^()]*\))/g, "");
  }
  const parts = bare.split("::");
  return [name, bare, parts.slice(-2).join("::"), parts[parts.length - 1]];
}

/**
 * Returns the longest form of a name that fits a width, or "" if too little of it would.
 * @param {string} name
 * @param {number} width
 * @param {(text: string) => number} widthOf
 */
function fittingName(name, width, widthOf) {
  const forms = shorterNames(name);
  const whole = forms.find((form) => widthOf(form) <= width);
  if (whole) return whole;
  const last = forms[forms.length - 1];
  let length = Math.ceil((last.length * width) / widthOf(last));
  while (length >= LEAST_LETTERS && widthOf(`${last.slice(0, length)}…`) > width) length--;
  return length >= LEAST_LETTERS ? `${last.slice(0, length)}…` : "";
}

/**
 * Returns the label of a tile, or null if there is no room for one.
 * @param {string} name
 * @param {string} amount
 * @param {{width: number, height: number}} room
 * @param {{name: string, amount: string}} fonts
 */
export function tileLabel(name, amount, room, fonts) {
  const width = room.width - LABEL_MARGIN;
  const lineCount = Math.floor((room.height - 2) / LABEL_LINE_HEIGHT);
  if (!labelRuler || lineCount < 1 || width < 2 * LABEL_MARGIN) return null;
  const widthOf = (/** @type {string} */ text) => labelRuler.measureText(text).width;
  labelRuler.font = fonts.amount;
  const amountWidth = widthOf(amount);
  labelRuler.font = fonts.name;
  const text = fittingName(name, width, widthOf);
  if (!text) return null;
  const isOneLine = lineCount === 1;
  const hasAmount = amountWidth + (isOneLine ? widthOf(text) + LABEL_GAP : 0) <= width;
  const parts = [el("div", "tile-name", text), hasAmount && el("div", "amount", amount)];
  return el("div", isOneLine ? "tile-label one-line" : "tile-label", ...parts);
}
