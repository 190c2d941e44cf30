import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.marked import filled, parsed
from tuner.objectives.source.relocating import LostLiteralError, Relocator

TOP = """\
#include <cmath>
#define RATE <<rate=0.99>> // for each step
const double T0 = <<T0=100>>, T1 = <<T1=1.0>>, BIAS = <<bias=-2.5>>;
const int SIZE = 100;
"""
ROUGH = """\
void rough(int r) {
    start();
    temp = <<Ta=50>>;
    walk(SIZE);
    temp = <<Tb=50>>;
    polish();
    if (r < <<low=30>>) {
        flip();
    } else if (r < <<high=60>>) {
        turn();
    }
    run(0.8, <<Tc=10>>, 0.01);
    run(0.2, <<Td=5>>, 0.01);
}
"""
FINE = """\
void fine() {
    prepare(first, second, third);
    temp = <<Te=50>>;
}
"""
CPP = TOP + ROUGH + FINE


def found(before, after, name="main.cpp"):
    """Return the lost literals' messages, and check that the others are where `after` has them."""
    (stored, literals), (present, wanted) = parsed(before, name), parsed(after, name)
    relocator = Relocator(stored, present, dict.fromkeys(literals.values(), ()))
    lost = {}
    for key, literal in literals.items():
        try:
            assert relocator.find(literal) == wanted.get(key), key
        except LostLiteralError as error:
            lost[key] = str(error)
    return lost


UNRELATED = {
    "lines above": "// new\nint other = 100;\ndouble twin = 0.99;\n" + CPP,
    "an equal value next to it": CPP.replace("const int", "const double X = -2.5;\nconst int"),
    "line ends": CPP.replace("\n", "\r\n"),
    "old line ends": CPP.replace("\n", "\r"),
    "layout": CPP.replace(" = ", "\n\t=").replace(") {", ")\n{").replace("100>>,", "1e2>>,"),
    "comments": CPP.replace(";\n", "; /* temp = 50; */\n"),
    "a function moved": TOP + FINE + ROUGH,
    "a function renamed": CPP.replace("void fine(", "int finer(int n"),
    "a namespace": CPP.replace("const double", "namespace solver {\nconst double") + "}\n",
    "neighbours changed": CPP.replace("0.8", "0.7").replace("SIZE = 100", "SIZE = 50"),
    "a name added": CPP.replace("const double T0", "constexpr double EXTRA = 100, T0"),
    "statements added": CPP.replace("flip();", "++count; flip();").replace("walk(", "log(); walk("),
    "braces removed": CPP.replace("{\n        flip();\n    }", "flip();"),
    "a like statement": CPP + "void other() { temp = 7; if (r < 5) stop(); }\n",
}


@pytest.mark.parametrize("edit", UNRELATED)
def test_an_unrelated_edit_loses_nothing(edit):
    assert found(CPP, UNRELATED[edit]) == {}


def changed(old, new):
    assert old in CPP
    return CPP.replace(old, new)


@pytest.mark.parametrize(
    ("after", "lost", "cause"),
    [
        (changed("<<T0=100>>", "120"), "T0", "is now 120, at line 3"),
        (changed("<<T0=100>>", "-100"), "T0", "is now -100"),
        (changed("<<bias=-2.5>>", "2.5"), "bias", "is now 2.5"),
        (changed("<<T0=100>>", "100 * SIZE"), "T0", "has changed"),
        (changed("T0 = <<T0=100>>, T1 = <<T1=1.0>>", "T1 = 100, T0 = 1.0"), "T0 T1", "is now"),
        (changed("const double", "const int"), "T0 T1 bias", "has changed"),
        (changed("#define RATE <<rate=0.99>>", "// #define RATE 0.99"), "rate", "gone"),
        (changed(FINE, f"#if 0\n{filled(FINE)}#endif\n"), "Te", "switched off"),
        (changed("temp = <<Te=50>>;", "if (false) { temp = 50; }"), "Te", "switched off"),
        (CPP + "void f() { const double T0 = 100; }", "T0", "line 3 or 23"),
        (changed("polish();", "polish(); if (r < 60) {}"), "low high", "no certain place"),
        (changed("temp = <<Ta=50>>;\n    walk(SIZE);", ""), "Ta Tb", "no certain place"),
        (changed("<<low=30>>", "60").replace("<<high=60>>", "30"), "low high", "no certain place"),
    ],
)
def test_a_literal_that_changed_or_is_in_doubt_is_lost(after, lost, cause):
    messages = found(CPP, after)
    assert sorted(messages) == sorted(lost.split())
    assert all(cause in message for message in messages.values())


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.py", "run(<<T=5>>, 'a')\n", '"""run(5, "a")"""\nrun(\n    <<T=5>>,\n    "a",\n)\n'),
        ("a.py", "t = float(get('T', '<<T=5>>'))\n", 'u = 5\nt = float(get("T", "<<T=5>>"))\n'),
        (
            "a.rs",
            "const P: S = S { t: <<T=5.>> };",
            "const P: S = S {\n u: 5.,\n t: <<T=5.0>>,\n};",
        ),
        ("a.go", "package a\nconst t = <<T=5>>\n", "package a\nconst (\n u = 5\n t = <<T=5>>\n)\n"),
        ("A.java", "class A { int t = <<T=5>>; }", "class A { int u = 5; final int t = <<T=5>>; }"),
        ("a.cs", "class A { int t = <<T=5>>; }", "using X;\nclass A { int u = 5, t = <<T=5>>; }"),
        ("a.c", "int f() { return x-<<T=5>>; }", "int g;\nint f() { return x - <<T=5>>; }"),
    ],
)
def test_other_languages(name, before, after):
    assert found(before, after, name) == {}


def edited(lines, kind, a, b):
    """A copy of a line is not the literal, so it loses its marks."""
    a, b = a % len(lines), b % len(lines)
    if kind == "delete":
        del lines[a : a + 1 + b % 3]
    elif kind == "comment":
        lines[a] = "// " + filled(lines[a])
    elif kind == "copy":
        lines[b:b] = map(filled, lines[a : a + 1 + b % 3])
    elif kind == "insert":
        lines.insert(a, f"int extra = {(50, 100, 30)[b % 3]};")
    elif kind == "renumber":
        lines[a] = re.sub(r"\b\d+\b", str(b + 200), filled(lines[a]))
    else:
        lines[a] = f"#if 0\n{filled(lines[a])}\n#endif"


KINDS = st.sampled_from(["delete", "comment", "copy", "insert", "renumber", "switch off"])


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(KINDS, st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=4))
def test_random_edits_never_lead_to_a_wrong_literal(edits):
    lines = CPP.splitlines()
    for edit in edits:
        edited(lines, *edit)
    after = "\n".join(lines) + "\n"
    (stored, literals), (present, wanted) = parsed(CPP), parsed(after)
    relocator = Relocator(stored, present, dict.fromkeys(literals.values(), ()))
    copied = any(kind == "copy" for kind, _, _ in edits)
    for key, literal in literals.items():
        # A copy whose original is gone is a line that has moved.
        if key in wanted or not copied:
            with suppress(LostLiteralError):
                assert relocator.find(literal) == wanted.get(key), key
