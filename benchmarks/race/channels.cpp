// Channel assignment: give each transmitter a channel, with the least interference.
// A link (a, b, gap, weight) costs its weight for each channel by which a and b are closer than gap.
// Input: transmitters, channels and links, then the links. All settings come from the environment.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

const char* text(const char* name) {
    if (const char* value = std::getenv(name)) return value;
    std::fprintf(stderr, "%s is not set\n", name);
    std::exit(2);
}
double number(const char* name) { return std::atof(text(name)); }

int read() {
    int value;
    if (std::scanf("%d", &value) != 1) std::exit(2);
    return value;
}

struct Link { int other, gap, weight; };
std::vector<std::vector<Link>> links;
std::vector<int> channel;

int cost_at(int a, int on) {
    int cost = 0;
    for (const Link& l : links[a]) cost += l.weight * std::max(0, l.gap - std::abs(on - channel[l.other]));
    return cost;
}

// Put a on another channel, and return the change in cost.
int retune(int a, int to) {
    const int delta = cost_at(a, to) - cost_at(a, channel[a]);
    channel[a] = to;
    return delta;
}

int main() {
    const double T0 = number("T0"), T1 = number("T1"), retune_share = number("mix_retune");
    const int iterations = int(number("ITERATIONS")), reach = int(number("reach"));
    const bool sweep = !std::strcmp(text("pick"), "sweep"), busy = !std::strcmp(text("pick"), "busy");
    std::mt19937 engine(unsigned(number("SEED")));
    auto below = [&](size_t n) { return int(uint64_t(engine()) * n >> 32); };
    auto unit = [&] { return (engine() + 0.5) * 0x1p-32; };

    const int n = read(), channels = read();
    links.resize(n), channel.resize(n);
    for (int& c : channel) c = below(channels);
    std::vector<int> ends;  // A transmitter is here once for each of its links.
    int cost = 0;
    for (int left = read(); left > 0; left--) {
        const int a = read(), b = read(), gap = read(), weight = read();
        links[a].push_back({b, gap, weight}), links[b].push_back({a, gap, weight});
        ends.push_back(a), ends.push_back(b);
        cost += weight * std::max(0, gap - std::abs(channel[a] - channel[b]));
    }

    int best = cost;
    double T = T0;
    for (int i = 0; i < iterations; i++) {
        if (i % 128 == 0) T = T0 * std::pow(T1 / T0, double(i) / iterations);
        const int a = sweep ? i % n : busy ? ends[below(ends.size())] : below(n), from = channel[a];
        const double threshold = -T * std::log(unit());
        if (unit() < retune_share) {
            const int to = from + (1 + below(reach)) * (below(2) ? 1 : -1);
            const int delta = retune(a, (to + channels) % channels);
            if (delta < threshold) cost += delta;
            else channel[a] = from;
        } else if (!links[a].empty()) {  // Exchange channels with a neighbour.
            const int b = links[a][below(links[a].size())].other, to = channel[b];
            int delta = retune(a, to);
            delta += retune(b, from);
            if (delta < threshold) cost += delta;
            else channel[a] = from, channel[b] = to;
        }
        best = std::min(best, cost);
    }
    std::fprintf(stderr, "Score = %d\n", best);
}
