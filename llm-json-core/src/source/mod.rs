//! Documents, and where a value stands in them. Nothing here knows of models.
//!
//! A match is exact in meaning, and never fuzzy: `1250.5` is found at `1.250,50`, and `5` is not
//! found in `12.5`. The sections below list the notations.
//!
//! ```
//! use llm_json_core::source::Source;
//!
//! let bill = Source::new("ACME Ltd.\nTotal: 1.250,50 €").named("bill.txt");
//! let evidence = bill.find_number("1250.5");
//! let span = &evidence.spans()[0];
//! assert_eq!((&bill.text()[span.range.clone()], span.line, span.column), ("1.250,50", 2, 8));
//!
//! assert!(bill.find_text("Acme Ltd").is_found());
//! assert!(!bill.find_number("250.5").is_found());
//! ```
//!
//! # Several places
//!
//! A value that is found in several places has a span for each, up to at least a hundred. The first
//! span is the best guess:
//!
//! - Equal items of a list take one place each, in order. An item for which none is left is in
//!   doubt.
//! - A field of a list's item prefers the line on which the item's other fields are.
//! - A number prefers a place where it is not part of another value, such as a date.
//! - Otherwise the first span is the first occurrence that has only one reading.
//!
//! # Layout
//!
//! A source is searched as a reader sees it, and spans point into the text as you gave it.
//!
//! | in the source | is read as |
//! | --- | --- |
//! | `Quill &amp; Ink`, `<b>un</b>safe`, `**2:30** pm`, `[Office](url)`, `Ltd¹` | its text, without the markup or the mark of a note |
//! | comments, styles, scripts, `width="120"`, and an element with `hidden` or `style="display:none"` | nothing |
//! | a link's target, `alt`, `title`, `value`, `content`, `datetime`, a script of JSON, an attribute of XML or one that HTML lacks | text of its own |
//! | any run of white space; soft hyphens, marks of direction and colour codes | one space; nothing |
//! | `hyper-⏎tension` | one word, in which no match starts or ends |
//! | `7,5` under `id,qty` | two cells |
//!
//! A table is a line with a comma, semicolon or tab that no figure or sentence would have, and the
//! lines after it that have as many. Cells may be quoted. In a lone row such as `Widget,3,125.50`
//! the commas separate cells too. Style sheets are not applied. A value that was copied with its
//! tags or entities is found as well.
//!
//! # Text
//!
//! The source must have the same letters and digits in order, from a word's start to a word's end.
//!
//! | does not count | so this value | is found in |
//! | --- | --- | --- |
//! | case, punctuation, the kind of space | `Acme Ltd, London` | `ACME LTD.⏎LONDON` |
//! | Unicode form, ligatures, width | `office`, `ガス` | `oﬃce`, `ｶﾞｽ` |
//! | the script of digits | `123` | `١٢٣` |
//!
//! Accents count: `ma` is not `má`. A word also ends between letters and digits (`16GB`), and where
//! a space was lost (`SummaryEvent`). In Chinese, Japanese, Korean, Thai, Lao, Khmer, Burmese and
//! Tibetan it may end at any character. A string with no letter or digit, such as `€`, must be
//! there as it is.
//!
//! | a match may not | so these are not found |
//! | --- | --- |
//! | start or end inside a number | `5 mg` in `12.5 mg`, `the dose is 2` in `the dose is 2.5`, `$4.2` in `$4.2 million` |
//! | cut a code, or join two rows of a table | `INV-2024` in `INV-2024-001`, `Ann Lee` in `Bob,Ann⏎Lee,Ray` |
//! | change a mark between digits | `2.5 ml` in `2-5 ml`, `1-2` in `1/2`. A decimal point and comma agree, as do `25/12/18` and `25-12-18`. |
//! | add or leave out a minus sign | `-5.00` in `5.00`, `5度` in `零下5度`, `1e5` in `1e-5`. `(5.00)`, `5.00-` and `AB-5` agree with either sign. |
//! | leave out a negation within a word, or move one | `refundable` in `non-refundable`, `가능` in `불가능`, `sugar` in `sugar-free`, `can` in `can't`, `notable` in `not able`, `No refunds` in `No. Refunds` |
//! | cut or change an e-mail address, URL or host | `sales@x.org` in `paris.sales@x.org`. The scheme and `www.` may be left out. |
//! | add a comparison or a trailing sign | `<5 mg` in `5 mg`, `A+` in `Grade A` |
//! | contradict a symbol | `$9` in `9 €` or `EUR 9`, `p < 0.05` in `p > 0.05`, `5"` in `5'`, `5 mW` in `5 MW`, `5 Mb` in `5 MB`. `$9` is in `9`. |
//!
//! To stay linear, the search gives a value up after 64 KiB of matches that break these rules.
//!
//! # Numbers
//!
//! The source must have the same number, whole: `5` is not in `12.5`, nor `3` in `3万`, `2 3/4`,
//! `$3-5 million` or `three quarters of it`.
//!
//! | notation | examples |
//! | --- | --- |
//! | separators | `1,250.50`, `1.250,50`, `1 250`, `1'250`, `12,34,567`, `12·5`, `.5`, `١٢٫٥` |
//! | signs | `−3`, `-$3`, `USD-3`, `气温-3度`, `minus three`, `negative 3`, `минус 3`; the dash of `1-3`, `3度-5度` or `COVID-19` is no sign |
//! | scales | `1.2 million`, `4 млн` and the like in some thirty languages; `$3bn`, `USD 4.2 M`, `5k`, `1億2000万`, `5억`, `1.5e3`, `10⁶`, `2 × 10^6`; `19%` is both 19 and 0.19 |
//! | fractions | `1½`, `2 3/4` |
//! | words | English (`three`, `two hundred and five`, `two and a half`, `half a million`, `two dozen`), and Chinese and Japanese (`三百五十`) |
//!
//! - A unit that is stated elsewhere, as in "(in millions)" above a table, is not applied. Ask for
//!   the figure as it is written, and for the unit as a field of its own.
//! - `billion` is 10⁹ and `mil` is a thousand, whatever the language.
//! - A number with more than 19 significant digits is matched as text.
//!
//! # Dates and times
//!
//! A date or time field, or a string in the form of RFC 3339, is found in any of these spellings.
//!
//! | kind | examples |
//! | --- | --- |
//! | figures | `2025-04-03`, `20250403`, `03/04/2025`, `3.4.25`, `2025年4月3日`, `3 tháng 4 năm 2025` |
//! | months by name | `3rd of April, 2025`, `Apr. 3, 2025`, `03-APR-25`, `3 апреля 2025`, in 25 languages |
//! | times | `14:30`, `2:30:15 p.m.`, `3pm`, `3:00p`, `8:00 in the evening`, `14h30`, `9.15 Uhr`, `午後3時20分`, `noon` |
//! | stamps | `2025-04-03T14:30Z`, `20250403T143000Z`, `03/Apr/2025:14:30:00 +0000`, `Thu Apr 3 14:30:00 UTC 2025` |
//!
//! - A date needs its day and its year, and a year of two digits comes last. `April 3, 20 people
//!   came`, `7 out of 10` and `version 3.4.21` have no date.
//! - After a date, a range that ends before it starts (`22:00-02:00`) ends on the next day.
//! - A range with one `am` or `pm` is the shortest that it can be: `2:00-3:00 pm` starts at 14:00,
//!   and `11:00-1:00 pm` at 11:00.
//! - `3 April 2025 24:00` is 00:00 on 4 April.
//! - A date-time needs its time within 80 bytes of its date, or is midnight where the date has none
//!   beside it.
//! - If both the value and the source state a zone (`Z`, `+02:00`, `(UTC-05:00)`, `CEST`, `Eastern
//!   Time`), the instants are compared. Otherwise the times are compared as written.
//! - `14:30 −02:00` and `14:30 -02:00` state a zone. `22:00-02:00` is a range, and so is `10:00
//!   -11:00`, whose second time is the later.
//!
//! # Two readings
//!
//! A value that stands in the source only by one of two readings passes with the doubt
//! `two_readings`, and its span `has_two_readings`.
//!
//! | the source has | in doubt | unless |
//! | --- | --- | --- |
//! | `05/06/2024` | both days | `with_notation`, a format such as `DD/MM/YYYY`, a weekday or the other dates settle it. `05.06.2024` is 5 June. |
//! | `1,250` | 1250 and 1.25 | `with_notation` or the other amounts settle it. `$1,250` and `1.250 €` are 1250. |
//! | `1 250` | 1250, 1 and 250 | A currency, colon or cell sets it apart, which clears 1250; or other lines have columns such as `3 12.50`, which clears the parts. |
//! | lines of only `7,5`, under no plain header | 7.5, 7 and 5 | `with_notation` or the other amounts show a decimal comma. |
//! | `(5)`, `$(5)`, `5-`, `- 5` | 5 where it stands as in an account, and elsewhere -5 | |
//! | `85k`, `1.2M`, with no currency | 85, 1.2 | |
//! | `2 to 3 million`, `2⁸`, `2 dozen`, `two quarters` | 2 | |
//! | `三百五` | 350 as in Chinese, and 305 as in Japanese | |
//! | `3 Apr 25`, `3 Apr 65` | 1925, 2065 | |
//! | `14:30 CST`, a zone with several meanings | each instant | |
//! | `14:30 Tokyo time`, a zone that is not known | 14:30 in any stated zone | |
//! | `not refundable`, `gluten free`, `555-1234-9` | the strings `refundable`, `gluten`, `555-1234` | |
//! | `<5 mg`, `A+`, `a typical` | the strings `5 mg`, `A`, `atypical` | |
//! | a figure in a URL | its number or date | |
//! | `… did not differ (p = 0.31)` | a long quote that stops at `(p = 0` | |
//!
//! `with_notation` takes `DayFirst`, `MonthFirst`, `DecimalPoint` or `DecimalComma`; call it twice
//! to state both kinds. The model is told, the other reading is no longer found, and the task gets
//! another fingerprint.

mod addresses;
mod bounds;
mod calendar;
mod check;
mod clock;
mod currency;
mod dates;
mod delimited;
mod document;
mod evidence;
mod fact;
mod figures;
mod find;
mod groups;
mod html;
mod index;
mod known;
mod leaves;
mod lexicon;
mod lines;
mod markup;
mod notation;
mod numerals;
mod plain;
mod repeats;
#[cfg_attr(not(feature = "sources"), path = "no_rows.rs")]
mod rows;
mod scales;
mod scan;
mod signs;
mod sought;
#[cfg(feature = "sources")]
pub(crate) mod structure;
mod symbols;
#[cfg(test)]
pub(crate) mod tests;
mod view;
mod words;
mod zones;

pub(crate) use check::{Excerpt, SourceCheck};
pub use document::{Source, TooLarge};
pub use evidence::{Evidence, Span};
pub(crate) use find::find_all;
pub(crate) use known::{AllPlaces, Known};
pub(crate) use leaves::{Leaf, leaves, reads_the_same, sought};
pub use notation::Notation;
pub(crate) use rows::{ListFindings, RowObjections, RowQueries};
#[cfg(feature = "sources")]
pub(crate) use rows::{Unclaimed, match_up};
pub(crate) use sought::{Sought, same};

/// Without the feature no task has a source, so no code is generated for what this guards.
pub(crate) const CAN_HAVE_SOURCES: bool = cfg!(feature = "sources");
