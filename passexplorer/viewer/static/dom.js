// Builds elements. Text only ever becomes text nodes, never markup.

/**
 * Returns a new element with these classes and children. Children that are falsy are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes Without their prefix, "px-".
 * @param {...(Node | string | null | false)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, classes = "", ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes.trim().replace(/\S+/g, "px-$&");
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Returns a button with a label and a tooltip.
 * @param {string} label
 * @param {string} tooltip
 * @param {() => void} action
 */
export function button(label, tooltip, action) {
  const element = el("button", "button", label);
  element.title = tooltip;
  element.onclick = action;
  return element;
}

/**
 * Returns a new SVG element with these attributes.
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
export function svgElement(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * Returns a button that shows an icon. Its label is its tooltip, and its name for a screen reader.
 * @param {string} label
 * @param {string} outline The icon's lines, as an SVG path in a square of 16 units.
 * @param {() => void} action
 */
export function iconButton(label, outline, action) {
  const element = button("", label, action);
  const icon = svgElement("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" });
  icon.append(svgElement("path", { d: outline }));
  element.append(icon);
  element.ariaLabel = label;
  element.classList.add("px-icon");
  return element;
}

/**
 * Returns a labelled checkbox, which calls back with its new state.
 * @param {string} label
 * @param {boolean} isOn
 * @param {(isOn: boolean) => void} action
 */
export function checkbox(label, isOn, action) {
  const box = el("input");
  box.type = "checkbox";
  box.checked = isOn;
  box.onchange = () => action(box.checked);
  return el("label", "check", box, label);
}

/**
 * Returns a drop-down menu with `value` chosen, which calls back with each new choice.
 * @param {string} label
 * @param {[string, string][]} choices The value and the text of each.
 * @param {string} value
 * @param {(value: string) => void} action
 */
export function menu(label, choices, value, action) {
  const element = el("select", "menu");
  element.ariaLabel = element.title = label;
  for (const [choiceValue, text] of choices) element.add(new Option(text, choiceValue));
  element.value = value;
  let isByPointer = false;
  element.onpointerdown = element.onkeydown = (/** @type {Event} */ { type }) => {
    isByPointer = type === "pointerdown";
  };
  element.onchange = () => {
    // Whoever picks with the pointer expects the next arrow key to step, and not to pick again.
    const viewer = element.closest(".px-viewer");
    if (isByPointer && viewer instanceof HTMLElement) viewer.focus({ preventScroll: true });
    action(element.value);
  };
  return element;
}

/**
 * Returns a view that shows only a message.
 * @param {string} text
 */
export function messageView(text) {
  return { element: el("div", "empty", text) };
}

/**
 * Has the browser save some text as a file with this name and MIME type.
 * @param {string} name
 * @param {string} type
 * @param {string} text
 */
export function downloadFile(name, type, text) {
  const link = el("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name.replace(/[^\w.-]+/g, "_").slice(-100);
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * Scrolls a box until an element in it is in view. scrollIntoView would scroll the page too.
 * @param {HTMLElement} box
 * @param {Element} target
 */
export function scrollIntoBox(box, target) {
  const outer = box.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 4;
  }
}

/**
 * Returns a time in a unit that suits it, such as "12 ms"; or "" for null.
 * @param {number | null} seconds Null for a log, which has no times.
 */
export function formatDuration(seconds) {
  if (seconds === null) return "";
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  if (seconds >= 1e-3) return `${(seconds * 1e3).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  return `${Math.round(seconds * 1e6)} µs`;
}
