"""Partition files: the block of each vertex, from 0, one to a line."""

from pathlib import Path

from solvers.common.errors import file_error
from solvers.common.files import read_text
from solvers.partition.graph import Integers
from solvers.partition.instance import Instance
from solvers.partition.rows import content_lines, parse_rows


def read_solution(path: Path, instance: Instance) -> Integers:
    blocks = parse_rows(path, content_lines(read_text(path)), "a block number").values
    if len(blocks) != instance.graph.size:
        cause = f"{len(blocks):,} block numbers for a graph of {instance.graph.size:,} vertices"
        raise file_error(path, None, cause)
    return blocks


def format_solution(instance: Instance, solution: Integers) -> str:
    return "".join(f"{block}\n" for block in solution.tolist())
