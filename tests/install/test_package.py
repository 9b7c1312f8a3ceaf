"""Installed from a wheel or from git, outside the checkout, both packages work."""

import csv
import json
import shutil
import sys

import pytest

from mlcore import datasets, logistic
from mlcourse.assignment import Release
from publish.downloads import build_wheel
from publish.notebooks import ROOT
from tests.install.shell import run

NAME = "maximum-likelihood-book"
FIT = """
import json, mlcore
from mlcore import datasets, logistic
data = datasets.load("nhefs")
fit = logistic.fit(data["age"], data["hypertension"])
print(json.dumps([mlcore.__file__, fit.coef.tolist()]))
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Shared by both sources, so that the dependencies are installed only once."""
    folder = tmp_path_factory.mktemp("environment")
    run([sys.executable, "-m", "venv", "."], folder)
    return folder


def wheel_url(folder):
    return build_wheel(folder / "wheel").as_uri()


def git_url(folder):
    """Commit the work tree to a new repository, so that unsaved edits count too."""
    run(["git", "init", "--quiet"], folder)
    run(["git", f"--work-tree={ROOT}", "add", "--all"], folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    run(["git", *author, "commit", "--no-gpg-sign", "--message=Test"], folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=[wheel_url, git_url])
def commands(request, environment, tmp_path_factory):
    """The folder of commands in an environment that has the project installed."""
    url = request.param(tmp_path_factory.mktemp("source"))
    pip = [environment / "bin/python", "-m", "pip"]
    requirement = f"{NAME}[course] @ {url}"
    run([*pip, "install", "-c", ROOT / "constraints.txt", requirement], environment)
    yield environment / "bin"
    run([*pip, "uninstall", "--yes", NAME], environment)


def test_mlcore_loads_its_data_and_fits(commands, environment, tmp_path):
    location, coef = json.loads(run([commands / "python", "-c", FIT], tmp_path))
    data = datasets.load("nhefs")
    assert location.startswith(str(environment))
    assert coef == pytest.approx(logistic.fit(data["age"], data["hypertension"]).coef)


def test_mlcourse_releases_and_grades(commands, tmp_path):
    shutil.copy(ROOT / "assignments/hw1.ipynb", tmp_path)
    run([commands / "mlcourse", "release", "hw1.ipynb", "--out", "hw1"], tmp_path)

    release = Release.load(tmp_path / "hw1")
    (tmp_path / "in").mkdir()
    shutil.copy(release.solution, tmp_path / "in/solved.ipynb")
    shutil.copy(release.handout, tmp_path / "in/blank.ipynb")
    run([commands / "mlcourse", "grade", "hw1", "in", "--out", "graded"], tmp_path)

    with (tmp_path / "graded/grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    assert [row["status"] for row in rows.values()] == ["graded", "graded"]
    code_points = sum(q.points for q in release.questions if not q.written)
    assert float(rows["solved"]["score"]) == code_points > 0
    assert float(rows["blank"]["score"]) == 0
