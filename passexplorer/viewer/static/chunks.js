// A long column of rows, built only as they come near the view.

import { el, reveal } from "./dom.js";

const CHUNK = 80;

/**
 * @param {HTMLElement} box It scrolls, and gets the rows.
 * @param {(() => HTMLElement)[]} rows
 * @param {number} height What a row is taken to have until it is built.
 * @param {(chunk: HTMLElement) => void} [built]
 */
export function fillLazily(box, rows, height, built) {
  /** @type {Map<Element, () => void>} */
  const waiting = new Map();
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const entry of entries) if (entry.isIntersecting) waiting.get(entry.target)?.();
    },
    { root: box, rootMargin: "600px" },
  );
  /** @type {HTMLElement[]} */
  const chunks = [];
  for (let from = 0; from < rows.length; from += CHUNK) {
    const chunk = box.appendChild(el("div"));
    chunk.style.height = `${Math.min(CHUNK, rows.length - from) * height}px`;
    waiting.set(chunk, () => {
      waiting.delete(chunk);
      chunk.style.height = "";
      chunk.append(...rows.slice(from, from + CHUNK).map((build) => build()));
      built?.(chunk);
    });
    watcher.observe(chunk);
    chunks.push(chunk);
  }
  return {
    /** @param {number} index */
    goTo(index) {
      const at = Math.floor(index / CHUNK);
      if (!chunks[at]) return;
      // The rows above are built too, or they would move this one when they were.
      if (index % CHUNK < CHUNK / 2 && at) waiting.get(chunks[at - 1])?.();
      waiting.get(chunks[at])?.();
      reveal(box, chunks[at].children[index % CHUNK]);
    },
    stop: () => watcher.disconnect(),
  };
}
