"""Give the site a page and a zip for each assignment.

Both come from the students' side of a release. The page ``chapters/assignments/hw1`` is
an empty placeholder until it is filled from the hand-out of ``assignments/hw1.ipynb``.
"""

import hashlib
import re
import shutil
import tempfile
from pathlib import Path

from nbformat import NotebookNode
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.typing import ExtensionMetadata

from mlcourse.errors import CourseError
from publish import notebooks
from publish.execution import environment_fingerprint
lazy from mlcourse.release import release  # slow, because it imports Otter

PAGES = "chapters/assignments"
DOWNLOAD = (
    '<p><a href="../../downloads/{zip}">Download {zip}</a> to work on this '
    'assignment. <a href="../assignments.html">Assignments</a> says how to start.</p>'
)
# What Otter adds for someone who is running the notebook, and a reader cannot use.
OTTER_CELL = re.compile(
    r"# Initialize Otter|grader\.(check|export)\(|_Type your answer"
    r"|(<!--.*-->\s*)?## Submission"
)


def public_files(master: Path, cache: Path, tools: str) -> Path:
    """Return a folder with the hand-out and its zip, made unless it is up to date."""
    key = hashlib.sha256(tools.encode() + master.read_bytes()).hexdigest()[:16]
    folder = cache / master.stem / key
    if not folder.exists():
        shutil.rmtree(folder.parent, ignore_errors=True)
        unfinished = folder.with_name("unfinished")
        unfinished.mkdir(parents=True)
        # The rest of a release holds solutions, so it stays out of the build folder.
        with tempfile.TemporaryDirectory() as private:
            try:
                made = release(master, Path(private), verify=False)
            except CourseError as error:
                raise SphinxError(str(error)) from None
            shutil.copyfile(made.handout, unfinished / master.name)
            shutil.copyfile(made.student_zip, unfinished / made.student_zip.name)
        unfinished.rename(folder)
    return folder


def tools_fingerprint() -> str:
    """Stand for all that a hand-out depends on, apart from its master."""
    sources = sorted(notebooks.ROOT.glob("mlcourse/**/*.py"))
    sources.append(notebooks.ROOT / "mlcourse/templates/student-readme.txt")
    return environment_fingerprint() + repr([path.read_bytes() for path in sources])


def as_markdown(handout: NotebookNode, zip_name: str) -> str:
    blocks = []
    for cell in handout.cells:
        if OTTER_CELL.match(cell.source):
            continue
        if cell.cell_type == "markdown":
            blocks.append(cell.source)
            continue
        code = f"```python\n{cell.source}\n```"
        if "otter_ignore" in cell.metadata.get("tags", []):
            code = f":::{{admonition}} Explore\n:class: dropdown\n{code}\n:::"
        blocks.append(code)
    title, _, text = "\n\n".join(blocks).partition("\n")
    return f"{title}\n\n{DOWNLOAD.format(zip=zip_name)}\n{text}\n"


class Handouts:
    def __init__(self) -> None:
        self.folders: dict[str, Path] = {}

    def release_outdated(self, app: Sphinx) -> None:
        cache, tools = Path(app.outdir).parent / "handouts", tools_fingerprint()
        for master in sorted(Path(app.srcdir).glob("assignments/*.ipynb")):
            self.folders[f"{PAGES}/{master.stem}"] = public_files(master, cache, tools)

    def supply_page(self, app: Sphinx, docname: str, source: list[str]) -> None:
        if folder := self.folders.get(docname):
            (handout,), (archive,) = folder.glob("*.ipynb"), folder.glob("*.zip")
            source[0] = as_markdown(notebooks.read(handout), archive.name)
            # A new release removes this file, which makes Sphinx read the page again.
            app.env.note_dependency(str(handout))

    def offer_zips(self, app: Sphinx, error: Exception | None) -> None:
        if error or app.builder.format != "html":
            return
        downloads = Path(app.outdir, "downloads")
        downloads.mkdir(exist_ok=True)
        # A master with no page in the table of contents is not published.
        for docname in self.folders.keys() & app.env.found_docs:
            shutil.copy(next(self.folders[docname].glob("*.zip")), downloads)


def setup(app: Sphinx) -> ExtensionMetadata:
    handouts = Handouts()
    app.connect("builder-inited", handouts.release_outdated)
    app.connect("source-read", handouts.supply_page)
    app.connect("build-finished", handouts.offer_zips)
    return {"parallel_read_safe": True}
