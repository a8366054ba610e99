// The assembly of the whole module, scrolled to the function.

import { codeBox, codeLine, steady } from "./code.js";
import { el, saying } from "./dom.js";
import { assemblyTokens } from "./tokens.js";

/** @import { View } from "./types.js" */

const CYCLES_HELP =
  "llvm-mca's estimate, if every block of the loop ran, every load hit the cache and every branch was foreseen";

/** @type {View<"assembly">} */
export const assemblyView = {
  label: "Assembly",
  switches: {},
  needsBackEnd: true,
  doing: "Reading the assembly",
  question: () => ["assembly"],
  choices({ overview, options, set }) {
    const box = el("input", "search cpu");
    const title = "The CPU for which to estimate each loop's cycles, as in znver4";
    Object.assign(box, {
      placeholder: "CPU for cycles",
      ariaLabel: "CPU",
      title,
      value: options.cpu ?? "",
    });
    box.onchange = () => set("cpu", box.value.trim());
    return overview.live ? [box] : [];
  },
  subject: ({ moment, options, memory }) => `${moment.focus} ${options.cpu} ${memory.estimated}`,
  show(scene, lines) {
    if (!lines?.length) return saying("This run did not reach assembly.");
    const {
      moment: { focus },
      overview,
      options,
      memory,
    } = scene;
    // Mach-O puts an underscore before every name.
    const labels = ["", "_", ".L"].flatMap((mark) => [`${mark}${focus}:`, `"${mark}${focus}":`]);
    const start = lines.findIndex(([text]) => labels.some((label) => text.startsWith(label)));
    // The code is shown at once, and again when the estimates have come.
    const wanted = `${overview.run} ${focus} ${options.cpu}`;
    const { loops = [], problem = "" } = memory.estimated === wanted ? memory.estimates : {};
    const more =
      memory.estimated === wanted || !overview.live || !focus || start < 0
        ? undefined
        : scene
            .ask("cycles", focus, options.cpu || null)
            .then(
              (own) => ({ loops: own }),
              ({ message }) => ({ problem: `No cycles: ${message}` }),
            )
            .then((estimates) => Object.assign(memory, { estimates, estimated: wanted }));
    /** @type {Map<number, string>} */
    const cycles = new Map(loops);
    const rows = lines.map((line, at) => ({
      lines: [line],
      build() {
        const element = codeLine(line, null, assemblyTokens(line[0]));
        if (!cycles.has(at)) return element;
        const estimate = el("div", "cycles", cycles.get(at) ?? "");
        estimate.title = CYCLES_HELP;
        return el("div", "", estimate, element);
      },
    }));
    const note = start < 0 && focus ? `${scene.labelOf(focus)} is not in the assembly.` : problem;
    const box = codeBox(scene, rows, "unwrapped numbered", Math.max(start, 0));
    return { ...steady(scene, box, focus), note, more };
  },
};
