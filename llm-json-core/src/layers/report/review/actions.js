// What a person can do. No action drops what they have typed, and none records what `apply` would refuse.

/**
 * @typedef {object} Editor
 * @property {Input} input
 * @property {Part} [part] What it corrects, unless it adds a row.
 * @property {(value: Value) => void} take
 * @property {boolean} isChanged
 */

/** @type {Editor | undefined} */
let editor;

/** @type {(message: string, ...more: Node[]) => void} Says why something was not done, beside the buttons. */
function refuse(message, ...more) {
  show("refusal", element("span", "", message), ...more);
  $("refusal").scrollIntoView({ block: "nearest" });
}

function closeEditor() {
  if ($("editor").contains(document.activeElement)) $("review").focus({ preventScroll: true });
  editor = undefined;
  show("editor");
}

/** @type {() => boolean} Closes the editor, unless that would lose something. */
function mayLeaveEditor() {
  if (editor?.isChanged) {
    refuse("You have typed a change. Accept it or cancel it first.");
  } else if (editor) {
    closeEditor();
    drawButtons(queue[at]);
  }
  return !editor;
}

/** @type {(heading: (Node | string)[], opened: Omit<Editor, "isChanged">) => void} */
function openEditor(heading, opened) {
  editor = { ...opened, isChanged: false };
  show("editor", ...heading, editor.input.node);
  show("refusal");
  drawButtons(queue[at]);
  if (!queue[at].run.failure) $("editor").scrollIntoView({ block: "nearest" });
}

/** @type {(index: number) => void} */
function goTo(index) {
  closeEditor();
  at = Math.max(0, Math.min(index, queue.length - 1));
  draw();
  const question = queue[at];
  if (!question) return;
  drawDocument(question);
  $("card").scrollTop = 0;
  centre($("value"), $("value").querySelector(".missing"));
  if (question.run.failure && !isDecided(question)) openCorrection(question.run.answer);
}

/** @type {(index: number) => void} */
function move(index) {
  if (mayLeaveEditor()) goTo(index);
}

/** @type {(from: number) => number} Or -1. */
const nextUndecided = (from) => queue.findIndex((question, index) => index >= from && !isDecided(question));

function advance() {
  goTo([nextUndecided(at + 1), nextUndecided(0)].find((index) => index >= 0) ?? at);
}

/** @type {(id: string) => void} */
function openTab(id) {
  if (!mayLeaveEditor()) return;
  $("search").value = "";
  searched = "";
  tab = id;
  queue = tabs[id].questions;
  goTo(nextUndecided(0));
}

/** Finds documents by name, whichever tab they are in, and else the tab's values by theirs. */
function search() {
  if (!mayLeaveEditor()) return;
  searched = trimmed($("search").value).toLowerCase();
  if (!searched) return openTab(tab);
  /** @type {(question: Question) => string} */
  const lowerName = ({ run }) => nameOf(run).toLowerCase();
  /** @type {(question: Question) => boolean} */
  const isAsked = ({ run, field }) =>
    field.path === "" || (!run.failure && (Boolean(field.doubt) || tab === "spot-checks"));
  queue = everyQuestion.filter((question) => isAsked(question) && lowerName(question).includes(searched));
  // The shortest name that holds the words is the nearest to them.
  queue.sort((a, b) => lowerName(a).length - lowerName(b).length || byName(a, b));
  if (queue.length === 0)
    queue = tabs[tab].questions.filter((question) => titleOf(partOf(question)).toLowerCase().includes(searched));
  goTo(0);
}

/**
 * It moves on if that settles the question.
 * @type {(slot: string, decision: Decision | undefined, holders: Part[]) => void}
 */
function decide(slot, decision, holders) {
  const question = queue[at];
  const { run } = question;
  const change = { run, slot, decision };
  const outer = holders.findLast(({ path }) => replaces(run.decided.get(path)));
  if (outer) return refuse(`${titleOf(outer)} was changed or removed as a whole. Take that back first.`);
  const fault = decision === ACCEPTED || run.failure ? undefined : faultInHolders(change, holders);
  if (fault) return refuse(fault);
  const wasDecided = isDecided(question);
  takeStep([change], tab, question);
  closeEditor();
  if (isDecided(question) && (slot === question.field.path || !wasDecided)) advance();
  else if (run.failure) goTo(at);
  else draw();
}

/** @type {(part: Part, value: Value) => void} */
function setValue(part, value) {
  const { run } = queue[at];
  const fault = faultAt(part, value);
  if (fault) return refuse(`${titleOf(part)}: ${fault}`);
  const json = JSON.stringify(value);
  // A list or object that is as shown keeps the changes in it, each by itself.
  const isAsShown = !replaces(run.decided.get(part.path)) && json === JSON.stringify(currentValue(run, part));
  const isAccepted = !run.failure && (isAsShown || json === part.json);
  decide(part.path, isAccepted ? ACCEPTED : json, holdersOf(part));
}

/** @type {(part: Part) => void} */
function openCorrection(part) {
  const { run } = queue[at];
  const input = inputFor(part.type, currentValue(run, part), titleOf(part), mayBeEmpty(part));
  /** @type {(value: Value) => void} */
  const take = (value) => {
    // An emptied box is more often a slip than a decision.
    const isEmptied =
      value === null && editor.isChanged && input.node.matches("textarea") && part === partOf(queue[at]);
    if (isEmptied) refuse("Type a value, or press “No value”.");
    else setValue(part, value);
  };
  openEditor(run.failure ? [] : [element("h4", "", `The right value of ${titleOf(part)}`)], { input, part, take });
}

/** @type {(part: Part) => void} */
function correct(part) {
  if (editor?.part !== part && mayLeaveEditor()) openCorrection(part);
  focusIn($("editor"));
}

/** @type {(list: Part, start?: {before: number, number: number, json: ?string}, text?: ?string) => void} */
function addRow(list, start = { before: list.items.length, number: Date.now(), json: null }, text = null) {
  if (!mayLeaveEditor()) return;
  const input = inputFor(list.branch.item ?? NEVER, parseExactly(start.json ?? "null"), "The new row", false);
  const places = ["At the top", ...list.items.map((item) => `After row ${item.index + 1}`)];
  const place = select(places, start.before, "Where the row goes");
  /** @type {(value: Value) => void} */
  const take = (value) => {
    const addition = {
      list: list.path,
      before: place.selectedIndex,
      number: start.number,
      json: JSON.stringify(value),
    };
    decide(slotOf(addition), addition, [list, ...holdersOf(list)]);
  };
  const heading = [
    element("div", "row", element("h4", "", "A new row"), place),
    text === null ? "" : element("pre", "", text),
  ];
  openEditor(heading, { input, take });
  focusIn(input.node);
}

/** @type {(list: Part, row: MissingRow, number: number) => void} */
const addMissing = (list, { before, json, text }, number) => addRow(list, { before, number, json }, text);

/** @type {(list: Part, addition: Addition) => void} */
function withdraw(list, addition) {
  if (mayLeaveEditor()) decide(slotOf(addition), undefined, [list, ...holdersOf(list)]);
}

/** @type {(part: Part) => void} */
function remove(part) {
  if (mayLeaveEditor()) decide(part.path, REMOVED, holdersOf(part));
}

/** @type {(part: Part) => void} */
function restore(part) {
  if (mayLeaveEditor()) decide(part.path, undefined, holdersOf(part));
}

function commit() {
  for (const box of $("editor").querySelectorAll("[aria-invalid]")) box.ariaInvalid = null;
  try {
    editor.take(editor.input.read());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    /** @type {(reading: Reading) => HTMLElement} */
    const offer = ({ words, pick }) => {
      const choose = () => {
        pick();
        commit();
      };
      return button("", choose, words);
    };
    error.node.ariaInvalid = "true";
    focusIn(error.node);
    refuse(error.message, ...error.readings.map(offer));
  }
}

/** Takes what is on the screen: the typed value, or an earlier correction, or else the value as read. */
function accept() {
  const question = queue[at];
  if (editor) commit();
  else if (isDecided(question)) advance();
  else if (question.run.failure) correct(question.run.answer);
  else decide(question.field.path, ACCEPTED, []);
}

function discard() {
  closeEditor();
  draw();
}

/** Undo cannot bring back what was only typed, and a whole form is too much to lose by one key. */
function cancel() {
  const isForm = $("editor").querySelectorAll("textarea, select").length > 1;
  if (editor?.isChanged && isForm) refuse("What you have typed will be lost.", button("", discard, "Discard it"));
  else discard();
}

/** Where rows may be missing, the next of them is what there is to correct. */
function edit() {
  const { run } = queue[at];
  const part = partOf(queue[at]);
  const [next] = replaces(run.decided.get(part.path)) ? [] : stillMissing(run, part);
  if (editor) focusIn($("editor"));
  else if (next) addMissing(part, next.row, next.number);
  else correct(part);
}

/** "No" answers the question on the screen: nothing is missing, or there is no value. */
function sayNo() {
  const question = queue[at];
  const part = partOf(question);
  if (asksWhatIsMissing(question)) {
    if (mayLeaveEditor()) accept();
  } else if (mayBeEmpty(part) && !question.run.failure) {
    if (editor?.part === part || mayLeaveEditor()) setValue(part, null);
  } else {
    const hint = rowOf(question) ? " If the whole row does not belong, remove it." : "";
    refuse(`${titleOf(part)} must have a value.${hint}`);
  }
}

function removeRow() {
  const question = queue[at];
  if (question.run.failure && mayLeaveEditor()) decide("", ACCEPTED, []);
  else if (rowOf(question) && !asksWhatIsMissing(question)) remove(rowOf(question));
}

/** @type {(index: number) => void} */
function takeOther(index) {
  const other = othersOf(queue[at])[index];
  if (!other || !mayLeaveEditor()) return;
  const part = partOf(queue[at]);
  const value = parseExactly(other.json);
  if (value === null && isRemovable(part)) remove(part);
  else setValue(part, value);
}

function undo() {
  if (!mayLeaveEditor()) return;
  const step = takeStepBack();
  if (!step) return;
  /** @type {(question: Question) => boolean} */
  const isOwn = ({ run, field }) => run.key === step.run && field.path === step.path;
  if (step.run && !queue.some(isOwn)) {
    const id = [step.tab, ...Object.keys(tabs)].find((id) => tabs[id].questions.some(isOwn));
    if (id) openTab(id);
  }
  goTo(queue.some(isOwn) ? queue.findIndex(isOwn) : at);
  const names = namesOf(step.before.map(({ run }) => runsByKey.get(run)));
  notify(`Took back ${step.run ? "a decision" : "a file’s decisions"} about ${names}.`, "good");
}
