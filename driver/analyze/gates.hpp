// Holds a table's rows to --fail-on rules.
#pragma once

#include "analyze/rules.hpp"
#include "model/table.hpp"

namespace cubench {

// Whether the rule must be decided for this row's item: it has no pattern and the item is not context, or its
// pattern selects the item.
bool covers(const Rule& rule, const Row& row);

// Whether the row is a program's total, which trips a rule on time where it is decidedly beyond it, and else
// is passed over.
bool is_watched_total(const Rule& rule, const Row& row);

// One row of the rule's metric against the baseline's row, which is null if the baseline has none.
GateOutcome judge(const Rule& rule, const Row& row, const Row* baseline);

std::vector<Gate> apply_rules(const std::vector<Rule>& rules, const Table& table);

// Greater for the outcome that a reader must see first.
int gravity(GateOutcome outcome);

}  // namespace cubench
