// The keys and buttons, and the start.

/** @type {(action: () => void) => () => void} */
const ifAsked = (action) => () => queue.length > 0 && action();

function nextTab() {
  const ids = Object.keys(tabs).filter((id) => !$(id).hidden);
  openTab(ids[(ids.indexOf(tab) + 1) % ids.length]);
}

/** @type {Map<string, () => void>} */
const keys = new Map(
  Object.entries({
    a: ifAsked(accept),
    e: ifAsked(edit),
    n: ifAsked(sayNo),
    r: ifAsked(removeRow),
    u: undo,
    s: save,
    o: () => $("file").click(),
    j: () => move(at + 1),
    k: () => move(at - 1),
    g: () => move(nextUndecided(0)),
    t: nextTab,
    "/": () => $("search").select(),
  }),
);
for (let number = 1; number <= 9; number++) {
  keys.set(
    `${number}`,
    ifAsked(() => takeOther(number - 1)),
  );
}

/** The key that gave the last command. While it is held, it must not type itself into a box that it opened. */
let commandKey = "";

/** @type {(event: KeyboardEvent & {target: any}) => void} */
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const { target } = event;
  const key = event.key.toLowerCase();
  const isTyping = target.matches("textarea, select, input");
  // A key that is held down may move, but must not decide about fields that nobody saw.
  const presses = key === "enter" || (key === " " && !isTyping);
  const isCommand = !isTyping && keys.has(key);
  const mayRepeat = !presses && (isCommand ? key === "j" || key === "k" : key !== commandKey);
  if (event.repeat && !mayRepeat) return event.preventDefault();
  commandKey = "";

  let action = isCommand ? keys.get(key) : undefined;
  if (target === $("search") && (key === "enter" || key === "escape"))
    action = () => $("review").focus({ preventScroll: true });
  else if (editor && key === "escape") action = cancel;
  else if (editor && key === "enter" && !event.shiftKey && !target.matches("button, summary")) action = commit;
  if (!action) return;
  event.preventDefault();
  commandKey = key;
  action();
}

/**
 * The second click of a double click would land on the next question.
 * @type {(event: MouseEvent & {target: any}) => void}
 */
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest("#card button")) event.stopPropagation();
}

/** @type {(event: StorageEvent) => void} Another window has decided something, which this one must not overwrite. */
function onStorage({ key }) {
  const run = runsByKey.get(key?.slice(STORAGE_PREFIX.length));
  if (key === STEPS_KEY) withStorage(recallSteps);
  else if (run) withStorage(() => recall(run));
  if (!editor) draw();
}

const buttons = { accept, cancel, edit, clear: sayNo, remove: removeRow, undo, save, open: keys.get("o") };
for (const [id, action] of Object.entries(buttons)) $(id).onclick = () => action();
for (const id of Object.keys(tabs)) $(id).onclick = () => openTab(id);
$("editor").oninput = ({ target }) => {
  editor.isChanged = true;
  target.ariaInvalid = null;
  target.classList.remove("needed");
  show("refusal");
};
$("search").oninput = search;
$("scroller").onscroll = drawQueue;
$("whole").ontoggle = ifAsked(() => drawQuestion(queue[at]));
$("file").onchange = load;
document.addEventListener("keydown", onKey);
document.addEventListener("click", ignoreSecondClick, { capture: true });
window.addEventListener("resize", drawQueue);
window.addEventListener("storage", onStorage);
window.addEventListener("beforeunload", (event) => {
  if (editor?.isChanged || !$("no-storage").hidden) event.preventDefault();
});

function start() {
  let unusable = 0;
  for (const run of runs) run.decided = new Map();
  for (const run of runs) withStorage(() => (unusable += recall(run)));
  withStorage(recallSteps);
  withStorage(() => (readAgain = runs.filter(wasReadAgain)));
  openTab(tab);
  if (unusable > 0) notify(unusableInWords(unusable));
}
start();
