"""The code that runs at each step of the search."""

from collections.abc import Collection

from tuner.objectives.source.syntax.nodes import Function, Node
from tuner.objectives.source.syntax.program import Program


def search_loops(program: Program, beats: Collection[Node]) -> tuple[set[Node], set[Function]]:
    """Return the loops that hold a beat or call one, and the functions that those loops call."""
    loops: set[Node] = set()
    due, seen = list(beats), set(beats)
    while due:
        node = due.pop()
        loops.update(node.loops())
        calls = node.function.calls if node.function and not node.loops() else []
        due += [call for call in calls if call not in seen]
        seen.update(calls)
    functions: set[Function] = set()
    due = list(loops)
    while due:
        for node in due.pop().walk():
            reached = node.callees or (
                program.functions.get(node.text, []) if node.variable else []
            )
            due += [each.node for each in reached if each not in functions]
            functions.update(reached)
    return loops, functions
