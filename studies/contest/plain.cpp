// Sprinklers, as a player would submit it: every setting is a number in the source.
#include <cmath>
#include <cstdio>
#include <ctime>
#include <random>

constexpr double TIME_LIMIT = 0.1;
constexpr double START_TEMP = 300, END_TEMP = 30;
constexpr int REACH = 6;

struct Place { int row, column, turns; };
int N, M, need[100][100], water[100][100], spray[2500][4][9];
bool taken[100][100];
Place place[2500];
std::mt19937 rng(42);

// Adds (sign 1) or removes (sign -1) sprinkler k at p, and returns the change in score.
int put(int k, Place p, int sign) {
    int gain = 0;
    for (int c = 0; c < 9; c++) {
        const int i = p.row + c / 3 - 1, j = p.column + c % 3 - 1, more = sign * spray[k][p.turns][c];
        gain += more * (2 * (need[i][j] - water[i][j]) - more);
        water[i][j] += more;
    }
    taken[p.row][p.column] = sign > 0;
    place[k] = p;
    return gain;
}

bool is_free(Place p) {
    return 0 < p.row && p.row < N - 1 && 0 < p.column && p.column < N - 1 && !taken[p.row][p.column];
}

bool accept(int gain, double temp) {
    return gain >= 0 || rng() / 4294967296.0 < std::exp(gain / temp);
}

void relocate(int k, Place to, double temp) {
    const Place from = place[k];
    int gain = put(k, from, -1);
    gain += put(k, to, 1);
    if (!accept(gain, temp)) put(k, to, -1), put(k, from, 1);
}

void shift(int k, double temp) {
    Place to = place[k];
    to.row += int(rng() % (2 * REACH + 1)) - REACH;
    to.column += int(rng() % (2 * REACH + 1)) - REACH;
    if (is_free(to)) relocate(k, to, temp);
}

void turn(int k, double temp) {
    relocate(k, {place[k].row, place[k].column, int(rng() % 4)}, temp);
}

void exchange(int a, int b, double temp) {
    if (a == b) return;
    const Place from_a = place[a], from_b = place[b];
    const Place to_a = {from_b.row, from_b.column, int(rng() % 4)};
    const Place to_b = {from_a.row, from_a.column, int(rng() % 4)};
    int gain = put(a, from_a, -1);
    gain += put(b, from_b, -1);
    gain += put(a, to_a, 1);
    gain += put(b, to_b, 1);
    if (!accept(gain, temp)) put(a, to_a, -1), put(b, to_b, -1), put(a, from_a, 1), put(b, from_b, 1);
}

int read_int() {
    int value;
    return std::scanf("%d", &value) == 1 ? value : 0;
}

int main() {
    N = read_int(), M = read_int();
    for (int c = 0; c < N * N; c++) need[c / N][c % N] = read_int();
    for (int k = 0; k < M; k++) {
        for (int c = 0; c < 9; c++) spray[k][0][c] = read_int();
        for (int t = 1; t < 4; t++)
            for (int c = 0; c < 9; c++) spray[k][t][c] = spray[k][t - 1][3 * (2 - c % 3) + c / 3];
        put(k, {1 + k / (N - 2), 1 + k % (N - 2), 0}, 1);
    }

    while (true) {
        const double progress = std::clock() / (TIME_LIMIT * CLOCKS_PER_SEC);
        if (progress >= 1) break;
        const double temp = START_TEMP * std::pow(END_TEMP / START_TEMP, progress);
        for (int i = 0; i < 256; i++) {
            const int k = rng() % M, r = rng() % 100;
            if (r < 40) shift(k, temp);
            else if (r < 70) turn(k, temp);
            else exchange(k, rng() % M, temp);
        }
    }
    for (int k = 0; k < M; k++) std::printf("%d %d %d\n", place[k].row, place[k].column, place[k].turns);
}
