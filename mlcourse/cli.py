"""The `mlcourse` command. Its imports are lazy, since Otter is slow to load."""

import argparse
import io
import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from mlcourse.errors import CourseError, printable
lazy from mlcourse.assignment import Release
lazy from mlcourse.gradebook import adjustments, marking, reports
lazy from mlcourse.gradebook.export import export
lazy from mlcourse.grading import Grading
lazy from mlcourse.release import release
lazy from mlcourse.runner import Limits


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    # Only a command's own parser can take names that follow an option.
    own = _parser().parse_known_args(words)[0].parser
    arguments = own.parse_intermixed_args(words[1:])
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every console shows every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments.action(arguments)
    except (CourseError, OSError) as error:
        lines = f"mlcourse: {error}".split("\n")
        print(*map(printable, lines), sep="\n", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        print(
            f'mlcourse: {error}. In the book\'s folder, run: pip install ".[course]"',
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted. The same command resumes the work.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mlcourse", description="Take an assignment from hand-out to gradebook."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, action: Callable[[argparse.Namespace], None]
    ) -> Callable[..., object]:
        sub = commands.add_parser(name, help=action.__doc__, description=action.__doc__)
        sub.set_defaults(action=action, parser=sub)
        return sub.add_argument

    add = command("release", _release)
    add("master", type=Path, metavar="MASTER", help="an Otter master notebook")
    add("--out", type=Path, required=True, metavar="DIR", help="a private folder")
    add("--seed", type=int, help="for hidden checks (default: DIR's, or a random one)")

    add = command("grade", _grade)
    add("release", type=Path, metavar="DIR", help="the folder that release wrote")
    add("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    add("--out", type=Path, required=True, metavar="GRADED", help="a private folder")
    add("--roster", type=Path, metavar="FILE", help="a class list or gradebook")
    add("--student", help="regrade only this student, named as in grades.csv")
    add(
        "--replace",
        action="store_true",
        help="drop the earlier results of files that SUBMISSIONS does not hold",
    )
    add("--drafts", action="store_true", help="count work that Moodle calls a draft")
    add("--jobs", type=_count, metavar="N", help="notebooks at once (default: cores)")
    add(
        "--cell-timeout",
        type=_positive,
        metavar="SECONDS",
        help="CPU time for each statement or check (default: 10, or ten times the "
        "solution's slowest if that is more)",
    )
    add(
        "--timeout",
        type=_positive,
        metavar="SECONDS",
        help="time for a whole notebook (default: 60 times the cell timeout)",
    )
    add("--memory", type=_count, default=2048, metavar="MB", help="(default: 2048)")
    add("--no-sandbox", action="store_true", help="run submissions with your rights")

    def on_graded(
        name: str, action: Callable[[argparse.Namespace], None]
    ) -> Callable[..., object]:
        add = command(name, action)
        add("graded", type=Path, metavar="GRADED", help="the folder that grade wrote")
        return add

    add = on_graded("mark", _mark)
    add("--split", type=_count, metavar="N", help="markers (default: as before, or 1)")
    add("--names", action="store_true", help="show whose answers they are")

    add = on_graded("merge", _merge)
    add("sheets", type=Path, nargs="*", metavar="SHEET", help="as markers saved them")
    add(
        "--prefer", choices=["old", "new"], help="which of two conflicting marks counts"
    )

    add = on_graded("adjust", _adjust)
    add("students", nargs="*", metavar="STUDENT", help="named as in grades.csv")
    add("--everyone", action="store_true", help="in place of naming students")
    add("--deduct", type=_amount, metavar="N", help="points, or N%% of the maximum")
    add("--add", type=_amount, metavar="N", help="points, or N%% of the maximum")
    add(
        "--late",
        action="store_true",
        help="a late penalty (default: for all late work)",
    )
    add("--extension", action="store_true", help="waive any late penalty")
    add("--reason", default="", metavar="TEXT", help="which the student will see")
    add("--remove", action="store_true", help="all, or those that other options name")

    add = on_graded("export", _export)
    add("gradebook", type=Path, metavar="GRADEBOOK", help="as you downloaded it")
    add("--out", type=Path, required=True, metavar="FILE", help="the file to upload")
    add("--column", metavar="TITLE", help="to fill (default: the assignment's own)")
    add("--out-of", type=_positive, metavar="POINTS", help="scale to this maximum")
    add("--skip-unmarked", action="store_true", help="leave out unfinished totals")
    add("--overwrite", action="store_true", help="also grades changed in the gradebook")
    add(
        "--feedback", type=Path, metavar="ZIP", help="also write the feedback to upload"
    )
    return parser


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")


def _count(text: str) -> int:
    return math.ceil(_positive(text))


def _amount(text: str) -> tuple[float, bool]:
    """The number, and whether it is a percentage."""
    number = text.strip().removesuffix("%")
    return _positive(number.replace(",", ".")), number != text.strip()


def _release(arguments: argparse.Namespace) -> None:
    """Write the student zip, the grader and a Gradescope bundle."""
    earlier = Release.find(arguments.out)
    made = release(arguments.master, arguments.out, seed=arguments.seed)
    for question in made.questions:
        hidden = sum(check.hidden for check in question.checks)
        checks = f"{len(question.checks) - hidden} visible and {hidden} hidden checks"
        how = "marked by hand" if question.written else checks
        print(f"{question.name}: {question.points:g} points, {how}")
    print("The solution passes every check.")
    if earlier:
        seed = "is unchanged" if earlier.seed == made.seed else f"WAS {earlier.seed}"
        print(f"This replaces an earlier release. The seed {seed}.")
    print(f"Give to students:     {made.student_zip}")
    print(f"For Gradescope:       {made.gradescope_zip}")
    print(f"Keep private:         everything else in {made.folder}")


def _grade(arguments: argparse.Namespace) -> None:
    """Grade a class, and write grades, feedback, a summary and a marking sheet."""
    release = Release.load(arguments.release)
    seconds = arguments.cell_timeout or max(10, math.ceil(10 * release.slowest_step))
    Grading(
        release,
        arguments.submissions,
        arguments.out,
        limits=Limits(seconds, arguments.timeout or 60 * seconds, arguments.memory),
        roster_file=arguments.roster,
        only=arguments.student,
        keep_earlier=not arguments.replace,
        sandbox=not arguments.no_sandbox,
        drafts=arguments.drafts,
        jobs=arguments.jobs,
    ).run()
    standing = reports.update(arguments.out)
    for total in standing.totals:
        if notes := "; ".join(total.notes):
            _say(f"{total.student.key} ({total.student.status}): {notes}")
    _report(arguments.out, standing)


def _mark(arguments: argparse.Namespace) -> None:
    """Write a page for each marker, to open in a browser."""
    folder = arguments.graded
    standing = reports.update(folder)
    pages = marking.write(folder, standing, arguments.split, names=arguments.names)
    for line in standing.messages + pages:
        _say(line)
    print("Pages hold the model answers. Give each to its marker alone, and then run:")
    print(f"mlcourse merge {folder} SHEET ...")


def _merge(arguments: argparse.Namespace) -> None:
    """Add the marks in marks.csv and any other sheets to the grades and feedback."""
    folder = arguments.graded
    _report(folder, reports.update(folder, arguments.sheets, arguments.prefer))


def _adjust(arguments: argparse.Namespace) -> None:
    """Record a late penalty, an extension or another adjustment, or list them."""
    options = ("students", "everyone", "deduct", "add", "late", "extension", "reason")
    request = adjustments.Request(*(getattr(arguments, name) for name in options))
    action = request.remove if arguments.remove else request.record
    standing = reports.update(arguments.graded, adjust=action)
    for line in standing.messages + standing.adjustments.listing():
        _say(line)
    adjusted = [total for total in standing.totals if total.adjustments]
    for total in adjusted:
        if total.score is not None:
            change = f"{total.earned:g} becomes {total.score:g}"
            _say(f"  {total.student.key}: {change}{'' if total.final else ' so far'}")
    print(f"{len(adjusted)} student(s) have an adjustment.")


def _report(folder: Path, standing: reports.Standing) -> None:
    book = standing.book
    for message in standing.merged.receipts + standing.messages:
        _say(message)
    statuses = Counter(student.status for student in book.students)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    print(f"{book.assignment}: {counts}.")
    if not book.roster:
        print("Without --roster, students who handed in nothing are not listed.")
    if flagged := sum(bool(student.result.flags) for student in book.students):
        print(f"{flagged} flagged for using a ready answer.")
    if unmarked := sum(len(total.unmarked) for total in standing.totals):
        print(f"Not final: {unmarked} answer(s) to mark. Run: mlcourse mark {folder}")
    print(f"See {folder / reports.GRADES} and {folder / reports.SUMMARY}.")


def _export(arguments: argparse.Namespace) -> None:
    """Write the grades for Canvas, Moodle, Brightspace or Blackboard."""
    for line in export(
        arguments.graded,
        arguments.gradebook,
        arguments.out,
        column=arguments.column,
        out_of=arguments.out_of,
        skip_unmarked=arguments.skip_unmarked,
        overwrite=arguments.overwrite,
        feedback=arguments.feedback,
    ):
        _say(line)


def _say(line: str) -> None:
    print(printable(line))
