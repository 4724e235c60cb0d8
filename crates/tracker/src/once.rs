//! The name of one write, by which a repeat of it is recognised.

const MARKER: &str = "<!-- gatecrew ";

#[derive(Clone, Debug)]
pub struct Once([u8; 16]);

impl Once {
    /// The same parts always give the same name.
    pub fn of(parts: &[&str]) -> Self {
        let mut bytes = [0; 16];
        blake3::Hasher::new().update(parts.join("\0").as_bytes()).finalize_xof().fill(&mut bytes);
        Self(bytes)
    }

    /// Linear takes only version 4.
    pub(crate) fn uuid(&self) -> String {
        uuid::Builder::from_random_bytes(self.0).into_uuid().to_string()
    }

    /// Invisible on GitHub.
    pub(crate) fn marker(&self) -> String {
        format!("{MARKER}{} -->", self.uuid())
    }

    pub(crate) fn marks(text: &str) -> bool {
        text.trim_end().lines().last().is_some_and(|line| line.starts_with(MARKER))
    }

    /// `description` with `text` added, unless it has been. Linear rewrites Markdown, so the mark is a plain word.
    pub(crate) fn appended(&self, description: &str, text: &str) -> Option<String> {
        let word = &self.uuid()[24..];
        let added = || format!("{description}\n\n{text}\n\nAdded by gatecrew ({word})");
        (!description.contains(word)).then(|| added().trim_start_matches('\n').to_owned())
    }
}
