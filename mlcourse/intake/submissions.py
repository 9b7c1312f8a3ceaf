"""Settle which work counts for a student, given the last run's, and keep a copy."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from mlcourse import notebooks, storage
from mlcourse.assignment import Release
from mlcourse.errors import UnreadableError
from mlcourse.intake import choice, versions
from mlcourse.intake.senders import Upload
from mlcourse.intake.versions import Version

NOTEBOOK, BESIDE = "notebook.ipynb", "beside/"
BLANK = "this is the blank hand-out; was the notebook saved?"


@dataclass
class Submission:
    file: str = ""
    problem: str = ""  # why there is nothing to grade
    copy: str = ""  # the id of the version, under which it is kept
    digest: str = ""
    code: dict[str, str] = field(default_factory=dict)  # a digest for each question
    late: bool = False
    by_hand: bool = False  # chosen with --student
    came_alone: bool = False  # without the class's, as a mended file does
    helpers: str = ""  # with a problem, a kept version that has the files beside it
    received: dict[str, int] = field(default_factory=dict)
    upload: str = ""  # Canvas's name for the attachment that feedback goes back to
    other_files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)  # every version found so far
    stuck_on: list[str] = field(default_factory=list)  # the versions with the problem

    def noting(self, note: str) -> Submission:
        return replace(self, notes=list(dict.fromkeys([*self.notes, note])))


def settle(
    uploads: list[Upload],
    old: Submission,
    release: Release,
    out: Path,
    *,
    was_run: Callable[[str], bool],
    insist: bool = False,
    alone: bool = False,
) -> Submission:
    """What counts now. Unless you `insist`, old or useless files leave `old` standing.

    `was_run` tells from a version's digest whether it has ever been graded. The
    uploads are `alone` if the download holds nobody else's.
    """
    stands = bool(old.digest) and not insist
    try:
        found, other_files = versions.find(uploads)
        if not found:
            raise UnreadableError(_no_notebook(uploads))
    except UnreadableError as error:
        return _unreadable(uploads[-1], str(error), old, stands)

    other_files = [p for p in other_files if Path(p).name not in release.support_files]
    if insist and [upload.file for upload in uploads] == [found[0].file]:
        # A mended notebook still needs the files that came with the student's own.
        if kept := old.copy or old.helpers:
            found[0].extras = _load(kept, out)[1]
        other_files = old.other_files
    ids = sorted(version.id for version in found)
    paths = [version.file.path for version in found]
    if ids == old.stuck_on and not (insist and len(ids) == 1):
        return old
    earlier, old = old.seen, replace(old, seen=sorted({*old.seen, *ids}))
    nothing_new = stands and earlier == old.seen
    current = [version for version in found if version.id == old.copy]
    try:
        if nothing_new and not current:
            _require_no_return(found, old, release)
            return old.noting(_passed_over(found[-1], "was set aside before"))
        new = current[0] if nothing_new else choice.choose(found, release, earlier)
        if isinstance(new.notebook, UnreadableError):
            raise UnreadableError("; ".join([str(new.notebook), *_rivals(new, found)]))
        replaces = stands and new.digest != old.digest and not current
        came_before = new.id in earlier or was_run(new.digest)
        if replaces and came_before:
            _require_no_return([new], old, release)
    except UnreadableError as error:
        overwritten = old.copy and not old.by_hand and old.file in paths
        doubt = current or overwritten or isinstance(error, choice.UndecidedError)
        work = _unreadable(uploads[-1], str(error), old, stands and not doubt)
        if work.problem:
            _keep(fullest := max(found, key=lambda version: len(version.extras)), out)
            work.stuck_on, work.helpers, work.other_files = ids, fullest.id, other_files
        return work

    notes = old.notes if nothing_new else _rivals(new, found)
    blank = choice.is_blank(new, release)
    if replaces and blank:
        return old.noting(_passed_over(new, "is the blank hand-out"))
    if replaces and _is_older(new, old.received, came_before):
        return old.noting(_passed_over(new, "is older than the graded version"))
    _keep(new, out)
    received = new.received
    if new.digest == old.digest or insist:
        # Downloading or mending a file does not make it later work.
        received = old.received | received
        received["date"] = old.received.get("date", received.get("date", 0))
    work = Submission(
        file=new.file.path,
        copy=new.id,
        digest=new.digest,
        code=_code_digests(new.notebook, release),
        late=new.upload.label.late
        or (insist and old.late and not new.upload.label.order),
        by_hand=insist or (old.by_hand and new.id == old.copy),
        came_alone=old.came_alone if new.id == old.copy else alone,
        received=received,
        other_files=[path for path in paths if path != new.file.path] + other_files,
        notes=notes,
        seen=old.seen,
    )
    return work.noting(BLANK) if blank else work


def load(submission: Submission, out: Path) -> tuple[bytes, dict[str, bytes]]:
    """The kept notebook, and the files that go beside it."""
    return _load(submission.copy, out)


def _load(kept: str, out: Path) -> tuple[bytes, dict[str, bytes]]:
    path = _path(kept, out)
    with storage.reading(path), zipfile.ZipFile(io.BytesIO(path.read_bytes())) as copy:
        return copy.read(NOTEBOOK), {
            name.removeprefix(BESIDE): copy.read(name)
            for name in copy.namelist()
            if name != NOTEBOOK
        }


def _keep(version: Version, out: Path) -> None:
    files = {BESIDE + name: content for name, content in version.extras.items()}
    content = storage.zipped(files | {NOTEBOOK: version.content})
    storage.write_if_changed(_path(version.id, out), content)


def _path(copy: str, out: Path) -> Path:
    return out / storage.STATE / "work" / f"{copy}.zip"


def _unreadable(
    upload: Upload, problem: str, old: Submission, stands: bool
) -> Submission:
    if stands:
        return old.noting(f"{upload.file.path} was not graded: {problem}")
    work = Submission(upload.file.path, problem, late=upload.label.late, seen=old.seen)
    # So that what the student sends next is not compared with the day of a mending.
    work.received = {"date": versions.seconds(upload.file.modified)}
    return work


def _require_no_return(back: list[Version], old: Submission, release: Release) -> None:
    """An earlier version with a new date is the student's choice, or an old copy."""
    graded = old.received.get("date")
    if old.by_hand or old.came_alone or not graded:
        return
    for version in back:
        if (
            not version.upload.label.order  # which would tell
            and version.received.get("date", 0) > graded + choice.SAME_TIME
            and version.digest != old.digest
            and isinstance(version.notebook, notebooks.Notebook)
            and not choice.is_blank(version, release)
        ):
            raise choice.UndecidedError(
                f"{version.file.path} is an earlier version with a new date, so the "
                "student may have gone back to it; give it, or the version that "
                "replaced it, with --student"
            )


def _no_notebook(uploads: list[Upload]) -> str:
    try:
        uploads[0].file.open().close()  # a link has a better explanation
    except OSError as error:
        return f"{uploads[0].file.path} cannot be read: {error}"
    names = ", ".join(upload.file.path for upload in uploads[:5])
    return f"there is no notebook (.ipynb) in {names}"


def _passed_over(version: Version, why: str) -> str:
    return f"{version.file.path} was not graded: it {why}; --student would grade it"


def _rivals(chosen: Version, found: list[Version]) -> list[str]:
    paths = [version.file.path for version in found if version is not chosen]
    return [f"also handed in, and not graded: {', '.join(paths[:5])}"] if paths else []


def _is_older(new: Version, old: dict[str, int], came_before: bool) -> bool:
    for sign, value in new.received.items():
        # A fresh download dates an old file afresh, so the date is the last resort.
        if sign != "date" and old.get(sign, value) != value:
            return value < old[sign]
    return came_before or 0 < new.received.get("date", 0) < old.get("date", 0)


def _code_digests(notebook: notebooks.Notebook, release: Release) -> dict[str, str]:
    cells = notebooks.assign_questions(notebook.cells, release.cells)
    code = [cell for cell in cells if cell.runs and cell.text]
    return {
        q.name: storage.digest(
            *(c.source.strip() for c in code if c.question == q.name)
        )
        for q in release.questions
        if not q.written
    }
