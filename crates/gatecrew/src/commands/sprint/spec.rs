//! What a sprint's `specs.md` says to gatecrew. The rest of it is for the architect.

use gatecrew_plan::Problem;

/// The words that people write for each value. Only a value's own name may have a remark after it.
const NEEDS: [(&str, &[&str]); 3] =
    [("required", &["mandatory", "yes"]), ("optional", &[]), ("skip", &["skipped", "none", "no"])];
const MODES: [(&str, &[&str]); 2] = [("automated", &["automatic", "auto"]), ("manual", &[])];
const DEMANDS: [&str; 4] = ["required", "require", "requires", "mandatory"];
const TESTS: [&str; 3] = ["testing", "test", "tests"];
const FILLER: [&str; 4] = ["agent", "is", "are", "and"];
/// `e` is what is left of E2E.
const TOPICS: [&str; 5] = ["qa", "ui", "e", "browser", "mode"];

/// An input of the workflow, and its value.
type Setting = (&'static str, &'static str);

#[derive(Debug, PartialEq)]
pub struct Spec {
    pub goal: Option<String>,
    /// The workflow's inputs that the Testing section sets.
    pub testing: Vec<(String, String)>,
}

/// A line that may be about testing, and can't be read for certain.
struct Unclear;

impl Spec {
    /// `name` is the file's, for errors.
    pub fn read(name: &str, text: &str) -> Result<Self, Problem> {
        let mut pieces = text.split("<!--");
        let first = pieces.next().into_iter();
        let text: String =
            first.chain(pieces.map(|it| it.split_once("-->").map_or(it, |(_, rest)| rest))).collect();

        let (mut section, mut goal, mut opening) = (String::new(), None, None);
        let (mut testing, mut is_about_testing) = (Vec::<(String, String)>::new(), false);
        for line in text.lines().map(str::trim) {
            let words = line.trim_start_matches(['#', '-', '*', '+', ' ']);
            let is_bold =
                line.len() > 4 && line.starts_with("**") && line.trim_end_matches(':').ends_with("**");
            let unclear = |Unclear| {
                Problem::new(format!("{name} says {line:?} about testing, which is unclear")).hint(
                    "write `QA:` or `UI Testing:` with one of: required, optional, skip; or `UI Testing Mode:` with \
                     automated or manual. Put other words under a heading such as `Test scenarios`",
                )
            };
            let settings = settings(line, is_about_testing).map_err(unclear)?;
            for (input, value) in &settings {
                if testing.iter().any(|(other, earlier)| other == input && earlier != value) {
                    let problem = Problem::new(format!("{name} says {line:?}, and something else above it"));
                    return Err(problem.hint("keep one of the two lines"));
                }
                testing.push(((*input).to_owned(), (*value).to_owned()));
            }
            if !settings.is_empty() {
                continue;
            }
            if line.starts_with('#') || is_bold {
                let (title, rest) = words.split_once(':').unwrap_or((words, ""));
                let title = words_of(title);
                let has = |any: &[&str]| title.iter().any(|word| any.contains(&word.as_str()));
                let is_a_part = is_about_testing && title.iter().all(|word| TOPICS.contains(&word.as_str()));
                is_about_testing = (has(&TESTS) || has(&["qa", "quality"]) || is_a_part)
                    && !has(&["scenario", "scenarios", "case", "cases"]);
                section = title.join(" ");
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

fn meaning(values: &[(&'static str, &[&str])], word: &str) -> Option<&'static str> {
    values.iter().find(|(value, others)| *value == word || others.contains(&word)).map(|(value, _)| *value)
}

/// The settings that `words` start with, such as `qa ui required manual`, and the words that are left.
fn leading<'a>(mut words: &'a [&'a str]) -> (Vec<Setting>, &'a [&'a str]) {
    let mut found = Vec::new();
    loop {
        let (keys, mut rest) =
            words.split_at(words.iter().take_while(|word| ["qa", "ui"].contains(word)).count());
        let before = found.len();
        if let Some(need) = rest.first().and_then(|word| meaning(&NEEDS, word)).filter(|_| !keys.is_empty()) {
            found.extend(keys.iter().map(|key| (if *key == "qa" { "qa" } else { "ui" }, need)));
            rest = &rest[1..];
        }
        let named = rest.strip_prefix(&["mode"]).filter(|_| keys != ["qa"]);
        let value =
            named.or((keys.contains(&"ui") && found.len() > before).then_some(rest)).unwrap_or_default();
        if let Some(mode) = value.first().and_then(|word| meaning(&MODES, word)) {
            found.push(("ui_mode", mode));
            rest = &value[1..];
        }
        if found.len() == before {
            return (found, words);
        }
        words = rest;
    }
}

/// A clear line counts wherever it stands. Any other is refused if it may be asking for testing.
fn settings(line: &str, is_about_testing: bool) -> Result<Vec<Setting>, Unclear> {
    let all = format!(" {} ", words_of(&line.replace("[x]", "").replace("[X]", "")).join(" "));
    let all = all.replace(" quality assurance ", " qa ").replace(" q a ", " qa ");
    let mut words: Vec<&str> = all.split_whitespace().collect();
    let names_tests = words.iter().any(|word| TESTS.contains(word));
    words.retain(|word| !TESTS.contains(word) && !FILLER.contains(word));
    // A list may be lettered.
    let is_lettered =
        words.first().is_some_and(|word| word.len() == 1 && line.contains(&format!("{word}) ")));
    let words = &words[usize::from(is_lettered)..];
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let is_a_value = |word: &&str| meaning(&NEEDS, word).or(meaning(&MODES, word)).is_some();

    // Elsewhere, `UI: none` is more likely about what to build.
    let is_on_topic = is_about_testing || has(&["qa"]) || names_tests && has(&["ui"]);
    let (found, remark) = leading(words);
    let is_named = |(_, value): &Setting| has(&[value]);
    if !found.is_empty()
        && (is_on_topic || remark.is_empty() && words[0] == "ui" && found.iter().all(is_named))
    {
        let is_a_demand = |(_, value): &Setting| *value == "required";
        let last = words[words.len() - remark.len() - 1];
        let after = line.to_lowercase().split_once(last).map_or(String::new(), |(_, after)| after.to_owned());
        let stands_apart =
            after.trim_start_matches([' ', '*', '_', '`']).starts_with(|c: char| !c.is_alphabetic());
        let doubts = |word: &&str| {
            ["qa", "ui", "but", "or", "unless", "except"].contains(word)
                || DEMANDS.contains(word)
                || NEEDS.iter().chain(&MODES).any(|(value, _)| value == word)
        };
        // To misread a remark as asking for tests costs a call. The other way round it costs the tests.
        let may_have_one = found.iter().all(is_a_demand) || found.iter().all(is_named) && stands_apart;
        let is_clear = remark.is_empty() || may_have_one && !remark.iter().any(doubts);
        return if is_clear && !line.contains("[ ]") && !line.contains('?') {
            Ok(found)
        } else {
            Err(Unclear)
        };
    }
    let is_labelled = line.contains([':', '=', '|']) && !line.starts_with('#');
    let is_unclear = match is_about_testing {
        true if has(&DEMANDS) => names_tests || has(&TOPICS) || words.len() <= 4,
        true if words.first().is_some_and(|word| ["qa", "ui"].contains(word)) => {
            is_labelled || words.iter().any(is_a_value)
        }
        true => has(&TOPICS) && is_labelled && words.last().is_some_and(is_a_value),
        false if is_on_topic => {
            has(&DEMANDS) && (words.len() <= 4 || is_labelled)
                || words.len() <= 4 && words.iter().any(is_a_value)
        }
        false => names_tests && words.len() == 1 && has(&DEMANDS),
    };
    if is_unclear { Err(Unclear) } else { Ok(Vec::new()) }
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
            "QA: no exceptions, this is mandatory",
            "QA: no skipping",
            "QA: skip nothing",
            "QA: optional for docs, but required for the API",
            "QA: ~~optional~~ required",
            "UI: no console errors on load",
            "Backend QA: required",
            "Run QA: yes",
            "Required: QA, UI testing",
            "Testing: required",
            "E2E Testing: required",
            "Manual UI Testing: required",
            "### QA\nrequired",
            "| QA | UI Testing |\n|-|-|\n| required | required |",
        ] {
            assert!(Spec::read("s", &format!("## Testing\n{line}")).is_err(), "{line}");
        }
        let prose = "## Testing\n- Saving without the required title shows an error\n### Test scenarios\n\
                     - UI: the button turns green\n- UI: required fields are marked\n## Scope\n- UI: none\n- UI: a dark theme\n- UI: no pop-ups on the start page\n- QA will want a way to reset it";
        assert_eq!(Spec::read("s", prose).unwrap().testing, []);
    }

    #[test]
    fn a_line_may_have_several_settings_or_a_remark() {
        for (text, read) in [
            ("QA: required, UI Testing: skip", "qa=required ui=skip"),
            ("QA and UI Testing: required", "qa=required ui=required"),
            ("QA: required (all endpoints must be covered)", "qa=required"),
            ("## Testing\na) QA: skip (only docs change)", "qa=skip"),
            ("UI Testing: required (manual)", "ui=required ui_mode=manual"),
            ("## Testing\n- UI Testing: required\n  - Mode: manual", "ui=required ui_mode=manual"),
        ] {
            let testing = Spec::read("s", text).unwrap().testing;
            let testing: Vec<_> = testing.iter().map(|(input, value)| format!("{input}={value}")).collect();
            assert_eq!(testing.join(" "), read, "{text}");
        }
    }
}
