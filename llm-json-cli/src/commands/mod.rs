//! One module for each subcommand.

pub mod apply;
pub mod calibrate;
pub mod extract;
pub mod read;
pub mod report;
pub mod review;
