"""Run Otter Assign on a master, and read the questions from what it writes."""

import ast
import json
import re
import shutil
import tempfile
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import otter.assign
import yaml
from otter.assign import blocks
from otter.assign.utils import is_ignore_cell
from otter.test_files import ExceptionTestFile, OKTestFile

import mlcore
from mlcourse import notebooks, storage
from mlcourse.assignment import (
    LEADING_COLUMNS,
    MODEL_ANSWER,
    TRAILING_COLUMNS,
    Check,
    Question,
)
from mlcourse.errors import CourseError
from mlcourse.runner import ready_answers

SEED_NAME = re.compile(rb"\bHIDDEN_SEED\b")
SOLUTION_MARKER = re.compile(r"# ?(BEGIN )?SOLUTION\b")
# Each would give other scores on Gradescope than `mlcourse grade` gives.
UNSUPPORTED = ("plugins", "grade_from_log", "points_possible", "score_threshold")


@dataclass
class Assigned:
    """Everything that Otter made of a master."""

    name: str
    questions: list[Question]
    handout: bytes
    solution: bytes
    student_files: dict[str, bytes]
    bundle: dict[str, bytes]
    requirements: list[str]
    reseed: str
    solution_files: dict[str, bytes]


def assign(master: Path, seed: int, requirements: list[str]) -> Assigned:
    """Split a master into its public and private parts, with mlcore in both."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _assign(master, seed, requirements, Path(scratch).resolve())
    except CourseError:
        raise
    except Exception as error:  # Otter raises many types, AssertionError among them.
        raise CourseError(f"{master} is not a valid Otter master: {error}") from error


def _assign(master: Path, seed: int, libraries: list[str], scratch: Path) -> Assigned:
    notebook = nbformat.reads(master.read_text(encoding="utf-8-sig"), as_version=4)
    cells = [
        cell
        for cell in blocks.extract_all_fenced_otter_cells(notebook.cells)
        if not is_ignore_cell(cell)
    ]
    config = _config(master, cells)
    settings = _label_questions(cells)
    name = config.setdefault("name", master.stem)
    _require_plain_name(name)

    source = scratch / "source"
    _copy_inputs(master.parent, config, source)
    declared = config.get("requirements") or []
    if isinstance(declared, str):
        declared = (source / declared).read_text(encoding="utf-8").splitlines()
    config["requirements"] = requirements = [*libraries, *declared]
    # The cell numbers in Otter's messages stay nearest the master's if this is first.
    notebook.cells = [
        nbformat.v4.new_raw_cell("# ASSIGNMENT CONFIG\n" + yaml.safe_dump(config)),
        *(cell for cell in cells if not blocks.is_assignment_config_cell(cell)),
    ]
    (source / master.name).write_text(json.dumps(notebook), encoding="utf-8")
    result = scratch / "result"
    otter.assign.main(
        str(source / master.name), str(result), no_pdfs=True, no_run_tests=True
    )

    student_files = storage.read_tree(result / "student")
    handout = student_files[master.name] = _tidy(student_files[master.name], settings)
    _refuse_leaks(student_files, handout)
    solution = _tidy((result / "autograder" / master.name).read_bytes(), settings)
    bundle = _seeded_bundle(next((result / "autograder").glob("*-autograder_*")), seed)
    solved = notebooks.parse(solution).cells
    questions = [
        _question(fields, bundle.get(f"tests/{fields['name']}.py"), solved)
        for fields in settings
        if fields.get("manual")
        or fields.get("points")
        or f"tests/{fields['name']}.py" in bundle
    ]
    if not questions:
        raise CourseError(f"{master} has no `# BEGIN QUESTION` that earns points.")
    reseed = _reseed(json.loads(bundle["otter_config.json"]))
    beside = {n: (source / n).read_bytes() for n in config.get("student_files", [])}
    return Assigned(
        name,
        questions,
        handout,
        solution,
        student_files,
        bundle,
        requirements,
        reseed,
        beside,
    )


def _config(master: Path, cells: list[Any]) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for cell in filter(blocks.is_assignment_config_cell, cells):
        own = blocks.get_cell_config(cell)
        if file := own.pop("config_file", None):
            config |= yaml.safe_load((master.parent / file).read_bytes())
        config |= own
    if not isinstance(config.get("generate"), dict):
        config["generate"] = True
        generate = {}
    else:
        generate = config["generate"]
    for key in UNSUPPORTED:
        if config.get(key) or generate.get(key):
            raise CourseError(f"mlcourse does not apply Otter's `{key}`. Remove it.")
    config["tests"] = config.get("tests", {}) | {"files": True}
    # Otter's zip holds the notebook as it was last saved, without the latest answers.
    if (export := config.get("export_cell")) is not False:
        config["export_cell"] = {"force_save": True} | (
            export if isinstance(export, dict) else {}
        )
    return config


def _require_plain_name(name: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w. -]*", name)):
        raise CourseError(f"The name {name!r} should be like hw1 or q2_b.")


def _label_questions(cells: list[Any]) -> list[dict[str, Any]]:
    """Note each cell's question in its metadata; return the questions' settings."""
    settings: list[dict[str, Any]] = []
    taken = {*LEADING_COLUMNS, *TRAILING_COLUMNS}
    name, in_solution = "", False
    for cell in cells:
        if blocks.is_block_boundary_cell(cell, blocks.BlockType.QUESTION):
            settings.append(blocks.get_cell_config(cell) | {"rubric": [], "code": []})
            name = settings[-1].get("name", "")
            _require_plain_name(name)
            if name in taken:
                raise CourseError(f"The question name {name!r} is already in use.")
            taken.add(name)
        elif blocks.is_block_boundary_cell(cell, blocks.BlockType.QUESTION, end=True):
            name = ""
        elif blocks.is_block_boundary_cell(cell, blocks.BlockType.SOLUTION):
            in_solution = True
            if name:
                settings[-1]["rubric"].append(MODEL_ANSWER)
        elif blocks.is_block_boundary_cell(cell, blocks.BlockType.SOLUTION, end=True):
            in_solution = False
        elif name and in_solution:
            fence = "\n```\n" if cell.cell_type == "code" else ""
            settings[-1]["rubric"].append(fence + cell.source + fence)
            if fence:
                settings[-1]["code"].append(cell.source)
        elif name and cell.cell_type == "markdown":
            settings[-1]["rubric"].append(cell.source)
        cell.metadata["mlcourse"] = {"question": name}
    if name:
        raise CourseError(f"Question {name} has no `# END QUESTION`.")
    return settings


def _copy_inputs(origin: Path, config: dict[str, Any], source: Path) -> None:
    storage.write_tree(
        source / "mlcore", storage.read_tree(Path(mlcore.__file__).parent)
    )
    names = [config.get("requirements"), config.get("environment")]
    for key in ("files", "autograder_files", "student_files"):
        names += config.get(key, [])
    for name in names:
        if not isinstance(name, str) or name == "mlcore":
            continue
        if not (source / name).resolve().is_relative_to(source):
            raise CourseError(f"{name} must be in the master's folder or below it.")
        if (origin / name).is_dir():
            storage.write_tree(source / name, storage.read_tree(origin / name))
        else:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(origin / name, source / name)
    config["files"] = sorted({*config.get("files", []), "mlcore"})


def _tidy(content: bytes, settings: list[dict[str, Any]]) -> bytes:
    """Give cells lasting ids, and a question if Otter added them; drop metadata."""
    notebook = json.loads(content)
    notebook["nbformat_minor"] = 5
    notebook["metadata"] = {
        "kernelspec": {
            "display_name": "Python 3",
            "language": "python",
            "name": "python3",
        },
        "language_info": {"name": "python"},
        "otter": notebook["metadata"]["otter"],
    }
    check_cells = {f'grader.check("{q["name"]}")': q["name"] for q in settings}
    repeats: Counter[str] = Counter()
    question = ""
    for cell in notebook["cells"]:
        source, metadata = "".join(cell["source"]), cell["metadata"]
        if "mlcourse" in metadata:
            question = metadata.pop("mlcourse")["question"]
        elif source != notebooks.PLACEHOLDER:
            question = check_cells.get(source, "")
        if question:
            metadata["mlcourse"] = {"question": question}
        repeats[question + source] += 1
        cell["id"] = storage.digest(question, source, str(repeats[question + source]))
    return (json.dumps(notebook, indent=1, sort_keys=True) + "\n").encode()


def _refuse_leaks(student_files: dict[str, bytes], handout: bytes) -> None:
    for name, content in student_files.items():
        if SEED_NAME.search(content):
            raise CourseError(
                f"Students would find HIDDEN_SEED in {name}. Use it only in hidden "
                "checks, and define it in a cell that starts with `## IGNORE ##`."
            )
    for cell in notebooks.parse(handout).cells:
        if cell.kind == "code" and SOLUTION_MARKER.search(cell.source):
            raise CourseError(
                "This solution would reach students, because its cell is not between "
                f"raw `# BEGIN SOLUTION` and `# END SOLUTION` cells:\n{cell.source}"
            )


def _seeded_bundle(path: Path, seed: int) -> dict[str, bytes]:
    with zipfile.ZipFile(path) as archive:
        bundle = {name: archive.read(name) for name in archive.namelist()}
    return bundle | {
        name: SEED_NAME.sub(b"%d" % seed, content)
        for name, content in bundle.items()
        if name.startswith("tests/")
    }


def _reseed(config: dict[str, Any]) -> str:
    seed, variable = config.get("seed"), config.get("seed_variable")
    if seed is None:
        return ""
    if variable:
        return f"{variable} = {seed}"
    return f"__import__('numpy').random.seed({seed}); __import__('random').seed({seed})"


def _question(
    settings: dict[str, Any], tests: bytes | None, solved: list[notebooks.Cell]
) -> Question:
    name = settings["name"]
    if tests is None or settings.get("manual"):
        points = 1 if settings.get("points") is None else settings["points"]
        rubric = "\n\n".join(settings["rubric"])
        return Question(name, float(points), True, rubric, [], False, [], [], [])

    checks = _checks(name, tests.decode())
    code = ready_answers.statements(settings["code"])
    defined = {n for statement in code for n in ready_answers.bound_names(statement)}
    mentioned = {word for check in checks for word in re.findall(r"\w+", check.code)}
    graded = sorted(defined & mentioned)
    allowed = ready_answers.library_uses(solved, name, graded)
    by_hand = not ready_answers.matching(allowed, ["mlcore"]) and any(
        isinstance(statement, ast.FunctionDef) for statement in code
    )
    ready = settings.get("ready_answers", ["mlcore"] if by_hand else [])
    if not (isinstance(ready, list) and all(isinstance(path, str) for path in ready)):
        raise CourseError(f"{name}: ready_answers should be like [mlcore, sklearn].")
    return Question(
        name=name,
        points=round(float(sum(check.points for check in checks)), 5),
        written=False,
        rubric="",
        checks=checks,
        all_or_nothing=bool(settings.get("all_or_nothing")),
        graded_names=graded,
        ready_answers=ready,
        allowed=sorted(allowed),
    )


def _checks(question: str, tests: str) -> list[Check]:
    """Read a test file. Otter shares out the points, so its scores match ours."""
    try:
        body = ast.parse(tests).body
    except SyntaxError as error:
        raise CourseError(
            f"{question}: Otter cannot quote a message that holds a double quote, a "
            f"backslash or a line break: {(error.text or '').strip()}"
        ) from error
    functions = [node for node in body if isinstance(node, ast.FunctionDef)]
    if functions:
        cases = ExceptionTestFile.from_string(tests).test_cases
        if len(cases) != len(functions):
            raise CourseError(
                f"{question}: two checks have the same function name, so Otter would "
                "drop one. Rename it."
            )
        for function in functions:
            del function.decorator_list[0]  # Otter's own
        codes = [ast.unparse(function) for function in functions]
    else:
        namespace: dict[str, Any] = {}
        exec(tests, namespace)
        cases = OKTestFile.from_spec(namespace["test"]).test_cases
        codes = [case.body for case in cases]
    return [
        Check(code, float(case.points or 0), case.hidden, case.failure_message or "")
        for code, case in zip(codes, cases, strict=True)
    ]
