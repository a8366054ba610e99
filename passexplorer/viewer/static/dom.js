// Builds elements. Text only ever becomes text nodes, never markup.

/**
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
 * @param {string} label
 * @param {string} tip
 * @param {() => void} act
 */
export function button(label, tip, act) {
  const element = el("button", "button", label);
  element.title = tip;
  element.onclick = act;
  return element;
}

/**
 * @param {string} label
 * @param {boolean} on
 * @param {(on: boolean) => void} act
 */
export function checkbox(label, on, act) {
  const box = el("input");
  box.type = "checkbox";
  box.checked = on;
  box.onchange = () => act(box.checked);
  return el("label", "check", box, label);
}

/**
 * @param {string} label
 * @param {[string, string][]} choices The value and the text of each.
 * @param {string} value
 * @param {(value: string) => void} act
 */
export function menu(label, choices, value, act) {
  const element = el("select", "menu");
  element.ariaLabel = element.title = label;
  for (const [own, text] of choices) element.add(new Option(text, own));
  element.value = value;
  let isByPointer = false;
  element.onpointerdown = element.onkeydown = (/** @type {Event} */ { type }) => {
    isByPointer = type === "pointerdown";
  };
  element.onchange = () => {
    // Whoever picks with the pointer expects the next arrow key to step, and not to pick again.
    const viewer = element.closest(".px-viewer");
    if (isByPointer && viewer instanceof HTMLElement) viewer.focus({ preventScroll: true });
    act(element.value);
  };
  return element;
}

/**
 * A view that is only a sentence.
 * @param {string} text
 */
export function saying(text) {
  return { element: el("div", "empty", text) };
}

/**
 * @param {string} name
 * @param {string} type
 * @param {string} text
 */
export function save(name, type, text) {
  const link = el("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = name.replace(/[^\w.-]+/g, "_").slice(-100);
  link.click();
  URL.revokeObjectURL(link.href);
}

/**
 * Scrolls one box, and not the page as scrollIntoView would.
 * @param {HTMLElement} box
 * @param {Element} target
 */
export function reveal(box, target) {
  const outer = box.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - outer.height / 4;
  }
}

/** @param {number | null} seconds A log has none. */
export function duration(seconds) {
  if (seconds === null) return "";
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  if (seconds >= 1e-3) return `${(seconds * 1e3).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  return `${Math.round(seconds * 1e6)} µs`;
}
