"""Grade one notebook in a process of its own."""

import compileall
import contextlib
import errno
import os
import shutil
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, Self

from mlcourse import notebooks, storage
from mlcourse.assignment import Release
from mlcourse.errors import CourseError
from mlcourse.results import Result
from mlcourse.runner import models, scoring
from mlcourse.runner.sandbox import INSIDE, SCRATCH_BYTES, WORKER, Sandbox
from mlcourse.runner.watch import Event, LimitMet, Step, Stopped, Watch

# What a student's own files can raise on a sound disk.
BAD_NAMES = {
    errno.EEXIST,
    errno.EISDIR,
    errno.ENOTDIR,
    errno.ENAMETOOLONG,
    errno.EINVAL,
}
RESUME = "No grade was affected. Put that right and run the same command again."
DISTURBED = "the notebook disturbed the grader's report"
ENVIRONMENT = {
    "MPLBACKEND": "agg",
    "MPLCONFIGDIR": ".matplotlib",
    "IPYTHONDIR": ".ipython",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "PIP_NO_INDEX": "1",  # a stray `%pip install` fails at once
    "PYTHONHASHSEED": "0",
}


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 10  # of CPU time, for each statement and each check
    total_seconds: float = 600  # by the clock, for a whole notebook
    memory_mb: int = 2048


class Runner:
    """Grades notebooks against one release. `grade` may be called from many threads."""

    def __init__(
        self, release: Release, limits: Limits, sandbox: Sandbox | None
    ) -> None:
        self.release, self.limits, self.sandbox = release, limits, sandbox
        self.cancelled = threading.Event()
        with _blaming_the_machine():
            self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            self._support = Path(self._scratch.name, "support")
            storage.write_tree(self._support, release.support_files)
            # Done once here, or else every submission would pay for both.
            compileall.compile_dir(self._support, quiet=2, stripdir=str(self._support))
            _copy_font_list(self._support / ENVIRONMENT["MPLCONFIGDIR"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def prove(self, solution: bytes) -> Result:
        """Refuse to go on unless the master's own solution earns full marks here."""
        beside = storage.read_tree(self.release.solution_files)
        result = self.grade(notebooks.parse(solution), beside, reveal=True)
        if result.status == "graded" and not result.failures:
            return result
        reasons = [
            *result.notes,
            *(f"cell {error.cell}: {error.error}" for error in result.errors),
            *(
                f"{question}, check {failed.check + 1}: {failed.error or failed.hint}"
                for question, failures in result.failures.items()
                for failed in failures
            ),
        ]
        raise CourseError(
            f"The solution of {self.release.name} does not pass its own checks here, "
            "so no grade could be trusted. Look for a missing library, a tight limit, "
            f"or a check that fails with seed {self.release.seed}.\n  "
            + "\n  ".join(reasons)
        )

    def grade(
        self,
        notebook: notebooks.Notebook,
        extras: Mapping[str, bytes] | None = None,
        *,
        earlier: Result | None = None,
        reveal: bool = False,
    ) -> Result:
        """Return the notebook's result, or raise CourseError if the machine fails.

        `extras` go beside the notebook. `earlier` is a result of the same code, which
        saves the run unless it could now differ. `reveal` explains hidden checks.
        """
        if earlier and earlier.stands(astuple(self.limits)):
            result = replace(earlier, flags={})
        else:
            cells = notebooks.assign_questions(notebook.cells, self.release.cells)
            try:
                result = self._run(cells, extras or {}, reveal)
            except Stopped as stop:
                result = Result(stop.status, [str(stop)])
            except ValueError, LookupError, TypeError, AttributeError, RecursionError:
                result = Result("crashed", [DISTURBED])
        scoring.add_what_needs_reading(result, self.release, notebook)
        return result

    def _run(
        self, cells: list[notebooks.Cell], extras: Mapping[str, bytes], reveal: bool
    ) -> Result:
        """Start afresh after each step that meets a limit, and pass over that step."""
        job, deadline = self._job(cells), time.monotonic() + self.limits.total_seconds
        settled: dict[Step, scoring.Error | None] = {}
        met: list[LimitMet] = []
        while True:
            job["settled"] = list(settled.items())
            events, limit = self._attempt(job, extras, met, deadline)
            ended = {tuple(e["end"]): e["error"] for e in events if "end" in e}
            if limit is None:
                break
            met.append(limit)
            # Statements have to run again, for the sake of what they define.
            settled |= {step: e for step, e in ended.items() if step[0] != "cell"}
            settled[limit.step] = {"type": "Limit", "message": limit.limit}
        outcomes = settled | ended
        result = scoring.score(self.release, cells, outcomes, events, reveal=reveal)
        result.limits_met = list(astuple(self.limits)) if met else []
        result.lasting &= not any(limit.crowded for limit in met)
        return result

    def _job(self, cells: list[notebooks.Cell]) -> dict[str, Any]:
        resources = {"RLIMIT_CORE": 0, "RLIMIT_FSIZE": SCRATCH_BYTES}
        if sys.platform == "linux":
            resources["RLIMIT_AS"] = self.limits.memory_mb * 2**20
        if self.sandbox:
            resources["RLIMIT_NPROC"] = 64
        return {
            "cells": [
                (number, cell.source, cell.checks_after)
                for number, cell in enumerate(cells, 1)
                if cell.runs
            ],
            "checks": {
                question.name: [check.code for check in question.checks]
                for question in self.release.questions
            },
            "reseed": self.release.reseed,
            "models": models.needed(self.release, cells),
            "resources": resources,
        }

    def _attempt(
        self,
        job: dict[str, Any],
        extras: Mapping[str, bytes],
        met: list[LimitMet],
        deadline: float,
    ) -> tuple[list[Event], LimitMet | None]:
        """Run a worker until it is done or a step meets a limit."""
        slow = {limit.step[:2] for limit in met if limit.limit == "time"}

        def allowance(step: Step) -> float:
            # One endless function should not be waited for in full at every call.
            seconds = self.limits.cell_seconds
            return min(seconds, max(seconds / 5, 2)) if step[:2] in slow else seconds

        def on_tick() -> None:
            if self.cancelled.is_set():
                raise KeyboardInterrupt
            if time.monotonic() > deadline:
                seconds = self.limits.total_seconds
                advice = "grade again with a higher --timeout, or when less is running"
                reason = f"still running after {seconds:g} seconds; {advice}"
                raise Stopped("timeout", reason)

        with _blaming_the_machine(), self._folder_with(extras) as folder:
            watch = Watch(self._start(folder), job)
            limit = watch.follow(allowance, self.limits.memory_mb * 2**20, on_tick)
        if not watch.ready:
            reason = watch.complaints[-2000:].decode(errors="replace").strip()
            raise CourseError(f"Python does not start for grading: {reason}\n{RESUME}")
        if watch.garbled:
            raise Stopped("crashed", DISTURBED)
        if limit and limit.limit == "disk" and not self.sandbox:
            reason = f"the temporary disk was full in {_place(limit.step)}"
            raise Stopped("crashed", f"{reason}; make room and grade again")
        if not (limit or any("done" in event for event in watch.events)):
            code = watch.process.returncode
            reason = f"Python died in {_place(watch.step)} (exit code {code})"
            if code in (-9, 128 + 9):
                reason += "; if this computer ran out of memory, grade again"
            raise Stopped("crashed", reason)
        return watch.events, limit

    @contextlib.contextmanager
    def _folder_with(self, extras: Mapping[str, bytes]) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(
            dir=self._scratch.name, ignore_cleanup_errors=True
        ) as name:
            try:
                storage.write_tree(Path(name), extras)
                # Not copytree, whose error hides a full disk among other causes.
                for path in sorted(self._support.rglob("*")):
                    copy = name / path.relative_to(self._support)
                    if path.is_dir():
                        copy.mkdir(exist_ok=True)
                    else:
                        shutil.copy2(path, copy)
            except OSError as error:
                if not extras or error.errno not in BAD_NAMES:
                    raise
                reason = "the files beside the notebook could not be unpacked"
                raise Stopped("unreadable", reason) from error
            yield Path(name)

    def _start(self, folder: Path) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self.sandbox.command(folder)
            if self.sandbox
            else [sys.executable, "-P", str(WORKER)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=self._environment(),
            start_new_session=True,  # Ctrl-C must not look like a crash
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def _environment(self) -> dict[str, str]:
        if not self.sandbox:
            return {**os.environ, **ENVIRONMENT}
        return ENVIRONMENT | {
            "HOME": f"{INSIDE}/work",
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "PYTHONUSERBASE": site.getuserbase(),
            "LANG": "C.UTF-8",
        }


def grade_notebook(
    release: Release, path: Path, *, sandbox: bool = True, limits: Limits | None = None
) -> Result:
    """Grade a single notebook, for instance to test a master's checks."""
    confinement = Sandbox([release.folder, release.master]) if sandbox else None
    with Runner(release, limits or Limits(), confinement) as runner:
        return runner.grade(notebooks.parse(path.read_bytes()))


@contextlib.contextmanager
def _blaming_the_machine() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CourseError(
            f"This computer cannot run a notebook: {error}. If the temporary disk is "
            f"full, make room or set TMPDIR to another folder.\n{RESUME}"
        ) from error


def _place(step: Step) -> str:
    if not step:
        return "its first cell"
    return (f"cell {step[1]}" if step[0] == "cell" else f"a check of {step[1]}")[:80]


def _copy_font_list(folder: Path) -> None:
    import matplotlib

    folder.mkdir(parents=True, exist_ok=True)
    cache = Path(matplotlib.get_cachedir())
    if not any(cache.glob("fontlist-*.json")):
        import matplotlib.font_manager  # writes the list
    for fonts in cache.glob("fontlist-*.json"):
        shutil.copy(fonts, folder)
