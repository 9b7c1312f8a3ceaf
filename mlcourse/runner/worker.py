"""Run one notebook and its checks. This script is all of mlcourse that is sandboxed.

It reads a job from standard input, and reports each step (a statement or a check) as
JSON lines on standard output. It runs checks as Otter does, but without importing Otter
or starting a kernel, which is where `otter run` spends most of its time.

A step that meets a limit ends the worker. The next worker finds that step's outcome in
its job and passes over it, so nothing that the step left behind can harm the others.
"""

import ast
import contextlib
import doctest
import errno
import inspect
import json
import os
import random
import re
import sys
import time
import traceback
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

MESSAGE_LENGTH = 1500
# Before a line that may begin a top-level statement.
STATEMENT_START = re.compile(r"\n(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)")
# These only time or quieten a cell, but they would run it as a single statement.
WRAPPER = re.compile(r"\A\s*%%(time|capture)[ \t]*$", re.MULTILINE)
MOST_PIECES = 50  # into which that pattern may cut one statement
SPARE_BYTES = 32 * 2**20  # a step that leaves less than this has used up the memory

Step = tuple[str | int, ...]
Error = dict[str, str] | None


class Shell(InteractiveShell):
    """IPython with no screen, so that magics and `display` work as in Jupyter."""

    worker: "Worker"  # noqa: UP037, since traitlets evaluates it at once
    cell = 0  # the number of the cell that is about to run

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Errors are reported from the cell's result instead."""

    def run_numbered(self, number: int, source: str) -> BaseException | None:
        """Run a cell of the notebook, and return its syntax error if it has one."""
        self.cell = number
        error = self.run_cell(source, silent=True).error_before_exec
        self.cell = 0
        return error

    def statements_that_parse(self, source: str) -> Iterator[str]:
        as_python = self.input_transformer_manager.transform_cell
        pieces = STATEMENT_START.split(source)
        while pieces:
            for count in range(1, min(len(pieces), MOST_PIECES) + 1):
                with contextlib.suppress(SyntaxError, ValueError):
                    ast.parse(code := as_python("\n".join(pieces[:count])))
                    yield code
                    break
            else:
                count = 1
            del pieces[:count]

    async def run_ast_nodes(  # type: ignore[override]
        self, nodelist: list[ast.stmt], cell_name: str, **options: Any
    ) -> bool:
        """Go on after a failing statement, which may suit only its author's machine."""
        cell, self.cell = self.cell, 0
        if not cell:  # a magic is running code of its own
            return await super().run_ast_nodes(nodelist, cell_name, **options)
        result = options["result"]
        for index, statement in enumerate(one_import_at_a_time(nodelist), 1):
            if (step := ("cell", cell, index)) not in self.worker.outcomes:
                with self.worker.step(step):
                    await super().run_ast_nodes([statement], cell_name, **options)
                    result.raise_error()
                result.error_before_exec = result.error_in_exec = None
        return False


class Doctest(doctest.DocTestRunner):
    """Raises at the first failing example, as a check function does."""

    def report_failure(self, out: Any, test: Any, example: Any, got: str) -> None:
        raise AssertionError(
            f"{example.source.strip()} should give {example.want.strip() or 'nothing'}"
            f", not {got.strip() or 'nothing'}"
        )

    def report_unexpected_exception(
        self, out: Any, test: Any, example: Any, exc_info: Any
    ) -> None:
        raise exc_info[1]


class Worker:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.events = os.fdopen(os.dup(1), "wb", buffering=0)
        self.shell = Shell.instance(config=Config(HistoryManager={"enabled": False}))
        self.shell.worker = self
        self.folder = Path.cwd()
        self.outcomes: dict[Step, Error] = {tuple(s): e for s, e in job["settled"]}
        self.errors: dict[str, list[Error]] = {}  # of each question's checks
        self.due: list[str] = []

    def run(self) -> None:
        self.stand_in_for_otter()
        self.confine()
        fix_randomness()
        sys.path.insert(0, str(self.folder))
        self.report(ready=True)
        for number, source, checks_after in self.job["cells"]:
            self.run_cell(number, source)
            for question in dict.fromkeys([*self.due, *checks_after]):
                self.check(question, number)
            self.due.clear()
        for question in self.job["checks"]:
            if question in self.errors:
                self.look_again(question)
            else:
                self.check(question, 0)
        self.report(done=True)

    def stand_in_for_otter(self) -> None:
        """Make `grader.check` ask for a check, and `grader.export` do nothing."""
        due = self.due

        class Notebook:
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                pass

            def check(self, question: str, global_env: Any = None) -> None:
                due.append(str(question))

            check_all = export = to_pdf = __init__

        otter = sys.modules["otter"] = types.ModuleType("otter")
        vars(otter)["Notebook"] = Notebook

    def confine(self) -> None:
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        if sys.platform != "win32":
            import resource

            for name, most in self.job["resources"].items():
                ceiling = resource.getrlimit(getattr(resource, name))[1]
                if ceiling == resource.RLIM_INFINITY or most < ceiling:
                    resource.setrlimit(getattr(resource, name), (most, most))

    def report(self, **event: Any) -> None:
        self.events.write(json.dumps(event).encode() + b"\n")

    def give_up(self, line: bytes) -> None:
        self.events.write(line)  # made in advance, since there may be no memory left
        os._exit(0)

    @contextlib.contextmanager
    def step(self, step: Step) -> Iterator[None]:
        self.report(start=step)
        began, error = time.process_time(), None
        try:
            try:
                yield
            finally:
                bytes(SPARE_BYTES)
                self.return_home()
        except MemoryError:
            self.give_up(b'{"limit": "memory"}\n')
        except BaseException as raised:
            if getattr(raised, "errno", None) in (errno.ENOSPC, errno.EFBIG):
                self.give_up(b'{"limit": "disk"}\n')
            error = describe(raised)
        self.outcomes[step] = error
        self.report(end=step, error=error, seconds=time.process_time() - began)

    def return_home(self) -> None:
        """Undo a change of folder that makes sense only on the author's machine."""
        with contextlib.suppress(FileNotFoundError):
            if Path.cwd().is_relative_to(self.folder):
                return
        os.chdir(self.folder)

    def run_cell(self, number: int, source: str) -> None:
        if (reading := ("cell", number, 0)) in self.outcomes:
            return
        self.report(start=reading)
        source = WRAPPER.sub("", source)
        exec(self.job["reseed"], self.shell.user_ns)
        if error := self.shell.run_numbered(number, source):
            self.report(end=reading, error=describe(error), seconds=0)
            rest = "\n".join(self.shell.statements_that_parse(source))
            self.shell.run_numbered(number, rest)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")

    def check(self, question: str, after: int) -> None:
        """A wrong answer that this one builds on is replaced by the model answer."""
        lent = {
            name: code
            for owner, name, code in self.job["models"].get(question, [])
            if any(self.errors.get(owner, []))
        }
        errors = self.errors[question] = []
        for index in range(len(self.job["checks"].get(question, []))):
            error = self.attempt(("check", question, index, after), lent)
            # The student may also have made up for the mistake here.
            if error and lent and not self.attempt(("own", question, index, after), {}):
                error = None
            errors.append(error)
        self.report(question=question, after=after, errors=errors, borrowed=[*lent])

    def look_again(self, question: str) -> None:
        """Try the failed checks once more, in case the answer stands below them."""
        for index, error in enumerate(self.errors[question]):
            if error and error["type"] != "Limit":
                self.attempt(("again", question, index), {})

    def attempt(self, step: Step, lent: dict[str, str]) -> Error:
        if step not in self.outcomes:
            names = self.shell.user_ns
            with self.step(step), lending(lent, names):
                run_check(self.job["checks"][step[1]][step[2]], names)
        return self.outcomes[step]


def one_import_at_a_time(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            for name in statement.names:
                yield ast.copy_location(ast.Import([name]), statement)
        else:
            yield statement


def fix_randomness() -> None:
    """Give every unseeded generator, NumPy's too, the same numbers in every run."""
    entropy, seed = random.Random(0), random.Random.seed

    def seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, entropy.getrandbits(64) if a is None else a, version)

    os.urandom = vars(random)["_urandom"] = entropy.randbytes
    random.Random.seed = seed_from_entropy  # type: ignore[method-assign]
    random.seed = vars(random)["_inst"].seed
    random.seed()


@contextlib.contextmanager
def lending(models: dict[str, str], names: dict[str, Any]) -> Iterator[None]:
    own = {name: names[name] for name in models if name in names}
    try:
        for name, code in models.items():
            exec(code, scope := dict(names))
            names[name] = scope[name]
        yield
    finally:
        for name in models:
            names.pop(name, None)
        names.update(own)


def run_check(code: str, names: dict[str, Any]) -> None:
    if code.startswith(">>>"):
        test = doctest.DocTestParser().get_doctest(code, names, "check", None, None)
        Doctest(verbose=False).run(test)
        return
    scope: dict[str, Any] = {}
    exec(compile(code, "<check>", "exec"), scope)
    function = scope[vars(ast.parse(code).body[0])["name"]]
    wanted = inspect.signature(function).parameters
    try:
        function(**{n: names if n == "env" else names.get(n) for n in wanted})
    except Exception as error:
        # Otter passes None for a missing name, and the error then misleads.
        if missing := [n for n in wanted if n != "env" and n not in names]:
            message = f"`{missing[0]}` is not defined"
            raise NameError(message, name=missing[0]) from error
        raise


def describe(error: BaseException) -> dict[str, str]:
    """An exception's type and message, and the student's line if one raised it."""
    lines = [
        frame.line or ""
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename.startswith("<ipython-input")
    ]
    message = str(error)
    if isinstance(error, SyntaxError):
        message, lines = f"{error.msg} (line {error.lineno})", [error.text or ""]
    missing = error.name if isinstance(error, NameError | ModuleNotFoundError) else ""
    return {
        "type": type(error).__name__,
        "message": message.strip()[:MESSAGE_LENGTH],
        "line": lines[-1].strip()[:200] if lines else "",
        "missing": str(missing or "")[:100],
    }


if __name__ == "__main__":
    Worker(json.load(sys.stdin)).run()
    os._exit(0)  # without waiting for threads that the notebook left running
