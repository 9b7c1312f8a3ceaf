"""Link the lessons to the API reference, and the API reference back to the lessons."""

import re

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode
from sphinx.util.typing import ExtensionMetadata

from publish import source_links
from publish.lessons import lesson_number

API_PAGE = "chapters/api"
NAME_OR_CALL = re.compile(r"([\w.]+)(\(.*\))?", re.DOTALL)
SOURCE_FILE = re.compile(r"(mlcore/\w+)\.py")
LESSON_MENTION = re.compile(r"\b[Ll]essons?\s+\d+(?:(?:,|,?\s+and|\s+to)\s+\d+)*\b")


def spellings(name: str) -> set[str]:
    """Return the ways in which prose may write the full name of a documented object.

    >>> sorted(spellings("mlcore.logistic.fit"))
    ['logistic.fit', 'mlcore.logistic.fit']
    >>> "fit.se" in spellings("mlcore.results.Fit.se")
    True
    """
    short = name.removeprefix("mlcore.")
    result = {name, short}
    if from_class := re.search(r"\b[A-Z].*", short):
        tail = from_class[0]
        result |= {tail, f"mlcore.{tail}", tail.replace("Fit.", "fit.")}
    return result


def _is_linkable(node: nodes.Node) -> bool:
    """Tell whether a link may go here: not in another link, a heading or code."""
    barred = (
        nodes.reference
        | nodes.title
        | nodes.literal
        | nodes.FixedTextElement
        | addnodes.desc_signature
    )
    ancestor = node.parent
    while ancestor is not None and not isinstance(ancestor, barred):
        ancestor = ancestor.parent
    return ancestor is None


def link_code(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Link `logistic.fit(X, y)` to its entry, and `mlcore/newton.py` to its source."""
    entries = {
        spelling: (page, anchor)
        for name, _, _, page, anchor, _ in app.env.get_domain("py").get_objects()
        for spelling in spellings(name)
    }
    # The package's name is in too many sentences to be a useful link.
    entries.pop("mlcore", None)
    for code in list(doctree.findall(nodes.literal)):
        if file := SOURCE_FILE.fullmatch(code.astext()):
            page, anchor = f"_modules/{file[1]}", ""
        elif (call := NAME_OR_CALL.fullmatch(code.astext())) and call[1] in entries:
            page, anchor = entries[call[1]]
        else:
            continue
        if _is_linkable(code):
            link = make_refnode(app.builder, docname, page, anchor, code.deepcopy())
            code.parent.replace(code, link)


def link_lessons(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """In docstrings, link "lesson 3" and each number of "lessons 3 and 5"."""
    if docname != API_PAGE:
        return
    pages = {str(lesson_number(name)): name for name in app.env.found_docs}
    for text in list(doctree.findall(nodes.Text)):
        if not _is_linkable(text):
            continue
        pieces: list[nodes.Node] = []
        done = 0
        for mention in LESSON_MENTION.finditer(text):
            for part in re.finditer(r"(?:[Ll]essons?\s+)?(\d+)", mention[0]):
                if part[1] in pages:
                    start = mention.start() + part.start()
                    link = make_refnode(
                        app.builder, docname, pages[part[1]], None, nodes.Text(part[0])
                    )
                    pieces += [nodes.Text(text[done:start]), link]
                    done = start + len(part[0])
        if pieces:
            siblings = text.parent
            position = next(i for i, n in enumerate(siblings.children) if n is text)
            siblings[position : position + 1] = [*pieces, nodes.Text(text[done:])]


def setup(app: Sphinx) -> ExtensionMetadata:
    app.setup_extension("sphinx.ext.napoleon")  # reads "Args:" and "Raises:"
    # Before publish.boxes, which turns titles into summaries.
    app.connect("doctree-resolved", link_code, priority=400)
    app.connect("doctree-resolved", link_lessons, priority=400)
    app.connect("html-collect-pages", source_links.add_pages, priority=400)
    app.connect("html-page-context", source_links.link_names, priority=400)
    return {"parallel_read_safe": True}
