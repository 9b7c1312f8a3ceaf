import json
import zipfile
from dataclasses import astuple, replace

import pytest
from nbformat.v4 import new_output

from mlcourse import notebooks
from mlcourse.assignment import Release
from mlcourse.errors import CourseError
from mlcourse.release import release
from mlcourse.runner import grade_notebook, written
from tests.course import samples
from tests.course.samples import SEED, check, code, question, raw


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def released(folder, cells=None, **options):
    master = samples.write_master(folder / "hw.ipynb", cells)
    return release(master, folder / "out", **{"verify": False} | options)


def test_students_get_mlcore_and_visible_checks_but_nothing_private(hw):
    files = contents(hw.student_zip)
    assert {"hw/hw.ipynb", "hw/mlcore/__init__.py", "hw/tests/q1.py"} <= set(files)
    assert b"numpy" in files["hw/requirements.txt"]
    assert b"mlcore" not in files["hw/requirements.txt"]
    own = b"".join(text for name, text in files.items() if "/mlcore/" not in name)
    assert b"double(2) is 4" in own
    for secret in (SEED, "secret_input", "2 * x", "Model answer", "squaring"):
        assert str(secret).encode() not in own


def test_the_gradescope_bundle_has_mlcore_and_the_seed(hw):
    files = contents(hw.gradescope_zip)
    assert {"setup.sh", "run_autograder", "files/mlcore/__init__.py"} <= set(files)
    assert str(SEED).encode() in files["tests/q1.py"]
    assert b"scipy" in files["environment.yml"]


def test_a_drawn_seed_is_kept_and_the_student_zip_does_not_depend_on_it(tmp_path):
    first = released(tmp_path)
    student_zip = first.student_zip.read_bytes()
    again = released(tmp_path)
    assert (again.seed, again.fingerprint) == (first.seed, first.fingerprint)
    other = release(tmp_path / "hw.ipynb", tmp_path / "other", verify=False)
    assert other.seed != first.seed
    assert other.fingerprint != first.fingerprint
    assert other.student_zip.read_bytes() == student_zip
    assert Release.load(other.folder).fingerprint == other.fingerprint


def test_rewording_a_master_does_not_change_what_students_wrote(tmp_path):
    notebook = notebooks.parse(samples.answer(released(tmp_path)))
    reworded = samples.master_cells()
    reworded[-1].source = "That is everything."
    answers, _ = written.read(notebook, released(tmp_path, reworded))
    assert answers == {"q3": "Sums are easier."}


def test_changing_the_seed_is_announced(tmp_path, mlcourse):
    first = released(tmp_path, seed=5)
    assert "WAS 5" in mlcourse(
        "release", first.master, "--out", first.folder, "--seed", 6
    )


def test_a_failing_solution_leaves_the_earlier_release_alone(tmp_path):
    before = released(tmp_path).fingerprint
    wrong = question(
        "name: q4", "?", code("x = 1"), check("def t(x): assert x == 2, x", hidden=True)
    )
    with pytest.raises(CourseError, match="q4, check 1: 1"):
        released(tmp_path, samples.master_cells() + wrong, verify=True)
    assert Release.load(tmp_path / "out").fingerprint == before


def asking(*checks, settings="name: q4"):
    return question(settings, "?", code("x = 1"), *checks)


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ([code("HIDDEN_SEED = 0")], "HIDDEN_SEED in hw.ipynb"),
        (asking(check("def t(): HIDDEN_SEED", points=1)), "HIDDEN_SEED in tests/q4"),
        ([code("x = 1  # SOLUTION")], "would reach students"),
        (
            asking(*(check("def t(): pass", points=n) for n in (1, 2))),
            "same function name",
        ),
        (asking(check("def t(): pass", failure_message='Say "p".')), "double quote"),
        (asking(settings="name: q1"), "already in use"),
        (asking(settings="name: score"), "already in use"),
        (asking()[:-1], "no `# END QUESTION`"),
        ([raw("# END SOLUTION")], "no begin block"),
        ([raw("# ASSIGNMENT CONFIG\ngenerate: {points_possible: 2}")], "points_poss"),
        ([raw("# ASSIGNMENT CONFIG\nfiles: [../x.csv]")], "master's folder"),
        ([raw("# ASSIGNMENT CONFIG\nfiles: [absent.csv]")], "absent.csv"),
    ],
)
def test_a_faulty_master_is_refused_with_its_cause(tmp_path, extra, cause):
    with pytest.raises(CourseError, match=cause):
        released(tmp_path, samples.master_cells() + extra)
    assert not (tmp_path / "out").exists()


def test_otters_export_saves_the_notebook_first(hw):
    assert b"force_save=True" in hw.handout.read_bytes()


def test_the_solution_finds_the_files_that_students_are_to_make(tmp_path):
    (tmp_path / "helper.py").write_text("ONE = 1")
    cells = samples.master_cells()
    cells[0].source += "\nstudent_files: [helper.py]"
    cells += question(
        "name: q4",
        "?",
        code("from helper import ONE"),
        check("def t(ONE): assert ONE", points=1),
    )
    made = released(tmp_path, cells, verify=True)
    assert (made.solution_files / "helper.py").exists()
    assert "helper.py" not in made.support_files
    assert "hw/helper.py" not in contents(made.student_zip)


@pytest.mark.parametrize(
    ("second", "parts"),
    [("2.5", [("(a)", 2.5, "a | b"), ("(b)", 2.5, "c")]), ("9", [("", 5, "")])],
)
def test_a_rubric_has_parts_if_their_points_add_up(hw, second, parts):
    table = f"|Part|Points|Needs|\n|-|-|-|\n| (a) | 2.5 | a | b |\n|(b)|{second}|c|"
    asked = replace(hw.questions[2], rubric=f"{table}\n\n{hw.questions[2].rubric}")
    assert [astuple(part) for part in asked.parts] == parts
    assert asked.prompt.endswith("Why take logarithms?")
    assert asked.model_answer == "Model answer: products underflow."


def test_a_folder_holds_one_assignment(tmp_path):
    released(tmp_path)
    with pytest.raises(CourseError, match="holds the release of hw"):
        released(
            tmp_path, [*samples.master_cells(), raw("# ASSIGNMENT CONFIG\nname: b")]
        )


def test_a_plain_otter_master_with_doctests_files_and_seeding(tmp_path):
    (tmp_path / "data.txt").write_text("21")
    (tmp_path / "key.txt").write_text("42")
    doctest = code("x == 42")
    doctest.outputs = [new_output("execute_result", {"text/plain": "True"})]
    config = (
        "# ASSIGNMENT CONFIG\nfiles: [data.txt]\nautograder_files: [key.txt]\n"
        "seed: {variable: seed, autograder_value: 7, student_value: 1}"
    )
    cells = [
        raw(config),
        code("seed = 7"),
        *question(
            "name: a\npoints: 3",
            "Double the data.",
            code("x = 2 * int(open('data.txt').read())  # SOLUTION"),
            doctest,
            code("# HIDDEN\nassert x == int(open('key.txt').read())"),
            code("# HIDDEN\nassert seed == 7"),
        ),
    ]
    made = released(tmp_path, cells, verify=True)
    assert "hw/data.txt" in contents(made.student_zip)
    assert "hw/key.txt" not in contents(made.student_zip)
    blank = grade_notebook(made, made.handout, sandbox=False)
    assert blank.scores == {"a": 1}  # only the check of the seed, which was replaced
    assert blank.failures["a"][0].error == "x == 42 should give True, not False"


def test_another_format_or_a_mismatched_bundle_is_refused(tmp_path):
    made = released(tmp_path)
    made.gradescope_zip.write_bytes(b"from another release")
    with pytest.raises(CourseError, match="release` again"):
        grade_notebook(Release.load(made.folder), made.solution, sandbox=False)
    (made.folder / "grader.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(CourseError, match="has format 2"):
        released(tmp_path)
