// Holds a value to its type, as `Decisions::apply` will. A fault is a sentence for the reviewer.

const NEEDS_A_VALUE = "This must have a value.";

/** @type {(type: Type) => Type[]} */
function branchesOf(type) {
  if (type.form === "union") return type.branches.flatMap(branchesOf);
  return type.form === "never" ? [] : [type];
}

/** @type {(list: Type, index: number) => Type} */
const itemType = (list, index) => list.prefix?.[index] ?? list.item ?? NEVER;

/** @type {(object: Type, key: string) => Type} */
function memberType(object, key) {
  const declared = object.fields?.find((field) => field.key === key);
  if (declared) return declared.type;
  let matched = 0;
  for (const [bit, pattern] of (object.patterns ?? []).entries()) {
    if (matches(key, pattern)) matched += 2 ** bit;
  }
  return (matched > 0 ? object.patterned[matched - 1] : object.rest) ?? NEVER;
}

/** @type {(type: Type, name: string) => any} The limit of the rule with this name, if the type has it. */
const limitOf = (type, name) => type.rules.find((rule) => rule.name === name)?.limit;

/** @type {(type: Type) => boolean} */
const takesNull = (type) => faultOf(type, null) === undefined;

/** @type {(type: Type) => boolean} */
const isWholeNumber = (type) => type.held_as === "integer" || type.held_as === "64 bits";

/** @type {(value: Value) => string} A decimal is written as a string. */
const textOfNumber = (value) => value.rawJSON ?? value;

/** @type {(branch: Type, value: Value) => boolean} */
function isOfKind(branch, value) {
  if (value === null) return branch.form === "null";
  if (typeof value === "boolean") return branch.form === "bool";
  if (typeof value === "string" && branch.held_as === "decimal") return JSON_NUMBER.test(value);
  if (typeof value === "string") return branch.form === "text" || branch.form === "choice";
  if (JSON.isRawJSON(value)) return branch.form === "number";
  return branch.form === (Array.isArray(value) ? "list" : "object");
}

/**
 * The branch that takes `value`, or else the likeliest of its kind.
 * @type {(type: Type, value: Value) => Type | undefined}
 */
function branchFor(type, value) {
  const candidates = branchesOf(type).filter((branch) => isOfKind(branch, value));
  if (candidates.length <= 1) return candidates[0];
  /** @type {(field: Declared) => boolean} */
  const isItsTag = ({ key, type }) => type.choices?.length === 1 && type.choices[0] === value[key];
  const fitting = candidates.find((branch) => faultOf(branch, value) === undefined);
  return fitting ?? candidates.find(({ fields }) => fields?.some(isItsTag)) ?? candidates[0];
}

/** @type {(text: string, pattern: string) => boolean} */
function matches(text, pattern) {
  for (const flags of ["u", ""]) {
    try {
      return new RegExp(pattern, flags).test(text);
    } catch {
      // Some escapes are valid only without the flag.
    }
  }
  // Only Rust can read this pattern, so `apply` must judge.
  return true;
}

/** @type {(value: Value) => string} The same text for values that are equal, as 1.5 and 1.50 are. */
function identityOf(value) {
  if (JSON.isRawJSON(value)) return Object.values(decimalOf(value.rawJSON)).join("/");
  if (Array.isArray(value)) return `[${value.map(identityOf)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${identityOf(member)}`);
  return `{${members.sort()}}`;
}

/** @type {(value: Value) => number} */
const lengthOf = (value) => (typeof value === "string" ? [...value] : Object.keys(value)).length;

/** @type {(count: number, value: Value) => string} */
const lengthInWords = (count, value) => counted(count, typeof value === "string" ? "character" : "row");

/** @type {(value: Value, limit: string) => number} */
const against = (value, limit) => compareNumbers(textOfNumber(value), limit);

/** @type {Record<string, {holds: (value: Value, limit: any) => boolean, must: (limit: any, value: Value) => string}>} */
const RULES = {
  min: { holds: (value, limit) => against(value, limit) >= 0, must: (limit) => `be at least ${limit}` },
  max: { holds: (value, limit) => against(value, limit) <= 0, must: (limit) => `be at most ${limit}` },
  above: { holds: (value, limit) => against(value, limit) > 0, must: (limit) => `be more than ${limit}` },
  below: { holds: (value, limit) => against(value, limit) < 0, must: (limit) => `be less than ${limit}` },
  not_zero: { holds: (value) => against(value, "0") !== 0, must: () => "not be 0" },
  multiple_of: {
    holds: (value, step) => isMultiple(textOfNumber(value), step),
    must: (step) => `be a multiple of ${step}`,
  },
  single_precision: {
    holds: (value) => Math.fround(Number(textOfNumber(value))) !== 0 || against(value, "0") === 0,
    must: () => "not be so close to 0",
  },
  min_length: {
    holds: (value, limit) => lengthOf(value) >= limit,
    must: (limit, value) => `have at least ${lengthInWords(limit, value)}`,
  },
  max_length: {
    holds: (value, limit) => lengthOf(value) <= limit,
    must: (limit, value) => `have at most ${lengthInWords(limit, value)}`,
  },
  not_blank: { holds: (text) => trimmed(text) !== "", must: () => "not be blank" },
  pattern: { holds: matches, must: () => "be written in the form that this field always has" },
  format: { holds: (text, name) => FORMATS[name].accepts(text), must: (name) => `be ${FORMATS[name].example}` },
  unique: {
    holds: (list) => new Set(list.map(identityOf)).size === list.length,
    must: () => "not have the same row twice",
  },
  one_of: {
    holds: (value, allowed) => allowed.some((json) => identityOf(parseExactly(json)) === identityOf(value)),
    must: () => "be one of the choices",
  },
};

/**
 * The first rule that `value` itself breaks, as in `be at least 0`.
 * @type {(type: Type, value: Value) => string | undefined}
 */
function brokenRule(type, value) {
  const broken = type.rules.find(({ name, limit }) => !RULES[name].holds(value, limit));
  return broken && RULES[broken.name].must(broken.limit, value);
}

/** @type {(type: Type, value: Value) => string | undefined} */
function faultOf(type, value) {
  const branch = branchFor(type, value);
  if (!branch) return value === null ? NEEDS_A_VALUE : "This kind of value does not belong here.";
  const fault = faultOfForm(branch, value);
  if (fault) return fault;
  const must = brokenRule(branch, value) ?? (type === branch ? undefined : brokenRule(type, value));
  return must && `This must ${must}.`;
}

/** @type {(branch: Type, value: Value) => string | undefined} */
function faultOfForm(branch, value) {
  switch (branch.form) {
    case "number":
      if (isWholeNumber(branch) && !isMultiple(textOfNumber(value), "1")) return "This must be a whole number.";
      return survives(textOfNumber(value), branch.held_as) ? undefined : "This has more digits than can be kept.";
    case "choice":
      return branch.is_open || branch.choices.includes(value) ? undefined : "This must be one of the choices.";
    case "list":
      return value.map((item, index) => faultOf(itemType(branch, index), item)).find(Boolean);
    case "object":
      return faultOfObject(branch, value);
    default:
      return undefined;
  }
}

/** @type {(object: Type, value: Value) => string | undefined} */
function faultOfObject(object, value) {
  const lacking = object.fields.find(({ key, is_required }) => is_required && !Object.hasOwn(value, key));
  if (lacking) return `${labelOf(lacking.key)} must have a value.`;
  for (const [key, member] of Object.entries(value)) {
    const declared = object.fields.find((field) => field.key === key);
    if (member === null && declared && !declared.is_required) continue;
    const keyFault = !declared && object.key ? faultOf(object.key, key) : undefined;
    const fault = keyFault ?? faultOf(memberType(object, key), member);
    if (fault) return `${labelOf(key)}: ${fault}`;
  }
  return undefined;
}

/** @type {(part: Part) => boolean} */
const mayBeEmpty = (part) =>
  (part.declared ? !part.declared.is_required : Boolean(part.is_absent)) || takesNull(part.type);

/** @type {(part: Part, value: Value) => string | undefined} */
const faultAt = (part, value) => (value === null && mayBeEmpty(part) ? undefined : faultOf(part.type, value));

/** @type {(list: Type) => boolean} Whether each of its places has a meaning, so that no row may come or go. */
const isTuple = (list) => list.prefix?.length > 0;

/** @type {(part: Part) => boolean} Whether it is a row of a list, or an entry of a map whose keys are free. */
function isRow({ holder, declared }) {
  if (!holder || declared) return false;
  return holder.items ? !isTuple(holder.branch) : !ANY.branches.includes(holder.branch);
}

/** @type {(part: Part) => boolean} */
const isRemovable = (part) => isRow(part) && !part.is_absent;

/** @type {(type: Type, text: string) => Value[]} Each value that a person may mean by `text`. */
function readingsOf(type, text) {
  if (limitOf(type, "format") === "date") return readDate(text);
  if (type.form !== "number") return [text];
  const numbers = readNumber(text).map((number) => (isWholeNumber(type) ? number.replace(/\.0+$/, "") : number));
  return type.held_as === "decimal" ? numbers : numbers.map((number) => JSON.rawJSON(number));
}
