"""Small sources, one for each pattern. A test lists every literal that has a role."""

import random
from pathlib import Path

import pytest

from solvers.common.errors import InputError
from tuner.objectives.source.finding import read_source

CPP = """#include <bits/stdc++.h>
using namespace std;
mt19937 rng(5);
double uni() { return rng() / 4294967296.0; }
double now() { return (double)clock() / CLOCKS_PER_SEC; }
"""


@pytest.fixture
def read(tmp_path):
    def read(code, name="a.cpp", build=(), **others):
        for file, text in {name: code, **others}.items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_source(tmp_path, name, build)

    return read


def roles(reading):
    return " ".join(f"{c.literal.text}:{c.role}" for c in reading.constants if c.role)


def tuned(reading):
    return [c.literal.text for c in reading.constants if c.tuned]


def keys(reading, *names):
    return [tuple(c.keys.get(name) for name in names) for c in reading.constants if c.tuned]


def annealer(before, temperature, accept="uni() < exp(d / T)"):
    return f"""{CPP}{before}
    int main() {{
        int score = 0;
        for (int it = 0; it < 1000; it++) {{
            double p = it / 1000.0, T = {temperature};
            int d = change(it);
            if ({accept}) score += d;
        }}
    }}"""


@pytest.mark.parametrize(
    ("before", "temperature", "expected", "cooling"),
    [
        ("#define A 80.0\n#define B 2.0", "A + (B - A) * p", "80.0:T0 2.0:T1", "linear"),
        ("constexpr double a = 80, b = 2;", "a * pow(b / a, p)", "80:T0 2:T1", "exponential"),
        ("double a{80}, b{2};", "pow(a, 1 - p) * pow(b, p)", "80:T0 2:T1", "exponential"),
        (
            "double a = 80, b = 2;",
            "exp(log(a) * (1 - p) + log(b) * p)",
            "80:T0 2:T1",
            "exponential",
        ),
        ("double a = 80, b = 0;", "a * (1.0 - p) + b * p", "80:T0 0:T1", "linear"),
        ("double a = 80, b = 1;", "b + (a - b) * (1 - min(1.0, p))", "80:T0 1:T1", "linear"),
        ("double a = 80, b = 2;", "lerp(a, b, p)", "80:T0 2:T1", "linear"),
        ("", "80 + (2 - 80) * p", "80:T0 2:T1", "linear"),
        ("", "max(1e-3, 80.0 * (1 - p))", "1e-3:T1 80.0:T0", "linear"),
        ("", "80.0 * pow(0.01, p)", "80.0:T0 0.01:T1", None),
        ("", "80.0 * pow(0.9995, it)", "80.0:T0 0.9995:rate", None),
        ("const double heat = 3;", "heat", "3:T0", None),
        ("double a = 80;", "a / log(2 + it)", "80:T0", None),
        (
            "double mid(double x, double y, double r) { return x + (y - x) * r; }",
            "mid(80, 2, p); double penalty = mid(5, 700, p)",
            "80:T0 2:T1",
            "linear",
        ),
        (
            "struct S { double hot = 80, cold = 2; } s;",
            "s.hot * pow(s.cold / s.hot, p * p)",
            "80:T0 2:T1",
            None,
        ),
    ],
)
def test_schedules_are_found_by_their_use(read, before, temperature, expected, cooling):
    reading = read(annealer(before, temperature))
    assert roles(reading) == expected
    assert {found for (found,) in keys(reading, "cooling")} == {cooling}


@pytest.mark.parametrize(
    "accept",
    [
        "exp(d / T) > uni()",
        "d > 0 || uni() < exp(-abs(d) * 1.0 / T)",
        "bernoulli_distribution(min(1.0, exp(d / T)))(rng)",
        "d > T * log(uni())",
        "-d < -log(uni() + 1e-12) * T",
        "d / T > log(uni())",
        "rng() % 10000 < 10000 * exp(d / T)",
        "uni() < 1 / (1 + exp(-d / T))",
        "d > -T",
    ],
)
def test_every_rule_of_acceptance(read, accept):
    code = annealer("double a = 80, b = 2;", "a + (b - a) * p", accept)
    assert roles(read(code)) == "80:T0 2:T1"


def test_a_schedule_given_as_arguments(read):
    code = f"""{CPP}
    void run_sa(double seconds, double from, double to) {{
        double begin = now();
        for (double x; (x = (now() - begin) / seconds) < 1;)
            if (uni() < exp(step() / (from * pow(to / from, x)))) keep();
    }}
    void old_sa() {{ double t = 7; if (uni() < exp(step() / t)) keep(); }}
    int main() {{ run_sa(0.8, 100, 0.01); run_sa(1.1, 5, 0.5); }}"""
    reading = read(code)
    assert roles(reading) == "0.8:time_limit 100:T0 0.01:T1 1.1:time_limit 5:T0 0.5:T1"
    assert keys(reading, "role", "phase") == [("T0", "1"), ("T1", "1"), ("T0", "2"), ("T1", "2")]
    assert [limit.seconds for limit in reading.time_limits] == [0.8, 1.1]


def test_values_assigned_again_for_a_second_phase(read):
    code = f"""{CPP}
    int main() {{
        double t0 = 100, t1 = 1, t = 55;
        while (now() < 1.0) {{ t = t0 + (t1 - t0) * now() / 1.0; if (uni() < exp(f() / t)) g(); }}
        t0 = 8; t1 = 0.25;
        while (now() < 1.9) {{
            t = t0 * pow(t1 / t0, (now() - 1.0) / 0.9);
            if (uni() < exp(f() / t)) g();
        }}
    }}"""
    reading = read(code)
    assert tuned(reading) == ["100", "1", "8", "0.25"]
    assert keys(reading, "role", "phase", "cooling") == [
        *(("T0", "1", "linear"), ("T1", "1", "linear")),
        *(("T0", "2", "exponential"), ("T1", "2", "exponential")),
    ]
    assert sorted(limit.value for limit in reading.time_limits) == [0.9, 1.0, 1.0, 1.9]


@pytest.mark.parametrize(
    ("before", "update", "expected"),
    [
        ("", "T *= 0.999;", "50:T0 0.999:rate"),
        ("double k = 0.999;", "T = T * k;", "0.999:rate 50:T0"),
        ("", "T = max(T * 0.999, 0.5);", "50:T0 0.999:rate 0.5:T1"),
        ("", "T *= 0.999; if (T < 0.5) break;", "50:T0 0.999:rate 0.5:T1"),
        ("", "T *= 0.999; if (T < 0.5) T = 0.5;", "50:T0 0.999:rate 0.5:T1"),
        ("", "T *= 0.999; if (stuck()) T *= 4;", "50:T0 0.999:rate"),
        ("", "T -= 0.01;", "50:T0 0.01:rate"),
        ("double last = 0.5;", "T *= pow(last / first, 1.0 / N);", "0.5:T1 50:T0"),
    ],
)
def test_cooling_at_each_step(read, before, update, expected):
    code = f"""{CPP}{before} const int N = 9000; const double first = 50;
    int main() {{
        double T = first;
        for (int i = 0; i < N; ++i) {{ if (uni() < exp(f() / T)) g(); {update} }}
    }}"""
    assert roles(read(code)) == expected


def in_a_search(moves, before=""):
    return f"""{CPP}{before}
    int main() {{
        for (int i = 0; i < 50; i++) if (uni() < 0.77) place(i);
        while (now() < 2) {{ {moves} }}
    }}"""


@pytest.mark.parametrize(
    ("before", "moves", "expected"),
    [
        (
            "",
            "int r = rng() % 100; if (r < 30) a(); else if (r < 50) b(); else c();",
            [("threshold", 100)] * 2,
        ),
        (
            "const double A = 0.3, B = 0.2;",
            "double r = uni(); if (r < A) a(); else if (r < A + B) b(); else c();",
            [("weight", 1)] * 2,
        ),
        (
            "const int A = 3, B = 2, C = 5, ALL = A + B + C;",
            "int r = rng() % ALL; if (r < A) a(); else if (r < A + B) b(); else c();",
            [("weight", None)] * 3,
        ),
        (
            "uniform_int_distribution<int> pick(0, 9);",
            "int r = pick(rng); if (r >= 7) a(); else if (r >= 2) b();",
            [("threshold", 10)] * 2,
        ),
        ("discrete_distribution<> pick({3, 2, 1});", "apply(pick(rng));", [("weight", None)] * 3),
        (
            "double w[] = {0.5, 0.3, 0.2};",
            "double r = uni(); int k = 0; while (r > w[k]) r -= w[k++];",
            [("weight", None)] * 3,
        ),
        ("", "if (uni() < 0.3) a(); else if (uni() < 0.5) b();", [(None, 1)] * 2),
        ("", "if (rand() % 20 == 0) a();", [(None, None)]),
        ("", "if (rng() % 2 == 0 || rng() % 4 < 2 || rng() % n < 7) a();", []),
    ],
)
def test_mixes(read, before, moves, expected):
    assert keys(read(in_a_search(moves, before)), "role", "high") == expected


def test_a_threshold_that_is_repeated_is_one_constant(read):
    moves = """int r = rng() % 100;
    if (r < 30) a(); else if (r >= 30 && r < 50) b();
    if (!good()) { if (r < 30) undo_a(); else if (r < 50) undo_b(); }"""
    found = [c for c in read(in_a_search(moves)).constants if c.tuned]
    assert [(c.value, len(c.twins)) for c in found] == [(30, 2), (50, 1)]


def test_equal_thresholds_of_one_chain_stay_apart(read):
    chain = "if (r < 40) a(); else if (r < 40) b(); else c();"
    reading = read(in_a_search(f"int r = rng() % 100; {chain} if (bad()) {{ {chain} }}"))
    assert [(c.value, len(c.twins)) for c in reading.constants if c.tuned] == [(40, 1), (40, 1)]


def test_a_first_value_that_is_overwritten_is_no_temperature(read):
    code = in_a_search("t = library::heat(); if (uni() < exp(f() / t)) g();", "double t = 7;")
    assert tuned(read(code)) == []


RUST = """use std::time::{Duration, Instant};
const LIMIT: Duration = Duration::from_millis(1950);
struct Heat { a: f64, b: f64 }
impl Heat {
    fn new(a: f64, b: f64) -> Self { Self { a, b } }
    fn at(&self, x: f64) -> f64 { self.a.powf(1.0 - x) * self.b.powf(x) }
}
#[cfg(feature = "local")]
fn main() { slow(9.0) }
fn main() {
    let (start, heat) = (Instant::now(), Heat::new(2e3, 6.0_f64));
    let mut rng = Pcg64Mcg::seed_from_u64(42);
    while start.elapsed() < LIMIT {
        let t = heat.at(start.elapsed().as_secs_f64() / LIMIT.as_secs_f64());
        let d = match rng.gen_range(0..100) { 0..=29 => a(), 30..=49 => b(), _ => c() };
        if d >= 0 || rng.gen_bool((d as f64 / t).exp()) { keep(); }
    }
}"""
PYTHON = """import math, random, time
class Solver:
    def __init__(self, hot=2000, cold=6.0):
        self.hot, self.cold = hot, cold
    def run(self, seconds):
        end = time.time() + seconds
        while time.time() < end:
            left = (end - time.time()) / seconds
            t = self.cold + (self.hot - self.cold) * left
            r = random.randrange(100)
            d = a() if r < 29 else b() if r < 49 else c()
            if random.random() < math.exp(min(0, d / t)):
                keep()
random.seed(42)
Solver().run(seconds=1.95)
"""
JAVA = """public class A {
    static final long LIMIT = 1950; static final double HOT = 2000, COLD = 6.0;
    final java.util.SplittableRandom source = new java.util.SplittableRandom(42);
    public static void main(String[] args) { new A().solve(); }
    void solve() {
        long start = System.currentTimeMillis();
        while (true) {
            double x = (System.currentTimeMillis() - start) / (double) LIMIT;
            if (x > 1) break;
            int r = source.nextInt(100), d = r < 29 ? a() : r < 49 ? b() : c();
            if (source.nextDouble() < Math.exp(d / (HOT * Math.pow(COLD / HOT, x)))) keep();
        }
    }
}"""
CSHARP = """class P {
#if DEBUG
    const int Limit = 9000;
#else
    const int Limit = 1950;
#endif
    static double Heat(double x, double hot = 2000, double cold = 6.0) => hot + (cold - hot) * x;
    static void Main() {
        var watch = Stopwatch.StartNew(); Random source = new(42);
        while (watch.ElapsedMilliseconds < Limit) {
            var t = Heat((double)watch.ElapsedMilliseconds / Limit);
            var d = source.Next(100) switch { < 29 => A(), < 49 => B(), _ => C() };
            if (source.NextDouble() < Math.Exp(d / t)) Keep();
        }
    }
}"""
GO = """package main
const limit = 1950 * time.Millisecond
const (
    hot = 2000.0
    cold = 6.0
)
func main() {
    start, source := time.Now(), rand.New(rand.NewSource(42))
    for time.Since(start) < limit {
        x := float64(time.Since(start)) / float64(limit)
        d := 0.0
        if r := source.Intn(100); r < 29 { d = a() } else if r < 49 { d = b() }
        if source.Float64() < math.Exp(d/(hot*math.Pow(cold/hot, x))) { keep() }
    }
}"""
C = """#define LIMIT 1.95
#define REP(i, n) for (int i = 0; i < (n); i++)
#define ACCEPT(d, t) (draw() / 4294967296.0 < exp((d) / (t)))
static unsigned y = 42;
static unsigned draw(void) { y ^= y << 13; y ^= y >> 17; return y ^= y << 5; }
int main(void) {
    const double hot = 2000, cold = 6.0;
    REP(i, 1000000) {
        double x = clock() / (LIMIT * CLOCKS_PER_SEC);
        int r = draw() % 100, d = r < 29 ? a() : r < 49 ? b() : c();
        if (ACCEPT(d, hot + (cold - hot) * x)) keep();
    }
}"""


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.rs", RUST),
        ("a.py", PYTHON),
        ("A.java", JAVA),
        ("a.cs", CSHARP),
        ("a.go", GO),
        ("a.c", C),
    ],
)
def test_every_language(read, name, code):
    reading = read(code, name)
    found = [(c.value, c.role, c.literal.kind) for c in reading.constants if c.tuned]
    assert found == [
        (2000, "T0", "real"),
        (6, "T1", "real"),
        (29, "mix", "int"),
        (49, "mix", "int"),
    ]
    assert [limit.seconds for limit in reading.time_limits] == [pytest.approx(1.95)]
    assert [seed.text for seed in reading.seeds] == ["42"]
    assert all(c.keys.get("cooling") for c in reading.constants if c.role in ("T0", "T1"))


@pytest.mark.parametrize(
    ("before", "test", "scaled", "seconds"),
    [
        ("const double TL = 2.0, SAFE = 0.95;", "now() < SAFE * TL", ["2.0"], 1.9),
        ("const double TL = 2.0;", "now() < TL - 0.05", ["2.0", "0.05"], 2.0),
        ("auto end = steady_clock::now() + 1900ms;", "steady_clock::now() < end", ["1900ms"], 1.9),
        ("const int SECONDS = 3;", "clock() < SECONDS * CLOCKS_PER_SEC", ["3"], 3),
        (
            "auto a = steady_clock::now();",
            "duration_cast<milliseconds>(steady_clock::now() - a).count() <= 50",
            ["50"],
            0.05,
        ),
        (
            "struct Watch { double most; Watch(double m) : most(m) {}"
            "bool ok() { return now() < most; } }; Watch watch(4.5);",
            "watch.ok()",
            ["4.5"],
            4.5,
        ),
    ],
)
def test_time_limits(read, before, test, scaled, seconds):
    reading = read(f"{CPP}{before}\nint main() {{ while ({test}) step(); }}")
    assert [limit.literal.text for limit in reading.time_limits] == scaled
    assert max(limit.seconds for limit in reading.time_limits) == pytest.approx(seconds)
    assert tuned(reading) == []


def test_the_problem_itself_is_not_tuned(read):
    before = """const int N = 50, ROUNDS = 400; const double SIGMA = 2.5; int grid[N][N];
    double value(int x) { return exp(-x * x / SIGMA); }
    double a = 0.5 * N, b = 2;"""
    reading = read(annealer(before, "a + (b - a) * p; score += value(it) * ROUNDS"))
    assert tuned(reading) == ["0.5", "2"]
    assert {"N", "ROUNDS", "SIGMA"} <= {c.name for c in reading.constants if not c.tuned}


@pytest.mark.parametrize(
    ("before", "kinds"),
    [
        ("const int a = 80, b = 2;", ["int", "int"]),
        ("using ld = long double; const ld a = 80, b = 2;", ["real", "real"]),
        ("#define a 80\n#define b 2", ["real", "real"]),
        ("const long long a = 8e3; const float b = 2.f;", ["int", "real"]),
    ],
)
def test_whole_numbers_stay_whole(read, before, kinds):
    reading = read(annealer(before, "a + (b - a) * p"))
    assert [c.literal.kind for c in reading.constants if c.tuned] == kinds


def test_macros_that_are_divided_stay_whole(read):
    reading = read(annealer("#define a 80\n#define b 2", "a / pow(a / b, p)"))
    assert [c.literal.kind for c in reading.constants if c.tuned] == ["int", "int"]


def test_only_what_is_compiled_counts(read):
    before = """#include "heat.h"
    // double b = 3;
    #if 0
    double b = 4;
    #elif defined(LOCAL) && LEVEL > 1
    double b = 5;
    #else
    double b = 6;
    #endif"""
    code, header = annealer(before, "a + (b - a) * p"), {"lib/heat.h": "double a = 80;"}
    assert roles(read(code, build=["-Ilib"], **header)) == "6:T1 80:T0"
    assert roles(read(code, build=["-I", "lib", "-DLOCAL", "-DLEVEL=2"])) == "5:T1 80:T0"


def test_modules_are_followed(read):
    cooling = "pub fn go(d: f64) -> bool { random() < (d / HOT).exp() }\nconst HOT: f64 = 9.0;"
    files = {"src/sa/mod.rs": "pub mod cooling;", "src/sa/cooling.rs": cooling}
    (constant,) = read(
        "mod sa; fn main() { sa::cooling::go(f()); }", "src/main.rs", **files
    ).constants
    assert (constant.literal.place, constant.role) == ("src/sa/cooling.rs:2", "T0")
    code = "from config import HOT\nwhile go():\n  keep(random() < exp(f() / HOT))"
    assert roles(read(code, "a.py", **{"config.py": "HOT = 9"})) == "9:T0"


def test_names_stand_in_where_a_library_anneals(read):
    code = (
        "class Mine(Annealer):\n  pass\nanneal(Mine(), start_temp=25000.0, end_temp=2.5, steps=9)"
    )
    assert roles(read(code, "a.py")) == "25000.0:T0 2.5:T1"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("const int W = 8; // tune", [("W", 8, {"type": "int"})]),
        ("#define W 8 // TUNE 2..50", [("W", 8, {"type": "int", "low": 2, "high": 50})]),
        (
            "double W = 8; /* tune [0.5, 1e2] log */",
            [("W", 8, {"low": 0.5, "high": 100, "log": True})],
        ),
        ("bool W = true;  // tune", [("W", True, {})]),
        ("double W = f(3, 0.25); // tune: 0 1", [("number_1", 0.25, {"low": 0, "high": 1})]),
        ("double W = f(3 /* tune */, 0.25);", [("number_1", 3, {"type": "int"})]),
        ("double W = 8; // tune this later", []),
        ('// tune\ndouble W = 8; auto s = "// tune";', []),
    ],
)
def test_a_comment_switches_a_constant_on(read, line, expected):
    reading = read(f"{line}\nint main() {{ return W; }}")
    assert [(c.name, c.value, c.keys) for c in reading.constants if c.tuned] == expected


def test_a_range_must_hold_its_constant(read):
    with pytest.raises(InputError, match=r"a\.cpp:2: no number .* between 10 and 20"):
        read("\nint w = 8; // tune 10..20")


@pytest.mark.parametrize(
    ("file", "code", "default", "kind"),
    [
        ("a.cpp", 'double x = getenv("X") ? std::atof(getenv("X")) : 2e3;', 2000, "real"),
        (
            "a.cpp",
            'int main() { int x = 7;\nif (auto p = getenv("X")) x = std::stoi(p); }',
            7,
            "int",
        ),
        ("a.c", 'char* s = getenv("X");\ndouble x = s ? atof(s) : 5;', 5, "real"),
        ("a.cpp", 'double f(char* n, double d) { getenv(n); }\nauto x = f("X", 4);', 4, "real"),
        ("a.cpp", 'double f(char* n, double d) { getenv(n); }\nint x = f("X", 4);', 4, "int"),
        ("a.cpp", 'double f(char* n, double d) { getenv(n); }\nbool x = f("X", 1);', 1, "bool"),
        (
            "a.cpp",
            'template <class T> T f(char* n, T d) { getenv(n); }\nauto x = f("X", 4);',
            4,
            "int",
        ),
        (
            "a.cpp",
            "#define P(n, d) auto n = getenv(#n) ? atof(getenv(#n)) : d\nP(X, .5);",
            0.5,
            "real",
        ),
        (
            "a.rs",
            'fn main() { let x: usize = env::var("X")\n.map(|s| f(s)).unwrap_or(1_000); }',
            1000,
            "int",
        ),
        (
            "a.rs",
            'fn main() { let x: f64 = env::var("X").unwrap_or("3".to_string()).parse(); }',
            3,
            "real",
        ),
        (
            "a.rs",
            'fn main() { let x = match env::var("X") { Ok(s) => f(s), Err(_) => 2.5 }; }',
            2.5,
            "real",
        ),
        ("a.py", 'x = int(os.environ.get("X", "12"))\n# os.getenv("OLD", 1)', 12, "int"),
        ("a.py", 'x = float(os.environ["X"]) if "X" in os.environ else 3', 3, "real"),
        ("a.py", 'D = 0.25\nx = float(os.getenv("X") or D)\nos.getenv("TL", 2)', 0.25, "real"),
        (
            "A.java",
            'class A { int x = parseInt(System.getenv().getOrDefault("X", "9")); }',
            9,
            "int",
        ),
        (
            "a.cs",
            'var x = double.Parse(Environment.GetEnvironmentVariable("X") ?? "9");',
            9,
            "real",
        ),
        (
            "a.go",
            'func main() { x := 1.5\nif s := os.Getenv("X"); s != "" {\nx, _ = ParseFloat(s) } }',
            1.5,
            "real",
        ),
    ],
)
def test_environment_variables_and_their_defaults(read, file, code, default, kind):
    (found,) = (c for c in read(code, file).constants if c.tuned)
    assert (found.name, found.value, found.literal.kind) == ("X", default, kind)
    assert found.from_environment


@pytest.mark.parametrize("encoding", ["utf-8-sig", "shift_jis", "utf-16"])
def test_a_source_as_people_save_it(read, encoding):
    code = annealer("#define a 80.0 // 初期温度\ndouble b = 2; /* 終了温度 */", "a + (b - a) * p")
    reading = read(code.replace("\n", "\r\n").encode(encoding))
    data = reading.files["a.cpp"].data
    found = [(data[c.literal.start : c.literal.end], c.literal.line) for c in reading.constants]
    assert found[:2] == [(b"80.0", 6), (b"2", 7)]


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("a.rs", RUST),
        ("a.py", PYTHON),
        ("A.java", JAVA),
        ("a.cs", CSHARP),
        ("a.go", GO),
        ("a.c", C),
    ],
)
def test_a_broken_source_is_still_read(read, name, code):
    rng = random.Random(name)
    for _ in range(25):
        start = rng.randrange(len(code))
        reading = read(code[:start] + code[start + rng.randrange(1, 30) :], name)
        data = reading.files[name].data
        for literal in (constant.literal for constant in reading.constants):
            assert data[literal.start : literal.end].decode() == literal.text


def test_a_very_deep_expression(read):
    code = annealer(f"double a = 80, b = 2, c = {' + '.join(['x'] * 5000)};", "a + (b - a) * p")
    assert roles(read(code)) == "80:T0 2:T1"


def test_a_header_is_no_program(tmp_path):
    with pytest.raises(InputError, match="should end in"):
        read_source(tmp_path, str(Path("a.h")))
