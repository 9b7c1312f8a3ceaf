"""Find out which cells the page can run, by running them with its libraries alone."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from importlib.abc import MetaPathFinder
from pathlib import Path
from typing import TypedDict

from nbformat import NotebookNode

from publish.running.program import Cell
from publish.running.session import Failure, Session

WHEELS = Path(__file__).with_name("wheels.txt")


class Trial(TypedDict):
    output: str
    failure: Failure | None
    needs: list[int] | None


def cells_of(notebook: NotebookNode) -> list[Cell]:
    def role(tags: list[str]) -> str:
        return next((tag for tag in tags if tag in ("starter", "check")), "")

    return [
        {"source": cell.source, "role": role(cell.metadata.get("tags", []))}
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@cache
def _absent_libraries() -> set[str]:
    shipped = set(re.findall(r"^([\w-]+)==", WHEELS.read_text("utf-8"), re.MULTILINE))
    return {
        library
        for library, distributions in metadata.packages_distributions().items()
        if shipped.isdisjoint(distributions)
    } - {"mlcore", *sys.stdlib_module_names}


class _Refuser(MetaPathFinder):
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in _absent_libraries():
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def libraries_of_the_page() -> Iterator[None]:
    """Make every other installed library fail to import."""
    absent = _absent_libraries()
    loaded = {n: m for n, m in sys.modules.items() if n.partition(".")[0] in absent}
    for name in loaded:
        del sys.modules[name]
    sys.meta_path.insert(0, refuser := _Refuser())
    try:
        yield
    finally:
        sys.meta_path.remove(refuser)
        sys.modules.update(loaded)


def try_cell(session: Session, cells: list[Cell], index: int) -> Trial:
    texts: list[str] = []
    outcome = session.run(
        cells, index, lambda i, text: texts.append(text * (i == index))
    )
    return {
        "output": "".join(texts),
        "failure": outcome["failure"],
        "needs": outcome["needs"][index],
    }


def try_cells(cells: list[Cell]) -> list[Trial]:
    session = Session()
    with libraries_of_the_page():
        return [try_cell(session, cells, index) for index in range(len(cells))]
