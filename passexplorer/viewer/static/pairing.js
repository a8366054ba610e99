// Reads more out of a diff's rows: what differs in a line, and which lines face each other.

import { tokensOf } from "./tokens.js";

/** @import { CodeLine, DiffSection } from "./protocol.js" */
/** @import { Token } from "./tokens.js" */
/** @typedef {{tag: string, line: CodeLine, moved: boolean, partner?: DiffEntry, isAfterMarkers?: boolean}} DiffEntry */

const MOST_TOKEN_PAIRS = 250_000;

/**
 * Returns a diff's rows as entries, each linked to the entry that is its other version.
 * @param {DiffSection["rows"]} rows
 * @returns {DiffEntry[]}
 */
export function linkPartners(rows) {
  /** @type {DiffEntry[]} */
  const entries = rows.map(([tag, line, , moved]) => ({ tag, line, moved }));
  for (const [index, [, , partner]] of rows.entries()) entries[index].partner = entries[partner];
  return entries;
}

/**
 * Returns a line's tokens, with those marked that its other version lacks.
 * @param {DiffEntry} entry
 * @returns {Token[]}
 */
export function markedTokens({ line, partner }) {
  const tokens = tokensOf(line);
  const partnerTokens = partner ? tokensOf(partner.line) : [];
  if (!partner || tokens.length * partnerTokens.length > MOST_TOKEN_PAIRS) return tokens;
  // The longest common subsequence of tokens[i...] and partnerTokens[j...].
  const longest = Array.from(
    { length: tokens.length + 1 },
    () => new Uint16Array(partnerTokens.length + 1),
  );
  /**
   * Returns what matching two tokens scores: nothing if they differ, and least for plain text.
   * @param {number} i
   * @param {number} j
   */
  const matchScore = (i, j) => {
    if (tokens[i].text !== partnerTokens[j].text) return 0;
    return tokens[i].kind === "plain" ? 1 : 3;
  };
  for (let i = tokens.length - 1; i >= 0; i--) {
    for (let j = partnerTokens.length - 1; j >= 0; j--) {
      const scoreIfMatched = matchScore(i, j) ? matchScore(i, j) + longest[i + 1][j + 1] : 0;
      longest[i][j] = Math.max(scoreIfMatched, longest[i + 1][j], longest[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < tokens.length; ) {
    if (j < partnerTokens.length && matchScore(i, j)) {
      i++;
      j++;
    } else if (j < partnerTokens.length && longest[i][j + 1] > longest[i + 1][j]) j++;
    else tokens[i++].marked = true;
  }
  return tokens;
}

/**
 * Returns the rows of a split diff, in which a line faces its other version where the order allows.
 * @param {DiffEntry[]} entries
 * @returns {[DiffEntry | null, DiffEntry | null][]}
 */
export function sideBySide(entries) {
  /** @type {[DiffEntry | null, DiffEntry | null][]} */
  const rows = [];
  for (let position = 0; position < entries.length; ) {
    if (entries[position].tag === " ") {
      rows.push([entries[position], entries[position++]]);
      continue;
    }
    const start = position;
    while (position < entries.length && entries[position].tag !== " ") position++;
    const [left, right] = ["-", "+"].map((tag) =>
      entries.slice(start, position).filter((entry) => entry.tag === tag),
    );
    const unplaced = new Set([...left, ...right]);
    /**
     * Returns whether an entry's partner has yet to be given a row.
     * @param {DiffEntry | undefined} entry
     */
    const awaitsPartner = (entry) => entry?.partner !== undefined && unplaced.has(entry.partner);
    for (let i = 0, j = 0; i < left.length || j < right.length; ) {
      const facing =
        left[i]?.partner === right[j] || awaitsPartner(left[i]) === awaitsPartner(right[j]);
      const oldEntry = left[i] && (facing || !awaitsPartner(left[i])) ? left[i++] : null;
      const newEntry = right[j] && (facing || !awaitsPartner(right[j])) ? right[j++] : null;
      for (const entry of [oldEntry, newEntry]) if (entry) unplaced.delete(entry);
      rows.push([oldEntry, newEntry]);
    }
  }
  return rows;
}
