//! Reads when a quota comes back from the notice that it is spent.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, Zoned};
use regex::Regex;

/// A time of day that passed this recently means now, not tomorrow: notices leave out the seconds.
const SLACK: SignedDuration = SignedDuration::from_mins(5);

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?ix-u){text}")).expect("a valid pattern")
}

/// In Unix seconds. A time without a zone is in that of `now`.
pub(crate) fn resets_at(notice: &str, now: &Zoned) -> Option<i64> {
    instant(notice).or_else(|| after_wait(notice, now)).or_else(|| on_the_clock(notice, now))
}

fn instant(notice: &str) -> Option<i64> {
    static UNIX: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\||resets_?at["\s:=]+)(\d{10})\b"#));
    static ISO: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:resets?|again|until)\s(?:at\s|on\s)?(\d{4}-[\d-]{5}T[\d:.]+(?:Z|[+-][\d:]+))")
    });
    match UNIX.captures(notice) {
        Some(found) => found[1].parse().ok(),
        None => ISO.captures(notice)?[1].parse().ok().map(Timestamp::as_second),
    }
}

fn after_wait(notice: &str, now: &Zoned) -> Option<i64> {
    static LEAD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:again|retry|resets?)[\s-](?:in|after)[:\s]+"));
    static AMOUNT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(\d+(?:\.\d+)?)\s?([a-z]*)[,\s]*(?:and\s)?"));
    let mut rest = &notice[LEAD.find(notice)?.end()..];
    let mut seconds = None;
    while let Some(amount) = AMOUNT.captures(rest) {
        let unit = match amount[2].to_lowercase().as_str() {
            "ms" | "milliseconds" => 0.001,
            "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86400.0,
            _ => break,
        };
        *seconds.get_or_insert(0.0) += amount[1].parse::<f64>().ok()? * unit;
        rest = &rest[amount[0].len()..];
    }
    after(seconds?, now.timestamp())
}

/// The first whole second that is at least `seconds` after `now`.
pub(crate) fn after(seconds: f64, now: Timestamp) -> Option<i64> {
    let then = now.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok()?;
    Some(then.as_second() + i64::from(then.subsec_nanosecond() > 0))
}

fn on_the_clock(notice: &str, now: &Zoned) -> Option<i64> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:resets?|again)\s(?:at\s|on\s)?
              (?:(?<month>[a-z]{3})[a-z]*\s(?<day>\d{1,2})(?:st|nd|rd|th)?,?\s(?:(?<year>\d{4}),?\s)?(?:at\s)?)?
              (?<hour>\d{1,2})(?::(?<minute>\d\d))?\s?(?<half>[ap]m)?\s?(?:\((?<zone>[\w/+-]+)\)|(?<utc>UTC))?",
        )
    });
    let found = CLOCK.captures(notice)?;
    let text = |name| found.name(name).map(|part| part.as_str());
    let number = |name| text(name)?.parse::<i8>().ok();
    let hour = match text("half") {
        Some(half) => number("hour")? % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 },
        None => text("minute").and(number("hour"))?,
    };
    let time = Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let zone = match text("zone").or(text("utc")) {
        Some(name) => TimeZone::get(name).ok()?,
        None => now.time_zone().clone(),
    };
    let today = now.with_time_zone(zone.clone()).date();
    let dates = match text("month") {
        None => [Some(today), today.tomorrow().ok()],
        Some(month) => {
            let month = MONTHS.iter().position(|name| name.eq_ignore_ascii_case(month))? as i8 + 1;
            let named = text("year").and_then(|year| year.parse().ok());
            [0, 1].map(|later| Date::new(named.unwrap_or(today.year() + later), month, number("day")?).ok())
        }
    };
    let moments =
        dates.into_iter().flatten().filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok());
    moments.filter(|moment| now.timestamp().duration_since(*moment) <= SLACK).map(Timestamp::as_second).next()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_naming_the_time_is_read() {
        let now: Zoned = "2026-12-31T12:01:00+00:00[UTC]".parse().unwrap();
        for (notice, expected) in [
            ("Claude AI usage limit reached|1767225600", Some("2026-01-01T00:00:00Z")),
            ("You've hit your limit · resets 3pm (Europe/Berlin)", Some("2026-12-31T14:00:00Z")),
            ("Weekly limit reached · resets 10am (Asia/Seoul)", Some("2027-01-01T01:00:00Z")),
            ("resets Jan 5, 12:30am (UTC)", Some("2027-01-05T00:30:00Z")),
            ("resets 12pm", Some("2026-12-31T12:00:00Z")),
            ("or try again at 3:15 PM.", Some("2026-12-31T15:15:00Z")),
            ("Try again at Jan 2nd, 2027 9:05 AM.", Some("2027-01-02T09:05:00Z")),
            ("try again in 2 hours 5 minutes.", Some("2026-12-31T14:06:00Z")),
            ("Your quota will reset after 1h2m3.5s.", Some("2026-12-31T13:03:04Z")),
            ("429 Too Many Requests, retry after 7 seconds", Some("2026-12-31T12:01:07Z")),
            ("Retry-After: 60", Some("2026-12-31T12:02:00Z")),
            ("resets at 2027-01-01T05:00:00+01:00", Some("2027-01-01T04:00:00Z")),
            ("resets 3pm (Nowhere/Land)", None),
            ("try again in 99999999999999999999999 days", None),
            ("try again later", None),
        ] {
            let expected = expected.map(|time| time.parse::<Timestamp>().unwrap().as_second());
            assert_eq!(resets_at(notice, &now), expected, "{notice}");
        }
    }
}
