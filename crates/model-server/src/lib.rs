//! A scripted model server on loopback, and the settings that point real agent programs at it. For tests only.

mod anthropic;
mod chat;
mod gemini;
mod program;
mod responses;
mod server;

pub use program::Program;
pub use server::{CACHED_TOKENS, INPUT_TOKENS, ModelServer, OUTPUT_TOKENS, Turn};
