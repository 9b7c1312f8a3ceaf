"""Give each module of mlcore a source page, where names link to their definitions."""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from sphinx.application import Sphinx

import mlcore

# As Pygments marks them up: a name with at most one attribute, and a definition that
# starts in the first column.
USE = re.compile(
    r'(?<!<span class="o">\.</span>)<span class="n">(\w+)</span>'
    r'(?:<span class="o">\.</span><span class="n">(\w+)</span>)?'
)
DEFINITION = re.compile(
    r'^(<span class="k">(?:def|class)</span>(?:<span class="w"> </span>| )'
    r'<span class="n[fc]")>(\w+)<',
    re.MULTILINE,
)
MENTION = re.compile(r"``(\w+)\.(\w+)``")  # of module.name, in a docstring


def add_pages(app: Sphinx) -> Iterator[Any]:
    """Tell viewcode of the modules that have no entry in the API reference."""
    pages = vars(app.env).get("_viewcode_modules", {})
    for found in pkgutil.walk_packages(mlcore.__path__, "mlcore."):
        if not found.ispkg and not pages.get(found.name):
            source = inspect.getsource(import_module(found.name))
            pages[found.name] = source, {}, {}, found.name
    yield from ()  # viewcode makes the pages


def definition(module: str, name: str, attribute: str | None, is_call: bool) -> Any:
    """The function or class of mlcore that this use of a name means, if any.

    >>> definition("mlcore.logistic", "estimate", "from_data", True).__module__
    'mlcore.estimate'

    A bare name in lower case may be a local variable, so it counts only in a call.

    >>> print(definition("mlcore.logistic", "gradient", None, False))
    None
    """
    found = getattr(import_module(module), name, None)
    if inspect.ismodule(found):
        found = getattr(found, attribute or "", None)
    elif attribute or not (is_call or inspect.isclass(found)):
        return None
    is_defined = inspect.isfunction(found) or inspect.isclass(found)
    return found if is_defined and found.__module__.startswith("mlcore.") else None


def link_names(app: Sphinx, page: str, template: str, context: Any, tree: Any) -> None:
    """On a source page, mark each definition and link each use."""
    if not page.startswith("_modules/mlcore/"):
        return
    module = page.removeprefix("_modules/").replace("/", ".")

    def linked(scope: str, use: re.Match[str]) -> str:
        is_call = use.string.startswith('<span class="p">(', use.end())
        if not (found := definition(scope, use[1], use[2], is_call)):
            return use[0]
        there = "_modules/" + found.__module__.replace(".", "/")
        address = f"{app.builder.get_relative_uri(page, there)}#def-{found.__name__}"
        return f'<a href="{address}">{use[0]}</a>'

    marked = DEFINITION.sub(r'\1 id="def-\2">\2<', context["body"])
    with_code_linked = USE.sub(partial(linked, module), marked)
    context["body"] = MENTION.sub(partial(linked, "mlcore"), with_code_linked)
