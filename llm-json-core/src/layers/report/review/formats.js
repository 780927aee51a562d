// Dates as people write them, and the other formats that a text may be held to.

const MONTHS = "January February March April May June July August September October November December".split(" ");

/** @type {(text: string) => boolean} */
function isDate(text) {
  const day = new Date(`${text}T00:00:00Z`);
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(day.getTime()) && day.toISOString().startsWith(text);
}

/** @type {(date: string) => string} `6 May 2024` for `2024-05-06`. */
function dateInWords(date) {
  const [year, month, day] = date.split("-").map(Number);
  return `${day} ${MONTHS[month - 1]} ${year}`;
}

/** @type {(text: string) => string[]} Each date that `text` may mean. `05/06/2024` has two. */
function readDate(text) {
  const words = text
    .toLowerCase()
    .replace(/(\d)(st|nd|rd|th)\b/, "$1")
    .split(/[\s.,/-]+/)
    .filter(Boolean);
  if (words.length !== 3) return [];
  /** @type {(word: string) => string} */
  const monthOf = (word) => {
    const index = MONTHS.findIndex((month) => word.length >= 3 && month.toLowerCase().startsWith(word));
    return index < 0 ? word : `${index + 1}`;
  };
  const [a, b, c] = words;
  const orders = /^\d{4}$/.test(a)
    ? [[a, b, c]]
    : [
        [c, b, a],
        [c, a, b],
      ];
  const dates = orders.map(
    ([year, month, day]) => `${year}-${monthOf(month).padStart(2, "0")}-${day.padStart(2, "0")}`,
  );
  return [...new Set(dates.filter(isDate))];
}

const MINUTES = "([01]\\d|2[0-3]):[0-5]\\d";
const SECONDS = ":[0-5]\\d(\\.\\d+)?";
const ZONED_TIME = `${MINUTES}${SECONDS}([Zz]|[+-]${MINUTES})`;
const OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const LABEL = "[A-Za-z\\d]([A-Za-z\\d-]{0,61}[A-Za-z\\d])?";
const HOSTNAME = `(?=.{1,253}$)${LABEL}(\\.${LABEL})*`;
const ATOM = "[\\w!#$%&'*+/=?^`{|}~-]+";
const URI_CHARACTER = "([\\w.~!$&'()*+,;=:@/?-]|%[\\dA-Fa-f]{2})";

/** @type {(pattern: string) => (text: string) => boolean} */
const wholly = (pattern) => (text) => new RegExp(`^(${pattern})$`).test(text);

/** @type {(time: string) => (text: string) => boolean} */
const dateAnd = (time) => (text) => isDate(text.slice(0, 10)) && wholly(`T${time}`)(text.slice(10));

/** @type {Record<string, {example: string, accepts: (text: string) => boolean}>} */
const FORMATS = {
  date: { example: "a date, such as 31 January 2025", accepts: isDate },
  time: { example: "a time with its zone, such as 14:30:00+01:00", accepts: wholly(ZONED_TIME) },
  "date-time": {
    example: "a date and time with its zone, such as 2025-01-31T14:30:00+01:00",
    accepts: dateAnd(ZONED_TIME),
  },
  "partial-time": { example: "a time, such as 14:30", accepts: wholly(`(${MINUTES}|\\d:[0-5]\\d)(${SECONDS})?`) },
  "partial-date-time": { example: "a date and time, such as 2025-01-31T14:30:00", accepts: dateAnd(MINUTES + SECONDS) },
  "zoned-date-time": {
    example: "a date and time with its place, such as 2025-01-31T14:30:00+01:00[Europe/Paris]",
    accepts: dateAnd(`${MINUTES}${SECONDS}[+-]${MINUTES}\\[.+\\]`),
  },
  // An answer has these two with spaces, and `apply` takes the usual spelling as well.
  "spaced-date-time": {
    example: "a date and time with its zone, such as 2025-01-31T14:30:00+01:00",
    accepts: (text) => dateAnd(ZONED_TIME)(text.replace(/ (\S+\.\d+) ([+-]\d\d:\d\d):00$/, "T$1$2")),
  },
  "spaced-partial-date-time": {
    example: "a date and time, such as 2025-01-31T14:30:00",
    accepts: (text) => dateAnd(MINUTES + SECONDS)(text.replace(/ (?=\S+\.\d+$)/, "T")),
  },
  duration: {
    example: "a length of time, such as P3DT4H for three days and four hours",
    accepts: wholly("P\\d+W|P(?=.)(\\d+Y)?(\\d+M)?(\\d+D)?(T(?=.)(\\d+H)?(\\d+M)?(\\d+S)?)?"),
  },
  email: {
    example: "an e-mail address, such as ann@example.com",
    accepts: wholly(`(?=.{1,64}@)(${ATOM}(\\.${ATOM})*|"[ !#-[\\]-~]+")@${HOSTNAME}`),
  },
  hostname: { example: "the name of a site, such as example.com", accepts: wholly(HOSTNAME) },
  ipv4: { example: "a network address, such as 192.0.2.1", accepts: wholly(`${OCTET}(\\.${OCTET}){3}`) },
  ipv6: {
    example: "a network address, such as 2001:db8::1",
    accepts: (text) => wholly("[\\dA-Fa-f:.]+")(text) && URL.canParse(`http://[${text}]`),
  },
  uri: {
    example: "a whole web address, such as https://example.com/page",
    accepts: (text) =>
      URL.canParse(text) && wholly(`${URI_CHARACTER}+(#${URI_CHARACTER}*)?`)(text.replace(/\/\/\[.*?\]/, "//")),
  },
  uuid: {
    example: "a code such as 31ee7c02-9a4b-4d10-8f55-0b6c2d7e91aa",
    accepts: wholly("[\\dA-Fa-f]{8}(-[\\dA-Fa-f]{4}){3}-[\\dA-Fa-f]{12}"),
  },
};
