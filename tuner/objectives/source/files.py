"""Source files, and their syntax trees."""

import codecs
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path, PurePath

from tree_sitter import Language as Grammar
from tree_sitter import Node, Parser, Tree

from solvers.common.errors import file_error

MAX_SOURCE_BYTES = 4 << 20  # AtCoder accepts 512 KiB.
_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Language(StrEnum):
    """The values end the names of tree-sitter's packages."""

    CPP = "cpp"
    C = "c"
    RUST = "rust"
    PYTHON = "python"
    JAVA = "java"
    CSHARP = "c_sharp"
    GO = "go"


SUFFIXES = {
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".c++"), Language.CPP),
    ".c": Language.C,
    ".rs": Language.RUST,
    ".py": Language.PYTHON,
    ".java": Language.JAVA,
    ".cs": Language.CSHARP,
    ".go": Language.GO,
}


def language_of(path: PurePath) -> Language | None:
    """Return the language of a file that can hold a whole program. A header has none."""
    return SUFFIXES.get(path.suffix.lower())


@dataclass(frozen=True)
class Edit:
    """The bytes of a file's `data` from `start` to `end` become `text`."""

    file: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class SourceFile:
    """One file of a solver.

    Attributes
    ----------
    name
        Relative to the study's folder, with forward slashes.
    data
        Its bytes, in any encoding that extends ASCII. A UTF-16 file is held as UTF-8.
    utf_16
        The codec of a UTF-16 file, as Visual Studio may save it.
    """

    name: str
    language: Language
    data: bytes
    utf_16: str | None = None

    @classmethod
    def read(cls, home: Path, name: str, language: Language) -> "SourceFile":
        path = home / name
        try:
            if path.stat().st_size > MAX_SOURCE_BYTES:
                raise file_error(path, None, "a source file may have at most 4 MiB")
            data = path.read_bytes()
            codec = _UTF_16.get(data[:2])
            return cls(name, language, data.decode(codec).encode() if codec else data, codec)
        except OSError as error:
            raise file_error(path, None, error.strerror or str(error)) from None
        except UnicodeError:
            raise file_error(path, None, "it begins as UTF-16 text, but is not") from None

    @property
    def saved(self) -> bytes:
        """Its bytes as they are on the disk."""
        return self.data.decode().encode(self.utf_16) if self.utf_16 else self.data

    @property
    def root(self) -> Node:
        """The root of its syntax tree. A node's offsets are those of `data`."""
        return parse(self.data, self.language).root_node

    def edited(self, edits: Iterable[Edit]) -> "SourceFile":
        """Return the file after those of the edits that are its own. They must not overlap."""
        parts, done = [], 0
        for edit in sorted((e for e in edits if e.file == self.name), key=lambda e: e.start):
            parts += [self.data[done : edit.start], edit.text.encode()]
            done = edit.end
        return replace(self, data=b"".join([*parts, self.data[done:]]))


@lru_cache(256)
def parse(data: bytes, language: Language) -> Tree:
    """Parse a text. Each byte that is not UTF-8 is read as `_`, so offsets stay as they are."""
    text = data.decode(errors="surrogateescape")
    return _parser(language).parse(text.translate(_NOT_UTF_8).encode())


_NOT_UTF_8 = dict.fromkeys(range(0xDC80, 0xDD00), "_")


@cache
def _parser(language: Language) -> Parser:
    return Parser(Grammar(import_module(f"tree_sitter_{language}").language()))


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def descendants(node: Node) -> Iterator[Node]:
    """Yield a node and all below it, in the order of the text."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.children)
