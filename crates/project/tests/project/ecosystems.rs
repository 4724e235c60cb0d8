//! Detection of CMake, Meson, Ruby, PHP, Elixir, .NET, Swift, Dart and Django.

use crate::automation::{line, workflow};
use crate::detect::found;

const CI: &str = ".github/workflows/ci.yml";
const CMAKE: &str =
    "project(a C)\noption(A_BUILD_TESTS \"Tests\" OFF)\noption(A_FUZZ_TESTS \"\" OFF)\ninclude(CTest)\n";

fn names(files: &[(&str, &str)], installed: &[&str]) -> Vec<String> {
    found(files, installed).iter().filter_map(|line| Some(line.split_once(':')?.0.to_owned())).collect()
}

#[test]
fn cmake_turns_the_tests_on_and_builds_before_it_runs_them() {
    let ci = workflow(&[
        "mkdir b && cd b && cmake .. -DA_DOC=OFF -DA_WERROR=ON -DA_SHARED=ON -DCMAKE_C_COMPILER=clang && ctest",
        "cmake -B c -DA_DOC=OFF -DA_WERROR=ON -DA_SHARED=OFF",
    ]);
    let files = [("CMakeLists.txt", CMAKE), ("support/build.gradle", ""), (CI, &ci)];
    assert_eq!(names(&files, &[]), ["setup", "build", "test"]);
    let build = line("build", &files, &[]);
    assert!(
        build.starts_with("cmake -S . -B .cmake-build -DA_BUILD_TESTS=ON -DA_DOC=OFF && cmake --build"),
        "{build}"
    );
    assert_eq!(
        line("test", &files, &[]),
        format!("{build} && ctest --test-dir .cmake-build --output-on-failure --no-tests=error")
    );
}

#[test]
fn of_several_builds_for_the_same_code_one_is_chosen() {
    let files = [
        ("CMakeLists.txt", CMAKE),
        ("meson.build", "project('a', 'c')\ntest('a', program)"),
        ("meson_options.txt", "option('tests', type: 'feature', value: 'disabled')"),
        ("Makefile", "test:\n\t./a.out\n"),
    ];
    assert!(line("test", &files, &["cmake", "meson", "make"]).starts_with("cmake"));
    assert!(line("test", &files, &["meson", "make"]).contains("meson setup .meson-build -Dtests=enabled"));
    assert_eq!(line("test", &files, &["make"]), "make test");
    assert_eq!(
        found(&[files[0], ("Package.swift", ".testTarget(")], &["cmake"]),
        ["build: swift build --disable-sandbox", "test: swift test --disable-sandbox"]
    );
}

#[test]
fn what_only_comes_with_a_native_project_gets_no_checks() {
    let ci = workflow(&["make test"]);
    let files = [
        ("Makefile", "include rules.mk\ntest: unseen\n"),
        ("build/cmake/CMakeLists.txt", CMAKE),
        ("test/gtest-1.16/gtest/test/a_test.py", ""),
        ("integration_test/mix.exs", ""),
        (CI, &ci),
    ];
    assert_eq!(found(&files, &["cmake"]), ["test: make test"]);
}

#[test]
fn a_makefile_that_is_not_committed_is_written_as_ci_does() {
    let test = |steps: &[&str], file| {
        line("test", &[(file, ""), ("README", ""), (CI, &workflow(steps))], &["perl", "make"])
    };
    let steps = ["perl -V", "cat README", "perl Makefile.PL", "make", "make test", "sudo make install"];
    assert_eq!(test(&steps, "Makefile.PL"), "perl Makefile.PL && make && make test");
    assert_eq!(test(&["perl Build.PL", "./Build test"], "Build.PL"), "perl Build.PL && ./Build test");
    assert_eq!(
        test(&["./bootstrap", "./configure", "make check"], "bootstrap"),
        "./bootstrap && ./configure && make check"
    );
    assert_eq!(
        test(&["autoreconf", "./configure", "make check"], "configure.ac"),
        "autoreconf && ./configure && make check"
    );
}

#[test]
fn a_build_whose_tools_are_missing_gives_way_to_the_tests() {
    let lua = [("Makefile", "all: gen test\ngen:\n\ttl gen a.tl\ntest:\n\tbusted\n")];
    assert_eq!(found(&lua, &["make", "busted"]), ["test: make test"]);
    assert_eq!(found(&lua, &["make", "busted", "tl"]), ["build: make all", "test: make test"]);
    assert_eq!(found(&[("Makefile", "all:\n\ttl gen a.tl\n")], &["make"]), ["build: make all"]);
    let c = [("Makefile", "all:\n\t$(CC) a.c\ntest:\n\t./a.out\n")];
    assert_eq!(found(&c, &["make"]), ["build: make all", "test: make test"]);
}

#[test]
fn without_ci_an_installed_tool_runs_the_tests_in_its_usual_way() {
    let test = |paths: &[&str], program| {
        found(&paths.iter().map(|path| (*path, "")).collect::<Vec<_>>(), &[program]).join("; ")
    };
    assert_eq!(test(&["Makefile.PL", "t/a.t"], "perl"), "test: perl Makefile.PL && make test");
    assert_eq!(test(&["spec/a_spec.lua"], "busted"), "test: busted");
    assert_eq!(
        test(&["test/a.bats", "test/cli/b.bats", "test/bats/c.bats"], "bats"),
        "test: bats test test/cli"
    );
    assert_eq!(test(&["build.zig"], "zig"), "test: zig build test");
    assert_eq!(test(&["spec/a_spec.lua"], "lua"), "");
    assert_eq!(test(&["Makefile.PL"], "perl"), "");
}

#[test]
fn no_part_of_a_suite_takes_the_shells_place() {
    let ci = workflow(&["exec bats unit", "exec bats more"]);
    assert_eq!(
        line("test", &[("unit/a.bats", ""), ("more/b.bats", ""), (CI, &ci)], &[]),
        "bats unit && bats more"
    );
}

#[test]
fn ruby_uses_bundler_unless_ci_does_without() {
    let gem = [("a.gemspec", ""), ("Gemfile", ""), ("Rakefile", ""), ("test/test_a.rb", "")];
    let with = |more: &[(&str, &str)]| line("test", &[more, &gem].concat(), &[]);
    assert_eq!(with(&[("Gemfile.lock", "")]), "bundle exec rake test");
    assert_eq!(with(&[("Gemfile.lock", ""), ("spec/a_spec.rb", "")]), "bundle exec rspec");
    assert_eq!(with(&[]), "if bundle check >/dev/null 2>&1; then bundle exec rake test; else rake test; fi");
    assert_eq!(with(&[(CI, &workflow(&["ruby -Ilib exe/rake"]))]), "ruby -Ilib exe/rake");
    assert!(found(&[("Gemfile", "gem 'jekyll'"), ("test/a.rb", "")], &[]).is_empty());
}

#[test]
fn laravel_and_phoenix_get_their_own_tests_beside_npms() {
    let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let ci = workflow(&[
        "cp .env.example .env",
        "php artisan key:generate",
        "vendor/bin/pint",
        "php artisan test",
    ]);
    let composer = ("composer.json", r#"{"require-dev": {"laravel/pint": "1"}}"#);
    let laravel = [
        package,
        composer,
        ("composer.lock", ""),
        ("artisan", ""),
        (".env.example", ""),
        ("tests/ATest.php", ""),
        (CI, &ci),
    ];
    assert_eq!(names(&laravel, &[]), ["setup", "lint", "test-php", "test-node"]);
    assert!(line("lint", &laravel, &[]).ends_with("&& pint --test"));
    assert!(
        line("test-php", &laravel, &["php"])
            .ends_with("&& cp .env.example .env && php artisan key:generate && php artisan test")
    );

    let ci = workflow(&["mix format --check-formatted", "mix test --exclude slow"]);
    let phoenix = [package, ("mix.exs", r#"[{:ex_doc, "~> 1.0", only: :docs}]"#), (CI, &ci)];
    assert_eq!(names(&phoenix, &[]), ["setup", "build", "lint", "test-elixir", "test-node"]);
    assert_eq!(line("test-elixir", &phoenix, &[]), "export MIX_ENV=test && mix test --exclude slow");
    assert!(
        line("setup", &[("mix.exs", r#"[{:plug, "~> 1.0"}]"#)], &[]).ends_with("mix deps.get --only test")
    );
}

#[test]
fn dotnet_takes_the_solution_or_else_the_test_projects() {
    let projects = [("src/A/A.csproj", ""), ("tests/A.Tests/A.Tests.csproj", "")];
    assert_eq!(line("test", &projects, &[]), "dotnet test tests/A.Tests/A.Tests.csproj");
    let ci = workflow(&["dotnet test -c Release --framework net8.0 --filter 'Category!=Slow'"]);
    let files = [&projects[..], &[("My App.sln", "src\\A\\A.csproj"), (CI, &ci)]].concat();
    assert_eq!(
        line("test", &files, &[]),
        "dotnet test 'My App.sln' --framework net8.0 --filter 'Category!=Slow'"
    );
    assert!(found(&[("a.sln", "a.vcxproj")], &[]).is_empty());
}

#[test]
fn a_flutter_app_is_not_built_for_each_platform() {
    let files = [
        ("pubspec.yaml", "dependencies:\n  flutter:\n    sdk: flutter\n"),
        ("test/a_test.dart", ""),
        ("android/build.gradle", ""),
        ("android/app/build.gradle", ""),
        ("linux/CMakeLists.txt", "project(a)"),
    ];
    assert_eq!(
        found(&files, &[]),
        [
            "setup: flutter pub get",
            "types: flutter analyze --no-fatal-infos --no-fatal-warnings",
            "test: flutter test"
        ]
    );
    assert_eq!(line("test", &[("pubspec.yaml", ""), files[1]], &[]), "dart test");
}

#[test]
fn django_is_told_where_its_settings_are() {
    let app = [
        ("tests/test_a.py", "from django.test import TestCase"),
        ("tests/settings.py", "INSTALLED_APPS = []"),
    ];
    let with = |more: &[(&str, &str)]| {
        line("test", &[more, &app].concat(), &[]).replace(". .venv/bin/activate && python3 -B ", "")
    };
    assert_eq!(with(&[("requirements.txt", "Django")]), "-m django test --settings tests.settings");
    assert_eq!(with(&[("requirements.txt", "Django"), ("runtests.py", "")]), "runtests.py");
    let plugin = ("requirements.txt", "pytest\npytest-django");
    assert_eq!(with(&[plugin]), "-m pytest --ds tests.settings");
    assert_eq!(with(&[plugin, ("pytest.ini", "DJANGO_SETTINGS_MODULE = a")]), "-m pytest");
}
