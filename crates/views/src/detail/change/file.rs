//! One file of a change: its lines, or for a picture both versions.

use std::str::Utf8Chunk;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use gatecrew_error::Result;
use gatecrew_workspace::{Change, Mode, Repository};
use serde::Serialize;

use crate::detail::text::lines::{self, Line};

const LARGEST: u64 = 16 << 20;
/// The same for a file that is mostly not text.
const LARGEST_BINARY: usize = 1 << 20;
/// The lines that are kept around a change or a remark, where not all are.
const NEAR: usize = 10;

/// How much of a file comes with its changed lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Whole,
    Near,
}

#[derive(Default, Serialize)]
pub(super) struct Read {
    lines: Vec<Line>,
    /// What the lines don't tell.
    notes: Vec<String>,
    /// The old and the new version, as `data:` addresses.
    pictures: [Option<String>; 2],
    /// It has no lines here, and can be asked for as text.
    is_withheld: bool,
}

/// `remarked` are the new lines that something is said about.
pub(super) fn read(
    repository: &Repository,
    change: &Change,
    (context, as_text): (Context, bool),
    remarked: &[usize],
) -> Result<Read> {
    let version = |blob: &Option<String>, mode| -> Result<Option<Vec<u8>>> {
        let Some(blob) = blob else { return Ok(Some(Vec::new())) };
        let read =
            || Ok::<_, gatecrew_workspace::Error>(repository.read_blobs(&[blob], LARGEST)?.pop().flatten());
        Ok(match mode {
            Some(Mode::Submodule) => Some(format!("A submodule at commit {blob}\n").into()),
            Some(Mode::Symlink) => read()?.map(|target| [b"A symbolic link to ", &*target, b"\n"].concat()),
            _ => read()?,
        })
    };
    let versions =
        version(&change.old_blob, change.old_mode)?.zip(version(&change.new_blob, change.new_mode)?);
    let Some((old, new)) = versions else {
        let note = format!("It is over {} MiB. `gatecrew diff` prints it.", LARGEST >> 20);
        return Ok(Read { notes: vec![note], ..Read::default() });
    };
    let pictures = [&old, &new].map(|bytes| picture(bytes));
    let is_small = old.len().max(new.len()) <= LARGEST_BINARY;
    if (is_binary(&old) || is_binary(&new)) && !(as_text && is_small) {
        let sizes = [(&change.old_blob, &old, "had"), (&change.new_blob, &new, "has")].into_iter();
        let sizes = sizes.filter(|(blob, ..)| blob.is_some());
        let mut notes =
            Vec::from_iter(sizes.map(|(_, bytes, has)| format!("It {has} {} bytes.", bytes.len())));
        notes.extend((old != new && old.len() == new.len()).then(|| "They are not the same bytes.".into()));
        notes.extend((!is_small).then(|| "`git diff --text` prints it.".into()));
        return Ok(Read { notes, pictures, is_withheld: is_small, ..Read::default() });
    }
    let mut lines = lines::compare(&change.path, &old, &new);
    if context == Context::Near {
        let matters = |line: &Line| line.old.is_none() || line.new.is_none_or(|new| remarked.contains(&new));
        let matter: Vec<bool> = lines.iter().map(matters).collect();
        let mut near = (0..lines.len())
            .map(|at| matter[at.saturating_sub(NEAR)..matter.len().min(at + NEAR + 1)].contains(&true));
        lines.retain(|_| near.next() == Some(true));
    }
    Ok(Read { lines, notes: notes(&old, &new), ..Read::default() })
}

/// Git takes one NUL for proof, but a script with a NUL in it still runs.
fn is_binary(bytes: &[u8]) -> bool {
    let is_odd = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    let odd =
        |chunk: Utf8Chunk| chunk.invalid().len() + chunk.valid().as_bytes().iter().filter(is_odd).count();
    bytes.contains(&0) && bytes.utf8_chunks().map(odd).sum::<usize>() * 10 > bytes.len()
}

fn notes(old: &[u8], new: &[u8]) -> Vec<String> {
    let [old_text, new_text] = [old, new].map(|bytes| bytes.iter().filter(|byte| **byte != b'\r'));
    let all = [
        (old.is_empty() && new.is_empty(), "It is empty."),
        (old == new && !old.is_empty(), "Its text is the same."),
        (old != new && old_text.eq(new_text), "Only its line ends differ."),
        (
            [old, new].iter().any(|bytes| str::from_utf8(bytes).is_err()),
            "It is not UTF-8. Other bytes show as \\xNN.",
        ),
    ];
    all.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into()).collect()
}

/// A `data:` address, if the bytes are a picture of a kind that can hold no script.
pub fn picture(bytes: &[u8]) -> Option<String> {
    let kind = match bytes {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, 0xff, ..] => "jpeg",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        _ => return None,
    };
    Some(format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(bytes)))
}
