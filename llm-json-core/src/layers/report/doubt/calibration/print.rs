//! A calibration as text.

use super::result::Calibration;
use super::tally::Tally;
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
        let mut overall = Vec::new();
        let mut fields = Vec::new();
        for row in &self.rows {
            match &row.field {
                None => overall.push((row.signal.clone(), row.tally)),
                Some(field) if f.alternate() => {
                    fields.push((format!("{}: {}", name_of(field), row.signal), row.tally));
                }
                Some(field) if row.signal == Self::ALL => fields.push((name_of(field), row.tally)),
                Some(_) => {}
            }
        }
        write_table(f, "signal", &overall)?;
        if f.alternate() {
            return write_table(f, "field and signal", &fields);
        }
        // By the interval's lower end, or one error in a field that is seen once would come first.
        let rate = |tally: &Tally| tally.interval().map_or(0.0, |(lowest, _)| lowest);
        fields.order_by(|(_, a), (_, b)| rate(b).total_cmp(&rate(a)));
        let shown = fields.len().min(WORST_FIELDS);
        write_table(f, "field, with all doubts", &fields[..shown])?;
        match fields.len() - shown {
            0 => Ok(()),
            more => writeln!(f, "and {more} more"),
        }
    }
}

fn name_of(field: &str) -> String {
    if field.is_empty() { "the answer".to_owned() } else { one_line(&clip(field, 60)) }
}

fn write_table(f: &mut fmt::Formatter<'_>, heading: &str, rows: &[(String, Tally)]) -> fmt::Result {
    let mut width = heading.width();
    for (name, _) in rows {
        width = width.max(name.width());
    }
    writeln!(f)?;
    let mut write_line = |name: &str, fields: &str, kept: &str, wrong: &str| {
        let padding = " ".repeat(width - name.width());
        writeln!(f, "{name}{padding}  {fields:>7}  {kept:>6}  {wrong}")
    };
    write_line(heading, "fields", "kept", "wrong among those")?;
    for (name, tally) in rows {
        let [kept, wrong] = tally.cells();
        write_line(name, &tally.fields.to_string(), &kept, &wrong)?;
    }
    Ok(())
}
