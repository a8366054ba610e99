// The viewer: it holds which steps are selected, and keeps the list, the header and the panes in step.

import { Chart } from "./chart.js";
import { button, checkbox, el, menu } from "./dom.js";
import { copyButtons, describe, offerSkip } from "./header.js";
import { Pane } from "./pane.js";
import { cachedAsk, latestOnly } from "./request_cache.js";
import { Selection } from "./selection.js";
import { pagedList, StepList } from "./step_list.js";

/** @import { Moment, Overview } from "./protocol.js" */
/** @import { Host, Scene } from "./types.js" */

const KEYS_HELP =
  "↑ ↓ step · Shift selects a range · click a block, a value or a line · [ ] blocks";

export class App {
  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    /** @type {Overview | null} */
    this.overview = null;
    /** @type {Scene["ask"]} */
    this.ask = () => new Promise(() => {});
    /** @type {number | null} The selected step, */
    this.step = null;
    /** @type {number | null} and the other end of a range. */
    this.anchor = null;
    /** @type {string | null} */
    this.filter = null;
    /** @type {string | null} */
    this.pass = null;
    this.idle = false;
    /** @type {Moment | null} */
    this.moment = null;
    this.queue = latestOnly();
    this.moves = Promise.resolve();

    this.selection = new Selection((origin) => this.markSelection(origin));
    this.list = new StepList((step, extend) => this.go(step, extend));
    this.chart = new Chart((step) => this.go(step));
    this.panes = [new Pane("first", "diff"), new Pane("second", "cfg")];
    this.filters = el("div", "filters");
    this.about = el("div", "about");
    this.about.ariaLive = "polite";
    this.tray = el("div", "tray");
    this.legend = el("div", "legend");
    this.skip = button("", "", () => this.step !== null && host.skip(this.step));
    this.element = this.build();
  }

  build() {
    const { tray } = this;
    const second = this.panes[1];
    const layout = button("One view", "Show one view, or two", () => {
      second.element.hidden = !second.element.hidden;
      layout.textContent = second.element.hidden ? "Two views" : "One view";
      second.refresh();
    });
    const actions = [
      button("‹", "Previous change (↑)", () => this.move(-1)),
      button("›", "Next change (↓)", () => this.move(1)),
      this.skip,
      ...copyButtons(() => this.ask, tray),
      layout,
      button("Full screen", "Fill the screen, or leave it", () =>
        document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen(),
      ),
    ];
    const side = el("div", "side", this.filters, this.chart.element, this.list.element);
    const head = el("div", "head", this.about, el("span", "tools", ...actions));
    const panes = el("div", "panes", ...this.panes.map((pane) => pane.element));
    const root = el("div", "viewer", side, el("div", "main", head, tray, panes, this.legend));
    root.tabIndex = -1;
    root.dataset.lmSuppressShortcuts = "true";
    root.onkeydown = (event) => this.press(event);
    return root;
  }

  /**
   * @param {Overview} overview
   * @param {number | null} step
   * @param {string | null} filter
   */
  load(overview, step, filter) {
    this.overview = overview;
    this.ask = cachedAsk(this.host, overview);
    this.queue = latestOnly();
    this.moves = Promise.resolve();
    if (!overview.passes.includes(this.pass ?? "")) this.pass = null;
    if (this.selection.block) this.selection.block.key = 0;
    this.tray.replaceChildren();
    this.skip.hidden = !overview.canSkip;
    for (const pane of this.panes) pane.reset(overview);
    Object.assign(this, { step, anchor: step, filter });
    this.addFilters(overview);
    this.relist();
    this.render();
  }

  /**
   * Follows a choice that was made in Python.
   * @param {number | null} step
   * @param {string | null} filter
   */
  follow(step, filter) {
    if (!this.overview || (step === this.step && filter === this.filter)) return;
    const isRefiltered = filter !== this.filter;
    Object.assign(this, { step, anchor: step, filter });
    if (isRefiltered) {
      this.addFilters(this.overview);
      this.relist();
    }
    this.render();
  }

  /** @param {Overview} overview */
  addFilters({ functions, passes, all }) {
    /** @type {(text: string, offered: boolean) => [string, string][]} */
    const every = (text, offered) => (offered ? [["", text]] : []);
    /** @param {Partial<App>} change */
    const refilter = async (change) => {
      Object.assign(this, change);
      this.relist();
      // Stay on the step if it is still listed, or else go to the nearest that is.
      const list = this.listed(this.idle);
      const from = this.step ?? 0;
      const near = (await list.neighbour(from - 1, 1)) ?? (await list.neighbour(from, -1));
      this.go(near);
    };
    /** @type {[string, string][]} */
    const names = passes.map((name) => [name, name]);
    this.filters.replaceChildren(
      menu("Function", [...every("All functions", all), ...functions], this.filter ?? "", (name) =>
        refilter({ filter: name || null }),
      ),
      menu("Pass", [...every("All passes", true), ...names], this.pass ?? "", (name) =>
        refilter({ pass: name || null }),
      ),
      checkbox("Idle steps", this.idle, (idle) => {
        this.idle = idle;
        this.relist();
      }),
    );
  }

  /** @param {boolean} idle */
  listed(idle) {
    return pagedList(this.ask, [this.filter, this.pass, idle]);
  }

  async relist() {
    const list = this.listed(this.idle);
    this.list.range = [this.anchor ?? -1, this.step ?? -1];
    this.list.show(list);
    const [{ idle }, points] = await Promise.all([list.outline(), this.ask("chart", this.filter)]);
    if (this.list.list !== list) return;
    this.chart.show(points);
    this.filters.querySelector("label")?.lastChild?.replaceWith(`Idle (${idle.toLocaleString()})`);
  }

  /**
   * @param {number | null} step
   * @param {boolean} extend
   */
  go(step, extend = false) {
    this.step = step;
    // An exported page holds the diff of each step, not of each pair.
    if (!extend || !this.overview?.live || this.anchor === null) this.anchor = step;
    this.host.selected(step, this.filter);
    this.render();
  }

  /**
   * Goes to the next change or the previous one. Moves wait their turn, so none is lost.
   * @param {1 | -1} direction
   * @param {boolean} extend
   * @param {number} [from]
   */
  move(direction, extend = false, from = undefined) {
    this.moves = this.moves.then(async () => {
      const next = await this.listed(false).neighbour(from ?? this.step ?? -1, direction);
      if (next !== null) this.go(next, extend);
    });
  }

  /** @param {1 | -1} direction */
  async moveBlock(direction) {
    if (!this.moment?.focus) return;
    const { now, focus } = this.moment;
    const blocks = await this.ask("flow", now, focus);
    const at = blocks.findIndex(({ key }) => key === this.selection.block?.key);
    const next = blocks.at((Math.max(at + direction, -1) + blocks.length) % blocks.length);
    if (next)
      this.selection.choose(null, { block: { owner: focus, key: next.key, name: next.name } });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { key, shiftKey, target } = event;
    if (target instanceof HTMLSelectElement || event.ctrlKey || event.metaKey || event.altKey)
      return;
    /** @type {Record<string, () => void>} */
    const acts = {
      ArrowDown: () => this.move(1, shiftKey),
      ArrowRight: () => this.move(1, shiftKey),
      ArrowUp: () => this.move(-1, shiftKey),
      ArrowLeft: () => this.move(-1, shiftKey),
      Home: () => this.move(1, shiftKey, -1),
      End: () => this.move(-1, shiftKey, 2 ** 31),
      "]": () => this.moveBlock(1),
      "[": () => this.moveBlock(-1),
      x: () => {
        if (this.skip.disabled) this.legend.replaceChildren(this.skip.title);
        else if (!this.skip.hidden) this.skip.click();
      },
      Escape: () => {
        this.tray.replaceChildren();
        this.selection.choose(null, {});
      },
    };
    if (!Object.hasOwn(acts, key)) return;
    event.preventDefault();
    event.stopPropagation();
    acts[key]();
  }

  /**
   * @param {Moment} moment
   * @param {Overview} overview
   */
  stage(moment, overview) {
    const { ask, filter, selection } = this;
    return { ask, overview, moment, filter, selection, go: this.go.bind(this) };
  }

  render() {
    const { step, anchor, filter, overview } = this;
    if (!overview) return;
    this.list.select(anchor ?? -1, step ?? -1);
    this.chart.select(step ?? -1);
    const [first, last] =
      step === null ? [null, null] : [anchor ?? step, step].sort((a, b) => a - b);
    this.queue(async (isStale) => {
      const moment = await this.ask("moment", first, last, filter);
      this.selection.carryTo(moment.focus);
      await this.placeSelection(moment);
      if (isStale()) return;
      this.moment = moment;
      this.about.replaceChildren(...describe(moment, overview));
      offerSkip(this.skip, moment);
      for (const pane of this.panes) pane.show(this.stage(moment, overview));
      if (overview.live && step !== null) this.fetchAhead(step, overview);
    });
  }

  /**
   * @param {number} step
   * @param {Overview} overview
   */
  async fetchAhead(step, overview) {
    for (const direction of /** @type {const} */ ([1, -1])) {
      const next = await this.listed(false).neighbour(step, direction);
      for (const pane of next === null ? [] : this.panes) {
        const moment = await this.ask("moment", next, next, this.filter);
        if (this.step !== step) return;
        await pane.fetchAhead(this.stage(moment, overview));
      }
    }
  }

  /** @param {Moment} moment */
  async placeSelection({ now, after, focus }) {
    const { selection } = this;
    const owner = selection.block?.owner ?? focus;
    const canAsk = !selection.isEmpty && owner !== null && (owner === focus || this.overview?.live);
    selection.place(canAsk ? await this.ask("flow", owner === focus ? now : after, owner) : []);
    const parts = selection.legend().map(([role, text]) => el("span", `key ${role}`, text));
    const help = this.overview?.live ? KEYS_HELP : KEYS_HELP.replace(/Shift[^·]*· /, "");
    this.legend.replaceChildren(...(parts.length ? parts : [help]));
  }

  /** @param {Element | null} origin */
  async markSelection(origin) {
    // A click on something that then leaves the page would send the keys to the notebook.
    if (!this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    if (this.moment) await this.placeSelection(this.moment);
    for (const pane of this.panes) pane.followSelection(origin);
  }
}
