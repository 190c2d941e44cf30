"""Looking for the usual bugs in a problem's moves; see docs/python-problems.md."""

from contextlib import suppress
from dataclasses import replace

from solvers.checks.audit import audit
from solvers.checks.isolation import isolated
from solvers.checks.job import FAULT, LINE, WARNING, Job, Note, Watch
from solvers.checks.measures import measure
from solvers.compile.cache import cache_folder
from solvers.compile.fingerprint import fingerprint
from solvers.problems.problem import Problem

__all__ = ["FAULT", "LINE", "WARNING", "Job", "Note", "full_check", "short_check"]


def full_check(problem: Problem, job: Job) -> list[Note]:
    """Audit a bounds-checked build, then measure the moves that passed on the ordinary one."""
    notes = isolated(audit, problem, job, strict=True)
    blamed = [note.moves for note in notes if note.kind == FAULT]
    sound = tuple(move for move in job.moves if not any(move in moves for moves in blamed))
    if sound and all(blamed):  # A fault that names no move is the whole problem's.
        notes += isolated(measure, problem, replace(job, moves=sound), strict=False)
    return notes


def short_check(problem: Problem, job: Job, instances_digest: str = "") -> list[Note]:
    """A brief audit of the first instance. A clean pass of the same code and job is remembered."""
    job = replace(job, instances=job.instances[:1], thorough=False)
    if problem.project is None:  # A built-in needs no second build to stand guard.
        return list(audit(problem, job, Watch()))
    options = {name: job.params.get(name) for name in problem.options}
    key = fingerprint(problem.fingerprint(), instances_digest, job.moves, job.seed, options)
    passed = cache_folder() / f"{key}.passed"
    if passed.exists():
        return []
    notes = isolated(audit, problem, job, strict=True)
    if all(note.kind == LINE for note in notes):
        with suppress(OSError):
            passed.touch()
    return notes
