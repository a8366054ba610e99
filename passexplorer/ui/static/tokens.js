// Splits lines of IR and of source into coloured pieces.

/** @typedef {{text: string, kind: string, marked?: boolean}} Token */

const IR_TOKEN = new RegExp(
  [
    /(?<comment>;.*|^# .*)/,
    /(?<label>^(?:"[^"]*"|[-\w.$]+):)/,
    /(?<value>%(?:"[^"]*"|[-\w.$]+))/,
    /(?<global>[@$](?:"[^"]*"|[-\w.$]+))/,
    /(?<meta>![-\w.$\\]+|#dbg_\w+)/,
    /(?<setting>"[^"]*"="[^"]*")/,
    /(?<string>c?"[^"]*")/,
    /(?<type>\b(?:i\d+|ptr|void|b?float|double|half|x86_fp80|fp128|label|token|metadata)\b)/,
    /(?<number>-?\b\d[\w.+]*|\b(?:true|false|null|undef|poison|zeroinitializer)\b)/,
    /(?<word>\w+)/,
    /(?<plain>\s+|.)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "gs",
);

const SOURCE_WORDS = `auto bool break case char class const continue default do double else enum
  extern float fn for goto if impl in inline int let long loop match mut namespace pub restrict
  return short signed sizeof static struct switch template typedef typename union unsigned use
  using virtual void volatile while`;

const SOURCE_TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*|\/\*[\s\S]*?\*\/)/,
    /(?<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')/,
    /(?<meta>#\s*\w+)/,
    /(?<number>\b\d[\w.]*)/,
    new RegExp(`(?<opcode>\\b(?:${SOURCE_WORDS.split(/\s+/).join("|")})\\b)`),
    /(?<plain>\w+|\s+|.)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "g",
);

/**
 * @param {string} text
 * @param {RegExp} pattern
 * @returns {Token[]}
 */
function scan(text, pattern) {
  return Array.from(text.matchAll(pattern), ({ 0: piece, groups = {} }) => ({
    text: piece,
    kind: Object.keys(groups).find((kind) => groups[kind] !== undefined) ?? "plain",
  }));
}

/** @param {string} line */
export function irTokens(line) {
  const tokens = scan(line, IR_TOKEN);
  const words = tokens.filter(({ kind, text }) => kind === "word" && !text.endsWith("tail"));
  // In machine code, flags and register classes come first, and the opcode has capitals.
  const isMachine = /^ *([-a-z]+ )*([$]|%\d+[:.]|[A-Z])/.test(line);
  const opcode = words.find(({ text }) => !isMachine || /[A-Z]/.test(text));
  if (opcode) opcode.kind = "opcode";
  return tokens;
}

const ASSEMBLY_TOKEN =
  /(?<comment>(?:# |\/\/|; ).*)|(?<label>^\S+:)|(?<meta>(?<=^\s+)\..*)|(?<opcode>(?<=^\s+)\S+)|(?<value>%\w+)|(?<number>[$#]?-?\b\d\w*)|(?<plain>[\w.]+|\s+|.)/g;

/** @param {string} line */
export function assemblyTokens(line) {
  return scan(line, ASSEMBLY_TOKEN);
}

/**
 * @param {string} text
 * @returns {Token[][]} The tokens of each line.
 */
export function sourceTokens(text) {
  /** @type {Token[][]} */
  const lines = [[]];
  for (const { text: piece, kind } of scan(text, SOURCE_TOKEN)) {
    for (const [index, part] of piece.split("\n").entries()) {
      if (index) lines.push([]);
      lines[lines.length - 1].push({ text: part, kind });
    }
  }
  return lines;
}
