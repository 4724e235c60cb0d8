//! The script that runs a check, so that its tests really run and its output can be read in order.

/// `command`, after what keeps the tools of a repository with these `paths` from answering out of a cache. Those that
/// would then build everything again are left alone if the result `may_be_cached`, as a provisional one may.
pub fn script<'a>(command: &str, paths: impl IntoIterator<Item = &'a str>, may_be_cached: bool) -> String {
    let names: std::collections::HashSet<_> =
        paths.into_iter().filter_map(|it| it.rsplit('/').next()).collect();
    let has = |wanted: &[&str]| wanted.iter().any(|name| names.contains(name));
    let steps = [
        // Cargo names a test program on one stream, and its tests on the other.
        (true, "exec 2>&1"),
        // Unlike `-count=1` in GOFLAGS, this holds where a Makefile sets that variable.
        (has(&["go.mod"]), "go clean -testcache >/dev/null 2>&1 </dev/null"),
        (
            has(&["build.gradle", "build.gradle.kts"]),
            "export GRADLE_OPTS=\"$GRADLE_OPTS -Dorg.gradle.caching=false\"",
        ),
        (!may_be_cached && has(&["turbo.json", "turbo.jsonc"]), "export TURBO_FORCE=true"),
        (!may_be_cached && has(&["nx.json"]), "export NX_SKIP_NX_CACHE=true"),
    ];
    let steps = steps.into_iter().filter_map(|(applies, step)| applies.then_some(step));
    // On one line, the shell's messages keep the command's own line numbers.
    Vec::from_iter(steps.chain([command])).join("; ")
}
