// The one table of metrics: what a row of a report can measure. To add one, give it a line in kMetrics and
// write the code that makes its rows. Rules, selection, columns and units all follow from the line.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace cubench {

enum class Section { compile, code, runtime };
constexpr std::array<std::string_view, 3> names_of(Section /*tag*/) {
  return {"compile", "code", "runtime"};
}

// What kind of number a metric is.
enum class Quantity { duration, size, byte_rate, flop_rate, count, fraction, verdict_only };

enum class Better { less, more, neither };

// Whether its rows carry intervals, so that only evidence can trip or pass a rule.
enum class Tested { never, always, when_a_rule_names_it };

struct MetricInfo {
  std::string_view name;
  Section section;
  Quantity quantity;
  Better better;  // `neither` takes no rule
  Tested tested;
  std::string_view title;  // of its column

  [[nodiscard]] constexpr std::string_view unit() const {
    switch (quantity) {
      case Quantity::duration:
        return "s";
      case Quantity::size:
        return "B";
      case Quantity::byte_rate:
        return "B/s";
      case Quantity::flop_rate:
        return "FLOP/s";
      default:
        return "";
    }
  }
  [[nodiscard]] constexpr bool is_rate() const {
    return quantity == Quantity::byte_rate || quantity == Quantity::flop_rate;
  }
  // The key in CompileSample::phases of a metric that is one phase of a compile; else "".
  [[nodiscard]] constexpr std::string_view phase() const {
    constexpr std::string_view kPrefix = "phase.";
    return name.starts_with(kPrefix) ? name.substr(kPrefix.size()) : "";
  }
};

// In the order of a report's columns. A section's first metric carries an item's verdict.
// clang-format off
inline constexpr auto kMetrics = std::to_array<MetricInfo>({
    {"time",            Section::runtime, Quantity::duration,     Better::less,    Tested::always, "time"},
    {"bandwidth",       Section::runtime, Quantity::byte_rate,    Better::more,    Tested::always, "bandwidth"},
    {"bus_bandwidth",   Section::runtime, Quantity::byte_rate,    Better::more,    Tested::always, "bus"},
    {"flops",           Section::runtime, Quantity::flop_rate,    Better::more,    Tested::always, "compute"},
    {"ceiling_share",   Section::runtime, Quantity::fraction,     Better::neither, Tested::never,  "ceiling"},
    {"launches",        Section::runtime, Quantity::count,        Better::neither, Tested::never,  "launches"},
    {"output",          Section::runtime, Quantity::verdict_only, Better::less,    Tested::never,  "output"},

    {"cpu_time",        Section::compile, Quantity::duration,     Better::less,    Tested::always, "CPU time"},
    {"wall_time",       Section::compile, Quantity::duration,     Better::less,    Tested::always, "wall"},
    {"peak_memory",     Section::compile, Quantity::size,         Better::less,    Tested::never,  "memory"},
    {"binary_size",     Section::compile, Quantity::size,         Better::less,    Tested::never,  "size"},
    {"phase.front_end", Section::compile, Quantity::duration,     Better::less,    Tested::when_a_rule_names_it, "front end"},
    {"phase.ptxas",     Section::compile, Quantity::duration,     Better::less,    Tested::when_a_rule_names_it, "ptxas"},
    {"phase.host",      Section::compile, Quantity::duration,     Better::less,    Tested::when_a_rule_names_it, "host"},
    {"phase.link",      Section::compile, Quantity::duration,     Better::less,    Tested::when_a_rule_names_it, "link"},

    {"code",            Section::code,    Quantity::verdict_only, Better::less,    Tested::never,  "code"},
    {"registers",       Section::code,    Quantity::count,        Better::less,    Tested::never,  "regs"},
    {"stack",           Section::code,    Quantity::size,         Better::less,    Tested::never,  "stack"},
    {"spill_stores",    Section::code,    Quantity::size,         Better::less,    Tested::never,  "spills"},
    {"spill_loads",     Section::code,    Quantity::size,         Better::less,    Tested::never,  "reloads"},
    {"shared",          Section::code,    Quantity::size,         Better::less,    Tested::never,  "shared"},
    {"instructions",    Section::code,    Quantity::count,        Better::less,    Tested::never,  "instrs"},
    {"occupancy",       Section::code,    Quantity::fraction,     Better::more,    Tested::never,  "occup."},
});
// clang-format on

// One line of kMetrics. Code writes it by name, as in `row.metric == "time"`; a name that the table lacks
// does not compile.
class Metric {
 public:
  consteval Metric(const char* name) : index_(position_of(name)) {
    if (index_ == kMetrics.size()) throw "kMetrics has no such metric";
  }
  // `info` is a line of kMetrics.
  constexpr Metric(const MetricInfo& info) : index_(&info - kMetrics.data()) {}

  // For a name that a user typed.
  static constexpr std::optional<Metric> named(std::string_view name) {
    const size_t index = position_of(name);
    return index < kMetrics.size() ? std::optional<Metric>(kMetrics[index]) : std::nullopt;
  }
  // time, code or cpu_time.
  static constexpr Metric leading(Section section) {
    return *std::ranges::find(kMetrics, section, &MetricInfo::section);
  }

  constexpr const MetricInfo* operator->() const { return &kMetrics[index_]; }
  auto operator<=>(const Metric&) const = default;

 private:
  static constexpr size_t position_of(std::string_view name) {
    return std::ranges::find(kMetrics, name, &MetricInfo::name) - kMetrics.begin();
  }

  size_t index_;
};

}  // namespace cubench
