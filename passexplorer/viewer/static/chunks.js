// A long column of rows, built only as they come near the view.

import { el, scrollIntoBox } from "./dom.js";

const ROWS_PER_CHUNK = 80;

/**
 * Fills a scrolling box with rows, each built only when it comes near the view. Returns `goTo`,
 * which scrolls to a row, and `stop`, which ends the building.
 * @param {HTMLElement} box
 * @param {(() => HTMLElement)[]} rows A function that builds each row.
 * @param {number} height The height that a row is assumed to have until it is built.
 * @param {(chunk: HTMLElement) => void} [onBuilt] Called with each group of rows once it is built.
 */
export function fillLazily(box, rows, height, onBuilt) {
  /** @type {Map<Element, () => void>} The function that fills each chunk that is still empty. */
  const waiting = new Map();
  const observer = new IntersectionObserver(
    (entries) => {
      for (const entry of entries) if (entry.isIntersecting) waiting.get(entry.target)?.();
    },
    { root: box, rootMargin: "600px" },
  );
  /** @type {HTMLElement[]} */
  const chunks = [];
  for (let from = 0; from < rows.length; from += ROWS_PER_CHUNK) {
    const chunk = box.appendChild(el("div"));
    chunk.style.height = `${Math.min(ROWS_PER_CHUNK, rows.length - from) * height}px`;
    waiting.set(chunk, () => {
      waiting.delete(chunk);
      chunk.style.height = "";
      chunk.append(...rows.slice(from, from + ROWS_PER_CHUNK).map((build) => build()));
      onBuilt?.(chunk);
    });
    observer.observe(chunk);
    chunks.push(chunk);
  }
  return {
    /**
     * Builds the row at this index, and scrolls to it.
     * @param {number} index
     * @param {boolean} toTop Whether it goes to the top of the box, and not only into view.
     */
    goTo(index, toTop = false) {
      const chunkIndex = Math.floor(index / ROWS_PER_CHUNK);
      if (!chunks[chunkIndex]) return;
      // The rows above are built too, or they would move this one when they were.
      if (index % ROWS_PER_CHUNK < ROWS_PER_CHUNK / 2 && chunkIndex)
        waiting.get(chunks[chunkIndex - 1])?.();
      waiting.get(chunks[chunkIndex])?.();
      const row = chunks[chunkIndex].children[index % ROWS_PER_CHUNK];
      if (toTop) box.scrollTop += row.getBoundingClientRect().top - box.getBoundingClientRect().top;
      else scrollIntoBox(box, row);
    },
    stop: () => observer.disconnect(),
  };
}
