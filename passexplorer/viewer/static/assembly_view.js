// The assembly of the whole module, scrolled to the function.

import { codeBox, codeLine, keepScrollPosition } from "./code.js";
import { el, messageView } from "./dom.js";
import { assemblyTokens } from "./tokens.js";

/** @import { Scene, View } from "./types.js" */

const CYCLES_HELP =
  "llvm-mca's estimate. It assumes that every block of the loop runs, every load hits the cache and every branch is predicted. For the real time, use Measure in the Explorer's Ask panel, or px.benchmark.";

/**
 * Returns the loops' cycle estimates that the view has for this function and CPU. If it has none
 * yet, it asks for them, and `more` settles when they have come.
 * @param {Scene} scene
 * @param {boolean} isInAssembly Whether the function has any assembly.
 * @returns {{loops?: [number, string][], problem?: string, more?: Promise<void>}}
 */
function cycleEstimates({ ask, overview, options, memory, stepRange: { focus } }, isInAssembly) {
  const key = `${overview.run} ${focus} ${options.cpu}`;
  if (memory.estimatesKey === key) return memory.estimates;
  if (!overview.live || !focus || !isInAssembly) return {};
  const more = ask("cycles", focus, options.cpu || null)
    .then(
      (loops) => ({ loops }),
      ({ message }) => ({ problem: `No cycles: ${message}` }),
    )
    .then((estimates) => {
      memory.estimates = estimates;
      memory.estimatesKey = key;
    });
  return { more };
}

/**
 * The Assembly view: the module's assembly, with an estimate of each loop's cycles.
 * @type {View<"assembly">}
 */
export const assemblyView = {
  label: "Assembly",
  switches: {},
  needsBackEnd: true,
  probe: "assembly",
  doing: "Reading the assembly",
  question: () => ["assembly"],
  choices({ overview, options, set }) {
    const box = el("input", "search cpu");
    box.placeholder = "Estimate loop speed on CPU…";
    box.ariaLabel = "CPU";
    box.title = "The CPU for which to estimate each loop's cycles, such as znver4";
    box.value = options.cpu ?? "";
    box.onchange = () => set("cpu", box.value.trim());
    return overview.live ? [box] : [];
  },
  subject: ({ stepRange, options, memory }) =>
    `${stepRange.focus} ${options.cpu} ${memory.estimatesKey}`,
  show(scene, lines) {
    if (!lines?.length) return messageView(scene.overview.whyNot.assembly ?? "It is empty.");
    const { focus } = scene.stepRange;
    // Mach-O puts an underscore before every name.
    const labels = ["", "_", ".L"].flatMap((prefix) => [
      `${prefix}${focus}:`,
      `"${prefix}${focus}":`,
    ]);
    const start = lines.findIndex(([text]) => labels.some((label) => text.startsWith(label)));
    // The code is shown at once, and again when the estimates have come.
    const { loops = [], problem = "", more } = cycleEstimates(scene, start >= 0);
    /** @type {Map<number, string>} */
    const cycles = new Map(loops);
    const rows = lines.map((line, index) => ({
      lines: [line],
      build() {
        const element = codeLine(line, null, assemblyTokens(line[0]));
        if (!cycles.has(index)) return element;
        const estimate = el("div", "cycles", cycles.get(index) ?? "");
        estimate.title = CYCLES_HELP;
        return el("div", "", estimate, element);
      },
    }));
    const note = start < 0 && focus ? `${scene.labelOf(focus)} is not in the assembly.` : problem;
    const box = codeBox(scene, rows, "unwrapped numbered", Math.max(start, 0));
    return { ...keepScrollPosition(scene, box, focus), note, more };
  },
};
