// The tables of a project's overview: their tabs, their filter, and the rows that have been fetched.

import { el } from "./dom.js";
import { FIRST_ROW_COUNT } from "./protocol.js";
import { DataTable } from "./table.js";

/** @import { FoundRows, RowQuery, TableRow, TableTab } from "./protocol.js" */

// More rows are fetched when the end of those that have come is this many pixels away.
const FETCH_MARGIN = 1500;

/**
 * Returns a number with a noun, such as "1 pass" or "2,000 passes".
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  const plural = noun.endsWith("s") ? `${noun}es` : `${noun}s`;
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/** A table that has only the first of its rows. Whoever has them all sorts them. */
class FetchedTable extends DataTable {
  /**
   * Builds an empty table.
   * @param {() => void} fetchAgain Is called when the order or the wanted count has changed.
   */
  constructor(fetchAgain) {
    super();
    this.fetchAgain = fetchAgain;
    this.wantedCount = FIRST_ROW_COUNT;
    this.total = 0;
  }

  /** Keeps the rows in the order in which they came. */
  sortRows() {
    this.order = [...this.table.rows.keys()];
  }

  /**
   * Asks for the rows in the order that a click on a column's head chooses.
   * @param {number} index
   */
  chooseSort(index) {
    super.chooseSort(index);
    this.startAgain();
    this.fetchAgain();
  }

  /** Goes back to the first rows, since others are about to come. */
  startAgain() {
    this.wantedCount = FIRST_ROW_COUNT;
    this.anchor = null;
    this.cursor = null;
    this.element.scrollTop = 0;
  }

  /** Builds the rows that have come into view, and asks for more near the end. */
  followScroll() {
    super.followScroll();
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    const count = this.table.rows.length;
    const isNearEnd = clientHeight > 0 && scrollHeight - scrollTop - clientHeight < FETCH_MARGIN;
    if (isNearEnd && count < this.total && count >= this.wantedCount) {
      this.wantedCount = 2 * count;
      this.fetchAgain();
    }
  }
}

/** A row of tabs with a filter, above the table that is chosen. Each table keeps its order. */
export class ProjectTables {
  /**
   * Builds the tabs' frame, with no tabs yet.
   * @param {() => void} fetchAgain Is called when `queries` would give others.
   * @param {(row: TableRow) => void} follow
   */
  constructor(fetchAgain, follow) {
    this.fetchAgain = fetchAgain;
    this.follow = follow;
    /** @type {Map<string, {tab: TableTab, button: HTMLElement, table: FetchedTable}>} */
    this.parts = new Map();
    /** @type {string[]} The names of the tables that the project has now. */
    this.names = [];
    this.chosen = "functions";
    this.tabList = el("div", "project-tabs");
    this.tabList.role = "tablist";
    this.tabList.ariaLabel = "Tables";
    this.tabList.onkeydown = (event) => this.moveByKey(event);
    this.filter = el("input", "project-filter");
    this.filter.type = "search";
    this.filter.placeholder = "Filter (/)";
    this.filter.ariaLabel = "Filter the tables";
    this.filter.title = "Keeps the rows that have every one of these words";
    this.filter.oninput = () => this.startAgain();
    this.body = el("div", "body");
    this.body.role = "tabpanel";
    const bar = el("div", "project-table-bar", this.tabList, this.filter);
    this.element = el("div", "project-tables", bar, this.body);
    /** Says how many of the chosen table's rows have been fetched. */
    this.extent = el("span", "project-extent");
  }

  /**
   * Shows a tab for each of a project's tables.
   * @param {TableTab[]} tabs
   */
  setTabs(tabs) {
    for (const tab of tabs.filter(({ name }) => !this.parts.has(name))) {
      const button = el("button", "project-tab", tab.label, " ", el("span", "project-count"));
      button.role = "tab";
      button.dataset.table = tab.name;
      button.onclick = () => this.choose(tab.name);
      this.parts.set(tab.name, { tab, button, table: new FetchedTable(this.fetchAgain) });
    }
    const names = tabs.map(({ name }) => name);
    if (names.join() === this.names.join()) return;
    this.names = names;
    this.tabList.replaceChildren(...names.map((name) => this.partOf(name).button));
    if (!names.includes(this.chosen)) this.chosen = names[0];
    this.markChosen();
  }

  /**
   * Returns the tab and the table of this name.
   * @param {string} name
   */
  partOf(name) {
    const part = this.parts.get(name);
    if (!part) throw new Error(`The overview has no table called ${name}.`);
    return part;
  }

  /** Marks the chosen tab, and makes it the one where Tab stops. */
  markChosen() {
    for (const [name, { button }] of this.parts) {
      button.ariaSelected = `${name === this.chosen}`;
      button.tabIndex = name === this.chosen ? 0 : -1;
    }
    this.body.ariaLabel = this.partOf(this.chosen).tab.label;
  }

  /**
   * Goes to another table.
   * @param {string} name
   */
  choose(name) {
    this.chosen = name;
    this.markChosen();
    this.fetchAgain();
  }

  /**
   * Goes to the tab to the left or the right.
   * @param {KeyboardEvent} event
   */
  moveByKey(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    const { names } = this;
    this.choose(names[(names.indexOf(this.chosen) + direction + names.length) % names.length]);
    this.partOf(this.chosen).button.focus();
  }

  /** Fetches every table from its first row, as after a change of the scope or the filter. */
  startAgain() {
    for (const { table } of this.parts.values()) table.startAgain();
    this.fetchAgain();
  }

  /**
   * Returns a query for each table: for the rows of the chosen one, and the others' counts.
   * @param {string} scope
   * @returns {RowQuery[]}
   */
  queries(scope) {
    return this.names.map((name) => {
      const { sort, wantedCount } = this.partOf(name).table;
      return {
        table: name,
        scope,
        text: this.filter.value,
        sort: sort && [sort.title, sort.sign > 0 ? "ascending" : "descending"],
        count: name === this.chosen ? wantedCount : 0,
      };
    });
  }

  /**
   * Shows the answers to `queries`.
   * @param {RowQuery[]} queries
   * @param {FoundRows[]} answers
   */
  show(queries, answers) {
    for (const [index, query] of queries.entries()) {
      const counter = this.partOf(query.table).button.querySelector(".px-project-count");
      counter?.replaceChildren(answers[index].total.toLocaleString("en"));
      if (query.count) this.showRows(query, answers[index]);
    }
  }

  /**
   * Shows the rows of one table, or says that it has none.
   * @param {RowQuery} query
   * @param {FoundRows} found
   */
  showRows({ table: name, scope, text }, { table: data, total }) {
    const { tab, table } = this.partOf(name);
    const all = countOf(total, tab.noun);
    const count = data.rows.length;
    this.extent.textContent =
      count < total ? `First ${count.toLocaleString("en")} of ${all}. Scroll for more` : all;
    if (!total) {
      const where = scope ? ` in ${scope}` : "";
      const sought = text.trim() ? ` has “${text.trim()}”` : "";
      this.body.replaceChildren(el("div", "empty", `No ${tab.noun}${where}${sought}.`));
      return;
    }
    table.total = total;
    if (this.body.firstChild !== table.element) this.body.replaceChildren(table.element);
    table.update(data, {
      label: tab.label,
      follow: (row, index) => {
        table.cursor = table.keyOf(index);
        table.markRows();
        this.follow(row);
      },
      isCurrent: (_, index) => table.cursor === table.keyOf(index),
    });
    table.element.ariaRowCount = `${total + 1}`;
    table.fit();
  }
}
