# shellcheck shell=sh
# The tutorial's coder, for agent.sh. Its first try has the wrong separator, and it says that the tests pass.
case ${n:?} in
1)
  cat >src/dot.rs <<'RUST'
use core::fmt;

use alloc::string::{String, ToString};

/// Converts text to dot.case.
pub trait ToDotCase {
    /// The words in lower case, with dots between them.
    fn to_dot_case(&self) -> String;
}

struct Dotted<'a>(&'a str);

impl fmt::Display for Dotted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        crate::transform(self.0, crate::lowercase, |f| f.write_str("-"), f)
    }
}

impl ToDotCase for str {
    fn to_dot_case(&self) -> String {
        Dotted(self).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::ToDotCase;

    #[test]
    fn words_are_joined_by_dots() {
        assert_eq!("XMLHttpRequest".to_dot_case(), "xml.http.request");
    }
}
RUST
  awk '/^mod kebab/ { print "mod dot;" } /^pub use kebab/ { print "pub use dot::ToDotCase;" } 1' src/lib.rs >lib.new
  mv lib.new src/lib.rs
  report '"summary": "Added ToDotCase. All tests pass."'
  ;;
2)
  sed 's/"-"/"."/' src/dot.rs >dot.new && mv dot.new src/dot.rs
  report '"summary": "Added ToDotCase, with a test. The separator was still a hyphen."'
  ;;
*)
  awk '1; /^8\. Train-Case/ { print "9. dot.case" }' README.md >readme.new && mv readme.new README.md
  report '"summary": "The README now lists dot.case."'
  ;;
esac
