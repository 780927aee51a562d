//! Refuses a quoted cell that does not end as one. The `csv` crate would run it on into the rows
//! after it, and those would be lost in silence.

use std::io::{self, Read};

pub struct StrictQuotes<R> {
    inner: R,
    delimiter: u8,
    state: State,
    line: usize,
    /// The line on which the last quoted cell began.
    opened_on: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    CellStart,
    Unquoted,
    Quoted,
    /// After a quote in a quoted cell, which ends the cell unless another follows.
    AfterQuote,
}

impl<R> StrictQuotes<R> {
    pub fn new(inner: R, delimiter: u8) -> Self {
        Self { inner, delimiter, state: State::CellStart, line: 1, opened_on: 1 }
    }

    fn step(&mut self, byte: u8) -> io::Result<()> {
        let ends_cell = [self.delimiter, b'\r', b'\n'].contains(&byte);
        self.state = match (self.state, byte) {
            (State::Quoted, b'"') => State::AfterQuote,
            (State::Quoted, _) | (State::AfterQuote, b'"') => State::Quoted,
            _ if ends_cell => State::CellStart,
            (State::AfterQuote, b' ') => State::AfterQuote,
            (State::AfterQuote, _) => return Err(self.unclosed()),
            (State::CellStart, b'"') => {
                self.opened_on = self.line;
                State::Quoted
            }
            _ => State::Unquoted,
        };
        self.line += usize::from(byte == b'\n');
        Ok(())
    }

    fn unclosed(&self) -> io::Error {
        let line = self.opened_on;
        io::Error::other(format!(
            "line {line}: a cell begins with a quote, and does not end with one"
        ))
    }
}

impl<R: Read> Read for StrictQuotes<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        if length == 0 && self.state == State::Quoted {
            return Err(self.unclosed());
        }
        for &byte in &buffer[..length] {
            self.step(byte)?;
        }
        Ok(length)
    }
}
