import shutil
import subprocess
import sys

import pytest

import tuner
from solvers.parameters.formulas import LINEAR, POWER, FeatureRange, Formula, Formulas
from tests.marked import edit_best, filled, improved, make_study, parsed
from tests.simulated import ONE_PARAMETER, Simulated, bowl
from tuner.applying.expressions import Expression, NoPlaceError

FORMULAS = Formulas(
    {
        "T0": Formula(POWER, 3.1, {"N": 0.52, "M": -0.3}),
        "k": Formula(LINEAR, -2, {"N": 1.7}, low=1, high=8, integer=True),
    },
    {"N": FeatureRange(10, 1000), "M": FeatureRange(-2, 3)},
)
PROGRAMS = {
    "main.py": """import math
N, M = map(int, input().split())
def solve():
    print(<<T0=100>>, [*range(99)][<<k=3>>])
solve()
""",
    "main.cpp": """#include <cmath>
#include <cstdio>
int N, M;
void read() { if (scanf("%d %d", &N, &M) != 2) return; }
void solve() { const double t = <<T0=100>>; int k = <<k=3>>; printf("%.17g %d", t, k); }
int main() { read(); solve(); }
""",
    "main.rs": """fn main() {
    let line = std::io::stdin().lines().next().unwrap().unwrap();
    let mut words = line.split(' ');
    let N: usize = words.next().unwrap().parse().unwrap();
    let M = words.next().unwrap().parse::<i64>().unwrap();
    let t = <<T0=100.0>>;
    let k: usize = <<k=3>>;
    println!("{} {}", t, k);
}
""",
    "main.c": """#include <math.h>
#include <stdio.h>
int main() {
    int N, M; scanf("%d %d", &N, &M);
    double t = <<T0=100>>; printf("%.17g %d", t * exp(0), <<k=3>>);
}
""",
    "main.go": """package main
import (
    "fmt"
    "math"
)
func main() {
    var N, M int
    fmt.Scan(&N, &M)
    t, k := <<T0=100.0>>, <<k=3>>
    fmt.Println(math.Abs(t), k)
}
""",
    "Main.java": """public class Main {
    static int N;
    static void solve(int M) {
        double t = <<T0=100>>; int k = <<k=3>>; System.out.println(t + " " + k);
    }
    public static void main(String[] args) {
        java.util.Scanner in = new java.util.Scanner(System.in);
        N = in.nextInt();
        int M = in.nextInt();
        solve(M);
    }
}
""",
    "main.cs": """class Program {
    static void Main() {
        var words = System.Console.ReadLine().Split();
        int N = int.Parse(words[0]), M = int.Parse(words[1]);
        double t = <<T0=100>>; int k = <<k=3>>;
        System.Console.WriteLine(t + " " + k);
    }
}
""",
}
BUILDS = {
    "main.py": ([], [sys.executable, "main.py"]),
    "main.cpp": (["g++", "main.cpp", "-o", "main"], ["./main"]),
    "main.rs": (["rustc", "main.rs"], ["./main"]),
}


def with_formulas(folder, formulas=FORMULAS):
    return edit_best(improved(folder), **formulas.to_json())


@pytest.mark.parametrize("name", BUILDS)
def test_the_rewritten_program_computes_the_formulas(tmp_path, name):
    build, run = BUILDS[name]
    if build and (sys.platform == "win32" or not shutil.which(build[0])):
        pytest.skip(f"needs {build[0]}")
    folder = with_formulas(make_study(tmp_path, {name: PROGRAMS[name]}))
    tuner.apply(folder)
    assert tuner.apply(folder).written == []
    if build:
        subprocess.run(build, cwd=tmp_path, check=True, capture_output=True)
    for N, M in [(50, 1), (2, -9), (5000, 7)]:
        printed = subprocess.check_output(run, cwd=tmp_path, input=f"{N} {M}\n", text=True)
        wanted = FORMULAS.apply({}, {"N": N, "M": M})
        assert float(printed.split()[0]) == pytest.approx(wanted["T0"], 1e-12)
        assert int(printed.split()[1]) == wanted["k"]


def expression(name, code, key="k"):
    file, literals = parsed(code, name)
    return Expression(file, literals[key], FORMULAS).checked(key)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("main.c", "((int)(floor(fmin(fmax(-2.0 + 1.7 * log(fmin(fmax((double)N, 10.0), 1000.0))"),
        ("main.go", "(int((math.Floor(math.Min(math.Max(-2.0 + 1.7 * math.Log("),
        ("Main.java", "((int)(Math.floor(Math.min(Math.max(-2.0 + 1.7 * Math.log("),
        ("main.cs", "((int)(System.Math.Floor(System.Math.Min("),
    ],
)
def test_the_other_languages(name, start):
    assert expression(name, PROGRAMS[name]).startswith(start)
    assert "M, -2.0), 3.0)" in expression(name, PROGRAMS[name], "T0").replace("M)", "M")


K = "int k = <<k=3>>;"
READY = [
    f"int main() {{ int N; std::cin >> M >> N; {K} }}",
    f"int N = 0; void f(); int main() {{ cin >> N; while (x) f(); }} void f() {{ {K} }}",
    f"void f(int N) {{ {K} }} int main() {{ f(input.N); }}",
    f"int main() {{ const int N = read(); for (;;) {{ const {K} use(k); }} }}",
]
NOT_READY = [
    f"int N; {K} int main() {{ cin >> N; }}",
    "int N;\nint main() { cin >> N;\n#define K <<k=3>>\n}",
    f"int main() {{ int N; cin >> N; static {K} }}",
    f"int main() {{ int N; cin >> N; constexpr {K} }}",
    f"int main() {{ int N; cin >> N; const {K} array<int, k> a; }}",
    f"int main() {{ int N; {K} cin >> N; }}",
    f"int main() {{ int N; if (x) cin >> N; {K} }}",
    f"int main() {{ int N; cin >> N; N *= 2; {K} }}",
    f"int main() {{ int N; cin >> N; while (N--) {{ {K} }} }}",
    f"int main() {{ int N; cin >> N; for (int N = 0; ; ) {{ {K} }} }}",
    f"int main() {{ int N; cin >> N; for (int N : sizes) {{ {K} }} }}",
    f"int main() {{ {{ int N; cin >> N; }} {K} }}",
    f"int main() {{ string N; cin >> N; {K} }}",
    f"int main() {{ int N; cin >> N; auto f = []() {{ {K} }}; }}",
    f"const int N = 1000; int main() {{ {K} }}",
    f"int N; void f() {{ {K} }} int main() {{ f(); cin >> N; f(); }}",
    f"int N; void f() {{ {K} }} int main() {{ int N; cin >> N; f(); }}",
    f"int N; struct S {{ S() {{ {K} }} }} s; int main() {{ cin >> N; }}",
    f"int N; struct S {{ int N; }}; void S::f() {{ {K} }} int main() {{ cin >> N; s.f(); }}",
    f"void f(int N) {{ {K} }} int main() {{ f(5); }}",
    f"void f(int N, int M) {{ {K} }} int main() {{ int N; cin >> N; f(5, N); }}",
    f"#define log(x)\nint main() {{ int N; cin >> N; {K} }}",
]


@pytest.mark.parametrize("code", READY)
def test_a_feature_that_has_been_read_is_used(code):
    assert "(double)N" in expression("a.cpp", f"#include <cmath>\n{code}")


@pytest.mark.parametrize(
    ("name", "code"),
    [
        *(("a.cpp", f"#include <cmath>\n{code}") for code in NOT_READY),
        ("a.cpp", READY[0]),
        ("a.py", "N = int(input())\nk = <<k=3>>"),
        ("a.py", "import math\nN = input()\nk = <<k=3>>"),
        ("a.py", "import math\nN = list(map(int, input().split()))\nk = <<k=3>>"),
        ("a.py", "import math\nk = <<k=3>>\nN = int(input())"),
        ("a.py", "N = int(input())\nk = <<k=3>>\nimport math"),
        ("a.py", "import math\nmax = 0\nN = int(input())\nk = <<k=3>>"),
        ("a.py", "import math\ndef f(k=<<k=3>>): pass\nN = int(input())\nf()"),
        ("a.py", "import math\ndef f():\n N = int(input())\nf()\nk = <<k=3>>"),
        ("a.rs", "fn main() { input! { N: usize } const K: usize = <<k=3>>; }"),
        ("a.rs", "fn main() { input! { N: usize } fn f() { let k: i32 = <<k=3>>; } f(); }"),
    ],
)
def test_in_doubt_a_formula_has_no_place(name, code):
    with pytest.raises(NoPlaceError):
        expression(name, code)


@pytest.mark.parametrize("constants_won", [True, False])
def test_one_formula_without_a_place_leaves_only_what_was_checked(tmp_path, constants_won):
    code = "x = <<x=0.2>>\nN = int(input())\ny = <<y=1.0>>\n"
    options = {
        "solver": Simulated(bowl),
        "params": ONE_PARAMETER,
        "runs": 60 if constants_won else 1,
    }
    folder = make_study(tmp_path, {"main.py": code}, **options)
    formulas = dict.fromkeys("xy", Formula(POWER, 0.1, {"N": 0.5}))
    with_formulas(improved(folder, x=0.7, y=2), Formulas(formulas, {"N": FeatureRange(10, 90)}))
    text = tuner.apply(folder).summary()
    assert "main.py:1: x = 0.1 * N^0.5  (no variable N" in text
    assert "main.py:3: y = 0.1 * N^0.5\n" in text
    wanted = filled(code, x="0.7", y="2.0") if constants_won else filled(code)
    assert (tmp_path / "main.py").read_text() == wanted
