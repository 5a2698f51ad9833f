// As large.c, with the containers of the standard library.
#include <array>
#include <iostream>
#include <vector>

constexpr long N = 40000;
#define FOR(i, n) for (size_t i = 0; i < (n); i++)

std::array<int, N> plain;                    /* plain 0 1600000000 */
std::array<std::array<char, 8>, N> nested;   /* nested 0 320000 */
std::vector<long> global(N, 1);              /* global 1600000000 40000 */

struct Grid {
  std::vector<float> cells;
  size_t width;
  Grid(size_t w, size_t h) : cells(w * h, 1.0f), width(w) {}
  float &at(size_t i, size_t j) { return cells[i * width + j]; }
};

static void add(std::vector<double> &to, const std::vector<double> &from) {
  FOR(t, N) FOR(i, to.size()) to[i] += from[i];
}

int main() {
  FOR(t, N) FOR(i, plain.size()) plain[i] = 1;
  for (auto &row : nested)
    for (char &cell : row) cell = 0;
  std::vector<double> x(N, 1.0), y(N, 2.0);
  add(x, y);                                 /* main.x 1600000000 1600040000 */
  long sum = 0;                              /* main.y 1600000000 40000 */
  FOR(t, N) for (long each : global) sum += each;
  Grid grid(N, 100);                         /* main.grid.cells 4000000 8000000 */
  FOR(i, 100) FOR(j, N) grid.at(i, j)++;
  std::vector<int> ranged(N, 0);             /* main.ranged 0 1600040000 */
  FOR(t, N) for (int &each : ranged) each = 1;
  std::cout << sum << std::endl;
}
