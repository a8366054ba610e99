// The viewer: it holds which steps are selected, and keeps the list, the header and the panes in step.

import { Chart } from "./chart.js";
import { button, checkbox, el } from "./dom.js";
import { Filters } from "./filters.js";
import { divider } from "./fit.js";
import { explainedAt } from "./glossary.js";
import { copyButtons, describe, offerSkip } from "./header.js";
import { Inside } from "./inside.js";
import { keepKeysIn, keysHelp, takesText } from "./keys.js";
import { pagedList } from "./paged_list.js";
import { Pane } from "./pane.js";
import { cachedAsk, latestOnly } from "./request_cache.js";
import { Search } from "./search.js";
import { Selection } from "./selection.js";
import { StepList } from "./step_list.js";

/** @import { StepRange, Overview } from "./protocol.js" */
/** @import { Choices } from "./filters.js" */
/** @import { Stage } from "./pane.js" */
/** @import { Ask, Host } from "./types.js" */

const LONG_LIST = 40;

export class App {
  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    /** @type {Overview | null} */
    this.overview = null;
    /** @type {Ask} */
    this.ask = () => new Promise(() => {});
    /** @type {number | null} The selected step, */
    this.step = null;
    /** @type {number | null} and the other end of a range. */
    this.anchor = null;
    /** @type {StepRange | null} */
    this.moment = null;
    /** Whether the run's remarks have been collected, which takes another run. */
    this.hasRemarks = false;
    /** @type {Map<number, number>} */
    this.remarked = new Map();
    /** @type {Map<string, string>} */
    this.labels = new Map();
    this.showsSymbols = false;
    this.queue = latestOnly();
    this.moves = Promise.resolve();

    this.selection = new Selection((origin) => this.markSelection(origin));
    this.filters = new Filters((change) => this.choose(change));
    this.list = new StepList((step, extend) => this.go(step, extend));
    this.chart = new Chart((step) => this.go(step));
    this.search = new Search(this);
    this.panes = [new Pane("first", "diff"), new Pane("second", "cfg")];
    this.about = el("div", "about");
    this.about.ariaLive = "polite";
    this.tray = el("div", "tray");
    this.warning = el("div", "warning");
    this.warning.role = "alert";
    this.legend = el("div", "legend");
    this.meaning = el("div", "meaning");
    this.skip = button("", "", () => this.step !== null && host.skip(this.step));
    this.inside = new Inside(this);
    this.copies = copyButtons(() => this.ask, this.tray);
    this.names = checkbox("Source names", true, (on) => {
      this.showsSymbols = !on;
      this.render();
    });
    this.element = this.build();
  }

  get filter() {
    return this.filters.choices.filter;
  }

  build() {
    const { tray, search } = this;
    const second = this.panes[1];
    const side = el(
      "div",
      "side",
      search.box,
      this.filters.element,
      this.chart.element,
      this.list.element,
      search.results,
    );
    /** @param {boolean} isShown */
    const showList = (isShown) => {
      side.hidden = !isShown;
      sideButton.ariaPressed = `${isShown}`;
      if (isShown) this.list.select(this.anchor ?? -1, this.step ?? -1);
    };
    const sideButton = button("List", "Show the list of steps, or fold it away", () =>
      showList(Boolean(side.hidden)),
    );
    sideButton.ariaPressed = "true";
    this.showList = showList;
    const layout = button("One view", "Show one view, or two", () => {
      second.element.hidden = !second.element.hidden;
      layout.textContent = second.element.hidden ? "Two views" : "One view";
      second.refresh();
    });
    const stepping = [
      sideButton,
      button("‹", "Previous step in the list (↑)", () => this.move(-1)),
      button("›", "Next step in the list (↓)", () => this.move(1)),
    ];
    const actions = [
      this.inside.button,
      this.skip,
      ...this.copies,
      layout,
      button("Full screen", "Fill the screen, or leave it", () =>
        document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen(),
      ),
    ];
    const head = el(
      "div",
      "head",
      el("span", "tools", ...stepping),
      this.about,
      el("span", "tools", ...actions),
    );
    const panes = el("div", "panes");
    panes.append(this.panes[0].element, divider(panes), second.element);
    const foot = el("div", "foot", this.meaning, this.legend, this.names);
    const middle = el("div", "middle", side, el("div", "main", panes));
    const root = el("div", "viewer", head, this.inside.bar, this.warning, tray, middle, foot);
    root.onkeydown = (event) => this.press(event);
    root.onmousemove = root.onmouseleave = (event) => {
      const [term, words] = explainedAt(event) ?? [];
      if (this.meaning.firstChild?.textContent === term) return;
      this.meaning.replaceChildren(...(term ? [el("b", "", term), ` ${words}`] : []));
    };
    keepKeysIn(root);
    return root;
  }

  /**
   * @param {Overview} overview
   * @param {number | null} step
   * @param {string | null} filter
   */
  load(overview, step, filter) {
    const outer = this.inside.forget()?.overview ?? this.overview;
    if (overview.pinned && !outer?.pinned) this.panes[1].name = "comparison";
    this.open(overview, cachedAsk(this.host, overview), step, filter);
  }

  /**
   * Shows a run, or the inside of a step.
   * @param {Overview} overview
   * @param {Ask} ask
   * @param {number | null} step
   * @param {string | null} filter
   */
  open(overview, ask, step, filter) {
    Object.assign(this, { overview, ask, moment: null });
    this.queue = latestOnly();
    this.moves = Promise.resolve();
    const symbols = [...overview.functions, ...overview.others];
    this.labels = new Map(
      symbols.flatMap(([name, label]) => (name === label ? [] : [[name, label]])),
    );
    this.names.hidden = !this.labels.size;
    this.selection.leaveRun();
    this.tray.replaceChildren();
    this.skip.hidden = !overview.canSkip;
    for (const each of this.copies) each.hidden = !overview.hasScripts;
    for (const pane of this.panes) pane.reset(overview);
    Object.assign(this, { step, anchor: step, hasRemarks: !overview.live, remarked: new Map() });
    this.list.opened.clear();
    this.filters.choices.filter = filter;
    this.filters.load(overview);
    this.relist();
    this.render(true);
    if (!this.search.results.hidden) this.search.update();
  }

  /**
   * Follows a choice that was made in Python.
   * @param {number | null} step
   * @param {string | null} filter
   */
  follow(step, filter) {
    const shown = this.inside.outer ?? this;
    if (!this.overview || (step === shown.step && filter === shown.filter)) return;
    this.inside.leave();
    const isRefiltered = filter !== this.filter;
    Object.assign(this, { step, anchor: step });
    this.filters.choices.filter = filter;
    if (isRefiltered) {
      this.selection.leaveFunction();
      this.relist();
    }
    this.render(true);
  }

  /**
   * Changes the filters. The selection goes to the nearest step that they list.
   * @param {Partial<Choices>} change
   * @param {number} [from] The step to start looking at.
   */
  async choose(change, from = this.step ?? 0) {
    const { ask } = this;
    if ("filter" in change) this.selection.leaveFunction();
    Object.assign(this.filters.choices, change);
    this.relist();
    if ("folded" in change || change.idle) return;
    if (!this.search.results.hidden) this.search.update();
    const list = this.listed();
    const near = (await list.neighbour(from - 1, 1)) ?? (await list.neighbour(from, -1));
    if (ask === this.ask) this.go(near);
  }

  listed(idle = this.filters.choices.idle) {
    const kind = idle ? "all" : this.hasRemarks ? "remarks" : "changes";
    return pagedList(this.ask, [this.filters.scope, this.filters.choices.pass, kind]);
  }

  /** Shows the list that the filters choose: at once, and again when the remarks have come. */
  async relist() {
    const { ask, filters } = this;
    const list = this.listed();
    const isCurrent = () => this.latest === list;
    this.latest = list;
    filters.show();
    this.list.element.ariaBusy = "true";
    this.list.range = [this.anchor ?? -1, this.step ?? -1];
    // If they cannot be had, the view of the remarks says why.
    const remarked = ask("remarked", filters.scope).catch(() => []);
    const [{ length, folds }, { idle }, points, remarks] = await Promise.all([
      list.outline(),
      this.listed(false).outline(),
      list.chart(),
      this.hasRemarks ? remarked : [],
    ]);
    if (!isCurrent()) return;
    const canFold = folds.length > 0 && folds[0][1] < length && filters.choices.filter === null;
    const isFolded = canFold && (filters.choices.folded ?? length > LONG_LIST);
    this.remarked = new Map(remarks);
    this.chart.show(points);
    filters.describeList(idle, canFold ? isFolded : null);
    await this.list.show(list, this.remarked, isFolded);
    if (this.hasRemarks) {
      if (isCurrent()) this.list.element.ariaBusy = "false";
      if (this.remarked.has(this.step ?? -1)) this.render();
      return;
    }
    await remarked;
    if (!isCurrent()) return;
    this.hasRemarks = true;
    this.relist();
  }

  /**
   * @param {number | null} step
   * @param {boolean} extend
   */
  go(step, extend = false) {
    this.step = step;
    this.selection.aside = null;
    // An exported page holds the diff of each step, not of each pair.
    if (!extend || !this.overview?.live || this.anchor === null) this.anchor = step;
    if (!this.inside.outer) this.host.selected(step, this.anchor, this.filter);
    this.render();
  }

  /**
   * Goes to a step that a link names, and lets go of the filters that would hide it.
   * @param {number} step
   * @param {string} [owner] A function to show there.
   */
  async reveal(step, owner) {
    const { ask, filter, filters } = this;
    const given = filter && (await pagedList(ask, [filter, null, "all"]).neighbour(step - 1, 1));
    if (ask !== this.ask) return;
    filters.choices.filter = owner ?? (given === step ? filter : null);
    if (this.filter !== filter) this.relist();
    this.go(step);
    this.render(true);
  }

  /**
   * Goes to the next step in the list or the previous one. Moves wait their turn, so none is lost.
   * @param {1 | -1} direction
   * @param {boolean} extend
   * @param {number} [from]
   */
  move(direction, extend = false, from = undefined) {
    this.moves = this.moves.then(async () => {
      const next = await this.listed().neighbour(from ?? this.step ?? -1, direction);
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
    if (target instanceof HTMLSelectElement || takesText(target)) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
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
      "/": () => {
        this.showList?.(true);
        this.search.box.focus();
      },
      x: () => {
        if (this.skip.disabled) this.legend.replaceChildren(this.skip.title);
        else if (!this.skip.hidden) this.skip.click();
      },
      Enter: () => this.inside.enter(),
      Escape: () => {
        if (!this.tray.firstChild) this.inside.leave();
        this.tray.replaceChildren();
        this.selection.choose(null, {});
      },
    };
    const isPressed =
      key === "Enter" && target instanceof Element && target.matches("button, input");
    if (!Object.hasOwn(acts, key) || isPressed) return;
    event.preventDefault();
    acts[key]();
  }

  /**
   * Says that the kernel does not answer, or with "" that it does.
   * @param {string} words
   */
  warn(words) {
    const shown = this.moment?.step?.number;
    const lag =
      shown !== undefined && shown !== this.step ? ` The panes still show step ${shown}.` : "";
    this.warning.textContent = words && words + lag;
    this.element.classList.toggle("px-behind", Boolean(words && lag));
  }

  /**
   * @param {StepRange} moment
   * @param {Overview} overview
   * @returns {Stage}
   */
  stage(moment, overview) {
    const { ask, filter, selection, remarked, labels } = this;
    return {
      ...{ ask, overview, moment, filter, selection, remarked },
      scope: this.filters.scope,
      pass: this.filters.choices.pass,
      labels: this.showsSymbols ? new Map() : labels,
      showsSymbols: this.showsSymbols && labels.size > 0,
      labelOf: (name) => labels.get(name) ?? name,
      go: (step, owner) => this.reveal(step, owner),
      showAside: (aside) => {
        selection.choose(null, { aside });
        if (this.panes.some((pane) => !pane.element.hidden && pane.name === "diff")) return;
        this.panes.find((pane) => pane.name !== "comparison")?.open("diff");
      },
      showInstruction: (instruction, place = 0) => {
        selection.choose(null, { instruction, place });
        this.openBeside("ir", ["remarks", "facts"]);
      },
      showSource: (place) => {
        selection.choose(null, { place });
        if (!this.panes.some((pane) => pane.showsSource)) this.openBeside("source", ["remarks"]);
      },
    };
  }

  /**
   * Has a pane show a view, unless one does.
   * @param {string} name
   * @param {string[]} kept The views that must not give way to it.
   */
  openBeside(name, kept) {
    const panes = this.panes.filter((pane) => !pane.element.hidden);
    if (panes.some((pane) => pane.name === name)) return;
    panes.findLast((pane) => !kept.includes(pane.name))?.open(name);
  }

  /**
   * Lets go of the filters that would keep this step out of the list.
   * @param {StepRange} moment
   */
  widenFor({ step }) {
    const { choices, scope } = this.filters;
    const isOtherPass = step && choices.pass !== null && choices.pass !== step.name;
    const isLibrary = step && !step.mine && scope !== null && choices.filter === null;
    if (isOtherPass) choices.pass = null;
    if (isLibrary) choices.library = true;
    if (isOtherPass || isLibrary) this.relist();
  }

  /** @param {boolean} isFromOutside Whether the step was chosen elsewhere than in the list. */
  render(isFromOutside = false) {
    const { step, anchor, filter, overview } = this;
    if (!overview) return;
    this.list.select(anchor ?? -1, step ?? -1);
    this.chart.select(step ?? -1);
    const [first, last] =
      step === null ? [null, null] : [anchor ?? step, step].sort((a, b) => a - b);
    this.queue(async (isStale) => {
      const moment = await this.ask("moment", first, last, filter);
      if (isFromOutside && step === this.step) this.widenFor(moment);
      this.selection.carryTo(moment.focus);
      await this.placeSelection(moment);
      if (isStale()) return;
      this.moment = moment;
      this.about.replaceChildren(...describe(moment, overview, this.remarked.get(step ?? -1) ?? 0));
      offerSkip(this.skip, moment, overview);
      this.inside.offer(moment, overview);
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
      const next = await this.listed().neighbour(step, direction);
      for (const pane of next === null ? [] : this.panes) {
        const moment = await this.ask("moment", next, next, this.filter);
        if (this.step !== step) return;
        await pane.fetchAhead(this.stage(moment, overview));
      }
    }
  }

  /**
   * Finds the selected block among its function's blocks at this step, and writes the legend.
   * @param {StepRange} moment
   */
  async placeSelection({ now, after, focus }) {
    const { selection } = this;
    const owner = selection.block?.owner ?? focus;
    const canAskForBlocks =
      !selection.isEmpty && owner !== null && (owner === focus || this.overview?.live);
    selection.assignRoles(
      canAskForBlocks ? await this.ask("flow", owner === focus ? now : after, owner) : [],
    );
    const parts = selection.legend().map(([role, text]) => el("span", `key ${role}`, text));
    this.legend.replaceChildren(...(parts.length ? parts : [keysHelp(this.overview)]));
  }

  /** @param {Element | null} origin */
  async markSelection(origin) {
    if (this.moment) await this.placeSelection(this.moment);
    for (const pane of this.panes) pane.followSelection(origin);
  }
}
