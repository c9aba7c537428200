// Figures as people read them, with no more digits than the evidence supports.
#pragma once

#include "model/table.hpp"

namespace cubench {

// "70.1 µs", "2446 GB/s", "544 B". `uncertainty` is relative; with none, three digits.
std::string quantity(double value, std::string_view unit, std::optional<double> uncertainty = std::nullopt);

// The row's value in its unit; "" if it has none.
std::string value_text(const Row& row);

// "+6.1% [5.8, 6.4]", or "4.3× [4.2, 4.4]" from double on. The ends are rounded outward. Without an interval,
// whole percents.
std::string change_text(double ratio, std::optional<double> low, std::optional<double> high);

// "±3%", rounded up.
std::string spread_text(double spread);

}  // namespace cubench
