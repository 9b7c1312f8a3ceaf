"""Name each answer, so that a mark stays with the one that it was given for."""

from dataclasses import dataclass

from mlcourse import storage
from mlcourse.assignment import Question
from mlcourse.errors import CourseError
from mlcourse.gradebook.classbook import Classbook, Student
from mlcourse.gradebook.sheets import Row
from mlcourse.tables import parse_number


@dataclass
class Answer:
    student: Student
    question: Question

    @property
    def place(self) -> tuple[str, str]:
        return self.student.key, self.question.name

    @property
    def id(self) -> str:
        """Who sent it, then what it says."""
        name, work = self.question.name, self.student.work
        if self.question.written:
            content = storage.digest(name, *self.student.result.answers[name].split())
        else:  # format 1 kept only a digest of the whole notebook
            content = work.code.get(name, work.digest)
        return f"{sender_id(self.student)}-{content[:8]}"

    def change_since(self, row: Row) -> str:
        """Why a mark in this row was not given for the answer as it now is."""
        key, name = self.place
        said = row["answer_id"][-8:]
        same = {"", self.id[-8:]}
        if not self.question.written:  # its row may be a copy of a written answer's
            same.add(self.student.work.digest[:8])
            same |= {
                storage.digest(other, *text.split())[:8]
                for other, text in self.student.result.answers.items()
            }
        if said not in same:
            return f"{key} has changed the answer to {name}"
        out_of, points = parse_number(row["max_mark"]), self.question.points
        own_row = self.question.written or said == self.id[-8:]
        if own_row and out_of is not None and abs(out_of - points) > 0.005:
            return (
                f"{name} of {key} was marked out of {out_of:g}, and is now worth "
                f"{points:g}"
            )
        return ""


class Answers:
    """Every answer in a class that can take a mark."""

    def __init__(self, book: Classbook) -> None:
        self.students = {student.key: student for student in book.students}
        self.questions = {question.name: question for question in book.questions}
        self.by_sender = {sender_id(s): s for s in book.students if s.senders}

    def student(self, key: str) -> Student | None:
        return _whatever_the_case(self.students, key)

    def question(self, name: str) -> Question | None:
        return _whatever_the_case(self.questions, name)

    def written(self) -> list[Answer]:
        return [
            Answer(student, question)
            for question in self.questions.values()
            for student in self.students.values()
            if question.written and student.status != "draft"
            if question.name in student.result.answers
        ]

    def find(self, row: Row, *, typed: bool) -> Answer | None:
        """The answer that a row is about. A `typed` row may have been mixed up."""
        named = self.student(row["student"])
        # The id still finds a student whose key a roster or a spreadsheet has changed.
        student = self.by_sender.get(row["answer_id"].partition("-")[0], named)
        if typed and named and named.senders and named is not student:
            raise CourseError(
                f"{row['where']} names {row['student']}, but its answer_id is another "
                "student's. If one column was sorted alone, undo that; if you copied "
                "the row, clear its answer_id."
            )
        question = self.question(row["question"])
        if not student or not question:
            return None
        has = student.result.answers if question.written else student.result.scores
        return Answer(student, question) if question.name in has else None


def _whatever_the_case[T](named: dict[str, T], name: str) -> T | None:
    """A spreadsheet may give a capital letter to what is typed."""
    if name in named:
        return named[name]
    found = [item for key, item in named.items() if key.casefold() == name.casefold()]
    return found[0] if len(found) == 1 else None


def sender_id(student: Student) -> str:
    """The letter stops Excel from rounding it."""
    member = [student.key] if student.group else []
    return "a" + storage.digest(repr(student.senders), *member)[:8]
