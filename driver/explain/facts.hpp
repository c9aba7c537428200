// What the run's records say of a subject, as text.
#pragma once

#include "explain/subject.hpp"
#include "model/table.hpp"

namespace cubench {

// A label, then a figure under the baseline and one under the variant.
using Fact = std::array<std::string, 3>;

std::vector<Fact> facts_of(const Subject& subject);

// In columns, under the variants' names, with a mark where the two differ.
std::string side_by_side(const Subject& subject, const std::vector<Fact>& facts);

// The run-time rows of these cases, a line each.
std::string time_lines(const Table& table, const std::string& benchmark, const Strings& cases,
                       const Strings& variants);

// What those cases wrote under the variant, with the first values that differ from the baseline's.
std::string output_lines(const Table& table, const std::string& benchmark, const Strings& cases,
                         const std::string& variant);

}  // namespace cubench
