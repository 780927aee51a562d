// The keys and buttons.

/** What `undo` puts back, the latest last. */
const done = [];

function goTo(index) {
  at = Math.max(0, Math.min(index, queue.length - 1));
  draw();
}

const nextUndecided = (from) => queue.findIndex(({ run, field }, index) => index >= from && !isDecided(run, field));

function openTab(id) {
  const wanted = $("filter").value.trim().toLowerCase();
  const matches = ({ run, field }) => [nameOf(run), run.label, field.path].some((text) => text.toLowerCase().includes(wanted));
  [tab, queue] = [id, tabs[id].items.filter(matches)];
  goTo(nextUndecided(0));
}

/** Storage may be full or forbidden. The work goes on, but the person must know. */
function withStorage(action) {
  try {
    action();
  } catch (error) {
    show("notice", `Decisions will not survive a reload (${error.name}). Save them before you leave.`, "bad");
  }
}

function put(run, path, decision) {
  if (decision === undefined) run.decided.delete(path);
  else run.decided.set(path, decision);
  withStorage(() => remember(run));
}

/** `decision` is `ACCEPTED`, or the right value as JSON text. */
function decide(decision) {
  const item = queue[at];
  if (!item) return;
  const { run, field } = item;
  if (overruler(run, field.path) !== undefined) return show("notice", describeDecision(run, field), "bad");
  show("notice", "");
  done.push({ item, tab, before: run.decided.get(field.path) });
  put(run, field.path, decision === withInnerCorrections(run, field) ? ACCEPTED : decision);
  const next = [nextUndecided(at), nextUndecided(0)].find((index) => index >= 0);
  if (next === undefined && !$("notice").textContent) show("notice", "All decided here. Save the decisions with s.", "good");
  goTo(next ?? at);
}

function undo() {
  const last = done.pop();
  if (!last) return;
  show("notice", "");
  put(last.item.run, last.item.field.path, last.before);
  if (!queue.includes(last.item)) {
    $("filter").value = "";
    openTab(last.tab);
  }
  goTo(queue.indexOf(last.item));
}

/** A missing item is put at the end of its list, for the person to move or confirm. */
function takeOpinion(index) {
  const other = queue[at]?.field.others[index];
  if (other?.is_item) edit([parseExactly(other.value)]);
  else if (other) decide(other.value);
}

function edit(newItems = []) {
  if (!queue[at]) return;
  const { run, field } = queue[at];
  const json = isCorrected(run, field.path) ? run.decided.get(field.path) : withInnerCorrections(run, field);
  // A null does not say what it stands for, but an opinion may. Text is safest: "007" stays "007".
  const model = [json, ...field.others.map(({ value }) => value)].find((value) => value !== "null") ?? '""';
  $("as-text").checked = newItems.length === 0 && model.startsWith('"');
  const value = newItems.length > 0 ? [...(parseExactly(json) ?? []), ...newItems] : parseExactly(json);
  $("draft").value = value === null ? "" : typeof value === "string" ? value : JSON.stringify(value, null, 2);
  $("draft").rows = Math.min(12, $("draft").value.split("\n").length + 1);
  $("editor").hidden = false;
  $("draft").focus();
  $("draft").select();
}

function commit(event) {
  event.preventDefault();
  let json;
  try {
    json = JSON.stringify($("as-text").checked ? $("draft").value : parseExactly($("draft").value));
  } catch {
    return show("notice", "That is not JSON. Write a number as 1250.5, or tick “as text”.", "bad");
  }
  leaveInput();
  decide(json);
}

function leaveInput() {
  $("editor").hidden = true;
  $("review").focus({ preventScroll: true });
}

function save() {
  const href = URL.createObjectURL(new Blob([toFile(runs)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "decisions.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function load() {
  const [file] = $("file").files;
  try {
    const { changed, total } = fromFile(await file.text(), runs);
    show("notice", `Opened the decisions on ${changed.length} of the file's ${total} runs.`, changed.length < total ? "bad" : "good");
    withStorage(() => changed.forEach(remember));
    openTab(tab);
  } catch (error) {
    show("notice", `${file.name} was not opened: ${error.message}`, "bad");
  }
  $("file").value = "";
}

const buttons = {
  accept: () => decide(ACCEPTED),
  clear: () => decide("null"),
  open: () => $("file").click(),
  doubts: () => openTab("doubts"),
  "spot-checks": () => openTab("spot-checks"),
  edit: () => edit(),
  undo,
  save,
};
const keys = new Map(Object.entries({
  a: buttons.accept,
  n: buttons.clear,
  o: buttons.open,
  e: edit,
  u: undo,
  s: save,
  j: () => goTo(at + 1),
  k: () => goTo(at - 1),
  g: () => goTo(nextUndecided(0)),
  t: () => openTab(tab === "doubts" ? "spot-checks" : "doubts"),
  "/": () => $("filter").focus(),
}));
for (let number = 1; number <= 9; number++) {
  keys.set(`${number}`, () => takeOpinion(number - 1));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.closest("#editor, #filter")) {
    if (event.key === "Escape" || (event.key === "Enter" && event.target === $("filter"))) leaveInput();
    else if (event.key === "Enter" && !event.shiftKey) commit(event);
    return;
  }
  const key = event.key.toLowerCase();
  if (!keys.has(key)) return;
  event.preventDefault();
  // A key that is held down may move, but must not accept fields that nobody saw.
  if (!event.repeat || key === "j" || key === "k") keys.get(key)();
}

for (const [id, action] of Object.entries(buttons)) $(id).onclick = action;
$("queue").onclick = ({ target }) => goTo(Number(target.closest("li")?.dataset.index ?? at));
$("others").onclick = ({ target }) => takeOpinion(target.closest("button")?.dataset.opinion);
$("editor").onsubmit = commit;
$("filter").oninput = () => openTab(tab);
$("file").onchange = load;
document.addEventListener("keydown", onKey);
// Another window on the same runs has decided something, which ours must not overwrite.
window.addEventListener("storage", () => {
  withStorage(() => recall(runs));
  if ($("editor").hidden) draw();
});

withStorage(() => recall(runs));
openTab(tab);
