//! One supervised, sandboxed child process.
