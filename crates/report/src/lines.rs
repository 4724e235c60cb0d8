//! The lines that a finding names, such as `12`, `12-14` or `12, 40`.

/// The line that `text` starts with, and the span of all that it names if that is more. With no last line, as in
/// `12-end`, the span has no end.
pub(crate) fn named(text: &str) -> (Option<u32>, Option<(u32, u32)>) {
    let mut parts = text.split(|c: char| !c.is_ascii_digit());
    let Some(first) = parts.next().and_then(|digits| digits.parse::<u32>().ok()) else { return (None, None) };
    let last = parts.next_back();
    let others = parts.filter(|digits| !digits.is_empty()).chain(last);
    let all = others.map(|digits| digits.parse().unwrap_or(u32::MAX));
    let (low, high) = all.fold((first, first), |(low, high), line: u32| (low.min(line), high.max(line)));
    (Some(first), (low < high).then_some((low, high)))
}
