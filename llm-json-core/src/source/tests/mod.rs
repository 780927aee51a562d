mod cutting;
mod near_misses;
mod notations;
mod spans;
