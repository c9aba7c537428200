// A table's rows, grouped by the source, kernel or case that they describe.
#pragma once

#include <span>

#include "model/table.hpp"

namespace cubench {

// Points into a table's rows.
struct Item {
  std::span<const Row> rows;

  [[nodiscard]] const Row& first() const { return rows.front(); }
  // Null where there is none.
  [[nodiscard]] const Row* find(Metric metric, std::string_view variant) const;
  // The variant's row that carries its verdict: time, code or cpu_time, else whichever comes first.
  [[nodiscard]] const Row* lead(std::string_view variant) const;
};

std::vector<Item> items_of(const std::vector<Row>& rows);

// The item, after its benchmark unless its name starts with that.
std::string label_of(const Row& row);

inline bool is_broken(const Row& row) {
  return row.verdict == Verdict::failed || row.verdict == Verdict::wrong;
}

// The row stands where a figure would be, and its note says why there is none.
inline bool is_absent(const Row& row) {
  return is_broken(row) || row.verdict == Verdict::skipped;
}

// A kernel's item, with other text in the place of its parameters and their brackets.
std::string with_parameters(const std::string& name, std::string_view text);

bool is_library_kernel(const Item& item);

// How much an item deserves a reader's attention. It is a scale: items are sorted by these numbers.
enum class Interest { unchanged = 0, minor = 1, changed = 2, broken = 3 };

struct Rank {
  Interest interest = Interest::unchanged;
  // These order the items of one interest.
  Outlook outlook = Outlook::unknown;
  double size = 0;

  auto operator<=>(const Rank&) const = default;
};

Rank rank_of(const Item& item, const std::string& baseline);

}  // namespace cubench
