"""The hook inside `python -m unittest`."""

from __future__ import annotations

import unittest
from collections.abc import Iterator
from typing import Any

import _gatecrew


class Result(unittest.TextTestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        _gatecrew.begin(test.id())
        super().startTest(test)

    def stopTest(self, test: unittest.TestCase) -> None:
        super().stopTest(test)
        _gatecrew.end()
        if not self.wasSuccessful():
            _gatecrew.failed(test.id())


def install() -> None:
    usual = unittest.TestProgram.runTests

    def run_tests(program: Any) -> None:
        # A test may itself start a test program, which must be left alone.
        unittest.TestProgram.runTests = usual  # type: ignore[method-assign]
        if _gatecrew.mode == "warm":
            tests = {_gatecrew.name_of(test.id()): test for test in _flatten(program.test)}
            program.test = unittest.TestSuite(tests[name] for name in _gatecrew.serve_warm() if name in tests)
        result: Any = Result
        program.testRunner = unittest.TextTestRunner(
            resultclass=result, failfast=True, buffer=program.buffer, warnings=program.warnings
        )
        program.exit = _gatecrew.mode != "warm"
        usual(program)
        _gatecrew.finish()

    unittest.TestProgram.runTests = run_tests  # type: ignore[assignment]


def _flatten(test: unittest.TestSuite | unittest.TestCase) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.TestSuite):
        for inner in test:
            yield from _flatten(inner)
    else:
        yield test
