//! The operators on text, and the runner on plain folders.

mod folders;
mod javascript;
mod operators;
mod properties;
mod python;
mod running;
mod rust;
