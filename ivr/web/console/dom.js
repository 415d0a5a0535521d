// Builds and updates elements. Strings only ever become text: the page's policy forbids markup.

const SVG = "http://www.w3.org/2000/svg";

const ICONS = {
  overview: "M4 20V11M10 20V4M16 20v-6M21 20H3",
  calls: "M9 6h12M9 12h12M9 18h12M4 6h.01M4 12h.01M4 18h.01",
  dialogue: "M8 3h8v5H8zM3 16h7v5H3zM14 16h7v5h-7zM12 8v4M6.5 16v-4h11v4",
  person: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM4 21a8 6 0 0 1 16 0",
  phone: "M5 4h4l2 5-2.5 1.5a11 11 0 0 0 5 5L15 13l5 2v4l-1 1A16 16 0 0 1 4 5z",
  voice: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5 11a7 7 0 0 0 14 0M12 18v3",
  keys: "M6 5h.01M12 5h.01M18 5h.01M6 11h.01M12 11h.01M18 11h.01M6 17h.01M12 17h.01M18 17h.01",
  none: "M6 12h12",
  flag: "M5 21V4h13l-3 4.5 3 4.5H5",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  unlock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 7.5-2",
  forward: "M4 12h16M14 6l6 6-6 6",
  audit: "M6 3h9l4 4v14H6zM9.5 11h6M9.5 15h6",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  back: "M20 12H4M10 6l-6 6 6 6",
};

const EVENTS = ["onclick", "onchange", "oninput", "onsubmit"];

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("a.button", { href, onclick }, "text", child)`. Children that are null or false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (value === null || value === undefined || value === false) continue;
    if (EVENTS.includes(name)) element[name] = value;
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/**
 * Makes an element's children like the given ones, and changes only what differs, so that scroll,
 * focus, selection and typed text stay. Nodes correspond by `data-key`, or else by class and order.
 */
export function patch(element, ...children) {
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  const shown = Map.groupBy(element.childNodes, identity);
  const kept = wanted.map((node) => shown.get(identity(node))?.shift());
  [...shown.values()].flat().forEach((node) => node.remove());
  let place = element.firstChild;
  wanted.forEach((node, index) => {
    if (kept[index]) assimilate(kept[index], node);
    if (kept[index] && kept[index] === place) place = place.nextSibling;
    else element.insertBefore(kept[index] ?? node, place);
  });
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.classList ?? ""}`;

function assimilate(shown, wanted) {
  if (shown instanceof Text) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // The reader opens and closes a <details>, and the page's policy forbids a style attribute.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (name === "style") shown.style.cssText = wanted.style.cssText;
    else if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  for (const name of EVENTS) shown[name] = wanted[name];
  patch(shown, [...wanted.childNodes]);
}

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon", `icon-${name}`);
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}
