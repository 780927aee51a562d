//! The numbers of a text, each with every reading that it may have.

use super::bounds::Bound;
use super::fact::{Fact, Number, Readings};
use super::groups::{
    Group, Mark, collect, ends, ends_code, ends_column, fraction, has_columns, is_among_cells,
    is_whole_line, may_be_first_row, notation_of_price, value,
};
use super::notation::Notation::{DecimalComma, DecimalPoint};
use super::notation::{Basis, Fit, Shown};
use super::signs::{DASHES, Minus, has_leading_point, minus};
use super::words::Word;
use super::{currency, numerals, scales};
use std::ops::Range;

/// The numbers from `first` on. No text may end within one, so this closes their `bounds`.
pub(super) fn readings(first: Option<Word<'_>>, bounds: &mut [Bound]) -> Readings {
    let mut figures = Figures {
        readings: Readings::default(),
        bounds,
        in_doubt_until: 0,
        lone_pairs_until: 0,
        has_columns: None,
    };
    let mut groups = Vec::new();
    let mut next = first;
    while let Some(word) = next {
        let last = if word.is_digits() {
            figures.add_digits(word, &mut groups)
        } else if word.small_value().is_some() {
            figures.add_fraction(word).unwrap_or(word)
        } else {
            figures.add_words(word)
        };
        next = last.next();
    }
    figures.readings.sort();
    figures.readings
}

struct Figures<'b> {
    readings: Readings,
    bounds: &'b mut [Bound],
    /// The figures before this may be one number or several, as in `1 250`.
    in_doubt_until: usize,
    /// Where the last line ends that is only two figures and a comma.
    lone_pairs_until: usize,
    /// Worked out when it is first needed.
    has_columns: Option<bool>,
}

impl Figures<'_> {
    /// Lets no text start or end between `first` and `last`, except that one may start at a scale.
    fn join(&mut self, first: Word<'_>, last: Word<'_>) {
        for word in first.on_to(last) {
            self.bounds[word.folded_start()] = if word.is_figure() {
                if word.gap_before() == "." { Bound::DecimalPoint } else { Bound::Nothing }
            } else if numerals::is_numeral(word) && numerals::scale(word).is_none() {
                Bound::Nothing
            } else {
                Bound::Start
            };
        }
    }

    fn set_bounds(&mut self, first: Word<'_>, last: Word<'_>, bound: Bound) {
        for word in first.on_to(last) {
            self.bounds[word.folded_start()] = bound;
        }
    }

    /// Gives the last word that it has used, as the other `add_` methods do.
    fn add_words<'a>(&mut self, first: Word<'a>) -> Word<'a> {
        let Some((value, last)) = numerals::read(first) else { return first };
        let has_article = numerals::scale(first).is_some() && first.follows(&["a"]);
        let first = if has_article { first.previous().unwrap_or(first) } else { first };
        let before = |word: Word<'a>, spellings: &[&str]| {
            if word.gap_before() == " " && word.follows(spellings) { word.previous() } else { None }
        };
        let of = before(first, &["of"]).unwrap_or(first);
        if has_article && let Some(part) = before(of, numerals::PARTS) {
            // `three quarters of a million` is not read, and is no million.
            if part.is_any_of(&["half"]) {
                self.add_signed(Number::whole(value / 2), part, last, Basis::default());
            }
            return last;
        }
        let compound = numerals::and_a_half(value, last).or_else(|| numerals::dozens(value, last));
        let (number, last) = compound.unwrap_or((Number::whole(value), last));
        let Some(mut fit) = numerals::fit_as_count(value, last) else { return last };
        if let Some(spoken) = numerals::as_spoken(value, last) {
            fit = Fit::OneOfTwo;
            self.add_signed(Number::whole(spoken), first, last, Basis::default().at_best(fit));
        }
        self.add_signed(number, first, last, Basis::default().at_best(fit));
        // A Han numeral may as well end a name.
        if first.spelling().is_ascii() {
            self.join(first, last);
        }
        last
    }

    fn add_fraction<'a>(&mut self, first: Word<'a>) -> Option<Word<'a>> {
        let (number, last) = fraction(first)?;
        Some(self.add_scaled(number, first, last, Basis::default()))
    }

    fn add_digits<'a>(&mut self, first: Word<'a>, groups: &mut Vec<Group<'a>>) -> Word<'a> {
        if let Some(last) = self.add_fraction(first) {
            return last;
        }
        let count = first.value(1..=9).map(u64::from);
        let compound = count.and_then(|count| numerals::and_a_half(count, first));
        if let Some((number, last)) = compound.or_else(|| numerals::read_mixed(first)) {
            self.add_signed(number, first, last, Basis::default());
            self.join(first, last);
            return last;
        }
        if let Some(count) = count
            && let Some((number, last)) = numerals::dozens(count, first)
        {
            // On an order, a dozen may be the unit.
            self.add_signed(number, first, last, Basis::default());
            self.in_doubt_until = self.in_doubt_until.max(first.end());
        }
        if first.gap_after() == " "
            && !ends_code(first)
            && let Some(last) = self.add_spaced(first, groups)
        {
            return last;
        }
        collect(first, false, groups);
        if let Some(end) = self.add_lone_pair(groups) {
            return end;
        }
        if !is_among_cells(groups)
            && let Some(end) = self.add_groups(groups)
        {
            return end;
        }
        let mut end = first;
        for cell in groups.chunk_by(|_, (mark, _)| *mark != Some(Mark::Comma)) {
            let (first, last) = ends(cell);
            self.join(first, last);
            end = self.add_groups(cell).unwrap_or(last);
        }
        end
    }

    /// Adds `1 250` as one number. It may be two, so this gives its end only for the like of `1 000`.
    fn add_spaced<'a>(&mut self, first: Word<'a>, groups: &mut Vec<Group<'a>>) -> Option<Word<'a>> {
        collect(first, true, groups);
        if groups.len() == 1 || value(groups, Mark::Dot).or(value(groups, Mark::Comma)).is_none() {
            return None;
        }
        let is_padded =
            |(mark, word): &Group<'_>| *mark == Some(Mark::Thousands) && word.spelling()[0] == b'0';
        if groups.iter().any(is_padded) {
            return self.add_groups(groups);
        }
        let last = ends(groups).1;
        let label = first.gap_before().trim_end_matches(DASHES).trim_end_matches(' ');
        let is_set_apart =
            label.ends_with([':', '=', '|', '\t', '"']) || currency::before(first).is_some();
        let may_be_columns = !is_set_apart && last.gap_before() != "," && ends_column(last);
        let earlier = self.in_doubt_until;
        if !is_set_apart {
            self.in_doubt_until = last.end();
        }
        self.add_groups(groups);
        if may_be_columns && *self.has_columns.get_or_insert_with(|| has_columns(first)) {
            self.in_doubt_until = earlier;
            self.set_bounds(first, last, Bound::StartOrEnd);
        } else {
            self.in_doubt_until = last.end();
            self.set_bounds(first, last, Bound::InDoubt);
        }
        None
    }

    /// Adds a line that is only `7,5`, where it may be a row of a table whose top does not show it one.
    fn add_lone_pair<'a>(&mut self, groups: &[Group<'a>]) -> Option<Word<'a>> {
        let &[(_, first), (Some(Mark::Comma), last)] = groups else { return None };
        let follows_another =
            first.previous().is_some_and(|word| word.end() == self.lone_pairs_until);
        if !is_whole_line(first, last) || !follows_another && !may_be_first_row(first, last) {
            return None;
        }
        self.lone_pairs_until = last.end();
        let basis = |needs| Basis { needs: Some(needs), ..Basis::default() };
        self.add_signed(value(groups, Mark::Comma)?, first, last, basis(DecimalComma));
        if let Some(thousands) = value(groups, Mark::Dot) {
            self.add_signed(thousands, first, last, basis(DecimalPoint));
        }
        for cell in [first, last] {
            let number = Number::of_digits(cell.spelling())?;
            self.add_signed(number, cell, cell, basis(DecimalPoint).at_best(Fit::OneOfTwo));
        }
        self.set_bounds(first, last, Bound::InDoubt);
        Some(last)
    }

    /// Adds the one number that `groups` spell, if they do.
    fn add_groups<'a>(&mut self, groups: &[Group<'a>]) -> Option<Word<'a>> {
        let (first, last) = ends(groups);
        let with_point = value(groups, Mark::Dot);
        let with_comma = if groups.len() == 1 { with_point } else { value(groups, Mark::Comma) };
        let (number, notation) = match (with_point, with_comma) {
            (Some(a), Some(b)) if a == b => {
                return Some(self.add_scaled(a, first, last, Basis::default()));
            }
            (Some(a), Some(b)) => {
                let hint = notation_of_price(first, last);
                let basis = |needs| Basis { needs: Some(needs), hint, fit: Fit::Sure };
                self.add_scaled(a, first, last, basis(DecimalPoint));
                return Some(self.add_scaled(b, first, last, basis(DecimalComma)));
            }
            (Some(number), None) => (number, DecimalPoint),
            (None, number) => (number?, DecimalComma),
        };
        // A price or a share shows the notation. `2.1` may be a section, and `12.03.` a date.
        let after = last.gap_after();
        let is_price = last.spelling().len() == 2 && !after.starts_with('.');
        let is_clear = groups.len() > 2
            || is_price
            || after.starts_with('%')
            || currency::beside(first, last).is_some();
        self.readings.habits.note(notation, if is_clear { Shown::Clearly } else { Shown::Weakly });
        Some(self.add_scaled(number, first, last, Basis::default()))
    }

    /// Adds `number` as what follows it makes it: `1.2 million`, `5k`, `1.5e3`.
    fn add_scaled<'a>(
        &mut self,
        mut number: Number,
        first: Word<'a>,
        last: Word<'a>,
        basis: Basis,
    ) -> Word<'a> {
        if has_leading_point(first) && first.start() == last.start() {
            number = number.scaled(-(first.spelling().len() as i32));
        }
        self.join(first, last);
        if let Some((power, raised)) = scales::power_of(last) {
            if number != Number::whole(10) {
                // It may as well be the mark of a note.
                self.add_signed(number, first, last, basis.at_best(Fit::OneOfTwo));
                self.set_bounds(last, raised, Bound::InDoubt);
                return last;
            }
            let is_factor = first.gap_before().contains(['×', '*', '·']) || first.follows(&["x"]);
            if !is_factor {
                self.add_signed(Number::whole(1).scaled(power), first, raised, basis);
            }
            self.set_bounds(last, raised, Bound::Start);
            return last;
        }
        let Some(scale) =
            scales::after(first, last).or_else(|| scales::of_range(number, first, last))
        else {
            self.add_signed(number, first, last, basis);
            return last;
        };
        self.add_signed(number.scaled(scale.power), first, scale.last, basis.at_best(scale.fit));
        if scale.may_be_unit {
            self.add_signed(number, first, last, basis.at_best(Fit::OneOfTwo));
            self.set_bounds(last, scale.last, Bound::InDoubt);
            return last;
        }
        self.join(last, scale.last);
        scale.last
    }

    fn add_signed(&mut self, number: Number, first: Word<'_>, last: Word<'_>, basis: Basis) {
        let basis = basis.at_best(Fit::sure_if(first.start() >= self.in_doubt_until));
        let start = first.start() - usize::from(has_leading_point(first));
        let after = last.gap_after();
        let percent = after.strip_prefix(' ').unwrap_or(after).strip_prefix(['%', '％', '٪']);
        let percent_end = percent.map(|rest| last.end() + after.len() - rest.len());
        let mut add = |number: Number, range: Range<usize>, is_sure: bool| {
            let basis = basis.at_best(Fit::sure_if(is_sure));
            self.readings.add(Fact::Number(number), range.clone(), basis);
            if let Some(end) = percent_end {
                let share = Fact::Number(number.scaled(-2));
                self.readings.add(share, range.start..end.max(range.end), basis);
            }
        };
        let digits = start..last.end();
        match minus(first, digits.clone(), percent_end) {
            Some(_) if number == number.negated() => add(number, digits, true),
            None => add(number, digits, true),
            Some((range, Minus::Certain)) => add(number.negated(), range, true),
            Some((range, minus)) => {
                add(number.negated(), range, minus == Minus::Likely);
                add(number, digits, minus == Minus::Unlikely);
            }
        }
    }
}
