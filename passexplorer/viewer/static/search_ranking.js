// How well the names of functions and passes fit what was typed in the search box.

// The better a name fits, the lower its rank. These four are for a whole name.
const RANK_EXACT = 0;
const RANK_BUT_FOR_TYPES = 1;
const RANK_BUT_FOR_SCOPE = 2;
const RANK_BUT_FOR_CASE = 3;
// This is for a name that has each word that was typed somewhere in it.
const RANK_PARTIAL = 4;

/**
 * Returns a source name without its parameters, template arguments and number, such as "ns::f" for
 * "ns::f<int>(int) const #2".
 * @param {string} label
 */
function withoutTypes(label) {
  let depth = 0;
  let bare = "";
  for (const [piece] of label.matchAll(/operator(?:\(\)|[<>=-]+)|\(.*| #\d+$|[<>]|\w+|./g)) {
    if (piece === "<") depth++;
    else if (piece === ">") depth--;
    else if (!depth && !/^(\(| #)/.test(piece)) bare += piece;
  }
  // Rust writes its template arguments as a scope, as in "f::<u32>".
  return bare.replace(/::$/, "");
}

/**
 * Returns a function that ranks a name by how well it fits the text, or gives Infinity.
 * @param {string} text
 * @returns {(symbol: string, label: string) => number}
 */
function rankerFor(text) {
  const wanted = text.trim().replace(/^@(?=.)/, "");
  const words = wanted.toLowerCase().split(/\s+/);
  const bareWanted = withoutTypes(wanted);
  const lastWord = bareWanted.toLowerCase().match(/\w*$/)?.[0] ?? "";
  return (symbol, label) => {
    if (symbol === wanted || label === wanted) return RANK_EXACT;
    const lowerLabel = label.toLowerCase();
    // Taking a name apart is slow, and there may be thousands.
    if (bareWanted && lowerLabel.includes(lastWord)) {
      const bare = withoutTypes(label);
      if (bare === bareWanted) return RANK_BUT_FOR_TYPES;
      if (bare.endsWith(`::${bareWanted}`)) return RANK_BUT_FOR_SCOPE;
      if (`::${bare}`.toLowerCase().endsWith(`::${bareWanted.toLowerCase()}`))
        return RANK_BUT_FOR_CASE;
    }
    return words.every((word) => lowerLabel.includes(word)) ? RANK_PARTIAL : Infinity;
  };
}

/**
 * Returns the items whose names fit the text, the best first, and the rank of the best. Items that
 * fit as well as each other keep their order.
 * @template Item
 * @param {string} text
 * @param {Item[]} items
 * @param {(item: Item) => [string, string]} namesOf An item's name in the IR, and as it is shown.
 */
export function rankedMatches(text, items, namesOf) {
  const rankOf = rankerFor(text);
  const ranked = items
    .map((item) => ({ item, rank: rankOf(...namesOf(item)) }))
    .filter(({ rank }) => rank < Infinity)
    .sort((a, b) => a.rank - b.rank);
  return { matches: ranked.map(({ item }) => item), rank: ranked[0]?.rank ?? RANK_PARTIAL };
}
