"""Follow one worker from outside, and stop it when a step has had its time.

A step is charged for the processor time that it uses and for the time that it chooses
to wait. It is not charged for queueing behind other programs, so a busy machine makes
grading slower and changes no score.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import psutil

from mlcourse.results import Status

PATIENCE = 3  # a step may wait this many times as long as it may compute
TICK = 0.1
REPORT_BYTES = 8 * 2**20

# The kind of step, then its cell or question, then whatever else tells it apart.
Step = tuple[Any, ...]
Event = dict[str, Any]


class Stopped(Exception):
    """A run that ended without a score."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class LimitMet:
    step: Step
    limit: str  # time, memory or disk
    crowded: bool = False  # sharing a core can also make the same work cost more


class Meter:
    """What a worker and its children have used since a step was first seen."""

    def __init__(self, pid: int) -> None:
        self._pid, self._read_at = pid, time.monotonic()
        self._start: float | None = None
        self.computed = self.waited = self.elapsed = 0.0
        self.memory_bytes = 0

    def read(self) -> None:
        cpu, asleep = 0.0, True
        try:
            worker = psutil.Process(self._pid)
            for process in [worker, *worker.children(recursive=True)]:
                cpu += sum(process.cpu_times()[:4])
                memory = process.memory_info()
                size = memory.vms if sys.platform == "linux" else memory.rss
                self.memory_bytes = max(self.memory_bytes, size)
                asleep = asleep and _is_asleep(process)
        except psutil.Error:
            return  # one of them has just ended
        passed, self._read_at = time.monotonic() - self._read_at, time.monotonic()
        if self._start is None:
            self._start = cpu
            return
        if sys.platform != "linux":  # where the status does not tell
            asleep = cpu - self._start == self.computed
        self.computed = cpu - self._start
        self.waited += min(passed, 2 * TICK) if asleep else 0
        self.elapsed += passed


def _is_asleep(process: psutil.Process) -> bool:
    return sys.platform == "linux" and all(
        psutil.Process(thread.id).status()
        in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)
        for thread in process.threads()
    )


class Watch:
    """Hands a worker its job, and collects what it reports."""

    def __init__(self, process: subprocess.Popen[bytes], job: dict[str, Any]) -> None:
        self.process = process
        self.events: list[Event] = []
        self.complaints = b""  # printed before it was ready
        self.ready = self.garbled = False
        self.step: Step = ()
        self._reader = threading.Thread(target=self._converse, args=[job], daemon=True)

    def follow(
        self,
        allowance: Callable[[Step], float],
        memory_bytes: int,
        on_tick: Callable[[], None],
    ) -> LimitMet | None:
        """Wait until the worker ends or a step meets a limit, and then end it."""
        self._reader.start()
        try:
            step, meter = self.step, Meter(self.process.pid)
            while self._is_running():
                on_tick()
                if self.step != step or not step:
                    step, meter = self.step, Meter(self.process.pid)
                    continue
                meter.read()
                if self.step != step:
                    continue
                # With no room left at all, Python may hang while it raises MemoryError.
                if meter.memory_bytes > memory_bytes - 2**22:
                    return LimitMet(step, "memory")
                if meter.computed + meter.waited / PATIENCE > allowance(step):
                    crowded = meter.elapsed > 1.5 * (meter.computed + meter.waited)
                    return LimitMet(step, "time", crowded)
        finally:
            self._end()
        limit = self.events[-1].get("limit") if self.events else None
        return LimitMet(self.step, str(limit)) if limit else None

    def _is_running(self) -> bool:
        self._reader.join(TICK)
        return self._reader.is_alive() and self.process.poll() is None

    def _converse(self, job: dict[str, Any]) -> None:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(OSError), self.process.stdin as request:
            request.write(json.dumps(job).encode())
        room = REPORT_BYTES
        with self.process.stdout as report:
            while line := report.readline(room):
                room -= len(line)
                if not self.ready:
                    self.ready = line.endswith(b'{"ready": true}\n')
                    self.complaints += line
                    continue
                try:
                    event = dict(json.loads(line))
                    self.step = tuple(event.get("start", self.step))
                except ValueError, TypeError, RecursionError:
                    self.garbled = True
                    return
                self.events.append(event)
                if event.keys() & {"done", "limit"}:
                    return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)  # for its own exit code

    def _end(self) -> None:
        """End the worker and whatever it started."""
        if sys.platform == "win32":
            self.process.kill()
        else:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._reader.join(30)
