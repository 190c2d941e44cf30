// A starter annealer. It splits a graph's vertices in two so that the cut edges weigh the most.
// Input: N M, then M rows of `a b weight`. Output: each vertex's side.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <random>
#include <vector>

// ---- anneal-tuner: parameters and schedule ----
double param(const char* name, double fallback) {
    const char* text = std::getenv(name);
    return text ? std::atof(text) : fallback;
}
const double T0 = param("T0", 100), paramA = param("paramA", 1), paramB = param("paramB", 4);
double temperature(double progress) {
    return T0 * std::pow(1 - progress, paramA) * std::exp2(-progress * paramB);
}
// ---- end ----

// ---- anneal-tuner: optional trace ----
struct Trace {
    const bool on = param("ANNEAL_TRACE", 0) == 1;
    struct { const char* name; long long tries, accepted; double gain; } moves[16] = {};
    int lines = 0;
    // After each try. `gain` is the improvement: negative for a step that makes things worse.
    void count(int move, const char* name, bool accepted, double gain) {
        if (!on) return;
        moves[move].name = name, moves[move].tries++;
        if (accepted) moves[move].accepted++, moves[move].gain += gain;
    }
    // Whenever progress is updated, and with 1 at the end.
    void step(double progress, double score) {
        if (!on || int(progress * 32) <= lines) return;
        lines = int(progress * 32);
        std::fprintf(stderr, "[TRACE] progress=%.4f cost=%.12g", progress, score);
        for (auto& m : moves) {
            if (m.name) std::fprintf(stderr, " %s=%lld,%lld,%.12g", m.name, m.tries, m.accepted, m.gain);
            m.tries = m.accepted = 0, m.gain = 0;
        }
        std::fputc('\n', stderr);
    }
} trace;
// ---- end ----

struct Edge { int a, b, weight; };
std::vector<std::vector<Edge>> edges_at;
std::vector<int> side;

// Moves a vertex to the other side, and returns the change in score.
int flip(int vertex) {
    int gain = 0;
    for (const Edge& e : edges_at[vertex]) gain += side[e.a] == side[e.b] ? e.weight : -e.weight;
    side[vertex] ^= 1;
    return gain;
}

int main() {
    const auto started = std::chrono::steady_clock::now();
    const double iterations = param("ITERATIONS", 0), time_limit = param("TIME_LIMIT", 0.05);
    const double mix_flip = param("mix_flip", 0.5), mix_pair = param("mix_pair", 0.5);
    std::mt19937_64 rng(static_cast<unsigned long long>(param("SEED", 0)));
    std::uniform_real_distribution<double> unit;

    int n, m;
    std::cin >> n >> m;
    std::vector<Edge> edges(m);
    edges_at.resize(n), side.resize(n);
    for (Edge& e : edges) {
        std::cin >> e.a >> e.b >> e.weight;
        edges_at[e.a].push_back(e), edges_at[e.b].push_back(e);
    }

    long long score = 0;
    double T = T0;
    for (long long tried = 0; iterations == 0 || tried < iterations; tried++) {
        if (tried % 128 == 0) {
            const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
            const double progress = iterations > 0 ? tried / iterations : spent.count() / time_limit;
            if (progress >= 1) break;
            T = temperature(progress);
            trace.step(progress, score);
        }
        // Flip one vertex, or both ends of an edge.
        const bool pair = unit(rng) * (mix_flip + mix_pair) < mix_pair;
        const Edge& edge = edges[rng() % m];
        const int vertex = pair ? edge.a : int(rng() % n);
        int gain = flip(vertex);
        if (pair) gain += flip(edge.b);
        const bool accepted = gain >= T * std::log(1 - unit(rng));
        if (accepted) {
            score += gain;
        } else {
            flip(vertex);
            if (pair) flip(edge.b);
        }
        trace.count(pair, pair ? "pair" : "flip", accepted, gain);
    }
    trace.step(1, score);

    for (int s : side) std::printf("%d\n", s);
    std::fprintf(stderr, "Score = %lld\n", score);
}
