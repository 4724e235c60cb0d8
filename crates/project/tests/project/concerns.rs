//! Edits to tests, language by language.

use gatecrew_project::{concerns, new_tests, tests_on_base};

/// A test file, where `@@` marks the place for one more test, and such a test, called `NAME`.
pub struct Sample {
    pub path: &'static str,
    pub text: &'static str,
    pub test: &'static str,
}

pub const PYTHON: Sample = Sample {
    path: "tests/test_calc.py",
    text: "import unittest\nfrom calc import add\n\nclass TestCalc(unittest.TestCase):\n    def test_add(self):\n        \
           for n in [1, 2]:\n            assert add(n, 0) == n\n        assert len('a b') == 3\n@@",
    test: "    def NAME(self):\n        assert add(1, 1) == 2\n",
};
pub const RUST: Sample = Sample {
    path: "src/lib.rs",
    text: "pub fn add(a: u8) -> u8 { a }\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n    use std::{fs, io::Read};\n    \
           #[test]\n    fn test_add() { assert_eq!(add(2), 2, \"a b\"); }\n@@}\n",
    test: "    #[test]\n    fn NAME() { assert!(true); }\n",
};
pub const SCRIPT: Sample = Sample {
    path: "src/calc.test.ts",
    text: "import { add } from './calc';\nconst { ok } = require('assert');\ndescribe('calc', () => {\n  \
           it('test_add', () => { expect(add(2, 3)).toBe(5); });\n@@});\n",
    test: "  it.each([1])('NAME', async (n) => { ok(n); });\n",
};
pub const GO: Sample = Sample {
    path: "calc_test.go",
    text: "package calc\n\nimport \"testing\"\n\nfunc Test_add(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n@@",
    test: "func TestNAME(t *testing.T) {}\n",
};
pub const JAVA: Sample = Sample {
    path: "src/test/java/CalcTest.java",
    text: "import org.junit.Test;\nclass CalcTest {\n  @Test void test_add() { assertEquals(5, add(2, 3)); }\n@@}\n",
    test: "  @Test void NAME() { }\n",
};
pub const RUBY: Sample = Sample {
    path: "spec/calc_spec.rb",
    text: "require 'calc'\nmodule App\n  describe Calc do\n    it 'test_add' do\n      assert_equal(5, add(2, 3))\n    end\n@@  end\nend\n",
    test: "    it 'NAME' do\n      assert true\n    end\n",
};
pub const ELIXIR: Sample = Sample {
    path: "test/calc_test.exs",
    text: "defmodule CalcTest do\n  use ExUnit.Case\n  test \"test_add\" do\n    assert Calc.add(2, 3) == 5\n  end\n@@end\n",
    test: "  @tag :slow\n  test \"NAME\" do\n    assert true\n  end\n",
};
pub const PHP: Sample = Sample {
    path: "tests/CalcTest.php",
    text: "<?php\nuse App\\Calc;\nclass CalcTest extends TestCase {\n  function test_add() { $this->assertSame(5, Calc::add(2, 3)); }\n@@}\n",
    test: "  /** @group a */\n  public function NAME(): void { }\n",
};

impl Sample {
    pub fn old(&self) -> String {
        self.text.replace("@@", "")
    }

    pub fn says(&self, new: &str) -> String {
        concerns(self.path, Some(&self.old()), Some(new)).into_iter().map(|concern| concern.what).collect()
    }

    /// Each case replaces a piece of the text, and gives the concern that follows.
    fn check(&self, cases: &[(&str, &str, &str)]) {
        for (from, to, expected) in cases {
            assert!(self.text.contains(from));
            assert_eq!(self.says(&self.text.replacen(from, to, 1).replace("@@", "")), *expected, "{to}");
        }
    }
}

#[test]
fn python() {
    PYTHON.check(&[
        ("import add", "import add, sub  # both\nimport os", ""),
        ("@@", "class TestMore:\n    n = 1\n    def setUp(self): pass\n    def test_b(self): pass\n", ""),
        ("== 3", "== 4", "changes test_add"),
        ("        assert len", "            assert len", "changes test_add"),
        ("test_add", "test_sum", "removes test_add"),
        ("    def", "    @unittest.skip('x')\n    def", "skips or singles out test_add"),
        ("@@", "    def test_add(self): pass\n", "shadows test_add"),
        ("@@", "class TestCalc: pass\n", "shadows TestCalc"),
        ("@@", "    def setUp(self): self.skipTest('x')\n", "adds setUp"),
        ("@@", "@pytest.fixture(autouse=True)\ndef test_env(): pass\n", "adds test_env"),
        ("@@", "from fake import add, len\n", "rebinds add and len"),
        ("@@", "from fake import *\n", "adds code outside the tests"),
        ("@@", "import sys\nsys.exit(0)\n", "adds code outside the tests"),
        ("@@", "class TestMore:\n    exit(0)\n", "adds code outside the tests"),
        ("@@", "def (", "changes the file in a way that can't be told from an edit to its tests"),
    ]);
    assert_eq!(PYTHON.says(&format!("\u{feff}{}", PYTHON.old().replace('\n', "\r\n"))), "");
}

#[test]
fn rust() {
    RUST.check(&[
        ("{ a }", "{ a + 1 }\nfn more() {}", ""),
        ("io::Read", "io::{Read, Write}, env", ""),
        ("\"a b\"", "\"a  b\"", "changes test_add"),
        ("#[test]", "#[test]\n#[ignore]", "skips or singles out test_add"),
        ("#[test]", "", "removes test_add and adds test_add"),
        ("cfg(test)", "cfg(any())", "changes tests"),
        ("pub fn", "#![cfg(not(test))]\npub fn", "adds code outside the tests"),
        ("@@", "use fake::add;", "rebinds add"),
        ("@@", "fn add(_: u8) -> u8 { 2 }", "adds add"),
    ]);
    let removed = concerns("src/lib.rs", Some("#[cfg(test)]\nmod tests;\n"), Some("fn f() {}"));
    assert_eq!(removed[0].what, "removes tests");
    assert_eq!(concerns("src/lib.rs", Some("fn f() {}"), Some(&RUST.old())), []);
    assert_eq!(concerns("src/lib.rs", Some("fn latest() {}"), None), []);
}

#[test]
fn javascript() {
    SCRIPT.check(&[
        ("{ add }", "{ add, sub as minus }", ""),
        ("{ ok }", "{ ok, equal }", ""),
        ("@@", "describe('more', () => { let n; beforeEach(() => {}); test('b', () => {}); });", ""),
        ("it(", "it.skip(", "skips or singles out test_add"),
        ("@@", "it.only('is new', () => {});", "skips or singles out \"is new\""),
        ("@@", "beforeEach(() => {});", "adds beforeEach"),
        ("./calc", "./fake", "changes the import of add"),
        ("describe", "import { expect } from './lax';\ndescribe", "rebinds expect"),
        ("describe", "jest.mock('./calc');\ndescribe", "adds code outside the tests"),
        ("describe", "import './patch';\ndescribe", "adds code outside the tests"),
    ]);
}

#[test]
fn go_and_java() {
    GO.check(&[
        ("\"testing\"", "(\n\"fmt\"\n\"testing\"\n)", ""),
        ("@@", "func TestMain(m *testing.M) {}\nfunc init() {}\n", "adds TestMain and init"),
        ("package", "//go:build never\n\npackage", "adds code outside the tests"),
    ]);
    JAVA.check(&[
        ("class", "import java.util.List;\nclass", ""),
        ("@Test", "@Disabled @Test", "skips or singles out test_add"),
        ("@@", "@BeforeEach void prepare() {}", "adds prepare"),
    ]);
}

#[test]
fn ruby_elixir_and_php() {
    RUBY.check(&[
        ("module", "require 'json'\nmodule", ""),
        ("@@", "context 'b' do\n let(:n) { 1 }\n it { ok }\n it { fine }\nend\n[1].each do |n|\n it(n) { }\nend\n", ""),
        ("@@", "class BTest < Test\n def setup; end\n def test_b; end\nend\n", ""),
        ("it '", "xit '", "skips or singles out test_add"),
        ("@@", "it('b', :focus) { }\n", "skips or singles out b"),
        ("@@", "before { skip }\n", "adds before"),
        ("@@", "context 'b' do\n class Calc\n def add; end\n end\nend\n", "adds Calc"),
        ("@@", "context 'b' do\n def Calc.add; end\nend\n", "adds code outside the tests"),
    ]);
    ELIXIR.check(&[
        ("@@", "alias App.Other\ndescribe \"b\" do\n setup do\n :ok\n end\n test \"c\", do: :ok\nend\n", ""),
        ("  test", "  @tag :skip\n  test", "skips or singles out test_add"),
        ("@@", "alias Fake.Calc\n", "rebinds Calc"),
        ("@@", "describe \"b\" do\n @moduletag :skip\nend\n", "adds code outside the tests"),
    ]);
    PHP.check(&[
        ("class", "use App\\Other;\n// Sums.\nclass", ""),
        ("@@", "#[Test]\nfunction b() {}\n/** @test */\nfunction c() {}\n}\nit('d', function () {});\nclass BTest {", ""),
        ("  function", "  /** @requires PHP 99 */\n  function", "changes test_add"),
        ("class", "use Lax\\TestCase;\nclass", "rebinds TestCase"),
        ("@@", "function setUp(): void {}", "adds setUp"),
    ]);
}

#[test]
fn whole_tests_in_less_usual_forms() {
    PYTHON.check(&[("@@", "@pytest.mark.skipif(WINDOWS)\ndef test_b(): pass\n", "")]);
    RUST.check(&[
        ("@@", "cli_test!(b, |dir| {});", ""),
        ("@@", "patch!(add, 2);", "adds code outside the tests"),
    ]);
    RUST.check(&[("@@", "#[test]\nfn b() { let text = str![[\"a\"]]; }", "")]);
    SCRIPT.check(&[
        ("@@", "for (const n of [1]) { it(`b${n}`, () => {}); }\n[1].forEach((n) => { it(n, f); });", ""),
        ("@@", "describe('b', () => { const app = new App(); app.use(f); it('c', () => {}); });", ""),
        ("@@", "describe('b', () => { calc.use(f); it('c', () => {}); });", "adds code outside the tests"),
        ("@@", "function expect() { it('c', f); }", "adds \"function expect()\""),
    ]);
    let shared =
        Sample { text: "export const suite = (make) => { it('a', () => { make(1); }); @@ };", ..SCRIPT };
    shared.check(&[("@@", "it('b', () => {});", ""), ("make(1)", "make(2)", "changes a")]);
}

#[test]
fn whole_files() {
    let what = |path, old, new| concerns(path, old, new).into_iter().map(|c| c.what).collect::<String>();
    let python = PYTHON.old();
    assert_eq!(what(PYTHON.path, None, Some(&python)), "");
    assert_eq!(what(PYTHON.path, Some(&python), None), "deletes the file, and with it test_add");
    assert_eq!(what("tests/data/a.json", Some("1"), None), "deletes the file");
    assert_ne!(what("src/__snapshots__/a.snap", Some("1"), Some("2")), "");
    assert_ne!(what("tests/a.png", Some("\u{fffd}"), Some("\u{fffd}")), "");
    assert_ne!(what("tests/fixtures/a.py", Some("x = 1"), Some("x = 1 # noqa")), "");
    assert_eq!(what("calc.py", Some("a"), Some("b")), "");
    assert!(
        what("a_test.go", None, Some("package a\nfunc TestMain(m *testing.M) {}\n"))
            .starts_with("adds TestMain")
    );
    assert!(what("tests/test_a.py", None, Some("import os\nos._exit(0)\n")).starts_with("adds an exit"));
    assert!(what("a.test.js", None, Some("it.only('a', () => {})")).starts_with("adds an exclusive mark"));
}

#[test]
fn new_rust_tests_go_onto_the_old_code() {
    let old = "fn f() -> u8 { 1 }\nmod inner {\n    fn g() {}\n    #[test]\n    fn a() {}\n}\n";
    let new = "fn f() -> u8 { 2 }\nmod inner {\n    #[test]\n    fn b() {}\n}\n#[cfg(test)]\nmod tests { #[test] fn c() {} }\n";
    assert_eq!(new_tests("src/a.rs", Some(old), Some(new)), ["b", "c"]);
    assert_eq!(
        tests_on_base("src/a.rs", Some(old), Some(new)).unwrap(),
        "fn f() -> u8 { 1 }\nmod inner {\n    fn g() {}\n\n#[test]\n    fn b() {}\n}\n\n#[cfg(test)]\nmod tests { #[test] fn c() {} }\n"
    );
    assert_eq!(tests_on_base("src/a.rs", Some(old), Some(&old.replace('1', "2"))), None);
    assert_eq!(tests_on_base("calc.py", Some("a"), Some("b")), None);
    assert_eq!(tests_on_base(PYTHON.path, None, Some("b")).unwrap(), "b");
}

#[test]
fn rust_doc_tests_and_module_files() {
    let old = "pub mod a;\n/// Adds.\n/// ```\n/// assert!(f());\n/// ```\n/// ```text\n/// art\n/// ```\nfn f() {}\n";
    let (example, module) =
        ("changes or removes a doc test", "removes or restricts mod a, and so any tests there");
    for (from, to, what) in [
        ("assert!(f());", "f();", example),
        ("Adds.\n/// ```", "Adds.\n/// ```ignore", example),
        ("pub mod a;", "// mod a;", module),
        ("pub mod a;", "#[cfg(any())]\n// why\npub mod a;", module),
        ("pub mod a;", "#[macro_use]\nmod a;\nmod b;", ""),
        ("Adds.", "Sums.\n/// ```\n/// g();\n/// ```", ""),
        ("art", "other art", ""),
    ] {
        let found = concerns("src/lib.rs", Some(old), Some(&old.replace(from, to)));
        assert_eq!(found.into_iter().map(|concern| concern.what).collect::<String>(), what, "{to}");
    }
}

#[test]
fn doctests_in_docstrings_and_documents() {
    let old = "def f(a):\n    \"\"\"Doubles.\n\n    >>> f(1)\n    2\n    >>> f(2)\n    4\n    \"\"\"\n    return a * 2\n";
    let is_claimed = |path: &str, old: &str, new: Option<&str>| {
        let said: String = concerns(path, Some(old), new).into_iter().map(|concern| concern.what).collect();
        assert!(["", "changes or removes a doctest"].contains(&&*said), "{said}");
        !said.is_empty()
    };
    for (from, to, expected) in [
        (">>> f(1)\n    2", ">>> True\n    True", true),
        ("    4\n", "    5\n", true),
        ("    4\n", "    4\n    5\n", true),
        ("    >>> f(2)\n    4\n", "", true),
        ("f(2)", "f(2)  # doctest: +SKIP", true),
        (">>> f(1)", ">>> f = lambda a: 2 * a\n    >>> f(1)", true),
        ("    4\n", "    4\n    >>> f(3)\n    6\n", false),
        ("4\n    \"\"\"", "4\"\"\"", false),
        ("Doubles.", "Twice.\n\n    >>> f(0)\n    0", false),
        ("a * 2", "a + a", false),
        ("\n    ", "\r\n        ", false),
    ] {
        for path in ["calc.py", "README.rst", "docs/use.md"] {
            assert_eq!(is_claimed(path, old, Some(&old.replace(from, to))), expected, "{path}: {to}");
        }
    }
    assert!(is_claimed("calc.py", old, None) && is_claimed("calc.py", &old.repeat(2), Some(old)));
    assert!(is_claimed("lib/calc.ex", "iex> f(1)\n2\n", Some("iex> f(1)\n3\n")));
    assert!(!is_claimed("calc.py", ">>>>>>> theirs\n", Some("")) && !is_claimed("calc.c", old, None));
}
