//! A command's output, with its colours and without its other control codes.

use anstream::adapter::WinconBytes;
use anstyle::{Color, Effects, Style};
use serde::Serialize;

use super::{Piece, push};
use crate::excerpt::failing_lines;
use crate::words::printable;

const COLOURS: [&str; 8] = ["", "red", "green", "yellow", "blue", "magenta", "cyan", ""];

#[derive(Debug, Default, Serialize)]
pub struct LogLine {
    pieces: Vec<Piece>,
    /// If the command failed, this line says why.
    tells: bool,
}

pub fn lines(output: &str) -> Vec<LogLine> {
    let mut terminal = WinconBytes::new();
    let mut lines: Vec<LogLine> = Vec::new();
    for line in output.lines() {
        let mut pieces = Vec::new();
        // The line end closes a code that was left open, and a progress bar leaves only its last state.
        for (style, text) in terminal.extract_next(format!("{}\n", line.trim_end_matches('\r')).as_bytes()) {
            let last = text.rsplit_once('\r').inspect(|_| pieces.clear()).map_or(&*text, |(_, last)| last);
            push(&mut pieces, &printable(last.trim_end_matches('\n')), &looks(style));
        }
        lines.push(LogLine { pieces, tells: false });
    }
    let plain: Vec<String> =
        lines.iter().map(|line| line.pieces.iter().map(|(text, _)| &**text).collect()).collect();
    let whole = plain.join("\n");
    let failing = failing_lines(&whole);
    lines.iter_mut().zip(&plain).for_each(|(line, text)| line.tells = failing.contains(text.trim()));
    lines
}

/// `output` without any codes.
pub fn plain(output: &str) -> String {
    printable(&anstream::adapter::strip_str(output).to_string()).into_owned()
}

fn looks(style: Style) -> [&'static str; 2] {
    let colour = match style.get_fg_color() {
        Some(Color::Ansi(colour)) => COLOURS[colour as usize % 8],
        Some(Color::Ansi256(colour)) if colour.0 < 16 => COLOURS[usize::from(colour.0) % 8],
        _ => "",
    };
    [colour, if style.get_effects().contains(Effects::BOLD) { "bold" } else { "" }]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn colours_are_kept_and_other_codes_are_not() {
        let lines = super::lines("10%\r100%\x1b[2K\r\n\x1b[1;31mFAILED\x1b[0m a\n");
        let red = json!({"pieces": [["FAILED", "red bold"], [" a", ""]], "tells": true});
        assert_eq!(json!(lines), json!([{"pieces": [["100%", ""]], "tells": false}, red]));
    }
}
