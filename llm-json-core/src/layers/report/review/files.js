// The file of decisions, whose format `Decisions` describes.

const FILE_VERSION = 2;

/** @type {(run: Run) => object} */
function savedRun(run) {
  const parts = partsOf(run);
  const saved = { accepted: [], corrected: [], added: [], removed: [] };
  for (const [path, decision] of run.decided) {
    if (isAddition(decision) || overruler(run, parts.get(path))) continue;
    if (typeof decision === "string") saved.corrected.push([path, parseExactly(decision)]);
    else saved[decision === ACCEPTED ? "accepted" : "removed"].push(path);
  }
  for (const { list, before, number, json } of additionsOf(run)) {
    if (replaces(run.decided.get(list)) || overruler(run, parts.get(list))) continue;
    saved.added.push({ list, before, number, value: parseExactly(json) });
  }
  const isChecked = run.is_sampled && run.fields.every((field) => isDecided({ run, field }));
  return {
    run: run.key,
    id: run.id,
    spot_checked: isChecked,
    ...saved,
    corrected: Object.fromEntries(saved.corrected),
  };
}

/** @type {() => string} */
function toFile() {
  const lines = runs.filter((run) => run.decided.size > 0).map((run) => JSON.stringify(savedRun(run)));
  return `{"version":${FILE_VERSION},"runs":[\n${lines.join(",\n")}\n]}\n`;
}

/** @type {(saved: any) => {key: string, decisions: [string, Decision][]}} It throws if `saved` has another shape. */
function readRun({ run, id, spot_checked, accepted = [], corrected = {}, added = [], removed = [], ...unknown }) {
  if (typeof run !== "string" || !isObject(corrected) || Object.keys(unknown).length > 0)
    throw new TypeError("not a run");
  const additions = added.map(({ list, before, number, value }, index) => ({
    list,
    before: Number(before.rawJSON),
    number: Number(number?.rawJSON ?? -added.length + index),
    json: JSON.stringify(value ?? null),
  }));
  const decisions = [
    ...accepted.map((path) => [path, ACCEPTED]),
    ...Object.entries(corrected).map(([path, value]) => [path, JSON.stringify(value)]),
    ...additions.map((addition) => [slotOf(addition), addition]),
    ...removed.map((path) => [path, REMOVED]),
  ];
  return { key: run, decisions };
}

/**
 * Whether a change from a file would undo a decision made here: one in its own slot, or one about a
 * value that holds the changed one or lies in it.
 * @type {(change: Change) => boolean}
 */
function conflicts({ run, slot, decision }) {
  if (run.decided.has(slot)) return true;
  if (decision === ACCEPTED) return false;
  const parts = partsOf(run);
  /** @type {(slot: string, decision: any) => Part} */
  const partIn = (slot, decision) => parts.get(decision.list ?? slot);
  const part = partIn(slot, decision);
  if ([part, ...holdersOf(part)].some(({ path }) => run.decided.has(path))) return true;
  if (!replaces(decision)) return false;
  const decidedHere = [...run.decided].map(([slot, decision]) => partIn(slot, decision));
  return decidedHere.some((inner) => inner === part || holdersOf(inner).includes(part));
}

/**
 * The rows added here that may be the file's new row over again. Two people's rows are known to
 * differ only if the page offered both.
 * @type {(run: Run, addition: Addition, slotsInFile: Set<string>) => Addition[]}
 */
function twinsOf(run, addition, slotsInFile) {
  const offered = doubtAbout(run, { path: addition.list })?.missing ?? [];
  /** @type {(row: Addition) => boolean} */
  const isOffered = ({ number }) => number in offered;
  const own = additionsOf(run).filter((row) => row.list === addition.list && !slotsInFile.has(slotOf(row)));
  return own.filter((row) => !isOffered(row) || !isOffered(addition));
}

/** @type {(bytes: Uint8Array) => {text: string, isDamaged: boolean}} An editor may have saved it in another encoding. */
function decoded(bytes) {
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), isDamaged: false };
  } catch {
    return { text: new TextDecoder(encoding).decode(bytes), isDamaged: true };
  }
}

/**
 * @typedef {object} Opened What a file would change. Nothing is changed yet.
 * @property {Change[]} fresh
 * @property {Change[]} conflicting
 * @property {Change[]} rows Its new rows that may be here already.
 * @property {Change[]} twins What withdraws the rows that those may repeat.
 * @property {number} unusable How many of its decisions `apply` would refuse.
 * @property {number} foreign How many of its runs are not on this page.
 */

/** @type {(text: string) => Opened | "later" | "other"} A word says that it is of a later version, or no such file. */
function fromFile(text) {
  let saved;
  try {
    const file = parseExactly(text);
    const version = Number(file.version.rawJSON);
    if (version > FILE_VERSION && Array.isArray(file.runs)) return "later";
    if (!(version >= 1)) return "other";
    saved = file.runs.map(readRun);
  } catch {
    return "other";
  }
  const opened = { fresh: [], conflicting: [], rows: [], twins: [], unusable: 0, foreign: 0 };
  for (const { key, decisions } of saved) {
    const run = runsByKey.get(key);
    if (!run) {
      opened.foreign++;
      continue;
    }
    const slots = new Set(decisions.map(([slot]) => slot));
    for (const [slot, written] of decisions) {
      const decision = admitted(run, slot, written);
      if (decision === undefined) {
        opened.unusable++;
        continue;
      }
      if (JSON.stringify(decision) === JSON.stringify(run.decided.get(slot))) continue;
      const change = { run, slot, decision };
      const twins = isAddition(decision) && !run.decided.has(slot) ? twinsOf(run, decision, slots) : [];
      opened.twins.push(...twins.map((twin) => ({ run, slot: slotOf(twin) })));
      if (twins.length > 0) opened.rows.push(change);
      else opened[conflicts(change) ? "conflicting" : "fresh"].push(change);
    }
  }
  return opened;
}

/** @type {(change: Change) => Change[]} The change, after those that clear what would overrule it. */
function prevailing(change) {
  const { run, slot, decision } = change;
  const part = partsOf(run).get(typeof decision === "object" ? decision.list : slot);
  const overruling = [part, ...holdersOf(part)].filter(({ path }) => replaces(run.decided.get(path)));
  return [...overruling.map(({ path }) => ({ run, slot: path })), change];
}
