#include <chrono>
#include <cstdio>
#include <initializer_list>

#include "count.hpp"

int main() {
  bool right = count_multiples(1, 1) == 1;  // also starts CUDA, outside the timing
  for (const int n : {7'000'000, 70'000'000}) {
    const auto start = std::chrono::steady_clock::now();
    right = count_multiples(n, 7) == n / 7 && right;
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    std::printf("n=%d took %.1f us\n", n, time.count());
  }
  std::puts(right ? "all counts agree" : "a count is off");
}
