// The viewer's last line: the meaning of the word under the pointer, and what is selected.

import { checkbox, el } from "./dom.js";
import { glossaryEntryAt } from "./glossary.js";
import { keysHelp } from "./keys.js";

/** @import { App } from "./app.js" */

/** The glossary's line, the legend, and the switch between source names and symbols. */
export class Footer {
  /**
   * Builds an empty footer.
   * @param {App} app
   */
  constructor(app) {
    this.app = app;
    this.legend = el("div", "legend");
    this.glossaryLine = el("div", "meaning");
    this.sourceNamesSwitch = checkbox("Source names", true, (isOn) => {
      app.showsSymbols = !isOn;
      app.renderer.render();
    });
    this.element = el("div", "foot", this.glossaryLine, this.legend, this.sourceNamesSwitch);
  }

  /**
   * Writes the meaning of the IR word under the pointer, or clears it.
   * @param {MouseEvent} event
   */
  explainWordAt(event) {
    const [term, meaning] = glossaryEntryAt(event) ?? [];
    if (this.glossaryLine.firstChild?.textContent === term) return;
    if (term) this.glossaryLine.replaceChildren(el("b", "", term), ` ${meaning}`);
    else this.glossaryLine.replaceChildren();
  }

  /** Says what is selected or, if nothing is, which keys there are. */
  describeSelection() {
    const { selection, overview, isWholeRun } = this.app;
    const parts = selection.legend().map(([role, text]) => el("span", `key ${role}`, text));
    this.legend.replaceChildren(...(parts.length ? parts : [keysHelp(overview, isWholeRun)]));
  }
}
