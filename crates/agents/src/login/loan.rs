//! What a call gets in place of the user's login.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::helper::Helper;
use super::renewal::Renewal;

/// All names are of files in the program's stand-in folder.
#[derive(Default)]
pub(crate) struct Loan {
    pub files: Vec<(String, Content)>,
    /// Variables, each with the name of the file that it points to.
    pub pointers: Vec<(&'static str, String)>,
    /// Files of the user's that the login reads where they are, though they may lie in a hidden folder.
    pub readable: Vec<PathBuf>,
    pub edits: Vec<Edit>,
    pub renewals: Vec<Renewal>,
}

pub(crate) enum Content {
    Bytes(Vec<u8>),
    /// Text that names the stand-in folder.
    Made(Box<dyn Fn(&Path) -> String>),
    Printed(Helper),
}

/// A change to the stand-in's copy of a JSON or TOML file of settings.
pub(crate) struct Edit {
    pub file: &'static str,
    pub keys: Vec<String>,
    /// The new value, given the stand-in folder. Null takes the key out.
    pub value: Box<dyn Fn(&Path) -> Value>,
}

impl Loan {
    pub fn add(&mut self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.files.push((name.to_owned(), Content::Bytes(bytes.into())));
    }

    pub fn edit(&mut self, file: &'static str, keys: &[&str], value: impl Fn(&Path) -> Value + 'static) {
        let keys = keys.iter().map(|key| (*key).to_owned()).collect();
        self.edits.push(Edit { file, keys, value: Box::new(value) });
    }
}

/// The shell command that prints a lent file, in place of the helper that made it.
pub(super) fn printing(file: &Path) -> String {
    format!("cat {}", shlex::try_quote(&file.to_string_lossy()).unwrap_or_default())
}
