// What a person has decided, and the steps that led there. Both are kept in the browser's storage.

/**
 * @typedef {{list: string, before: number, number: number, json: string}} Addition
 *   A new row. Its `number` tells it from the list's others, and orders those that go in at one place.
 * @typedef {boolean | string | Addition} Decision `ACCEPTED`, `REMOVED`, the right value as JSON, or a new row.
 * @typedef {{run: Run, slot: string, decision?: Decision}} Change
 *   A slot is a path, or an addition's `slotOf`. With no decision, it is undecided.
 * @typedef {{tab: string, run?: string, path?: string, before: {run: string, slot: string, decision?: Decision}[]}} Step
 * @typedef {{item?: Part, addition?: Addition}} Row
 */

const ACCEPTED = true;
const REMOVED = false;
const STORAGE_PREFIX = "llm-json-review-1:";
/** With a document's hash, it gives the key of the run that was last decided about. */
const DOCUMENT_PREFIX = "llm-json-review-document:";
const STEPS_KEY = "llm-json-review-steps";
/** The steps must leave the storage's room to the decisions. */
const MAX_STORED_STEPS = 200;
const MAX_STORED_CHANGES = 2000;

/** @type {Step[]} What Undo puts back, the latest last. Other pages' steps are among them. */
let steps = [];

/** @type {(addition: {list: string, number: number}) => string} No path begins with a plus. */
const slotOf = ({ list, number }) => `+${list}#${number}`;

/** @type {(decision?: Decision) => boolean} */
const isAddition = (decision) => typeof decision === "object";

/** @type {(decision?: Decision) => boolean} */
const replaces = (decision) => decision === REMOVED || typeof decision === "string";

/**
 * The holder that was corrected or removed whole, which has the last word.
 * @type {(run: Run, part: Part) => Part | undefined}
 */
const overruler = (run, part) => holdersOf(part).findLast(({ path }) => replaces(run.decided.get(path)));

/** @type {(question: Question) => boolean} */
function isDecided(question) {
  const { run, field } = question;
  return run.decided.size > 0 && (run.decided.has(field.path) || overruler(run, partOf(question)) !== undefined);
}

/** @type {(run: Run) => Addition[]} */
function additionsOf(run) {
  const additions = /** @type {Addition[]} */ ([...run.decided.values()].filter(isAddition));
  return additions.sort((a, b) => a.before - b.before || a.number - b.number);
}

/** @type {(run: Run, list: Part) => Row[]} A list's items, with the added ones in their places. */
function rowsOf(run, list) {
  const added = additionsOf(run).filter((addition) => addition.list === list.path);
  const addedBefore = Map.groupBy(added, ({ before }) => before);
  const rows = [];
  for (let index = 0; index <= list.items.length; index++) {
    for (const addition of addedBefore.get(index) ?? []) rows.push({ addition });
    if (index < list.items.length) rows.push({ item: list.items[index] });
  }
  return rows;
}

/** @type {(run: Run, part: Part) => Value} Its value with all the changes made to it or in it. */
function currentValue(run, part) {
  const decision = run.decided.get(part.path);
  if (typeof decision === "string") return parseExactly(decision);
  /** @type {(inner: Part) => boolean} */
  const stands = (inner) => {
    const own = run.decided.get(inner.path);
    return inner.is_absent ? typeof own === "string" : own !== REMOVED;
  };
  if (part.members) {
    return Object.fromEntries(part.members.filter(stands).map((member) => [member.key, currentValue(run, member)]));
  }
  if (!part.items) return givenValue(part);
  const rows = rowsOf(run, part).filter(({ item }) => !item || stands(item));
  return rows.map(({ item, addition }) => (item ? currentValue(run, item) : parseExactly(addition.json)));
}

/** @type {(change: Change) => Change} Makes a change in memory, and gives the one that takes it back. */
function put({ run, slot, decision }) {
  const before = run.decided.get(slot);
  if (decision === undefined) run.decided.delete(slot);
  else run.decided.set(slot, decision);
  return { run, slot, decision: before };
}

/**
 * Why those lists and objects could not take the change.
 * @type {(change: Change, holders: Part[]) => string | undefined}
 */
function faultInHolders(change, holders) {
  const back = put(change);
  const faults = holders
    .filter(({ branch }) => branch.rules.length > 0)
    .map((holder) => {
      const must = brokenRule(holder.branch, currentValue(change.run, holder));
      return must && `${titleOf(holder)} must ${must}.`;
    });
  put(back);
  return faults.find(Boolean);
}

/**
 * A decision from a file or the storage as the page would make it today, unless `apply` would refuse it.
 * @type {(run: Run, slot: string, decision: Decision) => Decision | undefined}
 */
function admitted(run, slot, decision) {
  if (typeof decision === "object") {
    const list = partsOf(run).get(decision.list);
    const hasPlace = list?.items && (decision.before in list.items || decision.before === list.items.length);
    return hasPlace && !faultOf(itemType(list.branch, decision.before), parseExactly(decision.json))
      ? decision
      : undefined;
  }
  const part = partsOf(run).get(slot);
  if (!part) return undefined;
  if (typeof decision === "boolean") return decision;
  const value = parseExactly(decision);
  if (!faultAt(part, value)) return decision;
  // The first version removed a row by correcting it to null, and kept whatever was typed as text.
  if (value === null && isRemovable(part)) return REMOVED;
  if (typeof value !== "string") return undefined;
  const readings = branchesOf(part.type).flatMap((branch) => readingsOf(branch, trimmed(value)));
  const valid = readings.filter((reading) => !faultAt(part, reading));
  const isSure = valid.length === 1 && readings.every((reading) => reading === valid[0] || reading === trimmed(value));
  return isSure ? JSON.stringify(valid[0]) : undefined;
}

/**
 * Storage may be full or forbidden. The work goes on, but the person must know.
 * @type {(action: () => void) => void}
 */
function withStorage(action) {
  try {
    action();
  } catch {
    $("no-storage").hidden = false;
  }
}

/** @type {(run: Run) => number} Reads a run's decisions from the storage, and counts those that cannot be used. */
function recall(run) {
  /** @type {[string, Decision][]} */
  const stored = JSON.parse(localStorage.getItem(STORAGE_PREFIX + run.key)) ?? [];
  run.decided = new Map();
  for (const [slot, decision] of stored) put({ run, slot, decision: admitted(run, slot, decision) });
  return stored.length - run.decided.size;
}

/** @type {(run: Run) => boolean} Whether its document has decisions about an answer that this page lacks. */
function wasReadAgain(run) {
  const earlier = localStorage.getItem(DOCUMENT_PREFIX + run.document);
  return earlier !== null && !runsByKey.has(earlier) && localStorage.getItem(STORAGE_PREFIX + earlier) !== null;
}

function recallSteps() {
  steps = JSON.parse(localStorage.getItem(STEPS_KEY)) ?? [];
}

/** @type {(changes: Change[]) => void} Stores the runs that were changed, and the latest steps. */
function remember(changes) {
  for (const run of new Set(changes.map(({ run }) => run))) {
    if (run.decided.size === 0) {
      localStorage.removeItem(STORAGE_PREFIX + run.key);
    } else {
      localStorage.setItem(STORAGE_PREFIX + run.key, JSON.stringify([...run.decided]));
      localStorage.setItem(DOCUMENT_PREFIX + run.document, run.key);
    }
  }
  const latest = [];
  let size = 0;
  for (const step of steps.slice(-MAX_STORED_STEPS).reverse()) {
    size += step.before.length;
    if (size > MAX_STORED_CHANGES) break;
    latest.unshift(step);
  }
  localStorage.setItem(STEPS_KEY, JSON.stringify(latest));
}

/** @type {(changes: Change[], tab: string, question?: Question) => void} Makes changes that one Undo takes back. */
function takeStep(changes, tab, question) {
  const before = changes.map(put).map((back) => ({ ...back, run: back.run.key }));
  steps.push({ tab, run: question?.run.key, path: question?.field.path, before: before.reverse() });
  withStorage(() => remember(changes));
}

/** @type {() => number} The place of the last step that was taken on these runs, or -1. */
const lastOwnStep = () => steps.findLastIndex(({ before }) => before.every(({ run }) => runsByKey.has(run)));

/** @type {() => Step | undefined} */
function takeStepBack() {
  const index = lastOwnStep();
  if (index < 0) return undefined;
  const [step] = steps.splice(index, 1);
  const changes = step.before.map((change) => ({ ...change, run: runsByKey.get(change.run) }));
  changes.forEach(put);
  withStorage(() => remember(changes));
  return step;
}
