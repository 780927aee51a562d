mod cutting;
mod notations;
mod spans;
