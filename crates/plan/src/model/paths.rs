//! What a step or a task may change.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// Stands for test files, and for changes that touch only the tests inside a source file.
pub const TESTS: &str = "@tests";

/// A list of files, folders and globs. `!` excludes. A list that includes nothing includes everything.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    tests: bool,
}

#[derive(Clone, Debug)]
struct Pattern {
    text: String,
    /// Absent when the text, or the text before a closing `/**`, is all that there is to match.
    glob: Option<GlobSet>,
}

const WILD: [char; 6] = ['*', '?', '[', ']', '{', '}'];

impl Paths {
    /// The error says what is wrong with which entry.
    pub fn new(entries: &[String]) -> Result<Self, String> {
        let mut paths = Self::default();
        for entry in entries {
            let pattern = |text| Pattern::new(text).map_err(|why| format!("the path {entry:?} {why}"));
            match entry.trim() {
                TESTS => paths.tests = true,
                text if text.starts_with('!') => paths.exclude.push(pattern(&text[1..])?),
                text => paths.include.push(pattern(text)?),
            }
        }
        Ok(paths)
    }

    /// A list of entries, as an agent is told of it.
    pub fn in_words(entries: &[String]) -> String {
        entries.join(", ").replace(TESTS, "tests (and no other code)")
    }

    pub fn allows(&self, file: &str, only_tests: bool) -> bool {
        let everything = self.include.is_empty() && !self.tests;
        let included =
            everything || (self.tests && only_tests) || self.include.iter().any(|p| p.matches(file));
        included && !self.exclude.iter().any(|pattern| pattern.matches(file))
    }

    /// Whether some file could be in both. In doubt, yes. A list that declares nothing overlaps with none.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let declares = |paths: &Self| paths.tests || !paths.include.is_empty() || !paths.exclude.is_empty();
        let anywhere = |paths: &Self| paths.tests || paths.include.is_empty();
        let meet =
            || self.include.iter().any(|one| other.include.iter().any(|another| one.may_overlap(another)));
        declares(self) && declares(other) && (anywhere(self) || anywhere(other) || meet())
    }
}

impl Pattern {
    fn new(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.is_empty() || text.starts_with(['/', '~']) || parts.contains(&"..") {
            return Err("must lie inside the repository, and be relative to its root".into());
        }
        let text = match parts.as_slice() {
            [] | ["**"] => String::new(),
            // As in .gitignore, a wildcard without a folder applies in every folder.
            [name] if name.contains('*') => format!("**/{name}"),
            [folders @ .., "**"] => folders.join("/"),
            _ => parts.join("/"),
        };
        let build = || {
            let mut set = GlobSetBuilder::new();
            for glob in [text.clone(), format!("{text}/**")] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
            set.build()
        };
        let glob = text
            .contains(WILD)
            .then(build)
            .transpose()
            .map_err(|error| format!("is no glob: {}", error.kind()))?;
        Ok(Self { text, glob })
    }

    /// The text counts as it stands too, since some projects have folders named like `[id]`.
    fn matches(&self, file: &str) -> bool {
        let below =
            file.strip_prefix(&self.text).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.text.is_empty() || below || self.glob.as_ref().is_some_and(|glob| glob.is_match(file))
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let (mut ours, mut theirs) = (self.parts(), other.parts());
        loop {
            match (ours.next(), theirs.next()) {
                (Some(one), Some(another))
                    if one == "**" || another == "**" || one.contains('{') || another.contains('{') =>
                {
                    return self
                        .extension()
                        .zip(other.extension())
                        .is_none_or(|(one, another)| one == another);
                }
                (Some(one), Some(another)) if !parts_may_meet(one, another) => return false,
                (Some(_), Some(_)) => {}
                _ => return true,
            }
        }
    }

    fn parts(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('/')
    }

    /// The extension of `*.py`. A plain name with a dot could be a folder, so it has none.
    fn extension(&self) -> Option<&str> {
        let (stem, extension) = self.parts().last()?.rsplit_once('.')?;
        (stem.contains('*') && !extension.contains(WILD)).then_some(extension)
    }
}

/// Whether one name could match both.
fn parts_may_meet(one: &str, another: &str) -> bool {
    if !one.contains(WILD) && !another.contains(WILD) {
        return one == another;
    }
    let starts = [one, another].map(|part| part.split(WILD).next().unwrap_or_default());
    let ends = [one, another].map(|part| part.rsplit(WILD).next().unwrap_or_default());
    (starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]))
        && (ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]))
}

#[cfg(test)]
mod tests {
    use super::Paths;

    fn paths(list: &str) -> Paths {
        Paths::new(&list.split_whitespace().map(str::to_owned).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn what_is_in_scope() {
        let cases = [
            ("server", "server/a/b.py", true),
            ("./server/", "server.py", false),
            ("src/*.py", "src/a/b.py", false),
            ("*.md", "docs/a.md", true),
            ("app/[id]/**", "app/[id]/page.tsx", true),
            ("!docs", "docs/a.md", false),
            ("!docs", "a.md", true),
            ("@tests", "a.py", false),
            (".", "a/b", true),
        ];
        for (list, file, allowed) in cases {
            assert_eq!(paths(list).allows(file, false), allowed, "{list} {file}");
        }
        assert!(paths("@tests").allows("tests/a.py", true));
        assert!(Paths::new(&["../x".into()]).is_err());
    }

    #[test]
    fn lists_that_share_a_file_overlap() {
        let lists = [
            "a",
            "a/**",
            "a/b.py",
            "a/*.py",
            "a/*.js",
            "ab/**",
            "*.py",
            "*.js",
            "a*/b.py",
            "{a,c}/b.py",
            "c/*/d.js",
            ".",
            "!a",
        ];
        let files = ["a/b.py", "a/b.js", "ab/b.py", "c/b.py", "c/x/d.js", "b.py"];
        for (one, another) in lists.iter().flat_map(|one| lists.map(|another| (paths(one), paths(another)))) {
            let shared = files.iter().any(|file| one.allows(file, false) && another.allows(file, false));
            assert!(!shared || one.may_overlap(&another), "{one:?} {another:?}");
        }
        for (one, another) in [("t1/**", "t10/**"), ("a/*.py", "a/*.js"), ("*.py", "*.js"), ("a", "")] {
            assert!(!paths(one).may_overlap(&paths(another)), "{one} {another}");
        }
    }
}
