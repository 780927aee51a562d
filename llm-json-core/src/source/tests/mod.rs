mod cutting;
mod near_misses;
mod notations;
mod signs_and_times;
mod spans;
