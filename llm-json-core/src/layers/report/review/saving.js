// Saving the decisions, and merging those of a file.

function save() {
  if (editor?.isChanged) return refuse("You have typed a change. Accept it or cancel it before you save.");
  const href = URL.createObjectURL(new Blob([toFile()], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "decisions.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  // A browser does not overwrite a download, so the plain name may be that of an earlier save.
  notify(
    "Your decisions are among your downloads, as decisions.json. " +
      "If you have saved before, the new file may have a number in its name. Use the newest.",
    "good",
  );
}

/** @type {(count: number) => string} */
const unusableInWords = (count) =>
  `${counted(count, "earlier decision")} did not fit the rules, and must be made again.`;

/** @type {(opened: Opened, changes: Change[]) => void} */
function merge({ unusable, foreign }, changes) {
  if (!mayLeaveEditor()) return;
  if (changes.length > 0) takeStep(changes, tab);
  goTo(nextUndecided(0));
  const taken = changes.filter(({ decision }) => decision !== undefined).length;
  const words = [`Took ${counted(taken, "decision")} from the file.`];
  if (unusable > 0) words.push(unusableInWords(unusable));
  if (foreign > 0) words.push(`Its decisions about ${counted(foreign, "other document")} do not belong to this page.`);
  notify(words.join(" "), words.length > 1 ? "bad" : "good");
}

/** @type {(name: string, opened: Opened) => void} */
function askHowToMerge(name, opened) {
  const { fresh, conflicting, rows, twins } = opened;
  /** @type {(changes: Change[]) => string} */
  const where = (changes) => namesOf(changes.map(({ run }) => run));
  const words = [];
  if (conflicting.length > 0) {
    const count = counted(conflicting.length, "decision");
    words.push(`${name} differs from ${count} that you have made here, in ${where(conflicting)}.`);
  }
  if (rows.length > 0) words.push(`Both you and ${name} add rows to ${where(rows)}, and they may be the same rows.`);
  const useFile = () => merge(opened, [...fresh, ...twins, ...[...conflicting, ...rows].flatMap(prevailing)]);
  show(
    "merge",
    element("span", "", words.join(" ")),
    button("primary", () => merge(opened, fresh), "Keep mine, and add the rest"),
    rows.length > 0 ? button("", () => merge(opened, [...fresh, ...rows]), "Keep mine, and add its rows too") : "",
    button("", useFile, "Use the file’s"),
  );
  $("merge").hidden = false;
}

async function load() {
  const [file] = $("file").files;
  if (!file) return;
  const { text, isDamaged } = decoded(new Uint8Array(await file.arrayBuffer().catch(() => 0)));
  const opened = fromFile(text);
  $("file").value = "";
  if (!mayLeaveEditor()) return;
  goTo(at);
  if (opened === "later")
    return notify(`${file.name} was saved by a newer version of this page, so it cannot be opened here.`);
  if (opened === "other")
    return notify(`${file.name} is not a file of decisions. Choose one that “Save decisions” made.`);
  if (isDamaged) return notify(`Some letters in ${file.name} cannot be read. Save it as UTF-8, and open it again.`);
  if (opened.conflicting.length + opened.rows.length === 0) merge(opened, opened.fresh);
  else askHowToMerge(file.name, opened);
}
