"""One build reads every value at run time, wherever the language usually wants a constant."""

import pytest

CPP = r"""
#include <cstdio>
#define int long long
#define double long double
#define HOT <<t0=100>> // a whole literal of a real
constexpr double COLD = <<t1=0.5>>, OTHER = 3;
constexpr int N = 4, STEPS = <<k=7>>;
int cells[N];
constexpr double mean() { return (HOT + COLD) / 2; }
struct Schedule {
    static constexpr double MEAN = mean();
    static const int TWICE = 2 * STEPS;
};
double early = Schedule::MEAN + OTHER;
signed main() {
    constexpr int local = Schedule::TWICE;
    auto get = [] { return local; };
    unsigned state = <<seed=64>>;
    std::printf("Score = %.3Lf\n", early + get() + (<<on=true>> ? 1000 : 0) + state + cells[0]);
}
"""
C = r"""
#include <stdio.h>
#define HOT <<t0=100>>
static const double cold = <<t1=0.5>>;
const double both[] = {
    HOT,  // hot
    cold,
};
struct { int steps; } settings = {.steps = <<k=7>>};
const int count = sizeof both / sizeof both[0];
int main(void) {
    static unsigned state = <<seed=64>>;
    static const double mean = (HOT + cold) / 2;
    double zero = both[0] + both[1] - 2 * mean + count - 2;
    printf("Score = %.3f\n", mean + zero + 3 + 2 * settings.steps + 1000 * <<on=1>> + state);
}
"""
RUST = r"""
#![deny(warnings)]
mod schedule {
    pub const HOT: f64 = <<t0=100.0>>;
    pub const BOTH: [f64; 2] = [HOT, <<t1=0.5>>];
    pub struct Steps;
    impl Steps { pub const TWICE: usize = 2 * super::steps(); }
}
use schedule::HOT;
const fn steps() -> usize { <<k=7>> }
static mut STATE: u32 = <<seed=64>>;
fn main() {
    const MEAN: f64 = (HOT + schedule::BOTH[1]) / 2.0;
    let state = unsafe { STATE += 3; STATE };
    let whole = schedule::Steps::TWICE + if <<on=true>> { 1000 } else { 0 };
    assert_eq!(format!("{HOT:.1}"), format!("{:.1}", schedule::BOTH[0]));
    println!("Score = {}", MEAN + whole as f64 + state as f64);
}
"""
PYTHON = r'''
"""A docstring."""
from __future__ import annotations
HOT, COLD = <<t0=100>>, <<t1=0.5>>
def steps(count=<<k=7>>):
    return len(range(2 * count))
assert __doc__ and steps.__code__.co_firstlineno == 4
print("Score =", (HOT + COLD) / 2 + 3 + steps() + 1000 * <<on=True>> + <<seed=64>>)
'''
JAVA = r"""
public class Main {
    static double early = mean();
    static final double HOT = <<t0=100>>, // hot
        SUM = HOT + <<t1=0.5>>;
    static double mean() { return SUM / 2; }
    public static void main(String[] args) {
        final int steps = <<k=7>>;
        long state = <<seed=64L>>;
        System.out.println("Score = " + (early + 3 + 2 * steps + (<<on=true>> ? 1000 : 0) + state));
    }
}
"""
CSHARP = r"""
class Program {
    static double early = Mean;
    public const double Hot = <<t0=100>>, Mean = (Hot + <<t1=0.5>>) / 2, Other = 3;
    static double Get(double other = Other) { return other; }
    static void Main() {
        const int steps = <<k=7>>, twice = 2 * steps;
        uint state = <<seed=64>>;
        double sum = early + Get() + twice + (<<on=true>> ? 1000 : 0) + state;
        System.Console.WriteLine("Score = " + (long)(sum * 1000) + "e-3");
    }
}
"""
GO = r"""
package main

import "fmt"

const (
	size = 3
	hot  = <<t0=100.0>> // hot
	mean = (hot + <<t1=0.5>>) / 2
)

var cells [size]int
var state uint64 = <<seed=64>>

func main() {
	const steps = <<k=7>>
	const twice = steps / 0.5
	sum := mean + twice + float64(state)
	if <<on=true>> && uint32(len(cells)) < steps {
		sum += 1000
	}
	fmt.Println("Score =", sum+size)
}
"""
STRICT = "-Wall -Wextra -Wconversion -pedantic -Werror"
SOLVERS = {
    "main.cpp": (CPP, "g++", f"g++ -std=c++17 {STRICT} main.cpp", "./a.out"),
    "main.c": (C, "gcc", "gcc -O1 -Wall -Wextra -Werror main.c", "./a.out"),
    "main.rs": (RUST, "rustc", "rustc --edition 2021 main.rs", "./main"),
    "main.py": (PYTHON, None, (), None),
    "Main.java": (JAVA, "javac", "javac -J-XX:TieredStopAtLevel=1 Main.java", "java Main"),
    "main.cs": (CSHARP, "mcs", "mcs -warnaserror main.cs", "mono main.exe"),
    "main.go": (GO, "go", "go build -o solver main.go", "./solver"),
}


@pytest.mark.parametrize("name", SOLVERS)
def test_one_build_reads_all_values_and_the_seed(solver, name):
    text, needs, build, run = SOLVERS[name]
    solver.prepare({name: text}, build, run, needs=needs)
    before = solver.snapshot()
    assert solver.warnings == []
    # (100 + 0.5) / 2 + 3 + 2 * 7 + 1000 + 64
    assert solver.score() == solver.score(submitted=True) == 1131.25
    # (20.5 + 0.25) / 2 + 3 + 2 * 9 + 0 + (64 ^ 65)
    assert solver.score(t0=20.5, t1=0.25, k=9, on=False, seed=65) == 32.375
    assert solver.score(submitted=True, seed=65) == 1131.25 - 63
    assert solver.snapshot() == before
    assert {path.name for path in solver.home.iterdir()} == {name, "in"}


def test_the_ranges_of_a_rust_match_need_no_new_build(solver):
    text = """
        const LAST: u32 = <<second=59>>;
        fn main() {
            let kind = match 40 { 0..=<<first=29>> => 1, <<twin=30>>..=LAST => 2, _ => 3 };
            println!("Score = {}", kind);
        }
    """
    solver.prepare({"main.rs": text}, "rustc main.rs", "./main", needs="rustc")
    assert solver.warnings == []
    assert [solver.score(first=39), solver.score(first=40), solver.score(second=39)] == [2, 1, 3]
    assert not solver.objective.run(solver.task(first=9, second=9)).ok
