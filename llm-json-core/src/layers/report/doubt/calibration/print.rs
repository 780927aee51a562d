//! A calibration as text.

use super::result::{Calibration, Row};
use crate::base::order::Order;
use crate::base::text::{clip, counted, one_line};
use crate::layers::report::doubt::error::Error;
use std::fmt;
use unicode_width::UnicodeWidthStr;

/// How many fields are shown, the worst first, unless all are asked for.
const WORST_FIELDS: usize = 12;

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = counted(self.runs, "labelled run");
        write!(f, "{runs} on {}", counted(self.documents, "document"))?;
        if self.schemas > 1 {
            write!(f, ", with {} schemas", self.schemas)?;
        }
        if self.ignores_spelling {
            write!(f, ", spelling aside")?;
        }
        if self.skipped > 0 {
            write!(f, " ({} more had no value, or no expected one)", self.skipped)?;
        }
        writeln!(f)?;
        if self.runs > 0 {
            if self.setup.is_none() {
                writeln!(f, "{}", Error::Mixed)?;
            }
            self.write_tables(f)?;
        }
        if let Some(choice) = &self.choice {
            write!(f, "\n{choice}\n")?;
        }
        Ok(())
    }
}

impl Calibration {
    fn write_tables(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let overall = self.rows.iter().filter(|row| row.field.is_none());
        write_table(f, "signal", overall.map(|row| (row.signal.clone(), row)))?;

        let mut fields: Vec<(&str, &Row)> =
            self.rows.iter().filter_map(|row| Some((row.field.as_deref()?, row))).collect();
        if f.alternate() {
            let named = fields
                .iter()
                .map(|&(field, row)| (format!("{}: {}", name_of(field), row.signal), row));
            return write_table(f, "field and signal", named);
        }
        fields.retain(|(_, row)| row.signal == Self::ALL);
        // By the interval's lower end, or one error in a field that is seen once would come first.
        let rate = |row: &Row| row.tally.interval().map_or(0.0, |(lowest, _)| lowest);
        fields.order_by(|(_, a), (_, b)| rate(b).total_cmp(&rate(a)));
        let worst = fields.iter().take(WORST_FIELDS).map(|&(field, row)| (name_of(field), row));
        write_table(f, "field, with all doubts", worst)?;
        match fields.len().saturating_sub(WORST_FIELDS) {
            0 => Ok(()),
            more => writeln!(f, "and {more} more"),
        }
    }
}

fn name_of(field: &str) -> String {
    if field.is_empty() { "the answer".to_owned() } else { one_line(&clip(field, 60)) }
}

fn write_table<'a>(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    rows: impl Iterator<Item = (String, &'a Row)>,
) -> fmt::Result {
    let heading = [heading, "fields", "kept", "wrong among those"].map(str::to_owned);
    let rows = rows.map(|(name, Row { tally, .. })| {
        let [kept, wrong] = tally.cells();
        [name, tally.fields.to_string(), kept, wrong]
    });
    let lines: Vec<[String; 4]> = [heading].into_iter().chain(rows).collect();
    let width = lines.iter().map(|[name, ..]| name.width()).max().unwrap_or(0);
    writeln!(f)?;
    for [name, fields, kept, wrong] in &lines {
        let padding = " ".repeat(width - name.width());
        writeln!(f, "{name}{padding}  {fields:>7}  {kept:>6}  {wrong}")?;
    }
    Ok(())
}
