//! What a sprint's `specs.md` says to gatecrew. The rest of it is for the architect.

use gatecrew_plan::Problem;

/// Each value of an input, with the words that people write for it.
type Choices = &'static [(&'static str, &'static [&'static str])];

const NEED: Choices = &[
    ("required", &["required", "mandatory", "yes"]),
    ("optional", &["optional"]),
    ("skip", &["skip", "skipped", "none", "no"]),
];
const MODE: Choices = &[("automated", &["automated", "automatic", "auto"]), ("manual", &["manual"])];

/// The name of each line about testing, without filler words, with the workflow's input for it and its values.
const TESTING: [(&str, &str, Choices); 3] =
    [("qa", "qa", NEED), ("ui", "ui", NEED), ("ui mode", "ui_mode", MODE)];
const FILLER: [&str; 6] = ["testing", "test", "tests", "agent", "is", "are"];

#[derive(Debug, PartialEq)]
pub struct Spec {
    pub goal: Option<String>,
    /// The workflow's inputs that the Testing section sets.
    pub testing: Vec<(String, String)>,
}

impl Spec {
    /// `name` is the file's, for errors.
    pub fn read(name: &str, text: &str) -> Result<Self, Problem> {
        let mut pieces = text.split("<!--");
        let first = pieces.next().into_iter();
        let text: String =
            first.chain(pieces.map(|it| it.split_once("-->").map_or(it, |(_, rest)| rest))).collect();

        let (mut section, mut goal, mut opening) = (String::new(), None, None);
        let mut testing: Vec<(String, String)> = Vec::new();
        for line in text.lines().map(str::trim) {
            let words = line.trim_start_matches(['#', '-', '*', '+', ' ']);
            let is_bold =
                line.len() > 4 && line.starts_with("**") && line.trim_end_matches(':').ends_with("**");
            if let Some((input, value)) = setting(name, line, section.contains("test"))? {
                if testing.iter().any(|(other, earlier)| *other == input && *earlier != value) {
                    let problem = Problem::new(format!("{name} says {line:?}, and something else above it"));
                    return Err(problem.hint("keep one of the two lines"));
                }
                testing.push((input, value));
            } else if line.starts_with('#') || is_bold {
                let (title, rest) = words.split_once(':').unwrap_or((words, ""));
                section = words_of(title).join(" ");
                goal = goal
                    .or(Some(rest.trim_matches(['*', ' ']))
                        .filter(|rest| section == "goal" && !rest.is_empty()));
            } else if !words.is_empty() && !section.starts_with("test") {
                opening.get_or_insert(words);
                goal = goal.or(section.starts_with("goal").then_some(words));
            }
        }
        Ok(Self { goal: goal.or(opening).map(str::to_owned), testing })
    }
}

/// In lower case, without numbers and marks.
fn words_of(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// A clear line counts wherever it stands. One that is unclear is refused if it stands under a heading about tests, or
/// has one of the values in it.
fn setting(name: &str, line: &str, is_about_tests: bool) -> Result<Option<(String, String)>, Problem> {
    let mut words = words_of(&line.replace("[x]", "").replace("[X]", ""));
    words.retain(|word| !FILLER.contains(&word.as_str()));
    let all = words.join(" ").replace("quality assurance", "qa") + " ";
    let named = TESTING
        .iter()
        .rev()
        .find_map(|(key, input, choices)| Some((input, choices, all.strip_prefix(key)?.strip_prefix(' ')?)));
    let Some((input, choices, rest)) = named else { return Ok(None) };
    let meaning = |word| choices.iter().find(|(_, forms)| forms.contains(&word)).map(|(value, _)| *value);
    let (first, count) = (rest.split(' ').next().and_then(meaning), rest.split_whitespace().count());
    let others = || {
        rest.split(' ').filter(|word| choices.iter().any(|(value, _)| value == word) && Some(*word) != first)
    };
    let offers_a_choice = others().next().is_some()
        && (line.contains(['/', '?']) || rest.contains(" or ") || count <= choices.len());
    let has_a_value = line.contains([':', '=']) && is_about_tests && !line.starts_with('#');
    match first {
        Some(value)
            if !offers_a_choice
                && !line.contains("[ ]")
                && !line.contains('?')
                && (count == 1 || is_about_tests) =>
        {
            Ok(Some(((*input).to_owned(), value.to_owned())))
        }
        _ if has_a_value
            || (is_about_tests || count <= 3) && (first.is_some() || others().next().is_some()) =>
        {
            let values: Vec<_> = choices.iter().map(|(value, _)| *value).collect();
            let problem = Problem::new(format!("{name} says {line:?} about testing, which is unclear"));
            Err(problem.hint(format!("choose one of: {}", values.join(", "))))
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_read_as_people_type_it_or_refused() {
        let headings =
            ["## Testing", "## 2. Tests", "**Testing**", "Testing\n-------", "### 🧪 Test plan:", ""];
        let lines = [
            "- QA: required",
            "1. **QA:** Required",
            "- [x] QA: required",
            "QA Testing: REQUIRED.",
            "* `QA` = required",
            "| QA | required |",
            "QA – mandatory",
            "QA is required",
            "> __QA__: *required*",
            "- QA：required",
            "### QA: required",
        ];
        for text in headings.iter().flat_map(|heading| lines.map(|line| format!("{heading}\n{line}"))) {
            assert_eq!(Spec::read("s", &text).unwrap().testing, [("qa".into(), "required".into())], "{text}");
        }
        for line in [
            "QA: maybe",
            "- [ ] QA: required",
            "QA: not required",
            "QA: required / skip",
            "QA: skip\nQA: yes",
        ] {
            assert!(Spec::read("s", &format!("## Testing\n{line}")).is_err(), "{line}");
        }
        let prose = "## Scope\n- UI: a dark theme\n- UI: no pop-ups on the start page\n- QA will want a way to reset it";
        assert_eq!(Spec::read("s", prose).unwrap().testing, []);
    }
}
