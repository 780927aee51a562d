//! A list in a temporary file, so that memory does not grow with the input.

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::marker::PhantomData;

const TROUBLE: &str = "a temporary file cannot be used";

/// The file has no name, so it is gone however the process ends.
pub struct Spool<T> {
    file: File,
    items: PhantomData<T>,
}

/// Where an item starts. The default is the place of the first.
#[derive(Clone, Copy, Default)]
pub struct Place(u64);

impl<T: Serialize + DeserializeOwned> Spool<T> {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().context(TROUBLE)?, items: PhantomData })
    }

    pub fn push(&mut self, item: &T) -> Result<Place> {
        let mut line = serde_json::to_vec(item)?;
        line.push(b'\n');
        let start = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(&line).context(TROUBLE)?;
        Ok(Place(start))
    }

    /// The item at `place` and the place after it, or `None` at the end.
    pub fn get(&self, place: Place) -> Result<Option<(T, Place)>> {
        let mut reader = BufReader::new(&self.file);
        reader.seek(SeekFrom::Start(place.0))?;
        let mut line = String::new();
        let length = reader.read_line(&mut line).context(TROUBLE)?;
        if length == 0 {
            return Ok(None);
        }
        Ok(Some((serde_json::from_str(&line)?, Place(place.0 + length as u64))))
    }

    pub fn iter(&self) -> impl Iterator<Item = Result<T>> {
        self.iter_from(Place::default())
    }

    pub fn iter_from(&self, place: Place) -> impl Iterator<Item = Result<T>> {
        let mut next = Some(place);
        std::iter::from_fn(move || {
            let found = self.get(next.take()?).transpose()?;
            Some(found.map(|(item, after)| {
                next = Some(after);
                item
            }))
        })
    }
}
