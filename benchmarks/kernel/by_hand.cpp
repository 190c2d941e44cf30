// bisection.py and the shared loop, written by hand with the same tricks: splitmix64, thresholds
// from a table, moves from a shuffled pattern, and one temperature for each block of tries.
// It keeps only the best cost, with no solution, statistics or clock, which is in its favour.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

extern "C" int64_t anneal(int8_t* __restrict side, int32_t* __restrict rise,
                          const uint32_t* __restrict offsets, const uint32_t* __restrict neighbours,
                          const uint8_t* __restrict pattern, const double* __restrict thresholds,
                          uint64_t vertices, uint64_t pattern_length, uint64_t rng, int64_t excess,
                          int64_t limit, int64_t cost, int64_t iterations, double T0, double paramA,
                          double paramB) {
    constexpr int64_t block = 1024;
    auto bits = [&] {
        uint64_t word = rng += 0x9E3779B97F4A7C15;
        word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9;
        word = (word ^ (word >> 27)) * 0x94D049BB133111EB;
        return word ^ (word >> 31);
    };
    auto any_vertex = [&] { return ((bits() >> 32) * vertices) >> 32; };
    auto turn = [&](uint64_t vertex) {
        const int was = side[vertex];
        side[vertex] = -was;
        rise[vertex] = -rise[vertex];
        excess -= 2 * was;
        for (uint64_t edge = offsets[vertex], end = offsets[vertex + 1]; edge < end; ++edge)
            rise[neighbours[edge]] -= 2 * was * side[neighbours[edge]];
    };

    int64_t best = cost;
    for (int64_t start = 0; start < iterations; start += block) {
        const double progress = (start + 0.5 * block) / iterations;
        const double T = T0 * std::pow(1 - progress, paramA) * std::exp2(-progress * paramB);
        for (int64_t index = start, stop = std::min(start + block, iterations); index < stop; ++index) {
            const uint64_t word = bits();
            const uint64_t row = __builtin_ctzll(word | 1ULL << 40);
            const double threshold = T * thresholds[row << 8 | word >> 56];
            const uint64_t first = any_vertex();
            int delta = rise[first];
            if (pattern[index & (pattern_length - 1)] == 0) {
                if (delta > threshold || std::abs(excess - 2 * side[first]) > limit) continue;
                turn(first);
            } else {
                const uint64_t second = any_vertex();
                delta += rise[second];
                if (delta > threshold || side[first] == side[second]) continue;
                for (uint64_t edge = offsets[first]; edge < offsets[first + 1]; ++edge)
                    delta += 2 * (neighbours[edge] == second);
                if (delta > threshold) continue;
                turn(first);
                turn(second);
            }
            cost += delta;
            best = std::min(best, cost);
        }
    }
    return best;
}
