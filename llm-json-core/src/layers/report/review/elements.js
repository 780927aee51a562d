// Others' text enters the page only through these functions, and so only as text.

/** @type {(text: string) => string} Spells out the characters that would hide or reorder their neighbours. */
const visible = (text) =>
  text.replace(/[^\P{Cc}\n\r\t]|[\u2028-\u202e\u2066-\u2069]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => any} */
function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

/** @type {(className: string, action: () => void, ...children: (Node | string)[]) => HTMLButtonElement} */
function button(className, action, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick: () => action() });
}

/** @type {(labels: string[], chosen: number, name: string) => HTMLSelectElement} */
function select(labels, chosen, name) {
  const node = element("select", "", ...labels.map((label) => element("option", "", label)));
  return Object.assign(node, { selectedIndex: chosen, ariaLabel: name });
}

/** @type {(id: string, ...children: (Node | string)[]) => void} */
function show(id, ...children) {
  $(id).replaceChildren(...element("div", "", ...children).childNodes);
}
