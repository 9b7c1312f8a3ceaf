"""Give Sphinx executed notebooks, running only those whose outputs may have changed.

Jupyter Book's own cache looks at a notebook's code alone, so it would go on showing
old outputs after mlcore changed. It also runs one notebook at a time.
"""

import copy
import hashlib
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata, resources
from pathlib import Path

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util import logging
from sphinx.util.typing import ExtensionMetadata

from publish import figures, notebooks

logger = logging.getLogger(__name__)

# A notebook that was downloaded alone has nothing else to explain itself.
HOW_TO_RUN = """\
> **To run this notebook** you need the book's own `mlcore` package. Get `lessons.zip`
> from the Downloads page of the book's site, and type the three commands in its README.
> If you see `No module named 'mlcore'`, that is what is missing. The package of that
> name on PyPI is someone else's, so do not install it."""


class ExecutionError(SphinxError):
    category = "A notebook failed"


def environment_fingerprint() -> str:
    """Hash what a notebook's outputs depend on, apart from its own code."""
    versions = sorted(f"{d.name} {d.version}" for d in metadata.distributions())
    digest = hashlib.sha256(repr([sys.version, versions]).encode())
    for path in sorted(Path(str(resources.files("mlcore"))).rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def short_hash(*parts: object) -> str:
    """Name anything that JSON can hold by its content."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


class Source:
    """A notebook as it was when the build began, and where its run is kept."""

    def __init__(self, path: Path, cache: Path, fingerprint: str) -> None:
        self.path = path
        self.notebook = notebooks.read(path)
        code = [cell.source for cell in code_cells(self.notebook)]
        fingerprint += figures.KERNEL_SCRIPT.read_text(encoding="utf-8")
        self.run = cache / f"{path.stem}-{short_hash(fingerprint, code)}.ipynb"
        self.version = short_hash(fingerprint, self.notebook)

    def execute(self) -> None:
        start = time.perf_counter()
        run = copy.deepcopy(self.notebook)
        run.cells.insert(0, figures.setup_cell())
        notebooks.execute(run, self.path)
        del run.cells[0]
        nbformat.write(run, self.run)
        seconds = time.perf_counter() - start
        logger.info("executed %s in %.1f s", self.path.name, seconds)

    def with_outputs(self) -> str:
        """Return the current prose and metadata with the outputs of the kept run."""
        run = notebooks.read(self.run)
        figures.take_narrow_pictures(run)
        pairs = zip(code_cells(self.notebook), code_cells(run), strict=True)
        for count, (cell, result) in enumerate(pairs, start=1):
            cell.update(outputs=result.outputs, execution_count=count)
            for output in cell.outputs:
                if "execution_count" in output:
                    output.execution_count = count
        return nbformat.writes(self.notebook)

    def for_download(self) -> str:
        notebook = nbformat.reads(self.with_outputs(), as_version=4)
        # Just above the imports, which is where a missing package shows itself.
        first_code = notebook.cells.index(code_cells(notebook)[0])
        notebook.cells.insert(
            first_code, new_markdown_cell(HOW_TO_RUN, id="how-to-run")
        )
        return nbformat.writes(notebook)


class Executor:
    """The steps of a build that concern notebooks with code."""

    def __init__(self) -> None:
        self.sources: dict[str, Source] = {}

    def run_outdated(
        self, app: Sphinx, env: BuildEnvironment, *_changes: set[str]
    ) -> list[str]:
        """Run the notebooks that need it, and name the pages to be read again."""
        cache = Path(app.outdir).parent / "executed"
        cache.mkdir(exist_ok=True)
        fingerprint = environment_fingerprint()
        for name in sorted(env.found_docs):
            path = Path(env.doc2path(name))
            if path.suffix == ".ipynb":
                source = Source(path, cache, fingerprint)
                if code_cells(source.notebook):
                    self.sources[name] = source
        sources = self.sources.values()
        for stale in set(cache.iterdir()) - {source.run for source in sources}:
            stale.unlink()

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            jobs = [pool.submit(s.execute) for s in sources if not s.run.exists()]
        if errors := [str(job.exception()) for job in jobs if job.exception()]:
            raise ExecutionError("\n\n".join(errors))

        # Ask what each page shows: an earlier build may have run a notebook and then
        # stopped before reading it.
        return [
            name
            for name, source in self.sources.items()
            if env.metadata.get(name, {}).get("source_version") != source.version
        ]

    def supply_outputs(self, app: Sphinx, docname: str, text: list[str]) -> None:
        if source := self.sources.get(docname):
            text[0] = source.with_outputs()
            app.env.metadata[docname]["source_version"] = source.version

    def offer_narrow_pictures(
        self, app: Sphinx, doctree: nodes.document, page: str
    ) -> None:
        if source := self.sources.get(page):
            pictures = figures.take_narrow_pictures(notebooks.read(source.run))
            figures.offer_narrow_pictures(app, doctree, page, pictures)

    def offer_download(
        self, app: Sphinx, page: str, _template: str, context: dict, _tree: object
    ) -> None:
        """Put the executed notebook beside its page, where its links to others work."""
        if source := self.sources.get(page):
            file = Path(app.outdir, f"{page}.ipynb")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(source.for_download(), encoding="utf-8")
            context["notebook"] = file.name


def setup(app: Sphinx) -> ExtensionMetadata:
    # Notebooks run side by side, one to a core, so each should keep to one thread.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    executor = Executor()
    app.connect("env-get-outdated", executor.run_outdated)
    app.connect("source-read", executor.supply_outputs)
    app.connect("doctree-resolved", executor.offer_narrow_pictures)
    app.connect("html-page-context", executor.offer_download)
    return {"parallel_read_safe": True}
