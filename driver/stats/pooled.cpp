#include "stats/pooled.hpp"

#include <algorithm>
#include <cmath>

#include "stats/student.hpp"

namespace cubench {
namespace {

// A few rounds that agree by luck must not promise more than a machine can keep.
constexpr double kLeastDeviation = 0.01;
// Real noise has longer tails than the normal, most of all where one round stands alone. No interval claims
// more degrees of freedom than this for each of its rounds.
constexpr double kMostDegreesOfRound = 6;

struct Moments {
  double mean = 0;
  double squares = 0;           // of the rounds' distances from it, over `scale`
  double unpaired_squares = 0;  // the same for each side's own times, added up
  double scale = 1;             // of its variance: a short compile is noisier than a long one
  size_t rounds = 0;
};

Moments moments_of(const TimesByRound& file) {
  constexpr double kShortSeconds = 0.3;
  Sample logs;
  for (size_t i = 0; i < file.times.size(); ++i) logs.push_back(std::log(file.times[i] / file.baseline[i]));
  Moments moments{.mean = mean(logs),
                  .scale = 1 + (kShortSeconds / std::min(mean(file.times), mean(file.baseline))),
                  .rounds = logs.size()};
  for (const double value : logs) moments.squares += std::pow(value - moments.mean, 2) / moments.scale;
  for (Sample side : {file.times, file.baseline}) {
    for (double& time : side) time = std::log(time);
    const double centre = mean(side);
    for (const double value : side) moments.unpaired_squares += std::pow(value - centre, 2) / moments.scale;
  }
  return moments;
}

struct Noise {
  double variance = 0;
  double degrees = 0;
};

// Where the rounds are very few, each side's scatter counts by itself. That doubles the degrees of freedom,
// and drift, which pairing would cancel, can only overstate it.
Noise noise_between_rounds(const std::vector<Moments>& files) {
  constexpr double kFewDegrees = 6;
  double squares = 0;
  double unpaired_squares = 0;
  double degrees = 0;
  for (const Moments& file : files) {
    squares += file.squares;
    unpaired_squares += file.unpaired_squares;
    degrees += static_cast<double>(file.rounds - 1);
  }
  if (degrees == 0) return {};
  return degrees < kFewDegrees ? Noise{unpaired_squares / degrees, 2 * degrees}
                               : Noise{squares / degrees, degrees};
}

// Files also differ in their true ratios, so this can only overstate it.
Noise noise_between_files(const std::vector<Moments>& files) {
  const auto weight = [](const Moments& file) { return static_cast<double>(file.rounds) / file.scale; };
  double weights = 0;
  double centre = 0;
  for (const Moments& file : files) {
    weights += weight(file);
    centre += weight(file) * file.mean;
  }
  Noise noise{0, static_cast<double>(files.size()) - 1};
  for (const Moments& file : files)
    noise.variance +=
        weight(file) * std::pow(file.mean - (centre / weights), 2) / std::max(noise.degrees, 1.0);
  return noise;
}

// The shares of all numbers of rounds add up to one.
double share_of_risk(size_t rounds) {
  const auto count = static_cast<double>(rounds);
  return rounds <= 3 ? 0.25 : 0.75 / (count * (count - 1));
}

}  // namespace

std::vector<PooledRatio> pool_ratios(const std::vector<TimesByRound>& files) {
  std::vector<Moments> moments;
  std::ranges::transform(files, std::back_inserter(moments), moments_of);
  Noise noise = noise_between_rounds(moments);
  constexpr double kEnoughDegrees = 4;
  if (noise.degrees < std::min(kEnoughDegrees, static_cast<double>(files.size()) - 1))
    noise = noise_between_files(moments);
  std::vector<PooledRatio> ratios;
  for (const Moments& file : moments) {
    const auto rounds = static_cast<double>(file.rounds);
    // A file that a burst of other work hit answers for its own scatter.
    const double own = file.rounds > 1 ? file.squares / (rounds - 1) : 0;
    const double variance = std::max({noise.variance, own, kLeastDeviation * kLeastDeviation}) * file.scale;
    ratios.push_back({std::exp(file.mean), file.rounds, std::sqrt(variance / rounds), noise.degrees});
  }
  return ratios;
}

std::optional<Interval> interval_of(const PooledRatio& pooled, double risk) {
  constexpr double kWidestFactor = 10;  // beyond which it says nothing
  if (pooled.degrees < 1) return std::nullopt;
  const double degrees = std::min(pooled.degrees, kMostDegreesOfRound * static_cast<double>(pooled.rounds));
  const double reach = student_quantile(degrees, risk * share_of_risk(pooled.rounds)) * pooled.error;
  if (reach > std::log(kWidestFactor)) return std::nullopt;
  return Interval{pooled.ratio / std::exp(reach), pooled.ratio * std::exp(reach)};
}

std::optional<size_t> rounds_to_decide(PooledRatio pooled, double risk, double threshold) {
  constexpr size_t kMostRounds = 200;
  constexpr size_t kUsualRounds = 5;
  if (pooled.degrees < 1) return kUsualRounds;
  while (pooled.rounds < kMostRounds) {
    const size_t more = 1 + (pooled.rounds / 4);
    pooled.error *= std::sqrt(static_cast<double>(pooled.rounds) / static_cast<double>(pooled.rounds + more));
    pooled.rounds += more;
    pooled.degrees += static_cast<double>(more);
    if (classify(interval_of(pooled, risk), threshold) != Change::undecided) return pooled.rounds;
  }
  return std::nullopt;
}

Estimate estimate_total(const std::vector<WeightedRatio>& parts, double risk) {
  // No number of files averages out what favours one variant throughout, such as the core that it is given.
  constexpr double kCommonBias = 0.005;
  constexpr double kMostUnknown = 0.25;
  double baseline = 0;
  double exact = 0;
  double unknown = 0;
  double known = 0;
  double variance = 0;
  PooledRatio pooled;
  for (const auto& [time, part, is_exact] : parts) {
    const double mine = time * part.ratio;
    baseline += time;
    (is_exact ? exact : part.degrees < 1 ? unknown : known) += mine;
    if (is_exact || part.degrees < 1) continue;
    variance += std::pow(mine * part.error, 2);
    pooled.degrees = pooled.rounds == 0 ? part.degrees : std::min(pooled.degrees, part.degrees);
    pooled.rounds = std::max(pooled.rounds, part.rounds);
  }
  Estimate estimate{(exact + unknown + known) / baseline, std::nullopt};
  pooled.error = known > 0 ? std::sqrt(variance) / known : 0;
  const std::optional<Interval> factors = known > 0 ? interval_of(pooled, risk) : Interval{1, 1};
  if (!factors || unknown > kMostUnknown * (exact + known)) return estimate;
  estimate.interval = {(exact + (unknown / 2) + (known * factors->low / (1 + kCommonBias))) / baseline,
                       (exact + (unknown * 2) + (known * factors->high * (1 + kCommonBias))) / baseline};
  return estimate;
}

}  // namespace cubench
