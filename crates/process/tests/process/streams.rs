use gatecrew_process::{Capture, LOG_LIMIT, Line, Lines, Redactor, Secrets};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn known(values: &[&str]) -> Secrets {
    Secrets::new(
        values.iter().map(|&value| gatecrew_process::Secret { value: value.into(), origin: "A".into() }),
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn lines_do_not_depend_on_the_pieces(text in "([ab]{0,9}(\n|\r\n)){0,6}[ab]{0,9}", size in 1..9usize, limit in 0..9usize) {
        let (mut lines, mut found) = (Lines::new(limit), Vec::new());
        let mut keep = |line: Line<'_>| found.push((line.bytes.to_vec(), line.cut));
        text.as_bytes().chunks(size).for_each(|piece| lines.push(piece, &mut keep));
        lines.finish(keep);
        let cut = |line: &str| (line.bytes().take(limit).collect::<Vec<_>>(), line.len() > limit);
        prop_assert_eq!(found, text.lines().map(cut).collect::<Vec<_>>());
    }

    #[test]
    fn secrets_go_wherever_the_pieces_end(text in "(a|b|x|aab|aabx){0,12}", size in 1..9usize) {
        let secrets = known(&["aab", "aabx"]);
        let mut redactor = Redactor::new(&secrets);
        let mut shown: Vec<u8> = text.as_bytes().chunks(size).flat_map(|piece| redactor.push(piece)).collect();
        shown.extend(redactor.finish());
        prop_assert_eq!(shown, text.replace("aabx", "[redacted]").replace("aab", "[redacted]").into_bytes());
    }

    #[test]
    fn a_secret_is_found_in_base64_wherever_it_starts(before in "[a-z]{0,5}", secret in "[a-z0-9]{12,30}", after in "[a-z]{0,5}") {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let (secrets, text) = (known(&[&secret]), [before, secret, after].concat());
        prop_assert!(secrets.are_in(BASE64_STANDARD.encode(&text).as_bytes()));
        prop_assert!(secrets.are_read_from(text.to_uppercase().as_bytes()).unwrap());
    }

    #[test]
    fn a_capture_keeps_both_ends(text in "[a-z]{0,40}", size in 1..20usize, head in 0..9usize, tail in 0..9usize) {
        let mut capture = Capture::new(head, tail);
        text.as_bytes().chunks(size).for_each(|piece| capture.push(piece));
        let expected = match text.len().saturating_sub(head + tail) {
            0 => text.clone(),
            gap => format!("{}\n[{gap} bytes left out]\n{}", &text[..head], &text[head + gap..]),
        };
        prop_assert_eq!(capture.text(), expected);
    }
}

#[test]
fn a_log_holds_everything_up_to_its_limit_and_then_the_end() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let logged = |pieces: &[&[u8]]| {
        let mut capture = Capture::new(1, 3).logged(log.path()).unwrap();
        pieces.iter().for_each(|piece| capture.push(piece));
        capture.finish().unwrap();
        std::fs::read(log.path()).unwrap()
    };
    assert_eq!(logged(&[b"one \xff", b"two"]), b"one \xfftwo");
    let long = logged(&[&vec![0; LOG_LIMIT as usize - 1], b"..the end"]);
    assert_eq!(&long[LOG_LIMIT as usize - 1..], b".\n[5 bytes left out]\nend");
}
