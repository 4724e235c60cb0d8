"""The hook as a pytest plugin. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import _gatecrew
import _gatecrew_plain
import pytest


def install() -> None:
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), __name__]))


def _is_serving() -> bool:
    return _gatecrew.mode in ("warm", "cold", "late")


@pytest.hookimpl(tryfirst=True)
def pytest_collection() -> None:
    _gatecrew.collecting()


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    if not _is_serving() or session.testsfailed:
        return None
    session.config.option.maxfail = 1
    for item in session.items:
        # Describing a failure takes longer than most tests do.
        item.repr_failure = lambda *_, **__: "failed"  # type: ignore[method-assign]
    is_plain = _gatecrew_plain.is_plain(session)
    calls = {item: _gatecrew_plain.call_of(item) for item in session.items if is_plain}
    if _gatecrew.mode == "warm":
        items = {_gatecrew.name_of(item.nodeid): item for item in session.items}
        session.items = [items[name] for name in _gatecrew.serve_warm() if name in items]
    if not is_plain:
        return None
    fixtures: Any = session._setupstate
    for item, following in zip(session.items, [*session.items[1:], None]):
        if call := calls[item]:
            _gatecrew.begin(item.nodeid)
            if not call():
                _gatecrew.failed(item.nodeid)
                session.testsfailed += 1
            if fixtures.stack:
                fixtures.teardown_exact(following)
        else:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        if session.testsfailed:
            break
    if session.testsfailed or _gatecrew.mode == "warm":
        fixtures.teardown_exact(None)
        _gatecrew.finish(1 if session.testsfailed else 0)
    return True


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    _gatecrew.begin(item.nodeid)
    yield
    _gatecrew.end()


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        _gatecrew.failed(report.nodeid)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    if _gatecrew.mode == "warm":
        _gatecrew.finish()
    # Shutting down takes long, and can fail nothing where no plugin or warning has a say.
    if _is_serving() and _gatecrew_plain.is_plain(session):
        _gatecrew.finish(int(session.exitstatus))
