"""Writes down each result of pytest and unittest. Any Python of a check loads it, so it imports nothing early."""

import os
import sys

HERE = os.path.dirname(__file__)
running = []


def forget(variable, ours, between):
    parts = os.environ.get(variable, "").split(between)
    if ours in parts:
        parts.remove(ours)
        os.environ[variable] = between.join(parts)
        if not parts:
            del os.environ[variable]


class Run:
    """One run's file. Tests may replace or close anything, so it holds its own tools and opens the file each time."""

    def __init__(self, runner):
        from json.encoder import encode_basestring_ascii

        self.quote, self.pid = encode_basestring_ascii, os.getpid()
        self.calls = (os.getpid, os.open, os.write, os.close)
        self.path = os.path.join(HERE, "..", "reports", os.urandom(8).hex() + ".lines")
        self.flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        running.append(self)
        forget("PYTHONPATH", HERE, os.pathsep)
        forget("PYTEST_ADDOPTS", "-rfEp", " ")
        self.write(self.quote(runner))

    def write(self, line):
        getpid, open_, write, close = self.calls
        try:
            if getpid() == self.pid:
                file = open_(self.path, self.flags, 0o600)
                write(file, (line + "\n").encode())
                close(file)
        except OSError:
            pass

    def add(self, status, name):
        self.write("[" + self.quote(status) + "," + self.quote(name) + "]")

    def end(self):
        self.write('"end"')
        running.remove(self)


def after(owner, method, then):
    original = getattr(owner, method)

    def both(*arguments, **named):
        result = original(*arguments, **named)
        then(result, *arguments)
        return result

    setattr(owner, method, both)


class Pytest:
    run = None

    def pytest_load_initial_conftests(self, early_config):
        self.run, self.config = Run("pytest"), early_config

    def pytest_collectreport(self, report):
        if report.failed:
            self.add("failed", report)

    def pytest_runtest_logreport(self, report):
        is_whole = (
            report.when == "call" and not hasattr(report, "context") and not hasattr(report, "wasxfail")
        )
        if report.failed or (report.passed and is_whole):
            self.add(report.outcome, report)

    def add(self, status, report):
        if self.run:
            part = " (teardown)" if getattr(report, "when", None) == "teardown" else ""
            self.run.add(status, self.config.cwd_relative_nodeid(report.nodeid) + part)

    def pytest_sessionfinish(self):
        if self.run:
            self.run.end()
            self.run = None


def watch_pytest(module):
    def register(config, *_):
        # A run within a run is some test's own business.
        if not running:
            forget("PYTEST_ADDOPTS", "-rfEp", " ")
            config.pluginmanager.register(Pytest())

    after(module, "get_config", register)


def watch_unittest(module):
    loading = []

    def load(*_):
        if not running:
            loading.append(Run("unittest"))

    def start(_, result):
        if running and not loading:
            return
        run = loading.pop() if loading else Run("unittest")
        with_subtests = set()

        def succeed(_, test):
            # Their own names may hold anything. But a test that has lost them all is no longer the same.
            run.add("passed", test.id() + (" (with subtests)" if test.id() in with_subtests else ""))

        def end_subtest(_, test, case, error):
            with_subtests.add(test.id())
            if error:
                run.add("failed", case.id())

        after(result, "addSuccess", succeed)
        for method in ("addFailure", "addError", "addUnexpectedSuccess"):
            after(result, method, lambda _, test, *error: run.add("failed", test.id()))
        after(result, "addSubTest", end_subtest)
        after(result, "stop", lambda _: run.write('"stopped"'))
        after(result, "stopTestRun", lambda _: run in running and run.end())

    # The program makes its parsers just before it imports the tests, which may already end the process.
    if hasattr(module.TestProgram, "_initArgParsers"):
        after(module.TestProgram, "_initArgParsers", load)
    after(module.TestResult, "startTestRun", start)


class Finder:
    """Has a runner watched as soon as it has been imported."""

    def __init__(self):
        self.waiting = {"_pytest.config": watch_pytest, "unittest": watch_unittest}

    def find_spec(self, name, path=None, target=None):
        watch = self.waiting.pop(name, None)
        if not watch:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        # A module may be looked for several times before it is imported.
        self.waiting[name] = watch
        if spec and type(spec.loader).__name__ == "SourceFileLoader":
            after(spec.loader, "exec_module", lambda _, module: watch_if_known(watch, module))
        return spec


def watch_if_known(watch, module):
    try:
        watch(module)
    except AttributeError:
        pass


sys.path[:] = [folder for folder in sys.path if folder != HERE]
if sys.version_info[0] > 2:  # noqa: UP036 (a build may still start Python 2, whose finders differ)
    sys.meta_path.insert(0, Finder())

# This file stands in front of the installation's own, if there is one.
ours = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = ours
