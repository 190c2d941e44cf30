"""The environment variables that a source reads, and their defaults, told from its text alone."""

import math
import re
from dataclasses import dataclass

_READ = r"(?:[gG]etenv(?:\(\)\.get\w*)?|LookupEnv|env::var(?:_os)?|environ(?:\.get)?)"
_NUMBER = r"-?(?:\d[\d_']*(?<!')\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# A number, perhaps quoted or with a type suffix, or a constant; but not the start of a formula.
_VALUE = (
    rf"""\s*(?:String::from\()?["']?({_NUMBER}|[A-Za-z_]\w*)(?:_?[fiu](?:\d+|size)|[fFLlUu]+)?"""
    r"""["']?(?=[ \t]*(?:[,;)}\n]|\.to_|\.into|$))"""
)
_FALLBACK = (
    r"(?:(?:unwrap_or|map_or|orElse)(?:_else)?\((?:\|\w*\|)?|\?[^:;]*(?:::[^:;]*)*:(?!:)"
    r"|\bor\b|\belse\b\s*\{?|(?:Err\(\w+\)|\b_)\s*=>|null\s*\?)"
)
_WHOLE = r"\b(?:ato[il]l?|sto(?:i|u?ll?)|int|long|parse(?:Int|Long)|Atoi|[iu](?:size|32|64))\b"
_REAL = r"\b(?:atof|sto[df]|strtod|float(?:64)?|double|[pP]arse(?:Double|Float)|f32|f64)\b"
_NEARBY = 240  # characters between a read and its default, or between a helper's name and its read


@dataclass(frozen=True)
class Variable:
    """An environment variable that a source reads. `whole` means that it is an integer."""

    name: str
    default: float | None
    whole: bool = False


def read_variables(source: str, comment: str) -> list[Variable]:
    """Return the variables that `source` reads. `comment` starts a comment in its language."""
    code = without_comments(source, comment)
    helpers = _helpers(code)
    readers = "|".join([_READ, *helpers])
    quoted = rf"""(?P<reader>{readers})!?(?:(?:::)?<[\w ]+>)?\s*[(\[]\s*["'](?P<name>\w+)["']"""
    reads = list(re.finditer(rf"\b{quoted}", code))
    for macro, body in helpers.items():
        if re.search(r"#\w+\s*\)|stringify!", body):
            reads += re.finditer(rf"(?<!define )\b(?P<reader>{macro})!?\((?P<name>\w+)", code)
    reads.sort(key=lambda read: read.start())

    found: dict[str, Variable] = {}
    for index, read in enumerate(reads):
        name = read["name"]
        if name[0].isdigit() or (name in found and found[name].default is not None):
            continue
        others = (other.start() for other in reads[index:] if other["name"] != name)
        after = code[read.end() : min(next(others, len(code)), read.end() + _NEARBY)]
        literal, used = _default(after, code)
        before = re.split(r"[\n;]|,\s", code[max(read.start() - _NEARBY, 0) : read.start()])[-1]
        statement = before + read[0] + after[:used] + re.split(r"[\n;]|,\s", after[used:])[0]
        whole = _is_whole(literal, statement, helpers.get(read["reader"], ""))
        found[name] = Variable(name, _number(literal), whole)
    return list(found.values())


def constants(code: str) -> dict[str, float]:
    """Return each name that is given a plain number, with the first that it gets."""
    given = r"\b(\w+)\s*(?::\s*\w+\s*)?:?=\s*\.?\d|#define\s+(\w+)"
    names = dict.fromkeys(assigned or macro for assigned, macro in re.findall(given, code))
    return {name: value for name in names if (value := _number(_initial(name, code))) is not None}


def without_comments(source: str, comment: str) -> str:
    block = r"|/\*[\s\S]*?\*/" if comment == "//" else ""
    return re.sub(rf'("(?:\\.|[^"\\\n])*")|{comment}.*{block}', lambda m: m[1] or "", source)


def _helpers(code: str) -> dict[str, str]:
    """Return the text of each function or macro that reads a variable named by its caller."""
    helpers = {}
    for read in re.finditer(rf"\b{_READ}\s*[(\[]\s*(?:stringify!\(\$|[&#])?([A-Za-z_]\w*)", code):
        lead = code[max(read.start() - _NEARBY, 0) : read.start()]
        plain = rf"\b(?!if\b)(\w+)\s*(?:<[^()]*>|=\s*\[.?\])?\s*\([^()]*\b{read[1]}\b"
        closure = rf"(\w+)\s*=\s*(?:lambda |\||func\(){read[1]}\b"
        if head := re.search(rf"macro_rules!\s*(\w+)|{closure}|{plain}", lead):
            line = lead.rfind("\n", 0, head.start()) + 1
            name = head[1] or head[2] or head[3]
            helpers[name] = lead[line:] + code[read.start() : read.end() + 20].split("\n")[0]
    return helpers


def _default(after: str, code: str) -> tuple[str | None, int]:
    """Return the default's text, and how much of what follows the read belongs to it."""
    # An argument; an expression's other branch; or the variable that the read overwrites.
    statements = "".join(re.findall(r"[^;\n]*(?:;?\n\s*[.?:]|[;\n]|$)", after)[:6])
    candidates = [
        re.match(rf"\s*,{_VALUE}", after),
        re.search(_FALLBACK + _VALUE, statements),
        re.search(r"(\w+)(?:, _)?\s*=\s*[\w:.]*(?:to[fdil]|[pP]arse|float|int)\w*\b.*", statements),
    ]
    if candidates[0]:
        candidates = candidates[:1]
    for match in sorted(filter(None, candidates), key=lambda match: match.start()):
        if literal := match[1] if re.fullmatch(_NUMBER, match[1]) else _initial(match[1], code):
            return literal, match.end()
    return None, 0


def _initial(name: str, code: str) -> str | None:
    assigned = rf"(?:define\s+{name}\s|\b{name}\s*(?::\s*\w+\s*)?:?=){_VALUE}"
    return next((v for v in re.findall(assigned, code) if re.fullmatch(_NUMBER, v)), None)


def _number(literal: str | None) -> float | None:
    value = float(re.sub("[_']", "", literal)) if literal else math.nan
    return value if math.isfinite(value) else None


def _is_whole(literal: str | None, statement: str, helper: str) -> bool:
    """When in doubt a whole default stays whole: every parser takes 3, but not all take 3.5."""
    if literal is None or (_number(literal) or 0) % 1:
        return False
    if re.search(_WHOLE, statement):
        return True
    if re.search(_REAL, statement) or re.search(r"[.eE]", literal):
        return False
    return "<" in helper.split("(")[0] or not re.search(_REAL, helper)
