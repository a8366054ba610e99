// The folders, files and functions of a project as a tree, with the area that each has in the map.

import { formatDuration } from "./dom.js";

/** @import { FoundRows, MapMeasure, ProjectSpot, ProjectSummary, TableRow } from "./protocol.js" */

/**
 * @typedef {object} MapNode
 * @property {"folder" | "file" | "function" | "rest"} kind A "rest" is a part that has no name.
 * @property {string} label
 * @property {string} path Its own scope, if it is a folder or a file; or else the one that it is in.
 * @property {number} area
 * @property {number} value The number that is written on it.
 * @property {MapNode[]} children The largest first.
 * @property {boolean} [hasFailed] Whether it is a file that did not compile.
 * @property {ProjectSpot} [spot] What a click on a function opens.
 */

const BYTE_UNITS = /** @type {const} */ ([
  [1e9, "GB"],
  [1e6, "MB"],
  [1e3, "kB"],
]);
// What is left of a file after its parts may be an error of rounding, up to this share of it.
const LEAST_REST = 1e-6;

/**
 * Returns an amount of a measure in a unit that suits it, such as "12.3 kB" or "+40 B".
 * @param {MapMeasure} measure
 * @param {number} value
 */
export function formatAmount({ kind }, value) {
  if (kind === "duration") return formatDuration(value);
  const size = Math.abs(value);
  const [unit, name] = BYTE_UNITS.find(([least]) => size >= least) ?? [1, "B"];
  const text = `${(size / unit).toFixed(unit === 1 ? 0 : 1)} ${name}`;
  if (kind !== "change" || value === 0) return text;
  return `${value > 0 ? "+" : "−"}${text}`;
}

/**
 * Returns whether a file, or a folder, is in a scope.
 * @param {string} path
 * @param {string} scope
 */
export const isInScope = (path, scope) => !scope || path === scope || path.startsWith(`${scope}/`);

/**
 * Returns what a row opens, if it has a link.
 * @param {TableRow} row
 * @returns {ProjectSpot | undefined}
 */
export const spotOf = ({ link }) => /** @type {any} */ (link?.given?.[0]);

/**
 * Adds up a folder's area and sorts its children. One that holds only a folder takes its place.
 * @param {MapNode} node
 * @returns {MapNode}
 */
function finishFolder(node) {
  if (node.kind !== "folder") return node;
  node.children = node.children.map(finishFolder).sort((a, b) => b.area - a.area);
  node.area = node.children.reduce((sum, { area }) => sum + area, 0);
  node.value = node.children.reduce((sum, { value }) => sum + value, 0);
  const [only] = node.children;
  const holdsOnlyFolder = node.path && node.children.length === 1 && only.kind === "folder";
  return holdsOnlyFolder ? { ...only, label: `${node.label}/${only.label}` } : node;
}

/**
 * Returns the tree of a project's folders and files.
 * @param {ProjectSummary} summary
 * @param {number} measure An index of the summary's measures.
 */
export function fileTree({ files }, measure) {
  /** @type {MapNode} */
  const root = { kind: "folder", label: "All files", path: "", area: 0, value: 0, children: [] };
  const folders = new Map([["", root]]);
  /** @type {(path: string, kind: MapNode["kind"]) => MapNode} */
  const addNode = (path, kind) => {
    // What tells two compiles of one source apart is in brackets, and may be a path.
    const cut = Math.max(path.replace(/ \([^()]*\)$/, "").lastIndexOf("/"), 0);
    const parentPath = path.slice(0, cut);
    const parent = folders.get(parentPath) ?? addNode(parentPath, "folder");
    const label = cut ? path.slice(cut + 1) : path;
    const node = { kind, label, path, area: 0, value: 0, children: [] };
    parent.children.push(node);
    if (kind === "folder") folders.set(path, node);
    return node;
  };
  for (const [name, areas, values, , hasFailed] of files) {
    Object.assign(addNode(name, "file"), {
      area: areas[measure],
      value: values[measure],
      hasFailed,
    });
  }
  return finishFolder(root);
}

/**
 * Returns the nodes from the root down to a scope, or as far towards it as the tree goes.
 * @param {MapNode} root
 * @param {string} scope
 * @returns {MapNode[]}
 */
export function nodesDownTo(root, scope) {
  const isOnTheWay = (/** @type {MapNode} */ { path }) =>
    path !== root.path && isInScope(scope, path);
  const next = root.children.find(isOnTheWay);
  return next ? [root, ...nodesDownTo(next, scope)] : [root];
}

/**
 * Returns a node for each row of a table of functions, by the name of its file.
 * @param {FoundRows["table"]} table
 * @param {MapMeasure} measure
 */
function functionNodes({ columns, rows }, measure) {
  const indexOf = (/** @type {string} */ name) => columns.findIndex(({ title }) => title === name);
  const [fileColumn, valueColumn] = [indexOf("file"), indexOf(measure.column)];
  /** @type {Map<string, MapNode[]>} */
  const byFile = new Map();
  for (const row of rows) {
    const { cells } = row;
    const path = `${cells[fileColumn]}`;
    const value = Number(cells[valueColumn] ?? 0);
    const nodes = byFile.get(path) ?? [];
    byFile.set(path, nodes);
    const label = `${cells[0]}`;
    const spot = spotOf(row);
    nodes.push({ kind: "function", label, path, area: Math.abs(value), value, children: [], spot });
  }
  return byFile;
}

/**
 * Gives each file below a node its functions, and a part for the area that those leave.
 * @param {MapNode} top
 * @param {ProjectSummary} summary
 * @param {MapMeasure} measure
 * @param {FoundRows} largest The largest functions below the node.
 */
export function addFunctions(top, summary, measure, largest) {
  const byFile = functionNodes(largest.table, measure);
  const isTime = measure.kind === "duration";
  const frontEnds = new Map(summary.files.map(([name, , , seconds]) => [name, seconds]));
  let restLabel = isTime ? "whole-file work" : "other code";
  if (largest.total > largest.table.rows.length) {
    restLabel = isTime ? "whole-file work and quicker functions" : "smaller functions";
  }
  const fill = (/** @type {MapNode} */ node) => {
    if (node.kind === "folder") return node.children.forEach(fill);
    const parts = byFile.get(node.path) ?? [];
    /** @type {(label: string, area: number, value: number) => void} */
    const addRest = (label, area, value) => {
      if (area <= node.area * LEAST_REST) return;
      parts.push({ kind: "rest", label, path: node.path, area, value, children: [] });
    };
    const frontEnd = frontEnds.get(node.path) ?? 0;
    if (isTime) addRest("front end", frontEnd, frontEnd);
    const left = (/** @type {"area" | "value"} */ key) =>
      parts.reduce((rest, part) => rest - part[key], node[key]);
    addRest(node.hasFailed ? "failed to compile" : restLabel, left("area"), left("value"));
    node.children = parts.sort((a, b) => b.area - a.area);
  };
  fill(top);
}
