// Lines of code on the page: built only as they come near the view, and linked to the selection.

import { el, reveal } from "./dom.js";

/** @import { Line } from "./protocol.js" */
/** @import { Scene, Shown } from "./types.js" */
/** @import { Token } from "./tokens.js" */

/**
 * @typedef {object} CodeRow
 * @property {() => HTMLElement} build
 * @property {Line[]} lines The lines that it shows.
 */

const CHUNK = 80;
const LINE_HEIGHT = 19;
const LONGEST_LINE = 1500;
/** @type {Record<string, string>} */
const TOKEN_CLASSES = {
  block: "t-value t-block",
  defined_value: "t-value t-defined",
  defined_global: "t-global t-defined",
};

/**
 * @param {Token[]} tokens
 * @returns {HTMLElement}
 */
export function coloured(tokens) {
  const text = el("span", "text");
  /** @type {HTMLElement | null} */
  let folded = null;
  for (const { text: piece, kind, marked } of tokens.slice(0, LONGEST_LINE)) {
    // Every function from clang has a long row of "key"="value" attributes.
    if (kind === "setting" && !marked) {
      folded ??= text.appendChild(el("span", "folded", '"…"'));
      folded.title += `${piece}\n`;
    } else if (!folded || piece !== " ") {
      if (folded) text.append(" ");
      folded = null;
      const isPlain = kind === "plain" || kind === "word";
      const classes = TOKEN_CLASSES[kind] ?? `t-${kind}`;
      text.append(isPlain && !marked ? piece : el(marked ? "mark" : "span", classes, piece));
    }
  }
  if (tokens.length > LONGEST_LINE) text.append(" …");
  return text;
}

/**
 * @param {Line} line
 * @param {string | null} owner Its function.
 * @param {Token[]} tokens
 * @param {string} classes
 * @param {string} gutter
 */
export function codeLine([, block, key, source], owner, tokens, classes = "", gutter = "") {
  const line = el("div", `line ${classes}`, el("span", "gutter", gutter), coloured(tokens));
  Object.assign(line.dataset, { block, key, source }, owner === null ? {} : { owner });
  return line;
}

/**
 * @param {HTMLElement} within
 * @param {Scene["selection"]} selection
 */
function markLines(within, selection) {
  const { value, sourceLine } = selection;
  for (const line of within.querySelectorAll(".px-line")) {
    if (!(line instanceof HTMLElement)) continue;
    selection.paint(line, selection.block ? Number(line.dataset.block) : 0);
    line.classList.toggle("px-sourced", sourceLine > 0 && line.dataset.source === `${sourceLine}`);
    for (const token of line.querySelectorAll(".px-t-value, .px-t-global")) {
      const inScope = value?.text[0] === "@" || value?.owner === line.dataset.owner;
      const isIt = inScope && token.textContent === value?.text;
      token.classList.toggle("px-use", isIt);
      token.classList.toggle("px-definition", isIt && token.matches(".px-t-defined"));
    }
  }
}

/**
 * @param {MouseEvent} event
 * @param {HTMLElement} box
 * @param {Scene} scene
 */
function pointAt({ target }, box, { selection, moment, overview }) {
  if (!(target instanceof HTMLElement)) return;
  const line = target.closest(".px-line");
  if (!(line instanceof HTMLElement) || !window.getSelection()?.isCollapsed) return;
  const owner = line.dataset.owner ?? null;
  const sourceLine = Number(line.dataset.source);
  const text = target.textContent ?? "";
  const key = Number(line.dataset.block);
  const instruction =
    owner !== null && line.dataset.key !== "0"
      ? {
          run: overview.run,
          owner,
          key: Number(line.dataset.key),
          value: target.matches(".px-t-value") ? text : null,
          version: line.matches(".px-removed") ? moment.before : moment.after,
        }
      : null;
  if (target.matches(".px-t-block")) {
    selection.choose(null, { block: { owner, key: 0, name: text } });
  } else if (target.matches(".px-t-value, .px-t-global")) {
    selection.choose(box, { value: { owner, text }, sourceLine, instruction });
  } else {
    selection.choose(box, {
      block: key ? { owner, key, name: "" } : null,
      sourceLine,
      instruction,
    });
  }
}

/**
 * @param {Scene} scene
 * @param {CodeRow[]} rows
 * @param {number} start The row to begin at.
 * @returns {Shown}
 */
export function codeBox(scene, rows, start = 0) {
  const { selection } = scene;
  const box = el("div", "code");
  /** @type {Map<Element, () => void>} */
  const waiting = new Map();
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const entry of entries) if (entry.isIntersecting) waiting.get(entry.target)?.();
    },
    { root: box, rootMargin: "600px" },
  );
  for (let from = 0; from < rows.length; from += CHUNK) {
    const own = rows.slice(from, from + CHUNK);
    const chunk = box.appendChild(el("div"));
    chunk.style.height = `${own.length * LINE_HEIGHT}px`;
    waiting.set(chunk, () => {
      waiting.delete(chunk);
      chunk.style.height = "";
      chunk.append(...own.map((row) => row.build()));
      if (!selection.isEmpty) markLines(chunk, selection);
    });
    watcher.observe(chunk);
  }
  box.onclick = (event) => pointAt(event, box, scene);

  /** @param {number} index */
  const goTo = (index) => {
    const chunk = box.children[Math.floor(index / CHUNK)];
    if (!chunk) return;
    waiting.get(chunk)?.();
    reveal(box, chunk.children[index % CHUNK]);
  };
  const selected = () => {
    const { block, sourceLine } = selection;
    /** @type {((line: Line) => boolean)[]} */
    const tests = [(line) => line[3] === (sourceLine || -1), (line) => line[1] === block?.key];
    const found = tests.map((test) => rows.findIndex((row) => row.lines.some(test)));
    return found.find((index) => index >= 0) ?? -1;
  };
  return {
    element: box,
    placed: () => goTo(selected() < 0 ? start : selected()),
    mark: (shouldReveal) => {
      markLines(box, selection);
      if (shouldReveal) goTo(selected());
    },
    removed: () => watcher.disconnect(),
  };
}
