// Lines as coloured pieces. Python cuts up IR and source; only assembly is cut up here.

import { el } from "./dom.js";
import { ASSEMBLY_MARK, KINDS, TOKEN_KINDS } from "./protocol.js";

/** @import { CodeLine } from "./protocol.js" */
/** @typedef {{text: string, kind: string, marked?: boolean}} Token */

// Past so many tokens, a line has no colours.
const LONGEST_LINE = 1500;
/** @type {Record<string, string>} */
const TOKEN_CLASSES = {
  block: "t-value t-block",
  defined_value: "t-value t-defined",
  defined_global: "t-global t-defined",
  symbol_label: "t-label t-symbol",
};

/**
 * Returns a line's text cut into its tokens. A line with no tokens yet is one plain piece.
 * @param {CodeLine} line
 * @returns {Token[]}
 */
export function tokensOf([text, , , , codes]) {
  if (codes[0] === ASSEMBLY_MARK) return assemblyTokens(text);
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

/**
 * Returns an element with these tokens in their colours.
 * @param {Token[]} tokens
 * @param {boolean} folds Whether to fold string attributes.
 * @returns {HTMLElement}
 */
export function colouredText(tokens, folds = true) {
  const text = el("span", "text");
  /** @type {HTMLElement | null} */
  let folded = null;
  for (const { text: piece, kind, marked } of tokens.slice(0, LONGEST_LINE)) {
    // Every function from clang has a long row of "key"="value" attributes.
    if (kind === "setting" && !marked && folds) {
      folded ??= text.appendChild(el("span", "folded", '"…"'));
      folded.title += `${piece}\n`;
    } else if (!folded || piece !== " ") {
      if (folded) text.append(" ");
      folded = null;
      const classes = TOKEN_CLASSES[kind] ?? `t-${kind}`;
      text.append(
        kind === "plain" && !marked ? piece : el(marked ? "mark" : "span", classes, piece),
      );
    }
  }
  text.append(
    tokens
      .slice(LONGEST_LINE)
      .map((token) => token.text)
      .join(""),
  );
  return text;
}

/**
 * Returns whether a line is the label of a block.
 * @param {CodeLine} line
 */
export function isLabel([, , , , codes]) {
  return TOKEN_KINDS[codes[0] % KINDS] === "label";
}

const ASSEMBLY_TOKEN =
  /(?<comment>(?:# |\/\/|; ).*)|(?<symbol_label>^\S+:)|(?<symbol>"\?[^"]*"|\b__?[ZR][\w.$]+)|(?<meta>(?<=^\s+)\.\S+)|(?<opcode>(?<=^\s+)\S+)|(?<value>%\w+)|(?<number>[$#]?-?\b\d\w*)|(?<plain>[\w.]+|\s+|.)/g;

/**
 * Returns a line of assembly cut into its tokens.
 * @param {string} line
 * @returns {Token[]}
 */
export function assemblyTokens(line) {
  return Array.from(line.matchAll(ASSEMBLY_TOKEN), ({ 0: text, groups = {} }) => ({
    text,
    kind: Object.keys(groups).find((kind) => groups[kind] !== undefined) ?? "plain",
  }));
}
