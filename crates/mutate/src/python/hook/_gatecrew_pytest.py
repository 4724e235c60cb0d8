"""The hook as a pytest plugin. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
from collections.abc import Iterator

import _gatecrew
import pytest


def install() -> None:
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), __name__]))


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> None:
    if _gatecrew.mode not in ("warm", "cold"):
        return
    session.config.option.maxfail = 1
    for item in session.items:
        # Describing a failure takes longer than most tests do.
        item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
    if _gatecrew.mode == "warm":
        items = {_gatecrew.name_of(item.nodeid): item for item in session.items}
        session.items = [items[name] for name in _gatecrew.serve_warm() if name in items]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    _gatecrew.begin(item.nodeid)
    yield
    _gatecrew.end()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        _gatecrew.failed(report.nodeid)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish() -> None:
    if _gatecrew.mode == "warm":
        _gatecrew.finish()
