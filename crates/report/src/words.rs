//! How the report's enums are spelled: the name that gatecrew prints, and the others that it reads.

use std::fmt;

use crate::{ClaimResult, Kind, Severity, Status, Verdict};

/// Folds away case, padding and the choice between space, dash and underscore.
pub(crate) fn fold(word: &str) -> String {
    word.trim().to_lowercase().replace([' ', '-'], "_").replace(['\'', '’'], "")
}

pub(crate) trait Word: Sized {
    const NAMES: &[&str];

    fn read(word: &str) -> Option<Self>;
}

macro_rules! words {
    ($type:ident { $($variant:ident = $name:literal $(| $other:literal)*,)* }) => {
        impl $type {
            /// The spelling in reports and in the journal.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl Word for $type {
            const NAMES: &[&str] = &[$($name),*];

            fn read(word: &str) -> Option<Self> {
                let word = fold(word);
                $(if [$name $(, $other)*].iter().any(|name| name.eq_ignore_ascii_case(&word)) {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}

words!(Status {
    Done = "done" | "complete" | "completed" | "success",
    Blocked = "blocked",
    DesignFlaw = "design_flaw",
    SpecGap = "spec_gap",
    Unclear = "unclear",
    Contradiction = "contradiction",
    Question = "question",
    GaveUp = "gave_up",
});

words!(Verdict {
    Approve = "approve" | "approved",
    Revise = "revise" | "reject" | "rejected" | "request_changes" | "changes_requested",
});

words!(Severity {
    S1 = "S1" | "1" | "cosmetic" | "nit" | "trivial" | "info",
    S2 = "S2" | "2" | "minor" | "low",
    S3 = "S3" | "3" | "medium" | "moderate",
    S4 = "S4" | "4" | "major" | "high",
    S5 = "S5" | "5" | "critical" | "blocker",
});

words!(Kind {
    Bug = "bug",
    DesignFlaw = "design_flaw",
    Unclear = "unclear",
});

words!(ClaimResult {
    Met = "met",
    NotMet = "not_met" | "unmet",
    CannotTell = "cannot_tell" | "cant_tell",
});
