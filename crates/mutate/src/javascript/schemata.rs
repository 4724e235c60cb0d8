//! Source files in which each mutant is a fork, beside the original.

use std::collections::BTreeMap;

use crate::{Language, Mutant, Operator, Source};

/// Ends each file. Declarations are hoisted, so they are there for the file's first line.
const SWITCH: &str = "
function __gatecrewIs(fork) {
  return (__gatecrewIs.at || (__gatecrewIs.at = globalThis.process.__gatecrew.at))(fork);
}
";
/// Stands for parentheses, which could continue the line before them.
const OF: [&str; 2] = [
    "function __gatecrewOf(value) { return value; }\n",
    "function __gatecrewOf<T>(value: T): T { return value; }\n",
];

/// The fork of the mutant that has this number in the trial. Fork 0 chooses none.
pub(super) fn fork(number: usize) -> usize {
    number + 1
}

/// Each file, and its text with the forks.
pub(super) fn texts<'a>(mutants: &[(usize, &'a Mutant)]) -> Vec<(&'a Source, String)> {
    // At one offset, values close before statements do. Then bodies, statements and wider values open, in that order.
    let mut files: BTreeMap<&str, (&Source, Vec<_>)> = BTreeMap::new();
    for &(number, mutant) in mutants {
        let (_, marks) = files.entry(&mutant.source.path).or_insert((&mutant.source, Vec::new()));
        let (start, end, is) =
            (mutant.expression.start, mutant.expression.end, format!("__gatecrewIs({})", fork(number)));
        match mutant.operator {
            Operator::Body => marks.push((start, 2, format!("if ({is}) {{ {} }} ", mutant.inserted()))),
            Operator::Removal => {
                marks.extend([(start, 3, format!("if (!{is}) {{ ")), (end, 1, "\n}".into())])
            }
            _ => {
                let open = format!(" __gatecrewOf({is} ? ({}) : (", mutant.replacement);
                marks.extend([(start, usize::MAX - end, open), (end, 0, "))".into())]);
            }
        }
    }
    let render = |(source, mut marks): (&'a Source, Vec<_>)| {
        let text = source.text.trim_start_matches('\u{feff}');
        let shebang = text.find('\n').filter(|_| text.starts_with("#!")).map_or(0, |end| end + 1);
        marks.insert(0, (source.text.len() - text.len() + shebang, 0, "// @ts-nocheck\n".into()));
        (
            source,
            source.marked(marks) + SWITCH + OF[usize::from(source.language == Some(Language::TypeScript))],
        )
    };
    files.into_values().map(render).collect()
}
