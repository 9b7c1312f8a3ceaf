"""The record of a graded class, from which every report and export is made."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from mlcourse import storage
from mlcourse.assignment import Question
from mlcourse.errors import CourseError
from mlcourse.gradebook import migration
from mlcourse.intake.submissions import Submission
from mlcourse.people import Person, Sender
from mlcourse.results import Result


@dataclass
class Student:
    key: str
    name: str
    result: Result = field(default_factory=lambda: Result("missing"))
    senders: list[Sender] = field(default_factory=list)
    work: Submission = field(default_factory=Submission)
    group: str = ""  # whose work it is, if not the student's alone
    late_by_roster: bool = False
    draft: bool = False  # the roster says that the work was never submitted
    counts_draft: bool = False

    @property
    def status(self) -> str:
        held = self.draft and not self.counts_draft and self.result.status == "graded"
        return "draft" if held else self.result.status

    @property
    def doubt(self) -> str:
        """Why this work is nobody's, if it is not."""
        return self.result.notes[0] if self.result.status == "unmatched" else ""

    @property
    def is_waiting(self) -> bool:
        """Whether there is work that has no result yet."""
        return bool(self.senders) and self.result.status == "missing"

    @property
    def late(self) -> bool:
        return self.work.late or self.late_by_roster

    @property
    def notes(self) -> list[str]:
        notes = self.result.notes + self.work.notes
        if self.group:
            notes.append(f"the work of the group {self.group}")
        if self.draft and self.senders:
            how = "counted" if self.counts_draft else "grade --drafts would count it"
            notes.append(f"a draft that was never submitted; {how}")
        return notes

    def is_same_as(self, other: Student) -> bool:
        shared = set(self.senders) & set(other.senders)
        return self.key == other.key or bool(shared and not self.group)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        fields["senders"] = [Sender(**sender) for sender in fields["senders"]]
        fields["result"] = Result.from_json(fields["result"])
        fields["work"] = Submission(**fields["work"])
        return cls(**fields)


@dataclass
class Classbook:
    assignment: str
    fingerprint: str  # of the release that gave every result here
    questions: list[Question]
    roster: list[Person]
    students: list[Student]
    finished: bool

    @property
    def max_score(self) -> float:
        return sum(question.points for question in self.questions)

    def save(self, folder: Path) -> None:
        storage.write_sealed(_path(folder), asdict(self))

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        if not (path := _path(folder)).exists():
            return None
        with storage.reading(path):
            fields = storage.read_sealed(path, migration.from_format_1)
            fields["questions"] = [Question.from_json(q) for q in fields["questions"]]
            fields["roster"] = [Person(**person) for person in fields["roster"]]
            fields["students"] = [Student.from_json(s) for s in fields["students"]]
            return cls(**fields)

    @classmethod
    def load_finished(cls, folder: Path) -> Self:
        book = cls.find(folder)
        if book is None:
            raise no_grades(folder)
        if not book.finished:
            raise CourseError(
                f"Grading into {folder} was interrupted. Run `mlcourse grade` again "
                "for the whole class; it resumes where it stopped."
            )
        return book


def no_grades(folder: Path) -> CourseError:
    return CourseError(
        f"{folder} holds no grades. Give the folder that `mlcourse grade --out` wrote."
    )


def holds_grades(folder: Path) -> bool:
    return _path(folder).exists()


def _path(folder: Path) -> Path:
    return folder / storage.STATE / "class.json"
