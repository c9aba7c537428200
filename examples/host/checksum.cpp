#include <chrono>
#include <cstdint>
#include <cstdio>

int main() {
  const auto start = std::chrono::steady_clock::now();
  std::uint32_t sum = 0;
  for (std::uint32_t i = 0; i < 10'000'000; ++i) sum += (i * i) ^ (i >> 3);
  std::printf("checksum %u\n", sum);
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::printf("took %.3f ms\n", time.count());
}
