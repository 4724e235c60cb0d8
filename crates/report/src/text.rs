//! The ways to cut and clean text that every layer shares.

/// `text` without a BOM, and with `\n` for each line end.
pub fn normalized(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() }
}

/// Whether a terminal would act on the character, or reorder text for it, instead of showing it.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// At most `chars` characters of `text`, with an ellipsis where it was cut.
pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The first line of `text`, cut between words to at most `limit` characters.
pub fn headline(text: &str, limit: usize) -> String {
    let line =
        text.lines().map(|line| line.trim_start_matches(['#', '\u{feff}']).trim()).find(|l| !l.is_empty());
    let line = line.unwrap_or_default();
    if line.chars().nth(limit).is_none() {
        return line.to_owned();
    }
    let cut: String = line.chars().take(limit.saturating_sub(1)).collect();
    let words = cut.rsplit_once(' ').map(|(words, _)| words).filter(|words| words.len() * 2 > cut.len());
    format!("{}…", words.unwrap_or(&cut).trim_end())
}

#[cfg(test)]
mod tests {
    use super::headline;

    #[test]
    fn a_headline_is_cut_between_words_or_characters() {
        assert_eq!(headline("\n# Add a flag\n\nMore.", 72), "Add a flag");
        assert_eq!(headline("add a quiet flag to the parser", 20), "add a quiet flag…");
        assert_eq!(headline("日本語のとても長い題名です", 5), "日本語の…");
    }
}
