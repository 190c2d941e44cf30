// Sprinklers: simulated annealing. README.md states the problem.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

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

struct Random {  // splitmix64
    uint64_t state = uint64_t(param("SEED", 0));
    uint64_t next() {
        uint64_t z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }
    int below(int n) { return int((next() >> 32) * n >> 32); }
    double unit() { return double((next() >> 11) + 1) * 0x1p-53; }  // in (0, 1]
} rng;

constexpr int MAX_N = 100, MAX_M = MAX_N * MAX_N / 4;
struct Place { int row, column, turns; };

int N, M;
int need[MAX_N][MAX_N], water[MAX_N][MAX_N];
int spray[MAX_M][4][3][3];  // by sprinkler and number of turns
bool taken[MAX_N][MAX_N];
Place place[MAX_M], best[MAX_M];
const int reach = int(param("reach", 6));

// Adds (sign 1) or removes (sign -1) sprinkler k at p, and returns the change in score.
int apply(int k, Place p, int sign) {
    int gain = 0;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++) {
            int& w = water[p.row + i - 1][p.column + j - 1];
            const int twice_need = 2 * need[p.row + i - 1][p.column + j - 1];
            gain -= w * (twice_need - w);
            w += sign * spray[k][p.turns][i][j];
            gain += w * (twice_need - w);
        }
    }
    taken[p.row][p.column] = sign > 0;
    if (sign > 0) place[k] = p;
    return gain;
}

bool is_free(Place p) {
    return 0 < p.row && p.row < N - 1 && 0 < p.column && p.column < N - 1 && !taken[p.row][p.column];
}

// A move stays only if its gain is above `threshold`; otherwise it is undone.
struct Outcome { bool accepted; int gain; };
constexpr Outcome REJECTED = {false, 0};

Outcome relocate(int k, Place to, double threshold) {
    const Place from = place[k];
    int gain = apply(k, from, -1);
    gain += apply(k, to, 1);
    if (gain > threshold) return {true, gain};
    apply(k, to, -1), apply(k, from, 1);
    return REJECTED;
}

// Carry one sprinkler up to `reach` cells along each axis.
Outcome shift(double threshold) {
    const int k = rng.below(M);
    Place to = place[k];
    to.row += rng.below(2 * reach + 1) - reach;
    to.column += rng.below(2 * reach + 1) - reach;
    return is_free(to) ? relocate(k, to, threshold) : REJECTED;
}

// Turn one sprinkler where it stands.
Outcome turn(double threshold) {
    const int k = rng.below(M);
    Place to = place[k];
    to.turns = (to.turns + 1 + rng.below(3)) % 4;
    return relocate(k, to, threshold);
}

// Exchange two sprinklers, and give each a random direction.
Outcome swap(double threshold) {
    const int a = rng.below(M), b = rng.below(M);
    if (a == b) return REJECTED;
    const Place from_a = place[a], from_b = place[b];
    const Place to_a = {from_b.row, from_b.column, rng.below(4)};
    const Place to_b = {from_a.row, from_a.column, rng.below(4)};
    int gain = apply(a, from_a, -1);
    gain += apply(b, from_b, -1);
    gain += apply(a, to_a, 1);
    gain += apply(b, to_b, 1);
    if (gain > threshold) return {true, gain};
    apply(a, to_a, -1), apply(b, to_b, -1), apply(a, from_a, 1), apply(b, from_b, 1);
    return REJECTED;
}

int read_int(int low, int high) {
    int value;
    if (std::scanf("%d", &value) == 1 && low <= value && value <= high) return value;
    std::fprintf(stderr, "bad instance: expected a number from %d to %d\n", low, high);
    std::exit(1);
}

void read_instance() {
    N = read_int(4, MAX_N);
    M = read_int(1, N * N / 4);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) need[i][j] = read_int(0, 99);
    for (int k = 0; k < M; k++) {
        for (int c = 0; c < 9; c++) spray[k][0][c / 3][c % 3] = read_int(0, 9);
        for (int t = 1; t < 4; t++)
            for (int c = 0; c < 9; c++) spray[k][t][c / 3][c % 3] = spray[k][t - 1][2 - c % 3][c / 3];
    }
}

long long place_at_random() {
    long long score = 0;
    for (int k = 0; k < M; k++) {
        Place p;
        do p = {rng.below(N), rng.below(N), rng.below(4)};
        while (!is_free(p));
        score += apply(k, p, 1);
    }
    return score;
}

int main() {
    const double iterations = param("ITERATIONS", 0), time_limit = param("TIME_LIMIT", 0.1);
    const double mix_shift = param("mix_shift", 0.4), mix_turn = param("mix_turn", 0.3),
                 mix_swap = param("mix_swap", 0.3);
    const char* const names[] = {"shift", "turn", "swap"};

    read_instance();
    long long score = place_at_random(), best_score = score;
    std::copy_n(place, M, best);

    constexpr long long STRIDE = 256;  // moves between looks at the clock
    for (long long tried = 0;;) {
        const double progress =
            iterations > 0 ? tried / iterations : std::clock() / (time_limit * CLOCKS_PER_SEC);
        if (progress >= 1) break;
        trace.step(progress, score);
        const double T = temperature(progress);
        for (int i = 0; i < STRIDE && (iterations <= 0 || tried < iterations); i++, tried++) {
            // Passing this threshold has probability min(1, exp(gain / T)).
            const double threshold = T * std::log(rng.unit());
            const double pick = rng.unit() * (mix_shift + mix_turn + mix_swap);
            const int move = pick <= mix_shift ? 0 : pick <= mix_shift + mix_turn ? 1 : 2;
            const Outcome outcome =
                move == 0 ? shift(threshold) : move == 1 ? turn(threshold) : swap(threshold);
            score += outcome.gain;
            trace.count(move, names[move], outcome.accepted, outcome.gain);
        }
        if (score > best_score) best_score = score, std::copy_n(place, M, best);
    }
    trace.step(1, score);

    for (int k = 0; k < M; k++) std::printf("%d %d %d\n", best[k].row, best[k].column, best[k].turns);
    std::fprintf(stderr, "Score = %lld\n", std::max(best_score, 1LL));
}
