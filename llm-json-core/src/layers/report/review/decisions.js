// What a person has decided: in the browser's storage as they work, and in a file when they save.
// Values are JSON text throughout, since a JavaScript number would round 9007199254740993.

const FILE_VERSION = 1;
const STORAGE_PREFIX = "llm-json-review-1:";
const ACCEPTED = true;

const parseExactly = (json) =>
  JSON.parse(json, (_, value, context) => (typeof value === "number" ? JSON.rawJSON(context.source) : value));

/** One key or index of a path such as `lines[1]["unit price"].net`. */
const STEP = /\[("(?:[^"\\]|\\.)*"|\d+)\]|\.?([^.[]+)/g;
const stepsOf = (path) => [...path.matchAll(STEP)].map(([, json, key]) => key ?? JSON.parse(json));

/** All that `path` lies in: the empty path, `lines` and `lines[1]` for `lines[1].qty`. */
const holdersOf = (path) => [...path.matchAll(STEP)].map(({ index }) => path.slice(0, index));

/** Gives each run `decided`: for each path, `ACCEPTED` or the JSON text of its correction. */
function recall(runs) {
  for (const run of runs) run.decided = new Map();
  for (const run of runs) run.decided = new Map(JSON.parse(localStorage.getItem(STORAGE_PREFIX + run.key)));
}

function remember(run) {
  if (run.decided.size === 0) localStorage.removeItem(STORAGE_PREFIX + run.key);
  else localStorage.setItem(STORAGE_PREFIX + run.key, JSON.stringify([...run.decided]));
}

const isCorrected = (run, path) => typeof run.decided.get(path) === "string";

/** The corrected list or object that `path` is in. That correction has the last word. */
const overruler = (run, path) => holdersOf(path).find((holder) => isCorrected(run, holder));

const isDecided = (run, { path }) => run.decided.size > 0 && (run.decided.has(path) || overruler(run, path) !== undefined);

/** FNV-1a of the last 1,024 bytes, as a path has it after the start of a long key. */
function hashOf(key) {
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(key).slice(-1024)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}

/** A path has only the start of a long key and, unless its log is old, a hash. */
function keyIn(node, step) {
  const [, start, hash] = /^(.*)…([0-9a-f]{16})?$/s.exec(step) ?? [];
  if (Object.hasOwn(node, step) || start === undefined) return step;
  return Object.keys(node).find((key) => key.startsWith(start) && (!hash || hashOf(key) === hash)) ?? step;
}

/** A field's value with the corrections made inside it, so that correcting it whole keeps them. */
function withInnerCorrections(run, field) {
  const inner = [...run.decided].filter(([path]) => isCorrected(run, path) && holdersOf(path).includes(field.path));
  if (inner.length === 0) return field.value;
  const whole = parseExactly(field.value);
  // The outermost come last, as they overrule.
  for (const [path, json] of inner.sort(([a], [b]) => b.length - a.length)) {
    const steps = stepsOf(path.slice(field.path.length));
    const [last, value] = [steps.pop(), parseExactly(json)];
    const parent = steps.reduce((node, step) => node?.[keyIn(node, step)], whole);
    // A file that was edited by hand may name any path.
    if (Object(parent) !== parent || JSON.isRawJSON(parent)) continue;
    // Assigning would lose a key named `__proto__`.
    Object.defineProperty(parent, keyIn(parent, last), { value, enumerable: true, writable: true, configurable: true });
  }
  return JSON.stringify(whole);
}

function toFile(runs) {
  const lines = runs.filter((run) => run.decided.size > 0).map((run) => {
    const standing = [...run.decided].filter(([path]) => overruler(run, path) === undefined);
    const corrected = standing.filter(([, decision]) => decision !== ACCEPTED);
    return JSON.stringify({
      run: run.key,
      id: run.id,
      spot_checked: run.is_sampled && run.fields.every((field) => isDecided(run, field)),
      accepted: standing.filter(([, decision]) => decision === ACCEPTED).map(([path]) => path),
      corrected: Object.fromEntries(corrected.map(([path, json]) => [path, parseExactly(json)])),
    });
  });
  return `{"version":${FILE_VERSION},"runs":[\n${lines.join(",\n")}\n]}\n`;
}

/** Adds a saved file's decisions, and gives the runs that it changed and how many it has in all. */
function fromFile(text, runs) {
  const version = JSON.parse(text)?.version;
  if (version !== FILE_VERSION) throw new Error(`it is no file of decisions of version ${FILE_VERSION}`);
  const byKey = new Map(runs.map((run) => [run.key, run]));
  // All is read before anything is changed, so a bad file leaves no trace.
  const saved = parseExactly(text).runs.map(({ run, accepted = [], corrected = {} }) => ({
    run: byKey.get(run),
    decisions: [
      ...accepted.map((path) => [String(path), ACCEPTED]),
      ...Object.entries(corrected).map(([path, value]) => [path, JSON.stringify(value)]),
    ],
  }));
  const here = saved.filter(({ run }) => run);
  for (const { run, decisions } of here) run.decided = new Map([...run.decided, ...decisions]);
  return { changed: here.map(({ run }) => run), total: saved.length };
}
