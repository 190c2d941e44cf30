// Writes FOLDER/0000.txt and on. An instance depends only on its number and the range of sizes.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <vector>

void write_instance(std::ostream& out, int number, int min_n, int max_n) {
    std::mt19937 engine(number);  // The engine is the same everywhere; the distributions are not.
    auto between = [&](int low, int high) { return low + int(engine() % (high - low + 1)); };
    const int n = between(min_n, max_n), m = n * n / between(6, 8);

    std::vector<int> spray(9 * m), need(n * n);
    for (int& amount : spray) amount = between(0, 1) ? between(3, 9) : 0;
    // The needs come from a hidden layout, so a nearly perfect answer exists but is hard to find.
    for (int k = 0; k < m; k++) {
        const int top = between(0, n - 3), left = between(0, n - 3);
        for (int c = 0; c < 9; c++) {
            int& cell = need[(top + c / 3) * n + left + c % 3];
            cell = std::min(99, cell + spray[9 * k + c]);
        }
    }

    out << n << ' ' << m << '\n';
    for (int c = 0; c < n * n; c++) out << need[c] << (c % n == n - 1 ? '\n' : ' ');
    for (int c = 0; c < 9 * m; c++) out << spray[c] << (c % 9 == 8 ? '\n' : ' ');
}

int main(int argc, char** argv) {
    const int count = argc > 2 ? std::atoi(argv[2]) : 0;
    const int min_n = argc == 5 ? std::atoi(argv[3]) : 12, max_n = argc == 5 ? std::atoi(argv[4]) : 18;
    if ((argc != 3 && argc != 5) || count < 1 || min_n < 4 || max_n < min_n || max_n > 100) {
        std::fputs("usage: gen FOLDER COUNT [MIN_N MAX_N]    with 4 <= MIN_N <= MAX_N <= 100\n", stderr);
        return 2;
    }
    const std::filesystem::path folder = argv[1];
    std::error_code reported_on_writing;
    std::filesystem::create_directories(folder, reported_on_writing);
    for (int number = 0; number < count; number++) {
        char name[32];
        std::snprintf(name, sizeof name, "%04d.txt", number);
        std::ofstream out(folder / name);
        write_instance(out, number, min_n, max_n);
        if (!out.flush()) {
            std::fprintf(stderr, "cannot write %s in %s\n", name, argv[1]);
            return 1;
        }
    }
}
