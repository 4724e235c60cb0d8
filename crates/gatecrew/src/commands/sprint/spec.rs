//! What a sprint's `specs.md` says to gatecrew. The rest of it is for the architect.

use gatecrew_plan::Problem;

const NEED: &[&str] = &["required", "optional", "skip"];

/// Each line of the Testing section, the workflow's input for it, and its values.
const TESTING: [(&str, &str, &[&str]); 3] = [
    ("qa", "qa", NEED),
    ("ui testing", "ui", NEED),
    ("ui testing mode", "ui_mode", &["automated", "manual"]),
];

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

        let (mut section, mut goal, mut opening, mut testing) = (String::new(), None, None, Vec::new());
        for line in text.lines().map(str::trim) {
            let words = line.trim_start_matches(['#', '-', '*', '+', ' ']);
            if line.starts_with('#') {
                let (title, rest) = words.split_once(':').unwrap_or((words, ""));
                section = title.to_lowercase();
                goal = goal.or(Some(rest.trim()).filter(|rest| section == "goal" && !rest.is_empty()));
            } else if section.starts_with("testing") {
                testing.extend(setting(name, words)?);
            } else if !words.is_empty() {
                opening.get_or_insert(words);
                goal = goal.or(section.starts_with("goal").then_some(words));
            }
        }
        Ok(Self { goal: goal.or(opening).map(str::to_owned), testing })
    }
}

fn setting(name: &str, line: &str) -> Result<Option<(String, String)>, Problem> {
    let plain = line.replace(['*', '`'], "").to_lowercase();
    let Some((key, value)) = plain.split_once(':') else { return Ok(None) };
    let Some((_, input, values)) = TESTING.iter().find(|(own, ..)| *own == key.trim()) else {
        return Ok(None);
    };
    let word = value.split_whitespace().next().unwrap_or_default().trim_end_matches(['.', ',', ';']);
    let lists_the_choices = values.iter().all(|choice| value.contains(choice)) && value.contains(['/', '|']);
    if lists_the_choices || !values.contains(&word) {
        let problem = Problem::new(format!("{name} says {line:?} under Testing"));
        return Err(problem.hint(format!("choose one of: {}", values.join(", "))));
    }
    Ok(Some(((*input).to_owned(), word.to_owned())))
}
