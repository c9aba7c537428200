// Where the time of one compile goes. `explain` stores these in breakdowns.json.
#pragma once

#include <array>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/names.hpp"

namespace cubench {

// Each moment of a compile is one of these.
enum class Work { headers, source, templates, optimiser, ptxas, host_code, other };
constexpr std::array<std::string_view, 7> names_of(Work /*tag*/) {
  return {"headers", "source", "templates", "optimiser", "ptxas", "host_code", "other"};
}

// What one thing costs in one kind of work. A template or a kernel stands for all its instances.
struct Cost {
  Work work = Work::other;
  std::string name{};  // "" for all of that work
  Seconds time{};      // of a header: with what only it includes, so what removing it would save
  int instances = 1;

  bool operator==(const Cost&) const = default;
};

struct Breakdown {
  std::string benchmark;
  std::string source;
  std::string variant;
  std::vector<Cost> costs{};
  Strings missing{};  // what the toolchain does not tell, or tells only in part

  bool operator==(const Breakdown&) const = default;
};

}  // namespace cubench
