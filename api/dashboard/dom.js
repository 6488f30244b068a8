// Elements are only ever built from text nodes, so no name or log can become markup.

/**
 * A function among the attributes listens for the event of that name, and `style` is an object.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, any>} [attributes] or only its classes
 * @param {...Child} children
 */
export function element(tag, attributes = "", ...children) {
  const node = document.createElement(tag);
  const given = typeof attributes === "string" ? { class: attributes || null } : attributes;
  for (const [name, value] of Object.entries(given)) {
    if (typeof value === "function") {
      node.addEventListener(name, value);
    } else if (name === "style") {
      Object.entries(value).forEach(([key, setting]) => node.style.setProperty(key, setting));
    } else if (value !== null && value !== undefined && value !== false) {
      node.setAttribute(name, value === true ? "" : value);
    }
  }
  node.append(...nodesOf(children));
  return node;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodesOf(child) {
  if (Array.isArray(child)) {
    return child.flatMap(nodesOf);
  }
  return child instanceof Node ? [child] : child || child === 0 ? [String(child)] : [];
}

/** @param {Element} node */
const keyOf = (node) =>
  node.getAttribute("data-key") ?? node.getAttribute("href") ?? node.getAttribute("aria-label");

/**
 * Replaces the content, and keeps the keyboard's place and how far tables were scrolled.
 * @param {Element} parent @param {...Child} children
 */
export function fill(parent, ...children) {
  const focused = document.activeElement;
  const key = focused && parent.contains(focused) ? keyOf(focused) : null;
  const scrolled = [...parent.querySelectorAll(".scroll")].map((node) => node.scrollLeft);
  parent.replaceChildren(...nodesOf(children));
  scrolled.forEach((left, i) => left && parent.querySelectorAll(".scroll")[i]?.scrollTo(left, 0));
  if (key) {
    const candidates = /** @type {NodeListOf<HTMLElement>} */ (
      parent.querySelectorAll("a, button, input, [tabindex]")
    );
    [...candidates].find((node) => keyOf(node) === key)?.focus({ preventScroll: true });
  }
}
