//! Whatever the code, a mutant differs from it and still parses.

use gatecrew_mutate::Source;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

/// Each `@` becomes an expression.
const FILES: [(&str, &str); 6] = [
    (
        "a.rs",
        "// é\nfn f() -> i32 {\n    let mut n = @;\n    if @ { return @; }\n    n += @;\n    if @ { @ } else { @ }\n}\n",
    ),
    (
        "a.py",
        "# é\ndef f():\n    n = @\n    if(@):\n        return(@)\n    n += @\n    return @ if @ else @\n",
    ),
    ("a.js", "// é\nfunction f() {\n  let n = @\n  if (@) return(@)\n  n += @\n  return (@) ? @ : @\n}\n"),
    (
        "a.ts",
        "// é\nfunction f(): number {\n  let n = @;\n  if (@) { return @; }\n  n += @;\n  return g(@);\n}\n",
    ),
    (
        "a.go",
        "// é\npackage a\nfunc f() (int, bool) {\n\tn := @\n\tif @ {\n\t\treturn @, @\n\t}\n\tn += @\n\treturn @, true\n}\n",
    ),
    (
        "A.java",
        "// é\nclass A { int f() {\n  int n = @;\n  if (@) return @;\n  n += @;\n  return g(@) ? @ : @;\n} }\n",
    ),
];

fn expression() -> impl Strategy<Value = String> {
    let atom =
        select(&["a", "größe", "0", "1", "255", "-b", "\"ü\"", "a.b", "g()", "g(a, 2)", "a.b.trim()"][..])
            .prop_map(String::from);
    atom.prop_recursive(3, 12, 2, |inner| {
        let pair = |signs: &'static [&'static str]| {
            (inner.clone(), select(signs), select(&["", " "][..]), inner.clone())
        };
        prop_oneof![
            pair(&["+", "*", "/", "%", "- ", " & ", " | ", " && ", " || "])
                .prop_map(|(a, sign, gap, b)| format!("{a}{gap}{sign}{gap}{b}")),
            pair(&["< ", "<=", ">", ">=", "==", "!="])
                .prop_map(|(a, sign, gap, b)| format!("(({a}){gap}{sign}{gap}g({b}))")),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 120, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_mutant_differs_and_parses(
        (path, frame) in select(&FILES[..]),
        expressions in prop::collection::vec(expression(), 7),
        crlf: bool,
    ) {
        let mut text = expressions.iter().fold(frame.to_owned(), |text, one| text.replacen('@', one, 1));
        if path.ends_with(".py") {
            text = text.replace("&&", "and").replace("||", "or");
        }
        if crlf {
            text = text.replace('\n', "\r\n");
        }
        let mutants = Source::new(path, text.clone()).unwrap().mutants();
        prop_assume!(mutants.is_some());
        let mut seen = std::collections::HashSet::from([text.clone()]);
        for mutant in mutants.unwrap() {
            let broken = mutant.text();
            prop_assert!(gatecrew_project::syntax(path, &broken).is_some(), "{}", mutant.diff());
            prop_assert_eq!(broken.matches("\r\n").count(), if crlf { broken.matches('\n').count() } else { 0 });
            prop_assert!(mutant.statement.start <= mutant.place.start && mutant.place.end <= mutant.statement.end);
            prop_assert!(seen.insert(broken), "not new: {}", mutant.diff());
        }
    }
}
