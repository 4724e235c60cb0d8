"""Runs inside the project's own test command, under pytest or unittest, in one of four modes.

cover  notes which tests reach each place of the instrumented code.
warm   collects the tests once. Each request forks, swaps the mutant's functions in, and runs chosen tests.
cold   forks before any of the project is imported. Each request runs the whole suite on a mutated file.
late   is cold, but forks once pytest is configured. It is for projects of which nothing is imported by then.

Requests come on stdin and replies go to stdout, as a line of JSON each.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import gc
import glob
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NoReturn

Request = dict[str, Any]

mode = ""
_write, _clock = os.write, time.perf_counter
_hits = os.open(os.environ["GATECREW_HITS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_seen: set[int] = set()
_test = ""
_began = 0.0
# The seconds of processor time that each test gets, and those that had gone when a fork could have been made.
_allowed = _spent = 0.0
_has_begun = False
# The protocol's two ends, and the pipe on which a child names the test that failed.
_requests = _replies = _failures = -1
# The functions that exist once the tests are collected, by the file that defines them.
_functions: dict[str, list[FunctionType]] = {}


def start() -> None:
    """Takes over the test runner's own process. Launchers before it and children after it only note hits."""
    global mode, _requests, _replies
    words = getattr(sys, "orig_argv", [])[1:]
    program = next((os.path.basename(word) for word in words if not word.startswith("-")), "")
    if program not in ("pytest", "py.test", "unittest") or "GATECREW_MODE" not in os.environ:
        return
    mode = os.environ.pop("GATECREW_MODE")
    if mode != "cover":
        _requests, _replies = os.dup(0), os.dup(1)
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nothing, stream)
    __import__("_gatecrew_unittest" if program == "unittest" else "_gatecrew_pytest").install()
    if mode == "cold":
        _serve()


def hit(place: int) -> None:
    if place not in _seen:
        _seen.add(place)
        _write(_hits, f"hit\t{place}\t{_test}\n".encode())


def collecting() -> None:
    """Notes whether a mutated file is imported already. Each ends by reaching place 0."""
    global _spent
    if mode == "cover" and 0 not in _seen:
        _spent = time.process_time()
        _write(_hits, b"late\n")
    elif mode == "late":
        _serve()


def name_of(test: str) -> str:
    return test.encode("unicode_escape").decode()


def begin(test: str) -> None:
    global _test, _began, _has_begun
    if mode == "cover" and not _has_begun:
        _write(_hits, f"load\t{round((time.process_time() - _spent) * 1e6)}\t\n".encode())
    _has_begun = True
    _test, _began = name_of(test), _clock()
    _seen.clear()
    if _allowed:
        signal.setitimer(signal.ITIMER_PROF, _allowed)


def end() -> None:
    global _test
    if mode == "cover":
        _write(_hits, f"ran\t{round((_clock() - _began) * 1e6)}\t{_test}\n".encode())
    _test = ""
    _seen.clear()
    if _allowed:
        signal.setitimer(signal.ITIMER_PROF, 0)


def failed(test: str) -> None:
    if _failures >= 0:
        _write(_failures, f"{name_of(test)[:2000]}\n".encode())


def serve_warm() -> list[str]:
    """Returns, in a child that holds the mutant, the names of the tests to run."""
    for thing in gc.get_objects():
        if type(thing) is FunctionType:
            _functions.setdefault(thing.__code__.co_filename, []).append(thing)
    for file in list(_functions):
        if os.path.realpath(file) != file:
            _functions.setdefault(os.path.realpath(file), []).extend(_functions.pop(file))
    request = _serve()
    if request["text"] is not None:
        try:
            _swap(request["path"], request["text"])
        except (ValueError, SyntaxError):
            # Nothing has failed, so the mutant is tried again cold.
            finish()
    signal.setitimer(signal.ITIMER_PROF, _allowed)
    tests: list[str] = request["tests"]
    return tests


def finish(status: int = 0) -> NoReturn:
    os._exit(status)


@functools.cache
def _read(path: str) -> tuple[list[str], CodeType, list[int]]:
    """A file's lines, its code, and the first line of each statement that stands at its left edge."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        text = file.read()
    tree = ast.parse(text)
    starts = [
        min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        for node in tree.body
        if node.col_offset == 0
    ]
    return text.split("\n"), compile(tree, path, "exec", dont_inherit=True), starts


def _swap(path: str, text: str) -> None:
    """Compiles only the statement that the mutant is in, since a whole file takes longer than most tests."""
    functions = _functions.get(os.path.realpath(path), [])
    if not functions:
        return
    before, module, starts = _read(path)
    after = text.removeprefix("\ufeff").split("\n")
    line = next(
        (number for number, pair in enumerate(zip(before, after), 1) if pair[0] != pair[1]), len(after)
    )
    first = max(start for start in starts if start <= line)
    end = min((start for start in starts if start > line), default=len(before) + 1)
    part = "\n" * (first - 1) + "\n".join(after[first - 1 : end - 1 + len(after) - len(before)]) + "\n"
    flags = module.co_flags & annotations.compiler_flag
    new = compile(part, functions[0].__code__.co_filename, "exec", flags, dont_inherit=True)
    changed = dict(
        _differences([old for old in _inner(module) if first <= old.co_firstlineno < end], _inner(new))
    )
    for function in functions:
        if first <= function.__code__.co_firstlineno < end:
            function.__code__ = changed.get(function.__code__, function.__code__)


def _inner(code: CodeType) -> list[CodeType]:
    return [inner for inner in code.co_consts if isinstance(inner, CodeType)]


def _differences(olds: list[CodeType], news: list[CodeType]) -> Iterator[tuple[CodeType, CodeType]]:
    if [old.co_name for old in olds] == [new.co_name for new in news]:
        for old, new in zip(olds, news):
            if old != new:
                yield old, new
                yield from _differences(_inner(old), _inner(new))


def _serve() -> Request:
    """Forks for each request, and returns only in the child."""
    global _failures, _allowed
    gc.freeze()
    _reply({"ending": "ready"})
    for line in os.fdopen(_requests, "rb", closefd=False):
        request: Request = json.loads(line)
        on_disk = mode != "warm" and request["text"] is not None
        if mode == "warm":
            with contextlib.suppress(ValueError, SyntaxError):
                _read(request["path"])
        original = _replace(request["path"], request["text"].encode()) if on_disk else b""
        named, _failures = os.pipe()
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            _allowed = request["cpu"]
            signal.setitimer(signal.ITIMER_PROF, request["load"])
            return request
        os.close(_failures)
        ending = _wait(child, request["wall"])
        os.set_blocking(named, False)
        with os.fdopen(named, "rb") as pipe:
            killer = (pipe.read() or b"").decode().partition("\n")[0]
        if on_disk:
            _replace(request["path"], original)
        _reply({"ending": "failed" if killer and ending == "passed" else ending, "test": killer})
    finish()


def _wait(child: int, seconds: float) -> str:
    late: list[bool] = []

    def end_child(*_: object) -> None:
        late.append(True)
        os.kill(child, signal.SIGKILL)

    usual = signal.signal(signal.SIGALRM, end_child)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, usual)
    try:
        os.killpg(child, signal.SIGKILL)
    except OSError:
        pass  # It left nothing running.
    return "timeout" if late or code == -signal.SIGPROF else "failed" if code else "passed"


def _replace(path: str, content: bytes) -> bytes:
    """Returns what the file held. Bytecode can't tell two versions of one size and second apart."""
    with open(path, "r+b") as file:
        before = file.read()
        file.seek(0)
        file.truncate()
        file.write(content)
    folder, name = os.path.split(os.path.splitext(path)[0])
    for bytecode in glob.glob(glob.escape(os.path.join(folder, "__pycache__", name)) + ".*"):
        os.remove(bytecode)
    return before


def _reply(reply: dict[str, str]) -> None:
    _write(_replies, f"\ngatecrew {json.dumps(reply)}\n".encode())
