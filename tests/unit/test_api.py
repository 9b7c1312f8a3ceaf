"""What the package promises as a whole: examples that run, and NumPy alone."""

import doctest
import re
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace

import pytest
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from publish import source_links

MODULES = "bernoulli datasets gaussian inference logistic losses mle poisson priors"
MODULES = [
    f"mlcore.{name}" for name in [*MODULES.split(), "results", "softmax", "errors"]
]

WITH_NUMPY_ALONE = """
import doctest, importlib, sys

for name in "scipy matplotlib pandas polars pyarrow sklearn statsmodels".split():
    sys.modules[name] = None  # so that importing it fails

runner, examples = doctest.DocTestRunner(), 0
for name in sys.argv[1:]:
    for test in doctest.DocTestFinder().find(importlib.import_module(name), globs={}):
        assert runner.run(test).failed == 0
        examples += len(test.examples)
assert examples > 100

from mlcore import SeparationError, gaussian, inference, logistic, softmax

small, large = (gaussian.fit(X, [1, 3, 2, 5]) for X in ([[]] * 4, [0, 1, 2, 3]))
large.confint(), inference.likelihood_ratio_test(small, large)
for model in logistic, softmax:
    try:
        model.fit([0, 1, 1, 2], [0, 0, 1, 1])
    except SeparationError as error:
        print(error.kind)
"""


def test_every_example_runs_as_shown_and_needs_only_numpy():
    command = [sys.executable, "-c", WITH_NUMPY_ALONE, *MODULES]
    assert subprocess.check_output(command, text=True).split() == ["quasi-complete"] * 2


@pytest.mark.parametrize("name", MODULES)
def test_every_public_function_has_an_example(name):
    module = import_module(name)
    shown = {
        test.name for test in doctest.DocTestFinder().find(module) if test.examples
    }
    functions = re.findall(r"^def ([a-z]\w*)", source(module), re.MULTILINE)
    assert {
        f"{name}.{f}" for f in set(functions) - {"checked", "frozen", "listed"}
    } <= shown


def source(module):
    with open(module.__file__, encoding="utf-8") as file:
        return file.read()


def source_page(name):
    html = highlight(
        source(import_module(f"mlcore.{name}")), PythonLexer(), HtmlFormatter()
    )
    app = SimpleNamespace(builder=SimpleNamespace(get_relative_uri=lambda _, to: to))
    context = {"body": html}
    source_links.link_names(app, f"_modules/mlcore/{name}", "", context, None)
    return context["body"]


def test_links_lead_from_a_fit_to_newtons_step_in_three_files():
    logistic, estimate, newton = map(source_page, ["logistic", "estimate", "newton"])
    assert 'href="_modules/mlcore/estimate#def-from_data"' in logistic
    assert 'id="def-from_data"' in estimate
    assert 'href="_modules/mlcore/newton#def-maximise"' in estimate
    assert 'id="def-newton_step"' in newton
    # This one is in a docstring.
    assert 'href="_modules/mlcore/likelihood#def-Likelihood"' in newton
