import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.marked import filled, parsed
from tuner.objectives.source.literals import spelt, suffix_of, value_of
from tuner.objectives.source.rewriting import edit_in

# By file: a statement, and its language's spellings of real and of whole numbers.
SPELLINGS = {
    "a.cpp": (
        "auto x = {};",
        "1. .5 2.5f 1e3 1E-3L 1'000.5 -2.0 200",
        "7 1'000 5ULL 0xFF 017 0b11",
    ),
    "a.c": ("double x = {};", "1.f 3e+2 .5F 200 7L", "7 9u 0x1eL -3"),
    "a.rs": (
        "fn f() {{ let x = {}; }}",
        "1. 2f64 1e3_f32 1_000.0",
        "7 1_000u64 0xff_i32 0o17 3usize",
    ),
    "a.py": ("x = {}", "1. .5 1e3 1_0.5 200 1e1_0", "7 1_000 0xE 0o17 00"),
    "A.java": ("class A {{ double x = {}; }}", "1d 2.5F 1e3 1_0.5 200", "7 5L 0x1F 017 1_000"),
    "a.cs": ("class A {{ object x = {}; }}", "1d 2.5f 1e3 3m 200", "7 5UL 0x1F 1_000"),
    "a.go": ("package a\nvar x = {}\n", "1. .5 1e3 1_0.5 200", "7 0x1F 0o17 1_000"),
}


@pytest.mark.parametrize("name", SPELLINGS)
@settings(max_examples=10, derandomize=True, deadline=None)
@given(real=st.floats(-1e30, 1e30), whole=st.integers(0, 2**31))
def test_a_new_value_reads_back_exactly_and_parses(name, real, whole):
    statement, reals, wholes = SPELLINGS[name]
    for key, texts, value in (("T", reals, real), ("k", wholes, whole)):
        for text in texts.split():
            file, literals = parsed(statement.format(f"<<{key}={text}>>"), name)
            edit = edit_in(file, literals[key], value)
            assert value_of(edit.text) == value
            assert not file.edited([edit]).root.has_error, edit.text
            if type(value_of(text)) is type(value):
                assert suffix_of(edit.text) == suffix_of(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1'000'000", 10**6),
        ("0x1f", 31),
        ("0x1e5", 485),
        ("017", 15),
        ("0b101u8", 5),
        ("1f64", 1.0),
        ("- 2.5e-1f", -0.25),
        ("+3", 3),
        ("1900ms", 1900),
        ("True", True),
        ("1e999", None),
        ("2j", None),
        ("x1", None),
    ],
)
def test_values(text, value):
    assert (value_of(text), type(value_of(text))) == (value, type(value))


@pytest.mark.parametrize(
    ("mark", "value", "text"),
    [
        ("T=5e4", 50000, "5e4"),
        ("T=5e4", 1250, "1.25e3"),
        ("T=200", 300, "300.0"),
        ("T=0.5f", 1e-7, "1e-7f"),
        ("T=0xE0", 2.5, "2.5"),
        ("T=5u32", 2.5, "2.5"),
        ("T=10LL", 2.5, "2.5"),
        ("k=10usize", 12.0, "12usize"),
        ("k=2.0f", 3, "3.0f"),
        ("k=0x1E", 12, "12"),
        ("b=True", False, "False"),
        ("b=false", 1, "true"),
    ],
)
def test_spelling(mark, value, text):
    (literal,) = parsed(f"<<{mark}>>")[1].values()
    assert spelt(literal, value) == text


@pytest.mark.parametrize(
    ("name", "code", "value", "text"),
    [
        ("a.cpp", "int y = x-<<T=5.0>>;", -3, "(-3.0)"),
        ("a.cpp", "int y = x * <<T=5.0>>;", -3, "-3.0"),
        ("a.py", "y = <<T=5.0>> ** 2", -3, "(-3.0)"),
        ("a.rs", "fn f() { <<T=5.0f64>>.powi(2); }", -3, "(-3.0f64)"),
        ("A.java", "class A { float a = 1, t = <<T=200>>; }", 2.5, "2.5f"),
        ("A.java", "class A { float[] t = {1, <<T=200>>}; }", 2.5, "2.5f"),
        ("A.java", "class A { float t = <<T=200>> * n; }", 2.5, "2.5f"),
        ("A.java", "class A { float t; void f() { t = <<T=200>>; } }", 2.5, "2.5f"),
        ("A.java", "class A { void f(int n, float t) { f(1, <<T=200>>); } }", 2.5, "2.5f"),
        ("A.java", "class A { double t = <<T=200>>; }", 2.5, "2.5"),
        ("a.cs", "class A { const float t = <<T=200>>; }", 2.5, "2.5f"),
        ("a.cs", "class A { void f(float t) { f(<<T=200>>); } }", 2.5, "2.5f"),
    ],
)
def test_the_code_around_a_value_keeps_its_meaning(name, code, value, text):
    file, literals = parsed(code, name)
    edited = file.edited([edit_in(file, literals["T"], value)])
    assert edited.data.decode() == filled(code, T=text)
