#include "report/numbers.hpp"

#include <cmath>
#include <span>

#include "base/format.hpp"

namespace cubench {
namespace {

struct Scale {
  double factor;
  std::string_view name;
};

std::span<const Scale> scales_of(std::string_view unit) {
  static constexpr auto kTimes = std::to_array<Scale>({{1e-9, "ns"}, {1e-6, "µs"}, {1e-3, "ms"}, {1, "s"}});
  static constexpr auto kSizes =
      std::to_array<Scale>({{1, "B"}, {0x1p10, "KiB"}, {0x1p20, "MiB"}, {0x1p30, "GiB"}});
  // GPU bandwidths are compared in GB/s, however many thousands.
  static constexpr auto kRates =
      std::to_array<Scale>({{1, "B/s"}, {1e3, "kB/s"}, {1e6, "MB/s"}, {1e9, "GB/s"}});
  static constexpr auto kFlops =
      std::to_array<Scale>({{1, "FLOP/s"}, {1e6, "MFLOP/s"}, {1e9, "GFLOP/s"}, {1e12, "TFLOP/s"}});
  if (unit == "s") return kTimes;
  if (unit == "B") return kSizes;
  if (unit == "B/s") return kRates;
  if (unit == "FLOP/s") return kFlops;
  return {};
}

// The decimals that show the first digit of `step`.
int decimals_for(double step, int most) {
  if (!(step > 0)) return most;
  return static_cast<int>(std::clamp(-std::floor(std::log10(step) + 1e-9), 0.0, static_cast<double>(most)));
}

// Adding zero turns -0 into 0.
double rounded(double value, int decimals, double (*round)(double)) {
  const double scale = std::pow(10.0, decimals);
  return (round(std::round(value * scale * 1e6) / 1e6) / scale) + 0.0;
}

}  // namespace

std::string quantity(double value, std::string_view unit, std::optional<double> uncertainty) {
  const std::span<const Scale> scales = scales_of(unit);
  Scale scale{1, unit};
  for (const Scale& candidate : scales) {
    if (&candidate == scales.data() || std::abs(value) >= candidate.factor * 0.9995) scale = candidate;
  }
  if (value == 0) return unit.empty() ? "0" : formatted("0 {}", unit);
  const double scaled = value / scale.factor;
  // Two digits or three. 99.96 is about to become 100, which has a digit more.
  const double step = std::abs(scaled) / 0.9995 * std::clamp(uncertainty.value_or(0), 0.01, 0.1);
  const bool whole = (scale.name == "B" || unit.empty()) && scaled == std::round(scaled);
  return formatted("{:.{}f}{}{}", scaled, whole ? 0 : decimals_for(step, 9), unit.empty() ? "" : " ",
                   scale.name);
}

std::string value_text(const Row& row) {
  if (!row.value) return "";
  if (row.metric->quantity == Quantity::fraction) {
    return *row.value > 0 && *row.value < 0.005 ? "<1%" : formatted("{:.0f}%", 100 * *row.value);
  }
  // A kernel's bytes are exact, and a difference of eight must show.
  if (row.section() == Section::code)
    return std::string(trim(formatted("{:.0f} {}", *row.value, row.metric->unit())));
  // The median is known better than one round is.
  std::optional<double> uncertainty;
  if (row.spread) uncertainty = *row.spread / std::sqrt(std::max(row.rounds, 1));
  return quantity(*row.value, row.metric->unit(), uncertainty);
}

std::string change_text(double ratio, std::optional<double> low, std::optional<double> high) {
  const bool factor = ratio >= 2;
  const auto shown = [&](double r) { return factor ? r : 100 * (r - 1); };
  if (!low || !high) {
    const double percent = rounded(shown(ratio), 0, std::round);
    return factor ? formatted("{:.1f}×", ratio) : percent == 0 ? "0%" : formatted("{:+.0f}%", percent);
  }
  // An end within a percent of no change keeps a decimal, which shows the side that it is on.
  const double width = shown(*high) - shown(*low);
  const bool near_zero = std::min(std::abs(shown(*low)), std::abs(shown(*high))) < 1;
  const int decimals = width < 0.1 && std::abs(shown(ratio)) < 10 ? 2
                       : width < 5 || factor || near_zero         ? 1
                                                                  : 0;
  const double middle = rounded(shown(ratio), decimals, std::round);
  const double from = rounded(shown(*low), decimals, std::floor);
  const double to = rounded(shown(*high), decimals, std::ceil);
  return formatted("{}{:.{}f}{} [{:.{}f}, {:.{}f}]", factor || middle < 0 ? "" : "+", middle, decimals,
                   factor ? "×" : "%", from, decimals, to, decimals);
}

std::string spread_text(double spread) {
  return formatted("±{:.0f}%", std::max(1.0, rounded(100 * spread, 0, std::ceil)));
}

}  // namespace cubench
