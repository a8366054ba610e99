// Lines as coloured pieces. Python cuts up IR and source; only assembly is cut up here.

import { KINDS, TOKEN_KINDS } from "./protocol.js";

/** @import { Line } from "./protocol.js" */
/** @typedef {{text: string, kind: string, marked?: boolean}} Token */

/**
 * A line with no tokens yet is one plain piece.
 * @param {Line} line
 * @returns {Token[]}
 */
export function tokensOf([text, , , , codes]) {
  // Python counts code points.
  const characters = Array.from(text);
  let end = 0;
  const tokens = codes.map((code) => {
    const start = end;
    end += Math.floor(code / KINDS);
    return { text: characters.slice(start, end).join(""), kind: TOKEN_KINDS[code % KINDS] };
  });
  return codes.length ? tokens : [{ text, kind: "plain" }];
}

/** @param {Line} line */
export function isLabel([, , , , codes]) {
  return TOKEN_KINDS[codes[0] % KINDS] === "label";
}

const ASSEMBLY_TOKEN =
  /(?<comment>(?:# |\/\/|; ).*)|(?<label>^\S+:)|(?<meta>(?<=^\s+)\..*)|(?<opcode>(?<=^\s+)\S+)|(?<value>%\w+)|(?<number>[$#]?-?\b\d\w*)|(?<plain>[\w.]+|\s+|.)/g;

/**
 * @param {string} line
 * @returns {Token[]}
 */
export function assemblyTokens(line) {
  return Array.from(line.matchAll(ASSEMBLY_TOKEN), ({ 0: text, groups = {} }) => ({
    text,
    kind: Object.keys(groups).find((kind) => groups[kind] !== undefined) ?? "plain",
  }));
}
