// The way back to a table whose row has been followed, while there is room for only one view.

import { button, el } from "./dom.js";

/** @import { DataTable } from "./table.js" */

/** A line that names the followed row, and leads to its table and to the rows beside it. */
export class TableTrail {
  /**
   * Builds the line, which is hidden.
   * @param {() => void} goBack Brings the table on screen again.
   * @param {() => void} close Puts the table away.
   */
  constructor(goBack, close) {
    /** @type {DataTable | null} The table of the followed row, while its links still hold. */
    this.table = null;
    this.backButton = button("", "Back to the table (t)", goBack);
    this.rowText = el("span", "trail-row");
    this.count = el("span", "faint");
    this.previous = button("‹", "Follow the previous row (p)", () => this.followNeighbour(-1));
    this.next = button("›", "Follow the next row (n)", () => this.followNeighbour(1));
    const closeButton = button("×", "Put the table away", close);
    this.previous.ariaLabel = "Previous row";
    this.next.ariaLabel = "Next row";
    closeButton.ariaLabel = closeButton.title;
    const parts = [this.rowText, this.count, this.previous, this.next, closeButton];
    this.element = el("div", "trail", this.backButton, ...parts);
    this.element.hidden = true;
  }

  /**
   * Follows the row that is after the followed one in the table's order, or before it.
   * @param {1 | -1} direction
   */
  followNeighbour(direction) {
    if (!this.table) return;
    const { positions, at } = this.table.links;
    const position = positions[at + direction];
    if (position !== undefined) this.table.follow(position);
  }

  /**
   * Shows the line for a table that is out of sight, or with null hides it.
   * @param {string | null} viewLabel The name of the table's view.
   * @param {boolean} isStale Whether the table is about an earlier run.
   */
  show(viewLabel, isStale) {
    const { table } = this;
    this.element.hidden = viewLabel === null;
    if (viewLabel === null) return;
    const { positions, at } = table?.links ?? { positions: [], at: -1 };
    this.backButton.textContent = `← ${table?.options.label ?? viewLabel}`;
    const text = isStale ? "That answer is about an earlier run." : (table?.textAtCursor ?? "");
    this.rowText.textContent = this.rowText.title = text;
    this.count.textContent = `${at + 1} of ${positions.length.toLocaleString()}`;
    for (const part of [this.count, this.previous, this.next]) part.hidden = isStale || at < 0;
    // Not `disabled`, which would take the focus away at the last row.
    this.previous.ariaDisabled = `${at === 0}`;
    this.next.ariaDisabled = `${at === positions.length - 1}`;
  }
}
