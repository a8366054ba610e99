// Reads more out of a diff's rows: what differs in a line, and which lines face each other.

import { tokensOf } from "./tokens.js";

/** @import { Line, Section } from "./protocol.js" */
/** @import { Token } from "./tokens.js" */
/** @typedef {{tag: string, line: Line, moved: boolean, partner?: Entry}} Entry */

const MOST_TOKEN_PAIRS = 250_000;

/**
 * @param {Section["rows"]} rows
 * @returns {Entry[]}
 */
export function paired(rows) {
  /** @type {Entry[]} */
  const entries = rows.map(([tag, line, , moved]) => ({ tag, line, moved }));
  for (const [index, [, , partner]] of rows.entries()) entries[index].partner = entries[partner];
  return entries;
}

/**
 * A line's tokens, with those marked that its partner lacks.
 * @param {Entry} entry
 * @returns {Token[]}
 */
export function markedTokens({ line, partner }) {
  const own = tokensOf(line);
  const other = partner ? tokensOf(partner.line) : [];
  if (!partner || own.length * other.length > MOST_TOKEN_PAIRS) return own;
  // The longest common subsequence of own[i...] and other[j...].
  const longest = Array.from({ length: own.length + 1 }, () => new Uint16Array(other.length + 1));
  /** @param {number} i @param {number} j */
  const worth = (i, j) => (own[i].text !== other[j].text ? 0 : own[i].kind === "plain" ? 1 : 3);
  for (let i = own.length - 1; i >= 0; i--) {
    for (let j = other.length - 1; j >= 0; j--) {
      const both = worth(i, j) && worth(i, j) + longest[i + 1][j + 1];
      longest[i][j] = Math.max(both, longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < own.length; ) {
    if (j < other.length && worth(i, j)) [i, j] = [i + 1, j + 1];
    else if (j < other.length && longest[i][j + 1] > longest[i + 1][j]) j++;
    else own[i++].marked = true;
  }
  return own;
}

/**
 * Rows for a split view: partners face each other where their order allows.
 * @param {Entry[]} entries
 * @returns {[Entry | null, Entry | null][]}
 */
export function sideBySide(entries) {
  /** @type {[Entry | null, Entry | null][]} */
  const rows = [];
  for (let at = 0; at < entries.length; ) {
    if (entries[at].tag === " ") {
      rows.push([entries[at], entries[at++]]);
      continue;
    }
    const start = at;
    while (at < entries.length && entries[at].tag !== " ") at++;
    const [left, right] = ["-", "+"].map((tag) =>
      entries.slice(start, at).filter((entry) => entry.tag === tag),
    );
    const ahead = new Set([...left, ...right]);
    /** @param {Entry | undefined} entry */
    const waits = (entry) => entry?.partner !== undefined && ahead.has(entry.partner);
    for (let i = 0, j = 0; i < left.length || j < right.length; ) {
      const facing = left[i]?.partner === right[j] || waits(left[i]) === waits(right[j]);
      const old = left[i] && (facing || !waits(left[i])) ? left[i++] : null;
      const now = right[j] && (facing || !waits(right[j])) ? right[j++] : null;
      for (const entry of [old, now]) if (entry) ahead.delete(entry);
      rows.push([old, now]);
    }
  }
  return rows;
}
