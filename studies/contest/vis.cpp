// Scores an answer. As a contest's tool does, it gives an invalid one a reason, 0 and exit status 0.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

constexpr int MAX_N = 100, MAX_M = MAX_N * MAX_N / 4;
int need[MAX_N][MAX_N], water[MAX_N][MAX_N];
bool taken[MAX_N][MAX_N];

[[noreturn]] void reject(const char* reason, int sprinkler) {
    std::printf("Sprinkler %d: %s\nScore = 0\n", sprinkler, reason);
    std::exit(0);
}

int instance_number(std::FILE* input, int low, int high) {
    int value;
    if (std::fscanf(input, "%9d", &value) == 1 && low <= value && value <= high) return value;
    std::fprintf(stderr, "bad instance: expected a number from %d to %d\n", low, high);
    std::exit(2);
}

int main(int argc, char** argv) {
    std::FILE* input = argc == 3 ? std::fopen(argv[1], "r") : nullptr;
    std::FILE* output = argc == 3 ? std::fopen(argv[2], "r") : nullptr;
    if (!input || !output) {
        std::fputs("usage: vis INSTANCE ANSWER    (two files that exist)\n", stderr);
        return 2;
    }
    const int n = instance_number(input, 4, MAX_N), m = instance_number(input, 1, MAX_M);
    for (int c = 0; c < n * n; c++) need[c / n][c % n] = instance_number(input, 0, 99);

    for (int k = 0; k < m; k++) {
        int row, column, turns;
        if (std::fscanf(output, "%9d %9d %9d", &row, &column, &turns) != 3)
            reject("expected a row, a column and a number of turns", k);
        if (row < 1 || row > n - 2 || column < 1 || column > n - 2) reject("sprays outside the field", k);
        if (turns < 0 || turns > 3) reject("turns must be from 0 to 3", k);
        if (taken[row][column]) reject("its cell is taken", k);
        taken[row][column] = true;
        for (int c = 0; c < 9; c++) {
            int down = c / 3 - 1, right = c % 3 - 1;
            for (int t = 0; t < turns; t++) std::swap(down, right), right = -right;
            water[row + down][column + right] += instance_number(input, 0, 9);
        }
    }
    if (char extra; std::fscanf(output, " %c", &extra) == 1) reject("there is no such sprinkler", m);

    long long score = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) score += water[i][j] * (2 * need[i][j] - water[i][j]);
    std::printf("Score = %lld\n", std::max(score, 1LL));
}
