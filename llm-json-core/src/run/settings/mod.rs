//! The builder methods of an extractor, by subject. Its page lists them in this order.

mod prompting;
mod reading;

mod checking;
mod limiting;
mod observing;
