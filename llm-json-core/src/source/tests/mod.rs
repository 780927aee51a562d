mod cutting;
mod notations;
mod signs_and_times;
mod spans;
