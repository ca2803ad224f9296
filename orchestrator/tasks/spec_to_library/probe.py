"""Imports modules and runs examples, each in a process of its own: `python probe.py JOBS RESULTS`.

It runs in the library's environment, from the library's folder, so it uses the standard library only.
"""

from __future__ import annotations

import ast
import doctest
import functools
import importlib
import inspect
import json
import os
import random
import signal
import sys
import tempfile
import traceback
from types import FrameType, ModuleType
from typing import Any

SECONDS = 10
"""Of one import or example."""
_SPEC = "<example>"


class _Late(BaseException):
    pass


class _Job:
    def __init__(self, root: str, job: dict[str, Any]) -> None:
        self._root = root + os.sep
        self._job = job
        self._called: set[str] = set()
        self._result: dict[str, Any] = {}

    def run(self) -> dict[str, Any]:
        try:
            self._import() if "module" in self._job else self._example()
        except doctest.DocTestFailure as failure:
            got, want = failure.got.strip() or "nothing", failure.example.want.strip() or "nothing"
            self._result.update(error=f"expected {want}, got {got}", line=self._job["line"] + failure.example.lineno)
        except doctest.UnexpectedException as failure:
            self._fail(failure.exc_info[1])
            self._result["line"] = self._job["line"] + failure.example.lineno
        except BaseException as error:
            self._fail(error)
        sys.setprofile(None)
        return {**self._result, "called": sorted(self._called)}

    def _import(self) -> None:
        module = importlib.import_module(self._job["module"])
        self._result["missing"] = [name for name in self._job["names"] if not _has(module, name)]

    def _example(self) -> None:
        job, main = self._job, ModuleType("__main__")
        sys.modules["__main__"], names = main, vars(main)
        names["__file__"] = "example.py"
        exec(job["prelude"], names)
        sys.setprofile(self._watch)
        if job["is_session"]:
            test = doctest.DocTestParser().get_doctest(job["text"], names, "example", None, 0)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
            doctest.DebugRunner(verbose=False, optionflags=flags).run(test)
            return
        body = ast.parse("\n" * (job["line"] - 1) + job["text"]).body
        for node in body:
            try:
                exec(compile(ast.Module([node], []), _SPEC, "exec", dont_inherit=True), names)
            except (Exception, SystemExit):
                if node.lineno not in job["may_raise"]:
                    raise
        for node in body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test") and _takes_nothing(node):
                names[node.name]()

    def _watch(self, frame: FrameType, event: str, argument: object) -> None:
        code = frame.f_code
        # An import runs the bodies of modules and classes, and their comprehensions. Those are no calls.
        if event != "call" or not code.co_flags & inspect.CO_OPTIMIZED or code.co_name.startswith("<"):
            return
        if code.co_filename.startswith(self._root):
            self._called.add(self._relative(code.co_filename))
            if not (frame.f_back and frame.f_back.f_code.co_filename.startswith(self._root)):
                self._result["entered"] = [self._relative(code.co_filename), code.co_firstlineno]

    def _fail(self, error: BaseException) -> None:
        sys.setprofile(None)
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            frames.append((error.filename or "", error.lineno or 1))
        self._result["frames"] = [(self._relative(file), line) for file, line in frames if file.startswith(self._root)]
        if isinstance(error, ImportError) and error.path:
            self._result["lacking"] = self._relative(error.path)
        if lines := [line for file, line in frames if file == _SPEC]:
            self._result["line"] = lines[-1]
        said = f"it takes over {SECONDS} seconds" if isinstance(error, _Late) else f"{type(error).__name__}: {error}"
        self._result["error"] = said.replace(self._root, "").replace(os.getcwd(), ".").rstrip(": ")

    def _relative(self, file: str) -> str:
        return file.replace(self._root, "", 1)


def _takes_nothing(function: ast.FunctionDef) -> bool:
    return not function.args.args and not function.args.kwonlyargs and not function.decorator_list


def _has(module: ModuleType, name: str) -> bool:
    try:
        functools.reduce(getattr, name.split("."), module)
    except AttributeError:
        # A property of an enumeration raises when it is read from the class.
        owner, _, member = name.partition(".")
        return bool(member) and member in getattr(getattr(module, owner, None), "__dict__", ())
    return True


def _late(number: int, frame: FrameType | None) -> None:
    # The next alarm ends the process, should the code swallow this.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(2)
    raise _Late


def _apart(root: str, job: dict[str, Any]) -> Any:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as answer:
        if (child := os.fork()) == 0:
            own = os.getpid()
            try:
                os.chdir(scratch)
                os.environ.update(HOME=scratch, TMPDIR=scratch)
                random.seed(0)
                signal.signal(signal.SIGALRM, _late)
                signal.alarm(SECONDS)
                result = _Job(root, job).run()
                if os.getpid() == own:
                    json.dump(result, answer)
                    answer.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        answer.seek(0)
        return json.loads(answer.read() or '{"error": "it ends or stalls the process"}')


if __name__ == "__main__":
    jobs_path, results_path = sys.argv[1:]
    sys.argv[:] = ["example.py"]
    sys.path[0] = os.getcwd()
    with open(jobs_path) as jobs_file:
        results = [_apart(sys.path[0], job) for job in json.load(jobs_file)]
    with open(results_path, "w") as results_file:
        json.dump(results, results_file)
