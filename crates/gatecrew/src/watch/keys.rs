//! The keys that move through a list or a text.

use ratatui::crossterm::event::KeyCode;

/// Where `key` leads from `at`, among `places` of which `page` make a screenful.
pub fn moved(key: KeyCode, at: usize, places: usize, page: u16) -> usize {
    let to = match key {
        KeyCode::Up | KeyCode::Char('k') => at.saturating_sub(1),
        KeyCode::Down | KeyCode::Char('j') => at + 1,
        KeyCode::PageUp | KeyCode::Char('b') => at.saturating_sub(page.into()),
        KeyCode::PageDown | KeyCode::Char(' ') => at + usize::from(page),
        KeyCode::Home => 0,
        KeyCode::End => places,
        _ => at,
    };
    to.min(places.saturating_sub(1))
}
