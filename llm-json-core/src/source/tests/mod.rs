mod near_misses;
mod notations;
mod signs_and_times;
pub(crate) mod spans;
