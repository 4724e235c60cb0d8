"""Calls the tests that need nothing of pytest directly, since its steps around a test take longer than most tests."""

from __future__ import annotations

import inspect
import sys
import unittest
from collections.abc import Callable
from typing import Any

import pytest

_AROUND_A_TEST = (
    "pytest_runtest",
    "pytest_pyfunc",
    "pytest_fixture",
    "pytest_sessionfinish",
    "pytest_unconfigure",
)


def is_plain(session: Any) -> bool:
    """Whether a test's own code decides its result: no plugin takes part, and no warning is an error."""
    config = session.config
    hooks = (hook for name, hook in vars(config.hook).items() if name.startswith(_AROUND_A_TEST))
    modules = (one.function.__module__ for hook in hooks for one in hook.get_hookimpls())
    filters = [
        *config.getini("filterwarnings"),
        *(config.getoption("pythonwarnings", None) or []),
        *sys.warnoptions,
    ]
    return (
        hasattr(session._setupstate, "teardown_exact")
        and all(module.startswith(("_pytest.", "_gatecrew")) for module in modules)
        and all(one.startswith(("ignore", "default", "always", "once")) for one in filters)
    )


def call_of(item: Any) -> Callable[[], bool] | None:
    """What runs the test and says if it passed. `None` if it has fixtures, or marks other than its parameters."""
    marks = [mark for node in item.listchain() for mark in node.own_markers]
    if any(mark.name != "parametrize" or mark.kwargs.get("indirect") or len(mark.args) > 2 for mark in marks):
        return None
    if type(item) is pytest.Function:
        params = item.callspec.params if hasattr(item, "callspec") else {}
        defined = item._fixtureinfo.name2fixturedefs
        is_direct = all(
            name in params and defined[name][-1].func.__module__ == "_pytest.python"
            for name in item.fixturenames
        )
        if (
            is_direct
            and not inspect.iscoroutinefunction(item.obj)
            and not inspect.isasyncgenfunction(item.obj)
        ):
            return lambda: _passes(lambda: _run_function(item.obj, params))
    elif type(item).__name__ == "TestCaseFunction":
        shared = (getattr(item.cls, name) for name in ("setUpClass", "tearDownClass"))
        if all(getattr(one, "__module__", "") == "unittest.case" for one in shared) and all(
            name == "request" or name.startswith("_unittest_setUpClass") for name in item.fixturenames
        ):
            return lambda: _passes(lambda: _run_case(item.cls(item.name)))
    return None


class _Result(unittest.TestResult):
    def _exc_info_to_string(self, error: Any, _: object) -> str:
        return (
            "skipped" if isinstance(error[1], (pytest.skip.Exception, pytest.xfail.Exception)) else "failed"
        )


def _run_function(test: Callable[..., object], params: dict[str, object]) -> bool:
    test(**params)
    return True


def _run_case(case: unittest.TestCase) -> bool:
    result = _Result()
    case(result)
    type(case).doClassCleanups()
    return not result.unexpectedSuccesses and all(
        said == "skipped" for _, said in result.errors + result.failures
    )


def _passes(test: Callable[[], bool]) -> bool:
    try:
        return test()
    except (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest):
        return True
    except BaseException:  # noqa: BLE001 - whatever a test raises fails it
        return False
