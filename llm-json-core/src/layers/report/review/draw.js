// Shows one field at a time, and a few rows of the queue around it, so that the number of runs
// costs nothing to draw. Others' text enters the page only through `element` and `show`.

const QUEUE_ROWS = 15;

const $ = (id) => document.getElementById(id);
if (!JSON.rawJSON) {
  $("review").textContent = "Reviewing needs a newer browser: this one lacks JSON.rawJSON, and would round long numbers.";
  throw new Error("JSON.rawJSON is missing");
}
const { runs, left_out: leftOut } = JSON.parse($("review-data").textContent);

const itemsOf = (run) => run.fields.map((field) => ({ run, field }));
const worstFirst = ({ field: a }, { field: b }) =>
  b.weight - a.weight || (a.probability ?? 1) - (b.probability ?? 1);
const tabs = {
  doubts: {
    title: "Doubts",
    about: "The fields in doubt, worst first." +
      (leftOut ? ` ${leftOut.toLocaleString("en")} runs with milder doubts did not fit on this page.` : ""),
    items: runs.flatMap(itemsOf).filter(({ field }) => field.doubt !== null).sort(worstFirst),
  },
  "spot-checks": {
    title: "Spot checks",
    about: "Every field of runs drawn at random. Only these can tell how often a field is wrong though not in doubt.",
    // A key is a hash, so any first part of this order is a fair sample too.
    items: runs.filter((run) => run.is_sampled).sort((a, b) => (a.key < b.key ? -1 : 1)).flatMap(itemsOf),
  },
};

let tab = tabs.doubts.items.length > 0 ? "doubts" : "spot-checks";
let queue = [];
let at = 0;

/** Spells out the characters that would hide or reorder their neighbours. */
const visible = (text) =>
  text.replace(/[^\P{Cc}\n\r\t]|[\u2028-\u202e\u2066-\u2069]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

function show(id, text, className = "") {
  Object.assign($(id), { textContent: visible(text), className });
}

const nameOf = (run) => run.id ?? run.key.slice(0, 8);
const titleOf = ({ path }) => path || "the whole answer";

function drawQueue() {
  const first = Math.max(0, Math.min(at - 3, queue.length - QUEUE_ROWS));
  const rows = queue.slice(first, first + QUEUE_ROWS).map(({ run, field }, row) => {
    const sign = !isDecided(run, field) ? "" : run.decided.get(field.path) === ACCEPTED ? "✓" : "✎";
    const line = element("li", "", element("b", "good", sign), titleOf(field), " ", element("small", "", nameOf(run)));
    if (first + row === at) line.setAttribute("aria-current", "true");
    line.dataset.index = first + row;
    return line;
  });
  $("queue").replaceChildren(...rows);
}

/** A passage's text, cut wherever a mark begins or ends. Marks may overlap. */
function marked(text, marks) {
  const edges = [...new Set([0, text.length, ...marks.flatMap(({ from, to }) => [from, to])])].sort((a, b) => a - b);
  return edges.slice(1).map((to, index) => {
    const piece = text.slice(edges[index], to);
    const over = marks.filter((mark) => mark.from < to && to <= mark.to);
    if (over.length === 0) return piece;
    const mark = element("mark", over.some(({ opinion }) => opinion === 0) ? "own" : "other", piece);
    const ending = over.filter((each) => each.opinion > 0 && each.to === to).map(({ opinion }) => opinion);
    if (ending.length > 0) mark.dataset.opinions = ending.join(",");
    return mark;
  });
}

function drawPassages(run, field) {
  const all = run.passages.map((passage, index) => ({ ...passage, marks: field.marks.filter((mark) => mark.passage === index) }));
  // A value that stands nowhere has no passage of its own, so it gets what is kept of the document.
  const shown = field.marks.length > 0 ? all.filter(({ marks }) => marks.length > 0) : all;
  $("passages").replaceChildren(...shown.flatMap(({ caption, text, marks }) => [
    element("small", "", caption),
    element("pre", "", ...marked(text, marks)),
  ]));
  for (const box of $("passages").querySelectorAll("pre")) {
    const mark = box.querySelector("mark.own") ?? box.querySelector("mark");
    if (mark) box.scrollTop = mark.offsetTop - box.clientHeight / 2;
  }
}

function describeDecision(run, { path }) {
  const [outer, decision] = [overruler(run, path), run.decided.get(path)];
  if (outer !== undefined) return `Settled by the correction of ${titleOf({ path: outer })}.`;
  if (decision === undefined) return "";
  return decision === ACCEPTED ? "Accepted." : `Corrected to ${decision}`;
}

function drawField({ run, field }) {
  show("path", titleOf(field));
  show("run", `${run.label} ${nameOf(run)} · ${at + 1} of ${queue.length}`);
  show("task", run.task);
  show("value", withInnerCorrections(run, field));
  show("decision", describeDecision(run, field), "good");
  if (field.doubt !== null) show("doubt", field.doubt, "bad");
  else show("doubt", field.path === "" ? "Not in doubt. Is anything missing?" : "Not in doubt.");
  $("others").replaceChildren(...field.others.map(({ from, value, is_item: isItem }, index) => {
    const source = element("small", "", isItem ? `an item that only ${from} has` : from);
    const button = element("button", "", element("kbd", "", `${index + 1}`), " ", element("code", "", value), " ", source);
    button.dataset.opinion = index;
    return button;
  }));
  drawPassages(run, field);
}

function draw() {
  for (const [id, { title, items }] of Object.entries(tabs)) {
    const decided = items.filter(({ run, field }) => isDecided(run, field));
    show(id, `${title}: ${decided.length} of ${items.length} decided`);
    $(id).setAttribute("aria-pressed", id === tab);
  }
  show("about", tabs[tab].about);
  $("editor").hidden = true;
  $("field").hidden = queue.length === 0;
  drawQueue();
  if (queue.length > 0) drawField(queue[at]);
}
