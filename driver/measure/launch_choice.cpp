#include "measure/launch_choice.hpp"

#include <random>

namespace cubench {
namespace {

Seconds total_weight(const std::vector<SampledLaunch>& sample) {
  Seconds total{};
  for (const SampledLaunch& launch : sample) total += launch.weight;
  return total;
}

}  // namespace

std::map<std::uint64_t, ChosenLaunch> choose_launches(std::vector<SampledLaunch> sample, int rounds,
                                                      std::uint64_t seed) {
  if (sample.empty()) return {};
  std::map<std::uint64_t, ChosenLaunch> chosen{
      {0, {0, std::ranges::min(sample, {}, &SampledLaunch::number).time}}};
  std::ranges::sort(sample, {},
                    [](const SampledLaunch& launch) { return std::pair(launch.threads, launch.number); });
  // One draw from each of `rounds` equal parts. An even spacing could fall in step with the program's loop.
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> fraction;
  const Seconds part = total_weight(sample) / std::max(rounds, 1);
  auto launch = sample.begin();
  Seconds reached = launch->weight;
  for (int round = 0; round < rounds; ++round) {
    const Seconds point = part * (round + fraction(random));
    while (reached < point && launch + 1 != sample.end()) reached += (++launch)->weight;
    ChosenLaunch& entry = chosen[launch->number];
    entry = {entry.rounds + 1, launch->time};
  }
  return chosen;
}

Seconds time_of_round(const std::vector<SampledLaunch>& sample) {
  const Seconds total = total_weight(sample);
  Seconds mean{};
  for (const SampledLaunch& launch : sample)
    mean += total.count() > 0 ? launch.time * (launch.weight / total) : Seconds{};
  return mean;
}

}  // namespace cubench
