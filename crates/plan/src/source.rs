//! A file's text, cleaned of what editors add, and the placing of problems in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Position, Problem};

const MAX_BYTES: usize = 1 << 20;
/// Enough for the front matter of nearly every agent file.
const FIRST_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Source {
    /// What messages call the file.
    pub name: String,
    /// Without a BOM, and with `\n` for each line end.
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: &[u8]) -> Result<Self, Problem> {
        let mut source = Self { name: name.into(), text: String::new() };
        if bytes.len() > MAX_BYTES {
            return Err(source.blame(Problem::new("the file is larger than 1 MiB")));
        }
        let cause = match str::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => {
                source.text = gatecrew_report::normalized(text);
                return Ok(source);
            }
            Ok(_) => "the file holds NUL bytes, so it is UTF-16 or not text".to_owned(),
            Err(_) if matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) => "the file is UTF-16".to_owned(),
            Err(error) => {
                let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
                format!("line {line} is not valid UTF-8")
            }
        };
        Err(source.blame(Problem::new(cause).hint("save it as UTF-8")))
    }

    /// `None` if nothing is at `path`. A broken link is a problem, since the user meant a file to be there.
    pub fn read(path: &Path, name: String) -> Result<Option<Self>, Problem> {
        match read_start(path) {
            Ok(bytes) => Self::new(name, &bytes).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
            Err(error) => Err(Problem::unreadable(name, error)),
        }
    }

    /// The whole lines at the start of a file. `None` on any trouble, which [`Self::read`] will name.
    pub fn first_lines(path: &Path, name: String) -> Option<Self> {
        let mut bytes = [0; FIRST_BYTES];
        let length = open(path).ok()?.read(&mut bytes).ok()?;
        let end = bytes[..length].iter().rposition(|byte| *byte == b'\n')?;
        Self::new(name, &bytes[..=end]).ok()
    }

    /// Places the problem in this file as a whole.
    pub fn blame(&self, problem: Problem) -> Problem {
        Problem { file: Some(self.name.clone()), ..problem }
    }

    /// Places the problem at a byte offset.
    pub fn blame_at(&self, offset: usize, problem: Problem) -> Problem {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let position = Position {
            line: before.split('\n').count() as u32,
            column: before[start..].chars().count() as u32 + 1,
            text: self.text[start..].lines().next().unwrap_or_default().to_owned(),
        };
        let hint = pasted(&position.text).map(str::to_owned).or(problem.hint.clone());
        Problem { position: Some(position), hint, ..self.blame(problem) }
    }

    /// The byte offset of a line and column, both counted from 1.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let before = self.text[start..].chars().take(column.saturating_sub(1));
        start + before.map(char::len_utf8).sum::<usize>()
    }
}

/// What copying from a web page leaves in a line, and no parser names.
fn pasted(line: &str) -> Option<&'static str> {
    let after_key = line.split_once([':', '=']).map_or("", |(_, value)| value);
    if line.starts_with("```") {
        Some("remove the Markdown fences around the file's text")
    } else if [line, after_key].iter().any(|text| text.trim_start_matches(' ').starts_with('\u{a0}')) {
        Some("the line has a no-break space; type an ordinary one in its place")
    } else {
        None
    }
}

/// Enough of the file to tell whether it is too large.
fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(FIRST_BYTES);
    open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn open(path: &Path) -> io::Result<File> {
    // Opening a pipe could block for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}
