// Shows one question at a time. Only the rows of the list that are in view are drawn, so the number
// of runs costs little.

/** In pixels, as the style sheet has it. */
const ROW_HEIGHT = 48;

/** @type {(run: Run) => Question[]} */
const questionsOf = (run) => run.fields.map((field) => ({ run, field }));
const everyQuestion = runs.flatMap(questionsOf);
const inOrderOfNames = new Intl.Collator("en", { numeric: true }).compare;
/** @type {(a: Question, b: Question) => number} */
const byName = (a, b) => inOrderOfNames(nameOf(a.run), nameOf(b.run));
/** @type {(a: Question, b: Question) => number} */
const worstFirst = (a, b) =>
  b.field.doubt.weight - a.field.doubt.weight ||
  (a.field.doubt.probability ?? 1) - (b.field.doubt.probability ?? 1) ||
  byName(a, b);

/** @type {Record<string, {title: string, about: string, questions: Question[]}>} */
const tabs = {
  doubts: {
    title: "To check",
    about: "These values may be wrong. The most doubtful come first.",
    questions: everyQuestion.filter(({ run, field }) => field.doubt && !run.failure).sort(worstFirst),
  },
  failed: {
    title: "Not read",
    about: "These documents gave no result. Fill each in, or leave it out.",
    questions: everyQuestion.filter(({ run, field }) => run.failure && field.path === "").sort(byName),
  },
  "spot-checks": {
    title: "Spot checks",
    about:
      "Every value of some documents, drawn at random. They show how often a value is wrong though nothing seemed amiss.",
    // A key is a hash, so any first part of this order is a fair sample too.
    questions: everyQuestion.filter(({ run }) => run.is_sampled).sort((a, b) => a.run.key.localeCompare(b.run.key)),
  },
  all: {
    title: "All documents",
    about: "Open any document to change what was read from it.",
    questions: everyQuestion.filter(({ field }) => field.path === "").sort(byName),
  },
};

let tab = Object.keys(tabs).find((id) => tabs[id].questions.length > 0) ?? "all";
/** @type {Question[]} Those of the tab, or of the search. */
let queue = [];
let at = 0;
let searched = "";
/** @type {Run[]} Those whose documents were decided about when they had another answer. */
let readAgain = [];

/** @type {(question: Question) => boolean} Whether it is about what a list or the whole answer lacks. */
function asksWhatIsMissing(question) {
  const { run, field } = question;
  const part = partOf(question);
  if (run.failure || part.json !== undefined) return false;
  return field.doubt ? field.doubt.missing.length > 0 : !part.holder || Boolean(part.items);
}

/** @type {(question: Question) => Part | undefined} The nearest row that it lies in. */
function rowOf(question) {
  const part = partOf(question);
  return [part, ...holdersOf(part)].find(isRemovable);
}

function drawQueue() {
  const first = Math.max(0, Math.floor($("scroller").scrollTop / ROW_HEIGHT) - 2);
  const shown = queue.slice(first, first + Math.ceil($("scroller").clientHeight / ROW_HEIGHT) + 4);
  const rows = shown.map((question, offset) => {
    const { run, field } = question;
    const sign = !isDecided(question) ? "" : run.decided.get(field.path) === ACCEPTED ? "✓" : "✎";
    const lines = field.path === "" ? [nameOf(run), "The whole document"] : [titleOf(partOf(question)), nameOf(run)];
    const row = element(
      "li",
      "",
      element("b", "good", sign),
      element("span", "", lines[0]),
      element("small", "", lines[1]),
    );
    row.style.top = `${(first + offset) * ROW_HEIGHT}px`;
    row.onclick = () => move(first + offset);
    if (first + offset === at) row.ariaCurrent = "true";
    return row;
  });
  show("queue", ...rows);
}

/** Scrolls the list no further than it takes to show the current row and its neighbours. */
function revealInQueue() {
  $("queue").style.height = `${queue.length * ROW_HEIGHT}px`;
  const { scrollTop, clientHeight } = $("scroller");
  const least = (at + 2) * ROW_HEIGHT - clientHeight;
  $("scroller").scrollTop = Math.min(Math.max(scrollTop, least), (at - 1) * ROW_HEIGHT);
}

/**
 * The text, cut wherever a mark begins or ends. Marks may overlap.
 * @type {(text: string, marks: Mark[]) => (Node | string)[]}
 */
function marked(text, marks) {
  const edges = [...new Set([0, text.length, ...marks.flatMap(({ from, to }) => [from, to])])].sort((a, b) => a - b);
  return edges.slice(1).map((to, index) => {
    const piece = text.slice(edges[index], to);
    const over = marks.filter((mark) => mark.from < to && to <= mark.to);
    if (over.length === 0) return piece;
    return element("mark", over.some(({ other }) => other === 0) ? "own" : "other", piece);
  });
}

/** @type {(box: HTMLElement, inner?: HTMLElement) => void} */
function centre(box, inner) {
  box.scrollTop = 0;
  if (inner) box.scrollTop = inner.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
}

/** @type {(question: Question) => void} */
function drawDocument({ run, field }) {
  const all = run.passages.map((passage, index) => ({
    ...passage,
    marks: field.marks.filter((mark) => mark.passage === index),
  }));
  // A value that stands nowhere has no passage of its own, so it gets what is kept of the document.
  const shown = field.marks.length > 0 ? all.filter(({ marks }) => marks.length > 0) : all;
  const boxes = shown.flatMap(({ caption, text, marks }) => [
    element("h4", "", caption),
    element("pre", "", ...marked(text, marks)),
  ]);
  const task = [element("h4", "", "What was asked"), element("p", "task", run.task)];
  show("passages", ...boxes, ...task);
  centre($("passages"), $("passages").querySelector("mark.own") ?? $("passages").querySelector("mark"));
}

/** @type {(question: Question) => (Node | string)[]} */
function decisionView(question) {
  const { run, field } = question;
  const part = partOf(question);
  const outer = overruler(run, part);
  const decision = run.decided.get((outer ?? part).path);
  if (decision === undefined) return [];
  let words = `Corrected. It was: ${wordsOf(givenValue(part))}`;
  if (outer) words = `${titleOf(outer)} was ${decision === REMOVED ? "removed" : "changed as a whole"}.`;
  else if (run.failure) words = decision === ACCEPTED ? "Left out." : "Filled in.";
  else if (decision === REMOVED) words = "Removed.";
  else if (decision === ACCEPTED) words = asksWhatIsMissing({ run, field }) ? "Nothing more is missing." : "Accepted.";
  return [words, " ", button("link", () => restore(outer ?? part), "Take back")];
}

/** @type {(question: Question) => void} */
function drawButtons(question) {
  const { run } = question;
  const part = partOf(question);
  const asksMissing = asksWhatIsMissing(question);
  const isOfInnerValue = editor && editor.part !== part;
  let accept = asksMissing ? "Nothing is missing" : "Accept";
  if (editor) accept = editor.part ? "Accept" : "Add this row";
  show("accept", accept, element("kbd", "", editor ? "Enter" : asksMissing ? "n" : "a"));
  show("remove", run.failure ? "Leave it out" : "Remove this row", element("kbd", "", "r"));
  $("cancel").hidden = !editor;
  $("edit").hidden = Boolean(editor) || asksMissing;
  $("clear").hidden =
    isOfInnerValue || asksMissing || Boolean(run.failure) || (part.json === undefined && !mayBeEmpty(part));
  $("remove").hidden = isOfInnerValue || asksMissing || !(run.failure || rowOf(question));
}

/** @type {(question: Question) => void} */
function drawQuestion(question) {
  const { run, field } = question;
  const part = partOf(question);
  const row = rowOf(question);
  show("name", nameOf(run));
  show("position", `${at + 1} of ${queue.length}`);
  show("title", titleOf(part));
  show("meaning", part.declared?.about ?? "");
  show("ask", run.failure ? "" : asksWhatIsMissing(question) ? "Is anything missing?" : "Is this right?");
  const reasons = run.failure ? [failureInWords(run)] : field.doubt ? reasonsInWords(field.doubt) : [];
  show("reasons", ...reasons.map((reason) => element("li", "", reason)));

  const isSettledOutside = overruler(run, part) !== undefined;
  $("value").className = part.json === undefined || run.failure ? "" : "single";
  if (run.failure && !replaces(run.decided.get(""))) show("value");
  else show("value", isSettledOutside ? element("s", "", wordsOf(givenValue(part))) : partView(run, part));
  show("context", row && row !== part ? `In this row: ${wordsOf(currentValue(run, row))}` : "");
  show("decision", ...decisionView(question));
  show(
    "others",
    ...othersOf(question).map(({ from, json }, index) => {
      const value = parseExactly(json);
      const words = value === null && isRemovable(part) ? "No such row" : wordsOf(value);
      const origin = element("small", "", `Another reading (${from})`);
      return button(
        "",
        () => takeOther(index),
        element("span", "", origin, element("b", "", words)),
        element("kbd", "", `${index + 1}`),
      );
    }),
  );
  $("whole").hidden = !part.holder;
  show("whole-value", $("whole").open && part.holder ? partView(run, run.answer) : "");
  $("no-rules").hidden = typeOfRun(run) !== UNKNOWN;
  drawButtons(question);
}

/** @type {(question: Question) => Other[]} */
const othersOf = ({ field }) => (field.doubt?.others ?? []).filter((other) => !other.is_item);

/** @type {() => string} It is worked out each time, so it cannot outlast its cause. */
function progressInWords() {
  if (searched)
    return queue.length > 0
      ? `Found in ${counted(new Set(queue.map(({ run }) => run)).size, "document")}.`
      : "Nothing was found.";
  if (queue.length === 0) return "There is nothing here.";
  return queue.every(isDecided) ? "All decided here. Remember to save your decisions." : tabs[tab].about;
}

/** @type {() => Node | string} Such a document may have no doubt now, so no list would bring it up. */
function readAgainView() {
  const open = readAgain.filter((run) => run.decided.size === 0);
  if (open.length === 0) return "";
  const words = ` Your earlier decisions about ${namesOf(open)} were for another reading, and do not count here.`;
  return element("span", "bad", words, " Please check again.");
}

/** @type {(text?: string, className?: string) => void} Says how an action went, until the next one. */
function notify(text = "", className = "bad") {
  show("notice", text);
  $("notice").className = className;
}

function draw() {
  for (const [id, { title, questions }] of Object.entries(tabs)) {
    const count = id === "all" ? `${questions.length}` : `${questions.filter(isDecided).length} of ${questions.length}`;
    show(id, title, " ", element("small", "", count));
    $(id).ariaPressed = `${id === tab && !searched}`;
    $(id).hidden = questions.length === 0 && id !== "doubts";
  }
  notify();
  show("refusal");
  show(
    "about",
    progressInWords(),
    leftOut > 0 ? ` ${counted(leftOut, "document")} with the least to check did not fit on this page.` : "",
    readAgainView(),
  );
  $("undo").disabled = lastOwnStep() < 0;
  $("merge").hidden = true;
  $("panes").hidden = queue.length === 0;
  revealInQueue();
  drawQueue();
  if (queue.length > 0) drawQuestion(queue[at]);
}
