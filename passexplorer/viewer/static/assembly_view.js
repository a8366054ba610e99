// The assembly of the whole module, scrolled to the function.

import { codeBox, codeLine, steady } from "./code.js";
import { saying } from "./dom.js";
import { assemblyTokens } from "./tokens.js";

/** @import { View } from "./types.js" */

/** @type {View<"assembly">} */
export const assemblyView = {
  label: "Assembly",
  switches: {},
  needsBackEnd: true,
  doing: "Reading the assembly",
  question: () => ["assembly"],
  subject: ({ moment }) => `${moment.focus}`,
  show(scene, lines) {
    if (!lines?.length) return saying("This run did not reach assembly.");
    const rows = lines.map((line) => ({
      lines: [line],
      build: () => codeLine(line, null, assemblyTokens(line[0])),
    }));
    const { focus } = scene.moment;
    // Mach-O puts an underscore before every name.
    const labels = ["", "_", ".L"].flatMap((mark) => [`${mark}${focus}:`, `"${mark}${focus}":`]);
    const start = lines.findIndex(([text]) => labels.some((label) => text.startsWith(label)));
    const note = start < 0 && focus ? `${scene.labelOf(focus)} is not in the assembly.` : "";
    return { ...steady(scene, codeBox(scene, rows, "unwrapped", Math.max(start, 0)), focus), note };
  },
};
