"""A lesson's cells as steps, each knowing the earlier ones that it depends on.

A step is one statement, so that a cell can use the data of a figure without drawing
it. A cell that the reader has written is kept whole, which assumes less about it.
"""

import ast
import hashlib
import re
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from .names import Names


class Cell(TypedDict):
    source: str
    role: str  # "starter", "check", or "" for the lesson's own code
    edited: NotRequired[bool]


@dataclass(frozen=True, eq=False)
class Step:
    cell: int
    body: list[ast.stmt]
    changes: frozenset[str]
    needs: frozenset[Step]  # directly or through others
    key: str  # equal keys mean equal code, here and in all that it needs

    @property
    def place(self) -> tuple[int, int, int]:
        return self.cell, self.body[0].lineno, self.body[0].col_offset


class Program:
    """Where each name got its value, worked out without running anything."""

    def __init__(self) -> None:
        self._last_change: dict[str, Step] = {}
        self._read_when_called: dict[str, set[str]] = {}
        self._modules: set[str] = set()
        self._generators: set[str] = set()

    def copy(self) -> Program:
        other = Program()
        vars(other).update({name: held.copy() for name, held in vars(self).items()})
        return other

    def add(self, index: int, cell: Cell) -> list[Step]:
        """Append a cell. Raise SyntaxError if it is not Python."""
        body = ast.parse(cell["source"], file_name(index)).body
        parts = [body] if body and cell.get("edited") else [[one] for one in body]
        return [self._add(index, part) for part in parts]

    def _add(self, cell: int, body: list[ast.stmt]) -> Step:
        names = Names(body)
        read = names.read | _checked_names(body)
        if not all(isinstance(one, ast.FunctionDef | ast.ClassDef) for one in body):
            read |= names.read_when_called
        read = self._with_globals_of_functions(read)
        self._modules = (self._modules - names.bound) | names.imported
        changes = names.bound | (names.altered - self._modules) | names.configured
        changes |= read & self._generators  # to draw a number is to change one

        direct = {self._last_change[name] for name in read & self._last_change.keys()}
        code = [ast.dump(one, include_attributes=True) for one in body]
        identity = repr([cell, code, sorted(earlier.key for earlier in direct)])
        step = Step(
            cell,
            body,
            frozenset(changes),
            frozenset(direct.union(*(earlier.needs for earlier in direct))),
            hashlib.sha256(identity.encode()).hexdigest(),
        )
        for name in changes:
            self._last_change[name] = step
        for name in names.bound:
            self._read_when_called[name] = names.read_when_called
        self._generators |= Names(one for one in body if _makes_generator(one)).bound
        return step

    def _with_globals_of_functions(self, names: set[str]) -> set[str]:
        more = names.union(*(self._read_when_called.get(name, ()) for name in names))
        return names if more == names else self._with_globals_of_functions(more)


def file_name(cell: int) -> str:
    return f"<cell {cell}>"


def _is_call_of(node: ast.AST, function: str) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(function)


def _makes_generator(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Assign):
        return False
    value = statement.value
    values = value.elts if isinstance(value, ast.Tuple) else [value]
    return any(_is_call_of(one, "default_rng") for one in values)


def _checked_names(body: list[ast.stmt]) -> set[str]:
    """Return the names in the expressions that `practice.Check` is given as text."""
    found: set[str] = set()
    for node in ast.walk(ast.Module(body, [])):
        match node:
            case ast.Call(ast.Name("check"), [expression, *_]):
                for part in ast.walk(expression):
                    if isinstance(part, ast.Constant):
                        found.update(re.findall(r"[^\W\d]\w*", str(part.value)))
    return found


def steps(cells: list[Cell]) -> list[list[Step] | SyntaxError]:
    """Return each cell's steps. A starter is seen by its own check alone."""
    lesson = exercise = Program()
    found: list[list[Step] | SyntaxError] = []
    for index, cell in enumerate(cells):
        if cell["role"] == "starter":
            exercise = lesson.copy()
        try:
            found.append((exercise if cell["role"] else lesson).add(index, cell))
        except SyntaxError as error:
            found.append(error)
    return found


def needed_by(wanted: list[Step]) -> list[Step]:
    """Return the other steps that must run before these, in their order."""
    needs = {earlier for step in wanted for earlier in step.needs} - set(wanted)
    return sorted(needs, key=lambda step: step.place)
