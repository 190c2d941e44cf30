"""What only looks like a temperature or a mix, and what hides one."""

import pytest

from tuner.objectives.source.finding import read_source

HEAD = """mt19937 rng(5);
double uni() { return rng() / 4294967296.0; }
double now() { return (double)clock() / CLOCKS_PER_SEC; }
"""
ACCEPT = "if (uni() < exp(f() / T)) g();"


@pytest.fixture
def constants(tmp_path):
    def constants(code, name="a.cpp"):
        (tmp_path / name).write_text(HEAD + code if name == "a.cpp" else code)
        return read_source(tmp_path, name).constants

    return constants


def tuned(constants):
    return " ".join(f"{c.literal.text}:{c.role}" for c in constants if c.tuned)


def loop(body, before=""):
    return f"{before}\nint main() {{ for (int i = 0; i < 900; i++) {{ {body} }} }}"


@pytest.mark.parametrize(
    "code",
    [
        "const int MAX_T = 900, MIN_T = 1; int main() { return f() > MAX_T || f() < MIN_T; }",
        "int main() { int t_start = 9, t_end = 2; return f() > t_start || f() < t_end; }",
        "double MAX_TEMP = 900, MIN_TEMP = 0; int main() { g(clamp(f(), MIN_TEMP, MAX_TEMP)); }",
        "const int START_TEMP = 90; int a[START_TEMP + 1]; int main() { g(2 * START_TEMP); }",
        loop(f"double T = 0; {ACCEPT}"),
    ],
)
def test_what_is_no_temperature(constants, code):
    assert tuned(constants(code)) == ""


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("", "double T = 80.0 * pow(size() / 30.0, 2.5) * (1 - i / 900.0);", "80.0:T0"),
        (
            "double draw(int a, int b) { return a + (b - a) * uni(); }",
            "double T = pow(10, rng.draw(2, 4));",
            "",
        ),
        (
            "double a = 80, b = 2, CUT = 0.3;",
            "double progress = now() / 2 * (1 + CUT) - CUT, T = a + (b - a) * progress;",
            "80:T0 2:T1",
        ),
        (
            "double start_temp = 80, end_temp = 2;",
            "double T = start_temp + (end_temp - start_temp) * library::share();",
            "80:T0 2:T1",
        ),
        ("", "double T = 80 * (1 - i / 900.0); if (T < 0.1) polish();", "80:T0"),
        ("", "int v = f(); if (h()) v = 0; double T = v * 0.5 * (1 - i / 900.0);", "0.5:T0"),
    ],
)
def test_only_the_ends_of_a_schedule_are_tuned(constants, before, body, expected):
    assert tuned(constants(loop(body + ACCEPT, before))) == expected


def test_a_count_that_moves_in_batches_is_the_progress(constants):
    body = f"n += 8; double T = 80 * pow(0.01, n / 900.0); {ACCEPT}"
    code = f"int main() {{ int n = 0; while (n < 900) {{ {body} }} }}"
    assert tuned(constants(code)) == "80:T0 0.01:T1"


@pytest.mark.parametrize(
    "delta", ["int d = 0; if (h()) d++;", "int x = 0; if (h()) x += 1;", "double x = -1;"]
)
def test_any_delta(constants, delta):
    rule = f"if (uni() < exp({delta.split()[1]} / (a + (b - a) * i / 900))) g();"
    assert tuned(constants(loop(delta + rule, "double a = 80, b = 2;"))) == "80:T0 2:T1"


@pytest.mark.parametrize(
    ("before", "moves"),
    [
        ("", "int x = rng() % 30; if (x < 29) swap(a[x], a[x + 1]);"),
        ("void go(int k) { h(a[k]); }", "int x = rng() % 8; if (x < 4) turn(); go(x);"),
        ("", "int x = rng() % 30; if (x + 1 < 30) right();"),
        ("", "double best = 0.1; while (h()) { double v = uni(); if (v > best) best = v; }"),
        ("", "int w = h() ? 20 : 5; if (rng() % total() < w) pick();"),
        ("bool simulate() { return uni() < 0.15; }", "simulate();"),
    ],
)
def test_what_is_no_mix(constants, before, moves):
    assert tuned(constants(loop(f"double T = 3; {moves} {ACCEPT}", before))) == "3:T0"


def test_a_range_of_a_match_never_ends_below_its_start(constants):
    code = (
        "fn main() { loop { match rng.gen_range(0..10) { 0 | 1 => a(), 2..=6 => b(), _ => c() } } }"
    )
    assert tuned(constants(code, "a.rs")) == ""


@pytest.mark.parametrize(
    ("before", "body", "twins"),
    [
        (
            "void undo(int k) { if (k < 30) b(); }",
            "int r = rng() % 99; if (r < 30) a(); undo(r);",
            30,
        ),
        ("", "int r = rng() % 99; if (r <= 29) a(); if (h()) { if (r < 30) b(); }", 30),
        ("double T = 30;", f"T -= 30.0 / 900; {ACCEPT}", 30.0),
        ("", f"double p = i / 900.0, T = 80 + (x - 80) * p; {ACCEPT}", 80),
    ],
)
def test_numbers_that_change_together(constants, before, body, twins):
    (found,) = (c for c in constants(loop(body, before)) if c.tuned)
    assert [(twin.text, twin.kind) for twin in found.twins] == [(str(twins), found.literal.kind)]


def test_a_generator_that_is_written_in_place(constants):
    body = "s = s * 1664525u + 1013904223u; int r = (s >> 4) % 100; if (r < 30) a();"
    assert tuned(constants(loop(body, "unsigned s = 1;"))) == "30:mix"


def test_odds_keep_their_name_when_they_are_made_small(constants):
    def odds(first):
        code = loop(f"if (rng() % {first} == 0) a(); if (rng() % 9 == 0) b();")
        return [(c.name, c.value) for c in constants(code)]

    assert odds(20) == [("main_one_in_1", 20), ("main_one_in_2", 9)]
    assert odds(3) == [("main_one_in_1", 3), ("main_one_in_2", 9)]


def test_variables_that_count_the_moves_are_not_tuned(constants):
    code = """from os import getenv
rounds, width = int(getenv("R", 900)), int(getenv("W", 5))
most, cores = int(getenv("maxIter", 7)), int(getenv("WORKERS", 2))
for i in range(2 * rounds):
    keep(random() < exp(f(range(width)) / 3.0))"""
    assert tuned(constants(code, "a.py")) == "5: 3.0:T0"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            "def go(a=7, b=3):\n for i in range(9):\n  t = a + (b - a) * i / 9\n"
            "  keep(random() < exp(f() / t))\ngo(80, b=2)",
            "80:T0 2:T1",
        ),
        ("for x in np.geomspace(80, 2, 900): keep(random() < exp(f() / x))", "80:T0 2:T1"),
        (
            "xs = np.linspace(80, 2, 900)\nfor i in range(900): keep(random() < exp(f() / xs[i]))",
            "80:T0 2:T1",
        ),
        ("T0, T1, cooling = 80, 2, 0.9\nprint(log(T0) - T1**2 + cooling)", "80:T0 2:T1 0.9:rate"),
    ],
)
def test_schedules_in_python(constants, code, expected):
    assert tuned(constants(code, "a.py")) == expected


@pytest.mark.parametrize(
    ("update", "expected"),
    [("T -= first / 900;", "50:T0"), ("T *= pow(0.01, 1.0 / 900);", "50:T0 0.01:rate")],
)
def test_the_number_of_steps_is_no_part_of_a_rate(constants, update, expected):
    assert tuned(constants(loop(ACCEPT + update, "double first = 50, T = first;"))) == expected


def test_a_tuple_that_is_made_from_itself(constants):
    code = """fn main() { let mut n = (0, 0);
    loop { n = (n.0 + 1, n.1); keep(n.1 < 5 && random() < (f() / 3.0).exp()); } }"""
    assert tuned(constants(code, "a.rs")) == "3.0:T0"
