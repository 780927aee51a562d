// What the report put into the page: the runs, their answers, and the types that those must have.
// A number is JSON text or a `JSON.rawJSON` throughout, since JavaScript would round 9007199254740993.

/**
 * @typedef {any} Value JSON in which each number is a `JSON.rawJSON`.
 *
 * @typedef {object} Type
 * @property {"any"|"never"|"null"|"bool"|"text"|"number"|"choice"|"list"|"object"|"union"} form
 * @property {{name: string, limit: any}[]} rules
 * @property {?string} [name]
 * @property {"integer"|"64 bits"|"float"|"64 bits or float"|"decimal"} [held_as] What a number must fit in.
 * @property {string[]} [choices]
 * @property {boolean} [is_open] Whether a choice takes other text too.
 * @property {Type[]} [branches]
 * @property {Type[]} [prefix] The types of a list's first items.
 * @property {Type} [item]
 * @property {Declared[]} [fields]
 * @property {string[]} [patterns]
 * @property {Type[]} [patterned] The type of an undeclared key's value, by the patterns that the key matches as bits, less one.
 * @property {Type} [rest] That type if it matches none.
 * @property {Type} [key] The type of an undeclared key itself.
 *
 * @typedef {{key: string, step: string, type: Type, is_required: boolean, about: ?string}} Declared
 *
 * @typedef {object} Part One value in a run's answer, as the model gave it.
 * @property {string} path
 * @property {string} [key]
 * @property {string} [json] A scalar.
 * @property {Part[]} [items]
 * @property {Part[]} [members]
 * @property {Part} [holder]
 * @property {number} [index]
 * @property {Type} [type] The type of its place.
 * @property {Type} [branch] The branch of that type that a list or object is of.
 * @property {Declared} [declared]
 * @property {boolean} [is_absent] Whether it is a key that the answer leaves out.
 *
 * @typedef {{from: string, json: string, is_item: boolean}} Other
 * @typedef {{before: number, text: ?string, json: ?string, from: ?string}} MissingRow
 * @typedef {{reasons: string[], message: string, weight: number, probability: ?number, others: Other[], missing: MissingRow[]}} Doubt
 * @typedef {{passage: number, from: number, to: number, other: number}} Mark
 * @typedef {{path: string, doubt: ?Doubt, marks: Mark[]}} Field
 *
 * @typedef {object} Run
 * @property {string} key
 * @property {string} document A hash that stays the same when the document is read again.
 * @property {?string} id
 * @property {string} label
 * @property {string} task
 * @property {?string} schema
 * @property {?string} failure
 * @property {boolean} is_sampled
 * @property {Part} answer
 * @property {Field[]} fields
 * @property {{caption: string, text: string}[]} passages
 * @property {Map<string, Decision>} decided
 * @property {Map<string, Part>} [parts]
 * @property {Map<string, ?Doubt>} [doubts]
 *
 * @typedef {{run: Run, field: Field}} Question
 */

/** @type {(id: string) => any} */
const $ = (id) => document.getElementById(id);

if (!JSON.rawJSON) {
  $("review").textContent =
    "This browser is too old for the review: it would round long numbers. Please use a newer one.";
  throw new Error("JSON.rawJSON is missing");
}

/** @type {{runs: Run[], left_out: number, schemas: {fingerprint: string, label: string, types: any[]}[]}} */
const { runs, left_out: leftOut, schemas } = JSON.parse($("review-data").textContent);
const runsByKey = new Map(runs.map((run) => [run.key, run]));

/** @type {(json: string) => Value} */
const parseExactly = (json) =>
  JSON.parse(json, (_, value, context) => (typeof value === "number" ? JSON.rawJSON(context.source) : value));

/** @type {(value: Value) => boolean} */
const isObject = (value) => Object(value) === value && !Array.isArray(value) && !JSON.isRawJSON(value);

/** @type {Type} */
const NEVER = { form: "never", rules: [] };
/** @type {Type} */
const ANY = { form: "union", rules: [] };
ANY.branches = [
  { form: "text", rules: [] },
  { form: "number", held_as: "64 bits or float", rules: [] },
  { form: "bool", rules: [] },
  { form: "list", prefix: [], item: ANY, rules: [] },
  { form: "object", fields: [], patterns: [], rest: ANY, rules: [] },
  { form: "null", rules: [] },
];
/** @type {Type} The type of an answer whose rules the report was not told. */
const UNKNOWN = { ...ANY, branches: ANY.branches.filter(({ form }) => form !== "null") };

/**
 * Puts each type in the place of the number that names it.
 * @param {any[]} types
 */
function link(types) {
  for (const type of types) {
    for (const name of ["item", "rest", "key"]) type[name] = types[type[name]];
    for (const name of ["branches", "prefix", "patterned"]) type[name] = type[name]?.map((id) => types[id]);
    for (const field of type.fields ?? []) field.type = types[field.type];
    if (type.form === "any") Object.assign(type, { form: "union", branches: ANY.branches });
  }
}
for (const { types } of schemas) link(types);

/** @type {(run: Run) => Type} */
function typeOfRun(run) {
  const own = schemas.find(({ fingerprint }) => fingerprint === run.schema);
  const schema = own ?? schemas.find(({ label }) => label === run.label);
  return schema?.types[0] ?? UNKNOWN;
}

/** @type {(part: Part) => Value} What the model gave. */
function givenValue(part) {
  if (part.items) return part.items.map(givenValue);
  if (!part.members) return parseExactly(part.json);
  const given = part.members.filter((member) => !member.is_absent);
  return Object.fromEntries(given.map((member) => [member.key, givenValue(member)]));
}

/** @type {(part: Part) => Part[]} An object's members in its type's order, with the fields that it leaves out. */
function allMembers(part) {
  const given = new Map(part.members.map((member) => [member.key, member]));
  const fields = (part.branch.fields ?? []).map((declared) => {
    const path = (part.path + declared.step).replace(/^\./, "");
    const member = given.get(declared.key) ?? { path, key: declared.key, json: "null", is_absent: true };
    given.delete(declared.key);
    return { ...member, declared };
  });
  return [...fields, ...given.values()];
}

/** @type {(run: Run) => Map<string, Part>} The parts by path. They get their types and holders when first needed. */
function partsOf(run) {
  if (run.parts) return run.parts;
  run.parts = new Map();
  /** @type {(part: Part, type: Type) => void} */
  const visit = (part, type) => {
    run.parts.set(part.path, part);
    part.type = type;
    if (part.json !== undefined) return;
    part.branch = branchFor(type, givenValue(part)) ?? NEVER;
    if (part.members) part.members = allMembers(part);
    for (const [index, inner] of (part.items ?? part.members).entries()) {
      Object.assign(inner, { holder: part, index });
      visit(inner, part.items ? itemType(part.branch, index) : memberType(part.branch, inner.key));
    }
  };
  visit(run.answer, typeOfRun(run));
  return run.parts;
}

/** @type {(question: Question) => Part} */
const partOf = ({ run, field }) => partsOf(run).get(field.path);

/** @type {(part: Part) => Part[]} All that `part` lies in, the nearest first. */
const holdersOf = ({ holder }) => (holder ? [holder, ...holdersOf(holder)] : []);
