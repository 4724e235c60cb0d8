//! Markdown as a tree of a few plain elements. HTML in it stays text, and no image is loaded.
//!
//! A person approves what they read here, and an agent then gets the source. So words that Markdown would hide, such
//! as a link's address or an unused definition, are shown too.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;

use crate::words::printable;

/// Elements that lie deeper are left out, and their text is kept.
const DEEPEST: usize = 24;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, Serialize)]
pub struct Element {
    tag: &'static str,
    /// The line of the source at which a block starts, if it can be commented on.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    /// A link's address, or a list's first number.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    children: Vec<Node>,
}

struct Reader<'a> {
    source: &'a str,
    line_ends: Vec<usize>,
    /// The source up to here has been shown, or was markup.
    read: usize,
    /// The open elements, the whole text first.
    open: Vec<Element>,
    /// For each tag that has begun: `None` if it has an element, and else the text that ends it.
    ends: Vec<Option<&'a str>>,
}

/// The words without their markup, for a line that has no room for it.
pub fn plain(text: &str) -> String {
    let words = Parser::new(text).map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => text,
        Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
        | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => "".into(),
        _ => " ".into(),
    });
    words.fold(String::new(), |all, more| all + &more)
}

pub fn parse(text: &str) -> Vec<Node> {
    let source = &*printable(text);
    let line_ends = source.match_indices('\n').map(|(at, _)| at).collect();
    let mut reader = Reader { source, line_ends, read: 0, open: vec![Element::default()], ends: Vec::new() };
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        reader.show_up_to(if matches!(event, Event::End(_)) { range.end } else { range.start });
        let is_leaf = !matches!(event, Event::Start(_) | Event::End(_));
        match event {
            Event::Start(tag) => reader.begin(&tag, range.start),
            Event::End(_) => reader.end(),
            Event::Code(code) => reader.add(Element::of("code", &code)),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => reader.say(&text),
            // Agents end a line where they mean to.
            Event::SoftBreak | Event::HardBreak => reader.add(Element::of("br", "")),
            Event::Rule => reader.add(Element::of("hr", "")),
            Event::TaskListMarker(is_done) => reader.say(if is_done { "☑ " } else { "☐ " }),
            _ => reader.say(&source[range.clone()]),
        }
        if is_leaf {
            reader.read = reader.read.max(range.end);
        }
    }
    reader.show_up_to(source.len());
    reader.open.swap_remove(0).children
}

impl Element {
    fn of(tag: &'static str, text: &str) -> Self {
        Self {
            tag,
            children: Vec::from_iter((!text.is_empty()).then(|| Node::Text(text.into()))),
            ..Self::default()
        }
    }
}

impl Reader<'_> {
    fn children(&mut self) -> &mut Vec<Node> {
        &mut self.open.last_mut().expect("the whole text stays open").children
    }

    fn add(&mut self, element: Element) {
        self.children().push(Node::Element(element));
    }

    fn say(&mut self, text: &str) {
        match self.children().last_mut() {
            Some(Node::Text(last)) => last.push_str(text),
            _ => self.children().push(Node::Text(text.into())),
        }
    }

    /// Shows what the parser has passed over, unless that is only markup.
    fn show_up_to(&mut self, offset: usize) {
        let passed = self.source.get(self.read..offset).unwrap_or_default();
        if passed.contains(char::is_alphabetic) {
            self.add(Element::of("small", passed.trim().trim_start_matches([']', '`', '~', '|'])));
        }
        self.read = self.read.max(offset);
    }

    fn begin(&mut self, tag: &Tag, at: usize) {
        let is_in_head = self.open.last().is_some_and(|open| open.tag == "thead");
        let (name, value) = match tag {
            Tag::Paragraph => ("p", None),
            Tag::Heading { level, .. } => (["h3", "h4", "h5"][(*level as usize - 1).min(2)], None),
            Tag::BlockQuote(_) => ("blockquote", None),
            Tag::CodeBlock(_) | Tag::HtmlBlock => ("pre", None),
            Tag::List(None) => ("ul", None),
            Tag::List(Some(first)) => ("ol", Some(first.to_string())),
            Tag::Item => ("li", None),
            Tag::Table(_) => ("table", None),
            Tag::TableHead => ("thead", None),
            Tag::TableRow => ("tr", None),
            Tag::TableCell => (if is_in_head { "th" } else { "td" }, None),
            Tag::Emphasis => ("em", None),
            Tag::Strong => ("strong", None),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => ("a", Some(dest_url.to_string())),
            _ => ("span", None),
        };
        // `__init__.py` and `a*b*c` are code that nobody has put in backticks.
        let is_code = self.source[at..].starts_with('_')
            || self.source[..at].ends_with(|before: char| before.is_alphanumeric() || before == '/');
        if matches!(name, "em" | "strong") && is_code {
            let marks = self.source.get(at..at + if name == "em" { 1 } else { 2 }).unwrap_or_default();
            self.say(marks);
            self.ends.push(Some(marks));
        } else if self.open.len() > DEEPEST {
            self.ends.push(Some(""));
        } else {
            let is_block = matches!(name, "p" | "h3" | "h4" | "h5" | "pre" | "li" | "table");
            let line = is_block.then(|| self.line_ends.partition_point(|end| *end < at) + 1);
            let line = line.filter(|line| self.open.iter().all(|open| open.line != Some(*line)));
            self.open.push(Element { tag: name, line, value, children: Vec::new() });
            self.ends.push(None);
        }
    }

    fn end(&mut self) {
        match self.ends.pop() {
            Some(Some(marks)) => self.say(marks),
            Some(None) => self.open.pop().into_iter().for_each(|element| self.add(element)),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::parse;

    #[test]
    fn html_and_unquoted_code_stay_text() {
        let strong = json!({"tag": "strong", "children": ["so"]});
        let paragraph = json!({"tag": "p", "line": 2, "children": ["<b>a</b> __init__.py ", strong]});
        assert_eq!(json!(parse("\n<b>a</b> __init__.py **so**")), json!([paragraph]));
        assert!(json!(parse(&format!("{}deep", ">".repeat(10_000)))).to_string().contains("deep"));
    }

    const MARKUP: [&str; 22] = [
        "WORD",
        "WORD",
        "[a]: b \"",
        "\"",
        "[",
        "](",
        ")",
        "![",
        "<!--",
        "-->",
        "```",
        "`",
        "\n",
        "\n\n",
        "- ",
        "> ",
        "|",
        "|-|\n",
        "**",
        "_",
        "# ",
        " ",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(22), ..ProptestConfig::default() })]
        #[test]
        fn no_word_is_hidden(pieces in prop::collection::vec(prop::sample::select(&MARKUP[..]), 0..14)) {
            fn words(nodes: &[super::Node]) -> usize {
                nodes.iter().map(|node| match node {
                    super::Node::Text(text) => text.matches("WORD").count(),
                    super::Node::Element(element) => words(&element.children),
                }).sum()
            }
            let source = pieces.concat();
            prop_assert_eq!(words(&parse(&source)), source.matches("WORD").count());
        }
    }
}
