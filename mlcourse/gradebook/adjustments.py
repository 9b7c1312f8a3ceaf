"""Late penalties, extensions and other changes to a total, each with its reason."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

from mlcourse import storage
from mlcourse.errors import CourseError
from mlcourse.gradebook.answers import Answers, sender_id
from mlcourse.gradebook.classbook import Classbook, Student
from mlcourse.intake import matching
from mlcourse.people import Sender
from mlcourse.tables import fold, format_number

Kind = Literal["late", "extension", "other"]


@dataclass(frozen=True)
class Adjustment:
    kind: Kind
    reason: str
    amount: float = 0  # negative for a penalty
    percent: bool = False  # of the assignment's maximum
    student: str = ""  # nobody, for a rule that the whole class is under
    sender: str = ""  # finds the student again if a roster changes the key

    def points(self, maximum: float) -> float:
        return self.amount * maximum / 100 if self.percent else self.amount

    def describe(self, maximum: float) -> str:
        size = f"{self.points(maximum):+.4g}".replace("-", "−")
        if self.percent:
            size += f" ({abs(self.amount):g}% of {format_number(maximum)})"
        label = {
            "late": f"Late penalty of {size}",
            "extension": "Extension, so no late penalty",
            "other": f"Adjustment of {size}",
        }[self.kind]
        return f"{label}: {self.reason}"

    def replaces(self, other: Adjustment) -> bool:
        """So that a command given twice does not charge twice."""
        same_reason = fold(self.reason) == fold(other.reason)
        return self.kind == other.kind and (self.kind != "other" or same_reason)


class Adjustments:
    def __init__(self, folder: Path, book: Classbook) -> None:
        self.path, self.book = folder / storage.STATE / "adjustments.json", book
        self.entries: list[Adjustment] = []
        if self.path.exists():
            answers = Answers(book)
            for fields in storage.read_sealed(self.path)["adjustments"]:
                student = answers.by_sender.get(fields["sender"])
                key = student.key if student else fields["student"]
                self.entries.append(Adjustment(**fields | {"student": key}))

    def of(self, student: Student) -> list[Adjustment]:
        """An extension beats any late penalty, and one's own beats the class's."""
        own = [entry for entry in self.entries if entry.student == student.key]
        rules = [entry for entry in self.entries if not entry.student]
        lateness = [entry for entry in own if entry.kind == "extension"]
        lateness += [entry for entry in own if entry.kind == "late"]
        lateness += [rule for rule in rules if rule.kind == "late" and student.late]
        return lateness[:1] + [e for e in rules + own if e.kind == "other"]

    @property
    def penalises_lateness(self) -> bool:
        return any(e.kind == "late" and not e.student for e in self.entries)

    @property
    def strays(self) -> list[str]:
        known = {"", *(student.key for student in self.book.students)}
        return [
            f"There is an adjustment for {entry.student} ({entry.reason}), who is not "
            "in the class now. Take it away with `mlcourse adjust --remove`, and give "
            "it again under the name in grades.csv."
            for entry in self.entries
            if entry.student not in known
        ]

    def add(self, names: list[str], adjustment: Adjustment) -> list[str]:
        """Give it to these students, or else to the class. Returns what it replaces."""
        given = [
            replace(adjustment, student=s.key, sender=sender_id(s) if s.senders else "")
            for s in map(self._find, dict.fromkeys(names))
        ]
        replaced = []
        for new in given or [adjustment]:
            theirs = [entry for entry in self.entries if entry.student == new.student]
            replaced += self._drop([entry for entry in theirs if new.replaces(entry)])
            self.entries.append(new)
        return replaced

    def remove(self, names: list[str], kind: Kind | None, reason: str) -> list[str]:
        """Take away these students' adjustments, or else the class's."""
        held = {entry.student for entry in self.entries}
        keys = {n if n in held else self._find(n).key for n in names} or {""}
        found = [
            entry
            for entry in self.entries
            if entry.student in keys and kind in {None, entry.kind}
            if not reason or fold(reason) == fold(entry.reason)
        ]
        if not found:
            listed = ["There is no such adjustment to remove.", *self.listing()]
            raise CourseError("\n".join(listed))
        return self._drop(found)

    def listing(self) -> list[str]:
        return [self._line(entry) for entry in self.entries]

    def save(self) -> None:
        storage.keep_copy(self.path, self.path.parent.parent)
        storage.write_sealed(self.path, {"adjustments": [*map(asdict, self.entries)]})

    def _drop(self, old: list[Adjustment]) -> list[str]:
        self.entries = [entry for entry in self.entries if entry not in old]
        return [f"Removed, for {self._line(entry)}" for entry in old]

    def _line(self, entry: Adjustment) -> str:
        whom = entry.student or (
            "all late work" if entry.kind == "late" else "everyone"
        )
        return f"{whom}: {entry.describe(self.book.max_score)}"

    def _find(self, name: str) -> Student:
        answers, book = Answers(self.book), self.book
        named = matching.find(Sender("plain", name), book.roster, book.assignment)
        student = answers.student(name)
        if not student and len(named.owners) == 1:
            student = answers.student(named.owners[0].key)
        if not student or student.doubt:
            raise CourseError(
                f"There is not exactly one student called {name!r}, so nothing was "
                "changed. Use the first column of grades.csv."
            )
        return student


@dataclass
class Request:
    """The options of `mlcourse adjust`. With none, it changes nothing."""

    students: list[str]
    everyone: bool
    deduct: tuple[float, bool] | None  # a number, and whether it is a percentage
    add: tuple[float, bool] | None
    late: bool
    extension: bool
    reason: str

    @property
    def kind(self) -> Kind | None:
        return "extension" if self.extension else "late" if self.late else None

    def record(self, adjustments: Adjustments) -> list[str]:
        if not any(vars(self).values()):
            return []
        if sum(map(bool, [self.deduct, self.add, self.extension])) != 1:
            raise CourseError("Give one of --deduct, --add and --extension.")
        if self.late and not self.deduct:
            raise CourseError("--late goes with --deduct.")
        if self.extension and not self.students:
            raise CourseError("Name the students who have the extension.")
        self._require_people()
        if not self.reason.strip():
            raise CourseError("Give a --reason. The student will see it.")
        size, percent = self.deduct or self.add or (0, False)
        amount, maximum = -size if self.deduct else size, adjustments.book.max_score
        new = Adjustment(self.kind or "other", self.reason.strip(), amount, percent)
        if abs(new.points(maximum)) > maximum:
            raise CourseError(f"That is more than the assignment's {maximum:g} points.")
        return adjustments.add(self.students, new)

    def remove(self, adjustments: Adjustments) -> list[str]:
        if self.deduct or self.add:
            raise CourseError("--remove picks by --reason, --late or --extension.")
        self._require_people()
        kind = "other" if self.everyone else self.kind
        return adjustments.remove(self.students, kind, self.reason)

    def _require_people(self) -> None:
        if self.everyone and (self.students or self.late):
            raise CourseError("--everyone goes with neither names nor --late.")
        if not (self.students or self.everyone or self.late):
            raise CourseError("Name the students, or give --late or --everyone.")
