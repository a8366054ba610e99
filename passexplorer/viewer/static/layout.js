// Where the viewer's parts are, and which of them there is room for.

import { button, el, iconButton } from "./dom.js";
import { fullScreenButton } from "./fit.js";

/** @import { App } from "./app.js" */

// The pixels that a view takes for lines of 60 characters, and the least that the list takes.
const VIEW_WIDTH = 490;
const LIST_WIDTH = 215;
const TWO_VIEWS_ICON = "M1.5 2.5h13v11h-13zM8 2.5v11";

/** @typedef {{list?: boolean, bothViews?: boolean}} LayoutChoices What the user has shown or hidden. */

/**
 * The viewer's header, list, panes and footer. Beside an open panel of the Explorer, the list and the
 * second view give way, so that one view keeps its width. The user's own choice always wins.
 */
export class Layout {
  /**
   * Puts the viewer's parts in place.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    /** @type {{alone: LayoutChoices, besidePanel: LayoutChoices}} */
    this.choices = { alone: {}, besidePanel: {} };
    const { search, filters, chart, list, panes } = app;
    const sideParts = [search.box, filters.element, chart.element, list.element];
    sideParts.push(app.story.element, search.results);
    this.side = el("div", "side", ...sideParts);
    this.listButton = button("List", "Show or hide the list of steps", () =>
      this.overrule({ list: Boolean(this.side.hidden) }),
    );
    this.viewsButton = iconButton("Two views", TWO_VIEWS_ICON, () =>
      this.overrule({ bothViews: !panes.showsBoth }),
    );
    const middle = el("div", "middle", this.side, el("div", "main", panes.element));
    const head = this.buildHeader();
    const bars = [app.inside.bar, panes.trail.element, app.warning, app.tray];
    this.element = el("div", "viewer", head, ...bars, middle, app.footer.element);
    this.arrange();
    // Not from the observer itself, which must not resize what other observers watch.
    new ResizeObserver(() => requestAnimationFrame(() => this.arrange())).observe(this.element);
  }

  /** Returns the top bar: the stepping buttons, the step's description, and the other buttons. */
  buildHeader() {
    const { app } = this;
    const previous = button("‹", "Previous step in the list (↑)", () => app.move(-1));
    const next = button("›", "Next step in the list (↓)", () => app.move(1));
    previous.ariaLabel = "Previous step";
    next.ariaLabel = "Next step";
    return el(
      "div",
      "head",
      el("span", "tools", this.listButton, app.wholeRunButton, previous, next),
      app.description,
      el("span", "tools for-steps", app.verdicts.button, app.inside.button, app.skipButton),
      el("span", "tools for-run", ...app.scriptButtons),
      el("span", "tools", this.viewsButton, fullScreenButton()),
    );
  }

  /** Whether one of the Explorer's panels is open beside the viewer. */
  get isBesidePanel() {
    return this.element.closest(".px-has-panel") !== null;
  }

  /** What the user has shown or hidden, with a panel open or with none, as is now the case. */
  get currentChoices() {
    return this.choices[this.isBesidePanel ? "besidePanel" : "alone"];
  }

  /**
   * Shows or hides the list or the second view, whatever room there is.
   * @param {LayoutChoices} choices
   */
  overrule(choices) {
    Object.assign(this.currentChoices, choices);
    this.arrange();
  }

  /** Shows the list and the second view if the user wants them, or else if they fit. */
  arrange() {
    const { app, currentChoices, isBesidePanel } = this;
    const width = this.element.clientWidth;
    const showsList = currentChoices.list ?? (!isBesidePanel || width >= LIST_WIDTH + VIEW_WIDTH);
    const wasHidden = this.side.hidden;
    this.side.hidden = !showsList;
    if (wasHidden && showsList) app.markStepsInList();
    const needsRoom = isBesidePanel || app.verdicts.isInFront;
    const fitsBoth = !needsRoom || width - this.side.offsetWidth >= 2 * VIEW_WIDTH;
    app.panes.showBoth(currentChoices.bothViews ?? fitsBoth);
    this.listButton.ariaPressed = `${showsList}`;
    this.viewsButton.ariaPressed = `${app.panes.showsBoth}`;
  }
}
