//! Turns a JSON object into a report: lenient about spelling, strict about meaning.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::json::Json;
use crate::testing::is_no;
use crate::words::{Word, fold};
use crate::{Break, ClaimAnswer, ReadError, Report, ReportedFinding, Severity, Task, lines, shorten};

const KEYS: [&str; 14] = [
    "status",
    "summary",
    "commit",
    "verdict",
    "findings",
    "claims",
    "omitted",
    "criteria",
    "tasks",
    "cost_usd",
    "dismissed",
    "breaks",
    "disputed",
    "choice",
];

/// Whether text that doesn't parse was still meant as a report.
pub(crate) fn names_a_key(text: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r#"(?im)(^|[{{,])\s*["'“]?({})["'”]?\s*:"#, KEYS.join("|")))
            .expect("a valid pattern")
    });
    KEY.is_match(text)
}

/// The report in `json`, or `None` if it is some other value.
pub(crate) fn report(json: &Json) -> Result<Option<Report>, ReadError> {
    let Json::Object(entries) = json else { return Ok(None) };
    let has_counts =
        |value: &Json| matches!(value, Json::Object(all) if all.iter().any(|(key, _)| key == "failed"));
    if !entries
        .iter()
        .any(|(key, value)| KEYS.contains(&fold(key).as_str()) || key == "tests" && has_counts(value))
    {
        return Ok(None);
    }
    let top = Field { path: String::new(), value: json };
    let cost =
        top.get("cost_usd")?.text().ok().flatten().and_then(|text| text.trim_start_matches('$').parse().ok());
    // Authors use this word for their own accounts too, in any form.
    let count = |key| top.get("tests").ok()?.get(key).ok()?.text().ok()??.parse::<u64>().ok();
    let (passed, failed) = (count("passed"), count("failed"));
    Ok(Some(Report {
        status: top.get("status")?.word()?.unwrap_or_default(),
        summary: top.prose("summary")?,
        commit: top.get("commit")?.text()?,
        verdict: top.get("verdict")?.word()?,
        in_words: false,
        findings: top.get("findings")?.list(finding)?.unwrap_or_default(),
        claims: once_each(top.get("claims")?.list(answer)?.unwrap_or_default())?,
        omitted: Some(top.prose("omitted")?).filter(|text| !text.is_empty()),
        has_failed: top.get("conformity")?.text().ok().flatten().is_some_and(|said| is_no(&said))
            || passed == Some(0)
            || failed.is_some_and(|failed| failed > 0),
        has_passed: passed.is_some_and(|passed| passed > 0) && failed == Some(0),
        dismissed: top
            .get("dismissed")?
            .list(|one| Ok((one.prose("id")?, one.prose("reason")?)))?
            .unwrap_or_default(),
        disputed: top
            .get("disputed")?
            .list(|one| Ok((one.prose("id")?, one.prose("evidence")?)))?
            .unwrap_or_default(),
        choice: top.get("choice")?.text().ok().flatten().map(|choice| choice.trim().to_lowercase()),
        breaks: top.get("breaks")?.list(proposed)?.unwrap_or_default(),
        // Authors use these words for their own accounts too, in forms that say nothing to the engine.
        setup: top.get("setup").and_then(|setup| setup.text()).unwrap_or_default(),
        checks: top
            .get("checks")
            .and_then(|all| all.list(|one| Ok((one.prose("name")?, one.prose("run")?))))
            .unwrap_or_default()
            .unwrap_or_default(),
        criteria: top.get("criteria")?.texts()?,
        tasks: top.get("tasks")?.list(task)?,
        cost_usd: cost.filter(|cost: &f64| cost.is_finite() && *cost >= 0.0),
    }))
}

fn finding(field: &Field) -> Result<ReportedFinding, ReadError> {
    if let Json::Scalar(title) = field.value {
        return Ok(ReportedFinding { title: title.clone(), is_ungraded: true, ..ReportedFinding::default() });
    }
    let detail = field.prose("detail")?;
    let detail = if detail.is_empty() { field.prose("description")? } else { detail };
    let title = field
        .get("title")?
        .text()?
        .unwrap_or_else(|| shorten(detail.lines().next().unwrap_or_default(), 120));
    let ends =
        ["end_line", "line_end", "endline"].into_iter().filter_map(|key| field.get(key).ok()?.text().ok()?);
    let first = field.get("line")?.text().ok().flatten();
    let range = first.map(|first| ends.fold(first, |all, end| format!("{all}-{end}")));
    let (line, span) = lines::named(&range.unwrap_or_default());
    let severity = field.get("severity")?.word::<Severity>().ok().flatten();
    Ok(ReportedFinding {
        severity: severity.unwrap_or_default(),
        is_ungraded: severity.is_none(),
        confidence: field.get("confidence")?.text()?.map(|text| text.to_lowercase()),
        kind: field.get("kind")?.word().ok().flatten(),
        file: field.get("file")?.text()?,
        line,
        span,
        title,
        detail,
        is_on_seen_lines: false,
    })
}

fn proposed(field: &Field) -> Result<Break, ReadError> {
    let line = field.get("line")?;
    Ok(Break {
        file: field.prose("file")?,
        line: line.text()?.and_then(|text| text.parse().ok()).ok_or_else(|| line.wrong("a line's number"))?,
        original: field.prose("original")?,
        replacement: field.prose("replacement")?,
        abort: field.prose("abort")?,
    })
}

fn answer(field: &Field) -> Result<ClaimAnswer, ReadError> {
    let (id, result) = (field.get("id")?, field.get("result")?);
    Ok(ClaimAnswer {
        id: id.text()?.ok_or_else(|| id.wrong("the claim's id"))?,
        result: result.required_word()?,
        evidence: field.prose("evidence")?,
    })
}

fn once_each(answers: Vec<ClaimAnswer>) -> Result<Vec<ClaimAnswer>, ReadError> {
    let mut results = HashMap::new();
    let mut kept = Vec::new();
    for answer in answers {
        match results.insert(answer.id.to_lowercase(), answer.result) {
            None => kept.push(answer),
            Some(earlier) if earlier == answer.result => {}
            Some(_) => return Err(ReadError::Claim(shorten(&answer.id, 60))),
        }
    }
    Ok(kept)
}

fn task(field: &Field) -> Result<Task, ReadError> {
    let texts = |key| Ok(field.get(key)?.texts()?.unwrap_or_default());
    Ok(Task {
        id: field.get("id")?.text()?.unwrap_or_default(),
        agent: field.get("agent")?.text()?.unwrap_or_default(),
        brief: field.prose("brief")?,
        why: field.prose("why")?,
        paths: texts("paths")?,
        reads: texts("reads")?,
        after: texts("after")?,
        criteria: texts("criteria")?,
        manual: field.get("manual")?.text()?.is_some_and(|text| text.eq_ignore_ascii_case("true")),
        ..Task::default()
    })
}

/// A value, with the path that names it in an error.
struct Field<'a> {
    path: String,
    value: &'a Json,
}

impl Field<'_> {
    fn wrong(&self, expected: &str) -> ReadError {
        let found = match self.value {
            Json::Null => "missing".to_owned(),
            Json::Scalar(text) => format!("{:?}", shorten(text, 60)),
            Json::List(_) => "a list".to_owned(),
            Json::Object(_) => "an object".to_owned(),
        };
        ReadError::Field { field: self.path.clone(), found, expected: expected.to_owned() }
    }

    fn get(&self, key: &str) -> Result<Self, ReadError> {
        let Json::Object(entries) = self.value else { return Err(self.wrong("an object")) };
        let path = if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) };
        let mut values = entries.iter().filter(|(name, _)| fold(name) == key).map(|(_, value)| value);
        let value = values.next().unwrap_or(&Json::Null);
        if values.any(|other| other != value) {
            return Err(ReadError::Duplicate(path));
        }
        Ok(Self { path, value })
    }

    fn text(&self) -> Result<Option<String>, ReadError> {
        match self.value {
            Json::Null => Ok(None),
            Json::Scalar(text) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
            _ => Err(self.wrong("a string")),
        }
    }

    /// Free text, which may come as a list of lines.
    fn prose(&self, key: &str) -> Result<String, ReadError> {
        Ok(self.get(key)?.texts()?.unwrap_or_default().join("\n"))
    }

    /// A list of strings, or one string that stands for such a list.
    fn texts(&self) -> Result<Option<Vec<String>>, ReadError> {
        match self.value {
            Json::Scalar(_) => Ok(self.text()?.map(|text| vec![text])),
            Json::Object(_) => Err(self.wrong("a string or a list of strings")),
            _ => Ok(self.list(|item| item.text())?.map(|texts| texts.into_iter().flatten().collect())),
        }
    }

    fn word<W: Word>(&self) -> Result<Option<W>, ReadError> {
        (*self.value != Json::Null).then(|| self.required_word()).transpose()
    }

    fn required_word<W: Word>(&self) -> Result<W, ReadError> {
        let word = self.text().ok().flatten().and_then(|text| W::read(&text));
        word.ok_or_else(|| self.wrong(&format!("one of {}", W::NAMES.join(", "))))
    }

    fn list<T>(&self, read: impl Fn(&Field) -> Result<T, ReadError>) -> Result<Option<Vec<T>>, ReadError> {
        let items = match self.value {
            Json::Null => return Ok(None),
            Json::List(items) => items.iter().enumerate().filter(|(_, item)| **item != Json::Null),
            _ => return Err(self.wrong("a list")),
        };
        let items =
            items.map(|(index, value)| read(&Field { path: format!("{}[{index}]", self.path), value }));
        items.collect::<Result<_, _>>().map(Some)
    }
}
