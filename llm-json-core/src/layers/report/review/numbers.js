// Numbers as people write them, and exact arithmetic on their text.

const JSON_NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d{1,3}))?$/i;

/** @type {(text: string) => {units: bigint, places: number}} `12.50` is 125 units with one place. */
function decimalOf(text) {
  const [, sign, whole, fraction = "", exponent = "0"] = JSON_NUMBER.exec(text) ?? JSON_NUMBER.exec("0");
  const significant = fraction.replace(/0+$/, "");
  const places = significant.length - Number(exponent);
  const units = BigInt(sign + whole + significant) * 10n ** BigInt(Math.max(0, -places));
  return { units, places: Math.max(0, places) };
}

/** @type {(a: string, b: string) => [bigint, bigint]} Both as counts of the same unit. */
function inSameUnit(a, b) {
  const [first, second] = [decimalOf(a), decimalOf(b)];
  return [first.units * 10n ** BigInt(second.places), second.units * 10n ** BigInt(first.places)];
}

/** @type {(a: string, b: string) => number} Negative, zero or positive, as `a` is less, equal or greater. */
function compareNumbers(a, b) {
  const [first, second] = inSameUnit(a, b);
  return Number(first - second);
}

/** @type {(number: string, step: string) => boolean} */
function isMultiple(number, step) {
  const [units, unitsOfStep] = inSameUnit(number, step);
  return units % unitsOfStep === 0n;
}

/** @type {(number: string, heldAs: Type["held_as"]) => boolean} Whether the program can keep every digit. */
function survives(number, heldAs) {
  const { units, places } = decimalOf(number);
  const fits64Bits = /^-?\d+$/.test(number) && -(2n ** 63n) <= units && units < 2n ** 64n;
  const fitsFloat = Number.isFinite(Number(number)) && compareNumbers(String(Number(number)), number) === 0;
  switch (heldAs) {
    case "integer":
      return true;
    case "64 bits":
      return fits64Bits;
    case "float":
      return fitsFloat;
    case "decimal":
      return places <= 28 && -(2n ** 96n) < units && units < 2n ** 96n;
    default:
      return fits64Bits || fitsFloat;
  }
}

// A cent sign is left out, since `50¢` is not 50.
const CURRENCY = `(?:[^\\P{Sc}¢￠]|${Intl.supportedValuesOf("currency").join("|")})`;
const AMOUNT = new RegExp(
  `^([+-]?) ?(?:(?:${CURRENCY}|[A-Z]{1,2}\\$) ?)?([+-]?)([\\d.,' ]+?)(-?)(?: ?${CURRENCY})?$`,
  "u",
);

/**
 * `digits` as JSON, if `mark` is its decimal mark and all else groups its thousands.
 * @type {(digits: string, mark: string) => string | undefined}
 */
function withDecimalMark(digits, mark) {
  const [whole, fraction, ...more] = digits.split(mark);
  // The second kind is India's, as in 12,34,567.
  const isGrouped = /^[1-9]\d{0,2}(\D)(\d{3}\1)*\d{3}$/.test(whole) || /^[1-9]\d?,(\d\d,)+\d{3}$/.test(whole);
  if (more.length > 0 || !(isGrouped || /^\d*$/.test(whole))) return undefined;
  if (fraction !== undefined && !/^\d+$/.test(fraction)) return undefined;
  const integer = BigInt(whole.replace(/\D/g, ""));
  return fraction === undefined ? `${integer}` : `${integer}.${fraction}`;
}

/** @type {(text: string) => string[]} Each number that `text` may mean, as JSON. `1,250` has two. */
function readNumber(text) {
  // In accounts, (12.50) is negative.
  const plain = text
    .replace(/\s+/g, " ")
    .replace(/[−–]/g, "-")
    .replaceAll("’", "'")
    .replace(/^\((.*)\)$/, "-$1");
  const [, first, second, digits, last] = AMOUNT.exec(plain) ?? [];
  if (digits === undefined || !/\d/.test(digits) || (first + second + last).length > 1) return [];
  const isNegative = first + second + last === "-" && /[1-9]/.test(digits);
  const readings = [".", ","].map((mark) => withDecimalMark(digits, mark)).filter((number) => number !== undefined);
  return [...new Set(readings)].map((number) => (isNegative ? `-${number}` : number));
}
