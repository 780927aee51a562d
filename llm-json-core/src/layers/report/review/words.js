// Names, values and doubts in a reviewer's words.

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(text: string) => string} */
const trimmed = (text) => text.replace(/^[\s\u0085\u200b]+|[\s\u0085\u200b]+$/g, "");

/** @type {(key: string) => string} `Unit price` for `unit_price` and `unitPrice`. */
function labelOf(key) {
  const spaced = key.replace(/(?<=\p{Ll})\p{Lu}(?=\p{Ll})/gu, (capital) => ` ${capital.toLowerCase()}`);
  const words = spaced.replaceAll("_", " ").trim() || key;
  return words.replace(/^./u, (first) => first.toUpperCase());
}

/** @type {(part: Part) => string} Its name within its holder. A map's keys are data, and stay as they are. */
function ownName(part) {
  if (part.holder.items) return `Row ${part.index + 1}`;
  return isRow(part) ? part.key : labelOf(part.key);
}

/** @type {(part: Part) => string} */
function titleOf(part) {
  if (!part.holder) return "The whole document";
  const way = [part, ...holdersOf(part)].filter(({ holder }) => holder);
  return way.reverse().map(ownName).join(" › ");
}

/** @type {(run: Run) => string} */
const nameOf = (run) => run.id ?? `Document ${run.key.slice(0, 8)}`;

/** @type {(runs: Run[]) => string} */
function namesOf(runs) {
  const names = [...new Set(runs.map(nameOf))];
  return names.slice(0, 3).join(", ") + (names.length > 3 ? " and others" : "");
}

/** @type {(value: Value, between?: string) => string} `between` parts the outermost rows or fields. */
function wordsOf(value, between = ", ") {
  if (value === null) return "No value";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "string") return value || "Empty text";
  if (JSON.isRawJSON(value)) return value.rawJSON;
  /** @type {(inner: Value) => string} */
  const nested = (inner) => (isObject(inner) && between !== "\n" ? `(${wordsOf(inner)})` : wordsOf(inner));
  const pieces = Array.isArray(value)
    ? value.map(nested)
    : Object.entries(value).map(([key, member]) => `${labelOf(key)}: ${nested(member)}`);
  return pieces.join(between) || "No rows";
}

/** @type {Record<string, string>} */
const REASONS = {
  not_in_source: "This was not found in the document, or not so often.",
  opinion_differs: "A second reading of the document gave something else.",
  no_opinion: "No second reading could confirm this.",
  changed: "This changed when the document was read again.",
  queried: "This looked odd, and came out the same when the document was read again.",
  pieces_differ: "Different parts of the document gave different values.",
  seam: "This was read in parts, and something may be lost or doubled where they meet.",
  improbable: "The reading of this was unsure.",
  not_given: "This was filled in at a second try, and the document may not say so.",
  two_readings: "The document can be read in two ways here.",
  rows_left_out: "The document has rows that are not in this list.",
  mixed_rows: "This stands in another row of the document than the rest of its row.",
};

/** @type {(doubt: Doubt) => string[]} A check has no words but its author's. */
const reasonsInWords = (doubt) => doubt.reasons.map((reason) => REASONS[reason] ?? doubt.message);

/** @type {(run: Run) => string} */
function failureInWords(run) {
  const lacking = [...partsOf(run).values()].filter((part) => part.holder && part.json === "null" && !mayBeEmpty(part));
  if (run.answer.json === "null") return "This document could not be read automatically. You can fill it in here.";
  if (lacking.length === 0) return "This reading had faults. Check every value against the document.";
  const names = lacking.slice(0, 5).map(titleOf).join(", ") + (lacking.length > 5 ? " and more" : "");
  return `Not found: ${names}. Fill in what is missing, and check the rest against the document.`;
}

/** @type {(branch: Type) => string} One of the kinds of value that a place takes. */
function branchInWords(branch) {
  const tag = branch.fields?.find(({ type }) => type.choices?.length === 1);
  if (tag) return labelOf(tag.type.choices[0]);
  if (branch.fields?.length > 0) return branch.fields.map(({ key }) => labelOf(key)).join(", ");
  if (branch.choices) return branch.choices.join(", ");
  return { text: "Text", number: "A number", bool: "Yes or no", list: "A list", object: "Named values" }[branch.form];
}
