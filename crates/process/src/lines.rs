//! Splits a stream into lines, in bounded memory.

/// A line without its `\n` or `\r\n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub bytes: &'a [u8],
    /// The line was longer than the limit, and `bytes` is only its start.
    pub cut: bool,
}

#[derive(Debug)]
pub struct Lines {
    limit: usize,
    pending: Vec<u8>,
    overflowed: bool,
}

impl Lines {
    /// Keeps at most `limit` bytes of each line.
    pub fn new(limit: usize) -> Self {
        Self { limit, pending: Vec::new(), overflowed: false }
    }

    /// Calls `each` for every line that `bytes` completes.
    pub fn push(&mut self, bytes: &[u8], mut each: impl FnMut(Line<'_>)) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let text = piece.strip_suffix(b"\n");
            self.keep(text.unwrap_or(piece));
            if text.is_some() {
                self.emit(&mut each);
            }
        }
    }

    /// Calls `each` for a last line that has no line end.
    pub fn finish(&mut self, mut each: impl FnMut(Line<'_>)) {
        if !self.pending.is_empty() {
            self.emit(&mut each);
        }
    }

    fn keep(&mut self, text: &[u8]) {
        // The extra byte is for a `\r`, which doesn't count against the limit.
        let room = self.limit.saturating_add(1) - self.pending.len();
        self.overflowed |= text.len() > room;
        self.pending.extend_from_slice(&text[..text.len().min(room)]);
    }

    fn emit(&mut self, each: &mut impl FnMut(Line<'_>)) {
        let text = self.pending.strip_suffix(b"\r").unwrap_or(&self.pending);
        let cut = self.overflowed || text.len() > self.limit;
        each(Line { bytes: &text[..text.len().min(self.limit)], cut });
        self.pending.clear();
        self.overflowed = false;
    }
}
