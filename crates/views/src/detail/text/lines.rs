//! Two versions of a file, line by line. Bytes are compared, and whatever can't be seen is spelled out, so lines that
//! differ never look the same.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use serde::Serialize;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::syntax::Syntax;
use super::{Piece, push, words};

/// After this long, a comparison settles for a coarser answer.
const PATIENCE: Duration = Duration::from_millis(500);

/// An added line has no old number, and a removed one no new number.
#[derive(Debug, Serialize)]
pub struct Line {
    pub old: Option<usize>,
    pub new: Option<usize>,
    pieces: Vec<Piece>,
}

struct Side<'a> {
    bytes: &'a [u8],
    /// Git and editors end a line at a line feed alone, and findings go by their numbers.
    lines: Vec<&'a [u8]>,
    /// Where each line starts, and then the end.
    starts: Vec<usize>,
    syntax: Syntax,
    changed: Vec<bool>,
}

/// Every line of both versions. `path` picks the grammar.
pub fn compare(path: &Path, old: &[u8], new: &[u8]) -> Vec<Line> {
    let (mut old, mut new) = (Side::of(old), Side::of(new));
    let deadline = || Instant::now() + PATIENCE;
    let ops = capture_diff_slices_deadline(Algorithm::Patience, &old.lines, &new.lines, Some(deadline()));
    new.syntax = Syntax::of(path, new.bytes);
    if ops.iter().any(|op| matches!(op.tag(), DiffTag::Delete | DiffTag::Replace)) {
        old.syntax = Syntax::of(path, old.bytes);
    }
    let is_all_crlf =
        old.lines.iter().chain(&new.lines).all(|line| !line.ends_with(b"\n") || line.ends_with(b"\r\n"));
    let (mut lines, deadline) = (Vec::new(), deadline());
    for op in ops {
        let (tag, olds, news) = op.as_tag_tuple();
        if tag == DiffTag::Equal {
            let same = |(was, is)| Line { old: Some(was + 1), new: Some(is + 1), pieces: new.pieces(is) };
            lines.extend(olds.zip(news).map(same));
            continue;
        }
        if tag == DiffTag::Replace {
            let (was, is) = (old.span(&olds), new.span(&news));
            let [removed, added] = words::changed(&old.bytes[was.clone()], &new.bytes[is.clone()], deadline);
            old.changed[was].copy_from_slice(&removed);
            new.changed[is].copy_from_slice(&added);
        }
        lines.extend(olds.map(|at| Line {
            old: Some(at + 1),
            new: None,
            pieces: old.ended(at, is_all_crlf),
        }));
        lines.extend(news.map(|at| Line {
            old: None,
            new: Some(at + 1),
            pieces: new.ended(at, is_all_crlf),
        }));
    }
    lines
}

/// A name with its unseen parts spelled out.
pub fn spelled(name: impl AsRef<[u8]>) -> String {
    let mut text = String::new();
    spell(name.as_ref(), |_, letter, _| text += letter);
    text
}

/// Passes on each character or stray byte: its offset, how it is shown, and whether that is an escape.
fn spell(bytes: &[u8], mut each: impl FnMut(usize, &str, bool)) {
    let mut offset = 0;
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match is_unseen(letter) {
                true => each(offset, &letter.escape_default().to_string(), true),
                false => each(offset, letter.encode_utf8(&mut [0; 4]), false),
            }
            offset += letter.len_utf8();
        }
        for byte in chunk.invalid() {
            each(offset, &format!("\\x{byte:02X}"), true);
            offset += 1;
        }
    }
}

fn is_unseen(letter: char) -> bool {
    // The last is Braille's blank.
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Cc}\p{Cf}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]").expect("it is tested")
    });
    !matches!(letter, '\t' | ' '..='~') && UNSEEN.is_match(letter.encode_utf8(&mut [0; 4]))
}

impl<'a> Side<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
        let mut starts = vec![0];
        lines.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
        Self { bytes, lines, starts, syntax: Syntax::default(), changed: vec![false; bytes.len()] }
    }

    fn span(&self, lines: &Range<usize>) -> Range<usize> {
        self.starts[lines.start]..self.starts[lines.end]
    }

    /// A line without its end.
    fn pieces(&self, index: usize) -> Vec<Piece> {
        let (line, start) = (self.lines[index], self.starts[index]);
        let body = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
        let (mut pieces, mut last) = (Vec::<Piece>::new(), None);
        spell(body, |offset, letter, is_escape| {
            let kind = if is_escape { "unseen" } else { self.syntax.at(start + offset) };
            let looks = [kind, if self.changed[start + offset] { "changed" } else { "" }];
            let goes_on = last.replace(looks) == Some(looks);
            match pieces.last_mut().filter(|_| goes_on) {
                Some((text, _)) => text.push_str(letter),
                None => push(&mut pieces, letter, &looks),
            }
        });
        pieces
    }

    /// A changed line, with its end if that is not the usual one.
    fn ended(&self, index: usize, is_all_crlf: bool) -> Vec<Piece> {
        let mut pieces = self.pieces(index);
        match self.lines[index] {
            [.., b'\r', b'\n'] if !is_all_crlf => push(&mut pieces, "CRLF", &["unseen", "end"]),
            [.., b'\n'] => {}
            _ => push(&mut pieces, "no line end", &["unseen", "end"]),
        }
        pieces
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::{Line, compare, spelled};

    /// The changed lines, with brackets around the changed words.
    fn shown(old: &[u8], new: &[u8]) -> Vec<String> {
        let piece = |(text, looks): &(String, String)| match looks.contains("changed") {
            true => format!("[{text}]"),
            false => text.clone(),
        };
        let lines = compare("a.txt".as_ref(), old, new).into_iter();
        lines
            .filter(|line| line.old.is_none() || line.new.is_none())
            .map(|line| line.pieces.iter().map(piece).collect())
            .collect()
    }

    #[test]
    fn an_edit_is_seen_wherever_it_is() {
        assert_eq!(shown(b"let a = 1;\n", b"let a = 22;\n"), ["let a = [1];", "let a = [22];"]);
        assert_eq!(shown(b"name = \xe9\n", b"name = \xe8\n"), ["name = [\\xE9]", "name = [\\xE8]"]);
        assert_eq!(shown(b"a\r\n", b"a\n"), ["aCRLF", "a"]);
        assert_eq!(shown(b"a\n", b"a"), ["a", "ano line end"]);
        assert_eq!(shown(b"a b\n", "a \u{202e} b\n".as_bytes())[1], "a [\\u{202e}][ ]b");
        let far = "x ".repeat(600);
        assert_eq!(
            shown(format!("{far}1\n").as_bytes(), format!("{far}2\n").as_bytes())[1],
            format!("{far}[2]")
        );
    }

    #[test]
    fn what_takes_no_room_or_looks_blank_is_spelled_out() {
        for unseen in "\0\u{a0}\u{34f}\u{115f}\u{200b}\u{2028}\u{2800}\u{3164}\u{fe0f}\u{e0041}".chars() {
            assert_eq!(spelled(format!("é{unseen}字")), format!("é{}字", unseen.escape_unicode()));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(22), ..ProptestConfig::default() })]
        #[test]
        fn each_line_comes_once_and_files_that_differ_look_different(
            files in prop::array::uniform2(prop::collection::vec(prop::sample::select(&b"a \r\n\n\xe9\xc3\xa9\x1b"[..]), 0..8)),
        ) {
            let lines = compare("a.txt".as_ref(), &files[0], &files[1]);
            let side = |file: &[u8], number: fn(&Line) -> Option<usize>| {
                assert!(lines.iter().filter_map(number).eq(1..=file.split_inclusive(|byte| *byte == b'\n').count()));
                let text = |line: &Line| line.pieces.iter().map(|(text, _)| text.as_str()).collect::<String>();
                lines.iter().filter(|line| number(line).is_some()).map(text).collect::<Vec<_>>()
            };
            prop_assert_eq!(side(&files[0], |line| line.old) == side(&files[1], |line| line.new), files[0] == files[1]);
        }
    }
}
