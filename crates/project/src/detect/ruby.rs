//! Ruby gems and applications.

use std::sync::LazyLock;

use regex::Regex;

use super::runs::{Kind, Runs, Tool, Use};
use super::{Commands, Ecosystem, Project, chain, hidden_folder};

const SELECTING: &[&str] = &["--tag", "-t", "--example", "--name", "--pattern"];

pub(super) const RUBY: Ecosystem = Ecosystem {
    name: "ruby",
    detect,
    markers: &["Gemfile", "*.gemspec"],
    manifests: &[("Gemfile", &["Gemfile.lock"])],
    steers_setup: |path| path.ends_with(".gemspec"),
    tools: &[
        Tool::new(Kind::Test, "rspec").narrowing(SELECTING),
        Tool::new(Kind::Test, "rails test").narrowing(SELECTING),
        Tool::new(Kind::Test, "rake test"),
        Tool::new(Kind::Test, "rake spec"),
        Tool::new(Kind::Lint, "rake rubocop"),
        Tool::new(Kind::Test, "rake"),
        Tool::new(Kind::Lint, "rubocop"),
        Tool::new(Kind::Lint, "standardrb"),
    ],
};

/// Bundler's exit status when it can't reach the gem server.
const UNREACHABLE: u8 = 17;

fn detect(project: &Project, runs: &Runs) -> Option<Commands> {
    let is_gem = project.ending_in(&[".gemspec"]).next().is_some();
    let has_rakefile = project.has_any(&["Rakefile", "rakefile", "Rakefile.rb"]);
    // A Gemfile alone mostly brings a tool, such as Jekyll or fastlane.
    if !(is_gem || has_rakefile || project.has_any(&[".rspec", "spec/spec_helper.rb"])) {
        return None;
    }
    let files = project.tests(".rb");
    let is_locked = project.has("Gemfile.lock");
    // An unlocked RuboCop has newer complaints than the code has met.
    let is_linting =
        |line: &str| line.contains("default") && (line.contains("rubocop") || line.contains("standard"));
    let default_is_fit = is_locked || !project.text("Rakefile").lines().any(is_linting);
    // Rake's other tasks can be anything.
    let is_test = |own: &&Use| {
        own.tool.start != "rake" || (default_is_fit && own.arguments.iter().all(|task| task == "default"))
    };
    let own = runs.suite(project, &files).into_iter().find(is_test);
    let by_rake = format!("rake {}", test_tasks(&project.text("Rakefile")));
    let guess = || {
        let has_specs = files.iter().any(|path| path.ends_with("_spec.rb") && path.starts_with("spec/"));
        match () {
            () if files.is_empty() => None,
            () if has_specs => Some("rspec"),
            () if project.has("bin/rails") => Some("ruby bin/rails test"),
            () if has_rakefile => Some(by_rake.as_str()),
            () => Some(
                r#"ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].each { |file| require "./#{file}" }'"#,
            ),
        }
    };
    let is_bundled =
        project.has("Gemfile") && own.is_none_or(|own| is_locked || own.run.command().program() != "ruby");
    let unbundled = |own: &Use| own.launched().trim_start_matches("bundle exec ").to_owned();
    // Without a lockfile any versions will do, so a machine that can't reach the gem server uses its own gems.
    let in_bundle = |command: String| match (is_bundled, is_locked) {
        (false, _) => command,
        (true, true) => format!("bundle exec {command}"),
        (true, false) => {
            format!("if bundle check >/dev/null 2>&1; then bundle exec {command}; else {command}; fi")
        }
    };
    let install = if is_locked {
        "bundle install".to_owned()
    } else {
        format!("bundle install || [ $? = {UNREACHABLE} ]")
    };
    let install = match project.has_folder(".bundle") {
        true => install,
        false => format!(
            "{} && bundle config set --local path .bundle/gems && ({install})",
            hidden_folder(".bundle")
        ),
    };
    let lints = runs.checks(Kind::Lint).into_iter().filter(|_| is_bundled && is_locked);
    Some(Commands {
        setup: is_bundled.then(|| format!("(bundle check || ({install}))")),
        lint: chain(lints.take(1).map(unbundled).map(in_bundle)),
        test: own.map(unbundled).or_else(|| guess().map(str::to_owned)).map(in_bundle),
        ..Commands::default()
    })
}

/// Without a task `test`, Rake takes the folder of that name for one that is done, and ends well.
fn test_tasks(rakefile: &str) -> String {
    static DECLARED: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(r#"(?m)^(?:Rake|Minitest)::TestTask\.(?:new|create)[( ]\s*[:"']?(\w+)"#)
    });
    static USUAL: LazyLock<Regex> = LazyLock::new(|| {
        crate::pattern(r#"task[( ]\s*[:"']?test\b|TestTask\.(new|create)(\(\))?\s*(do\b|\{|\n)"#)
    });
    let names: Vec<_> = DECLARED.captures_iter(rakefile).map(|found| found[1].to_owned()).collect();
    let is_usual = names.is_empty() || names.iter().any(|name| name == "test") || USUAL.is_match(rakefile);
    if is_usual { "test".to_owned() } else { names.join(" ") }
}
