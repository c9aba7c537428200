// Narrows and orders a table's rows for one report.
#pragma once

#include "model/table.hpp"

namespace cubench {

// `run` is the order in which things were built and measured. `change` and `value` put the largest first.
enum class Order { run, change, name, value };
constexpr std::array<std::string_view, 4> names_of(Order /*tag*/) {
  return {"run", "change", "name", "value"};
}

// An empty list selects everything.
struct Selection {
  std::vector<Section> sections;
  Strings metrics;  // globs
  Strings filters;  // as in Filters
  std::optional<Order> order;
};

// Returns the number of failed or wrong rows left out, which also becomes a warning. A --metric or --filter
// that matches no row of a table with rows is bad input.
size_t apply_selection(const Selection& selection, Table& table);

}  // namespace cubench
