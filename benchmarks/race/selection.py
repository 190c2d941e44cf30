"""The options that choose beds and their results, for `run.py` and `table.py` alike."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.race import beds
from benchmarks.race.bed import Bed
from benchmarks.race.records import RESULTS, STUDY_RESULTS, Records
from benchmarks.race.study_bed import PAIRS, StudyBed
from solvers.common.errors import InputError

_SETS = {
    "far": beds.FAR,
    "near": beds.NEAR,
    "development": [name for name in beds.BEDS if not beds.confirms(name)],
    "confirmation": [name for name in beds.BEDS if beds.confirms(name)],
}


class Selected(NamedTuple):
    bed: Bed
    records: Records
    confirms: bool  # Whether it is in the half that is run only to confirm.


def parser_with_beds(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add, names = parser.add_argument, [*_SETS, *beds.BEDS]
    add("--beds", nargs="+", choices=names, help="by default all, or none if studies are given")
    folders = {"nargs": "+", "action": "extend", "type": Path, "default": [], "metavar": "FOLDER"}
    add("--study", **folders, help="prepared studies, as development beds")
    add("--confirmation-study", **folders, help="prepared studies, as confirmation beds")
    add("--pairs", type=int, default=PAIRS, help="how many judge each answer in a study")
    add("--results", type=Path, default=RESULTS, help="the folder of the other beds' results")
    add("--study-results", type=Path, default=STUDY_RESULTS, help="by default %(default)s")
    return parser


def selected(options: argparse.Namespace) -> list[Selected]:
    """Load the beds that the options name, or exit with the reason why one cannot be used."""
    if options.pairs < 2:
        sys.exit("--pairs: it must be at least 2")
    try:
        found = list(_selected(options))
    except InputError as error:
        sys.exit(str(error))
    names = [each.bed.name for each in found]
    if twice := {name for name in names if names.count(name) > 1}:
        sys.exit(f"{', '.join(twice)}: each study's folder needs a name of its own")
    return found


def _selected(options: argparse.Namespace) -> Iterator[Selected]:
    wanted = options.beds or ([] if options.study or options.confirmation_study else beds.BEDS)
    for name in dict.fromkeys(name for word in wanted for name in _SETS.get(word, [word])):
        yield Selected(beds.load(name), Records(options.results), beds.confirms(name))
    for folders, confirms in ((options.study, False), (options.confirmation_study, True)):
        for folder in folders:
            yield Selected(
                StudyBed(folder, options.pairs), Records(options.study_results), confirms
            )
