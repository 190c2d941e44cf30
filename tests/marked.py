"""Sources in which `<<name=literal>>` marks a parameter, and `<<name_twin=literal>>` its twin."""

import json
import re
from contextlib import closing
from pathlib import PurePath

from tests.simulated import Simulated, noise_only, simulate
from tuner.core.sources import Kind, Literal, TunedSource
from tuner.jobs.answer import SOURCE
from tuner.objectives.source.files import Language, SourceFile, language_of
from tuner.objectives.source.literals import value_of
from tuner.storage.folder import read_store

MARK = re.compile(r"<<(\w+)=([^>]*)>>")


def filled(text, **texts):
    """Return the source, with other texts in the place of some of its literals."""
    return MARK.sub(lambda mark: texts.get(mark[1], mark[2]), text)


def parsed(text, name="main.cpp", encoding="utf-8"):
    """Return the file and its literals. A whole number is real if its name starts with T."""
    utf_16 = encoding if encoding.startswith("utf-16") else None
    encoding = "utf-8" if utf_16 else encoding
    literals = {}
    for mark in MARK.finditer(text):
        before = filled(text[: mark.start()]).encode(encoding)
        kind = {bool: Kind.BOOL, int: Kind.INT, float: Kind.REAL}[type(value_of(mark[2]))]
        kind = Kind.REAL if mark[1].startswith("T") else kind
        span = (len(before), len(before) + len(mark[2]))
        literals[mark[1]] = Literal(name, *span, len((before + b".").splitlines()), mark[2], kind)
    language = language_of(PurePath(name)) or Language.CPP
    return SourceFile(name, language, filled(text).encode(encoding), utf_16), literals


def make_study(home, sources, encoding="utf-8", solver=None, params=(), **options):
    """Write the sources, run a simulated study of their literals, and return its folder."""
    texts, literals = {}, {}
    for name, text in sources.items():
        file, own = parsed(text, name, encoding)
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(file.saved)
        texts[name] = file.data.decode("latin-1")
        literals |= own
    twins = {name: name.removesuffix("_twin") for name in literals if name.endswith("_twin")}
    entries = {n: _entry(each) for n, each in literals.items() if n not in twins} | dict(params)
    folder = home / "reports" / "main"
    options.setdefault("runs", 1)
    simulate(solver or Simulated(noise_only, count=1), entries, out=folder, **options)
    main = next(iter(sources))
    with closing(read_store(folder)) as store:
        source = TunedSource(str(home), "study.toml", texts, literals, twins, main, str(folder))
        store.set(SOURCE, source)
    return folder


def _entry(literal):
    entry = {"default": value_of(literal.text)}
    if literal.kind is Kind.BOOL:
        return entry | {"choices": [True, False]}
    return entry | {"type": literal.kind.value}


def edit_best(folder, **content):
    best = json.loads((folder / "best.json").read_text())
    for key, value in content.items():
        best[key] = best[key] | value if isinstance(value, dict) else value
    (folder / "best.json").write_text(json.dumps(best))
    return folder


def improved(folder, **params):
    return edit_best(folder, params=params, verdict="improved", reason="better")
