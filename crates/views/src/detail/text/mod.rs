//! Anyone's text, cut into pieces for a page to draw. None of it is ever HTML, so there is nothing to sanitise away:
//! the page makes a text node of each string.

pub(super) mod lines;
pub(super) mod log;
pub(super) mod prose;
mod syntax;
mod words;

/// A stretch of one line, and its looks: words of ours, parted by spaces.
pub(super) type Piece = (String, String);

/// Adds `text` to the last piece, if that looks the same.
fn push(pieces: &mut Vec<Piece>, text: &str, looks: &[&str]) {
    let looks = looks.iter().filter(|look| !look.is_empty()).copied().collect::<Vec<_>>().join(" ");
    match pieces.last_mut() {
        Some((last, same)) if *same == looks => last.push_str(text),
        _ => pieces.push((text.to_owned(), looks)),
    }
}
