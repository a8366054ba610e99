// The overview of a project: a treemap, and tables of the part of it that is zoomed in on.

import { button, el } from "./dom.js";
import { divider } from "./fit.js";
import { keepKeysIn, takesText } from "./keys.js";
import { countOf, ProjectTables } from "./project_tables.js";
import { addFunctions, fileTree, formatAmount, nodesDownTo, spotOf } from "./project_tree.js";
import { MOST_FUNCTION_TILES } from "./protocol.js";
import { Treemap } from "./treemap.js";

/** @import { FoundRows, ProjectSpot, ProjectSummary, RowQuery } from "./protocol.js" */
/** @import { MapNode } from "./project_tree.js" */

/**
 * Whoever holds the project: a kernel, or the page itself.
 * @typedef {object} ProjectHost
 * @property {(queries: RowQuery[]) => Promise<FoundRows[]>} find
 * @property {((spot: ProjectSpot) => void) | null} open Opens a trace. A page has none.
 */

/** The whole overview. An Explorer adds its own controls to `tools`, and its status to `bars`. */
export class ProjectOverview {
  /**
   * Builds an empty overview, which shows nothing until `load` is called.
   * @param {ProjectHost} host
   */
  constructor(host) {
    this.host = host;
    /** @type {ProjectSummary | null} */
    this.summary = null;
    this.scope = "";
    this.measure = 0;
    /** @type {MapNode[]} From the root to the node that the map shows. */
    this.trail = [];
    /** @type {{summary: ProjectSummary, key: string, rows: FoundRows} | null} The map's functions. */
    this.mapRows = null;
    this.isFetching = false;
    this.isFetchDue = false;

    this.map = new Treemap({
      choose: (node) => this.chooseNode(node),
      zoomOut: () => this.zoomTo(this.trail.at(-2)?.path ?? ""),
      describe: (node) => this.describe(node),
    });
    this.tables = new ProjectTables(
      () => this.refresh(),
      (row) => this.openOrZoom(spotOf(row)),
    );
    this.title = el("span", "project-title");
    this.detail = el("span", "project-detail");
    this.tools = el("span", "tools");
    this.bars = el("div", "project-bars");
    this.notes = el("div", "project-notes");
    this.problem = el("div", "warning");
    this.problem.role = "alert";
    this.crumbs = el("nav", "project-crumbs");
    this.crumbs.ariaLabel = "The part of the project that is shown";
    this.measures = el("span", "project-measures");
    this.measures.role = "group";
    this.measures.ariaLabel = "What the map's areas stand for";
    this.emptyMap = el("div", "empty");
    this.legend = el("span", "project-legend");
    this.element = this.buildFrame();
    keepKeysIn(this.element);
  }

  /** Returns the overview's element, with all its parts in place. */
  buildFrame() {
    const mapBar = el("div", "project-map-bar", this.crumbs, this.measures);
    const mapBody = el("div", "project-map-body", this.map.element, this.emptyMap);
    const halves = el("div", "project-halves");
    halves.append(el("div", "project-map", mapBar, mapBody), divider(halves), this.tables.element);
    const head = el("div", "project-head", this.title, this.detail, this.tools);
    const foot = el("div", "foot", this.legend, this.tables.extent);
    const parts = [head, this.problem, this.bars, this.notes, halves, foot];
    const frame = el("div", "viewer project", ...parts);
    frame.onkeydown = (event) => {
      if (event.key !== "/" || takesText(event.target)) return;
      event.preventDefault();
      this.tables.filter.select();
      this.tables.filter.focus();
    };
    return frame;
  }

  /**
   * Shows a project, or more of it. The scope, the filter and the tables' orders stay.
   * @param {ProjectSummary} summary
   */
  load(summary) {
    const before = this.summary;
    this.summary = summary;
    this.title.textContent = this.title.title = summary.title;
    this.detail.textContent = this.detail.title = summary.detail;
    this.tables.setTabs(summary.tabs);
    if (!before) this.buildMeasures(summary);
    if (before?.notes.join() !== summary.notes.join()) this.showNotes(summary.notes);
    this.refresh();
  }

  /**
   * Makes a button for each measure.
   * @param {ProjectSummary} summary
   */
  buildMeasures({ measures }) {
    const choose = (/** @type {number} */ chosen) => {
      this.measure = chosen;
      for (const [index, choice] of choices.entries()) choice.ariaPressed = `${index === chosen}`;
      this.refresh();
    };
    const choices = measures.map(({ label, legend }, index) =>
      button(label, legend, () => choose(index)),
    );
    choices[0].ariaPressed = "true";
    for (const choice of choices.slice(1)) choice.ariaPressed = "false";
    this.measures.replaceChildren(...choices);
    this.measures.hidden = choices.length < 2;
  }

  /**
   * Shows the first of the project's notes on one line, which opens to show them all.
   * @param {string[]} notes
   */
  showNotes(notes) {
    if (!notes.length) return this.notes.replaceChildren();
    const start = el("span", "project-first-note", notes[0]);
    const opener = el("summary", "", el("b", "", countOf(notes.length, "note")), start);
    const list = el("ul", "", ...notes.map((note) => el("li", "", note)));
    list.tabIndex = 0;
    this.notes.replaceChildren(el("details", "", opener, list));
  }

  /**
   * Has the map and the tables show one folder or file.
   * @param {string} scope
   */
  zoomTo(scope) {
    if (scope === this.scope) return;
    this.scope = scope;
    this.tables.startAgain();
  }

  /**
   * Opens a trace if there is a kernel, and otherwise zooms in on its file.
   * @param {ProjectSpot | undefined} spot
   */
  openOrZoom(spot) {
    if (!spot) return;
    if (this.host.open) this.host.open(spot);
    else this.zoomTo(spot.file);
  }

  /**
   * Opens the function of a tile, or zooms in on any other tile.
   * @param {MapNode} node
   */
  chooseNode({ spot, path }) {
    if (spot) this.openOrZoom(spot);
    else this.zoomTo(path);
  }

  /** Fetches and draws what the controls ask for. While one fetch is under way, the next waits. */
  async refresh() {
    this.isFetchDue = true;
    if (this.isFetching) return;
    this.isFetching = true;
    this.element.ariaBusy = "true";
    while (this.isFetchDue && this.summary) {
      this.isFetchDue = false;
      try {
        await this.fetchAndDraw(this.summary);
        this.problem.textContent = "";
      } catch (problem) {
        this.problem.textContent = problem instanceof Error ? problem.message : `${problem}`;
      }
    }
    this.isFetching = false;
    this.element.ariaBusy = "false";
  }

  /**
   * Fetches the rows of the tables and, unless they are known, the map's functions. Draws both.
   * @param {ProjectSummary} summary
   */
  async fetchAndDraw(summary) {
    const measure = summary.measures[this.measure];
    const trail = nodesDownTo(fileTree(summary, this.measure), this.scope);
    const top = trail[trail.length - 1];
    const queries = this.tables.queries(top.path);
    /** @type {RowQuery} */
    const forMap = {
      table: "functions",
      scope: top.path,
      text: "",
      sort: [measure.column, "largest"],
      count: MOST_FUNCTION_TILES,
    };
    const key = JSON.stringify(forMap);
    const { mapRows } = this;
    const cachedRows = mapRows?.summary === summary && mapRows.key === key ? mapRows.rows : null;
    const answers = await this.host.find(cachedRows ? queries : [...queries, forMap]);
    const rows = cachedRows ?? answers[queries.length];
    this.mapRows = { summary, key, rows };
    this.tables.show(queries, answers);

    addFunctions(top, summary, measure, rows);
    this.showTrail(trail);
    const words = queries[0].text.toLowerCase().split(/\s+/).filter(Boolean);
    const filtersMap = ["functions", "files"].includes(this.tables.chosen);
    this.emptyMap.textContent = this.whyMapIsEmpty(summary, top);
    this.emptyMap.hidden = top.area > 0;
    this.map.element.hidden = !this.emptyMap.hidden;
    this.map.show(top, measure, trail.at(-2)?.children.indexOf(top) ?? 0, filtersMap ? words : []);
    if (!this.map.element.matches(":focus-visible")) this.describe(null);
  }

  /**
   * Returns what to say in the place of a map that has no area.
   * @param {ProjectSummary} summary
   * @param {MapNode} top
   */
  whyMapIsEmpty({ files, measures }, top) {
    if (!files.length) return "No file has been compiled yet.";
    if (files.some(([name, , , , hasFailed]) => hasFailed && name === top.path)) {
      return `${top.path} failed to compile. The table Failed has its error.`;
    }
    const { kind, label } = measures[this.measure];
    if (kind === "change") return "No function here changed in size.";
    return `No ${label.toLowerCase()} was measured here.`;
  }

  /**
   * Shows the way from the whole project to the part that is shown. Each step of it zooms out.
   * @param {MapNode[]} trail
   */
  showTrail(trail) {
    const pathsOf = (/** @type {MapNode[]} */ nodes) => nodes.map(({ path }) => path).join("\n");
    const isSame = this.trail.length > 0 && pathsOf(trail) === pathsOf(this.trail);
    this.trail = trail;
    if (isSame) return;
    const crumbs = trail.map(({ label, path }, index) => {
      const isLast = index === trail.length - 1;
      const crumb = el(isLast ? "span" : "button", "project-crumb", label);
      crumb.title = path;
      if (isLast) crumb.ariaCurrent = "location";
      else crumb.onclick = () => this.zoomTo(path);
      return crumb;
    });
    this.crumbs.replaceChildren(...crumbs);
  }

  /**
   * Says in the footer what a tile is or, with null, what the map shows.
   * @param {MapNode | null} node
   */
  describe(node) {
    const measure = this.summary?.measures[this.measure];
    const top = this.trail.at(-1);
    if (!measure || !top) return;
    if (!node) return this.legend.replaceChildren(el("span", "faint", measure.legend));
    const isPart = node.kind === "function" || node.kind === "rest";
    const share = `${((100 * node.area) / top.area).toFixed(1)}% of the map`;
    const facts = [formatAmount(measure, node.value), share, isPart && node.path];
    if (node.spot && this.host.open) facts.push("click to open it");
    else if (node.path !== top.path) facts.push("click to zoom in");
    this.legend.replaceChildren(
      el("b", "project-named", isPart ? node.label : node.path),
      el("span", "project-facts", facts.filter(Boolean).join(" · ")),
    );
  }
}
