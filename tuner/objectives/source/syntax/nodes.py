"""The language-neutral tree, with its variables and functions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

COMPARISONS = ("<", "<=", ">", ">=")


class Op(Enum):
    """What a node is. The comments give its `text`, and then its `args`."""

    NUMBER = auto()  # the literal, or true or false
    STRING = auto()  # without its quotation marks
    NAME = auto()  # the last part of the name
    DECLARE = auto()  # the name; the sizes of an array
    FIELD = auto()  # the name; the object
    INDEX = auto()  # ; the array and the index
    CALL = auto()  # the last part of the name; the arguments
    KEYWORD = auto()  # the name of an argument or a field; its value
    BINARY = auto()  # the operator; both sides
    NEGATE = auto()
    CAST = auto()
    LIST = auto()
    RANGE = auto()  # "..", "..=", or "pattern" in a case; the ends
    CHOICE = auto()  # ; the condition and the branches
    BLOCK = auto()  # ; the statements, of which the last may give its value
    ASSIGN = auto()  # the operator, or "in" for a loop's variable; the target and the value
    RETURN = auto()
    LOOP = auto()  # ; the header and, last, the body
    FUNCTION = auto()  # the name; a list of parameters, and the body
    CLASS = auto()  # the name; the members
    OTHER = auto()


@dataclass(eq=False, slots=True)
class Node:
    """An expression or a statement.

    Attributes
    ----------
    start, end
        Offsets into its file's data.
    detail
        The type of a declaration or a cast, or the whole path of a name or a call.
    receiver
        The object whose method is called.
    function
        The function that it stands in.
    callees
        The program's own functions that a call may reach.
    defines
        The field or the constant that each argument of a call sets, where no function is called.
    origins
        What `flow.origins` has found for it.
    """

    op: Op
    text: str
    args: list["Node"]
    file: str
    start: int
    end: int
    detail: str = ""
    receiver: "Node | None" = None
    parent: "Node | None" = None
    variable: "Variable | None" = None
    function: "Function | None" = None
    callees: "list[Function]" = field(default_factory=list)
    defines: "dict[Node, Variable]" = field(default_factory=dict)
    origins: dict[Any, Any] = field(default_factory=dict)

    @property
    def children(self) -> list["Node"]:
        return [self.receiver, *self.args] if self.receiver else self.args

    def is_binary(self, *operators: str) -> bool:
        return self.op is Op.BINARY and self.text in operators

    def walk(self) -> Iterator["Node"]:
        """Yield it and all below it."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)

    def ancestors(self) -> Iterator["Node"]:
        """Yield what it stands in, as far as its function."""
        node = self.parent
        while node and node.op is not Op.FUNCTION:
            yield node
            node = node.parent

    def loops(self) -> list["Node"]:
        """Return the loops that it stands in, innermost first."""
        return [node for node in self.ancestors() if node.op is Op.LOOP]

    def holds(self, other: "Node") -> bool:
        return self.file == other.file and self.start <= other.start and other.end <= self.end


class Definition(NamedTuple):
    """A variable gets a value at `place`, which is an assignment or a call.

    `operator` is "=", "in", "++", or one such as "*=".
    """

    value: Node
    place: Node
    operator: str = "="


@dataclass(eq=False)
class Variable:
    """A local variable or a parameter; or all the globals and fields that have one name."""

    name: str
    type: str = ""
    parameter_of: "Function | None" = None
    definitions: list[Definition] = field(default_factory=list)
    uses: list[Node] = field(default_factory=list)

    def __repr__(self) -> str:
        return self.name


@dataclass(eq=False)
class Function:
    """A function, a method, a closure or a macro. `owner` is the name of its class."""

    name: str
    node: Node
    owner: str = ""
    parameters: list[Variable] = field(default_factory=list)
    required: int = 0
    results: list[Node] = field(default_factory=list)
    calls: list[Node] = field(default_factory=list)
    is_reachable: bool = True

    @cached_property
    def nodes(self) -> list[Node]:
        return list(self.node.walk())

    @cached_property
    def has_a_loop(self) -> bool:
        return any(node.op is Op.LOOP for node in self.nodes)

    def __repr__(self) -> str:
        return self.name
