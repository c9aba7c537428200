#include "report/items.hpp"
#include "analyze/causes.hpp"
#include "inspect/kernel_name.hpp"

#include <cmath>

namespace cubench {
namespace {

// Local memory and occupancy are the figures known to move run time; the rest differs all the time.
Rank rank_of_figure(const Row& row, const Row* base) {
  if (base == nullptr || !row.value || !base->value || *row.value == *base->value) return {};
  const double step = std::abs(*row.value - *base->value);
  const double relative = step / std::max(*row.value, *base->value);
  if (row.metric == "stack" || row.metric == "spill_stores" || row.metric == "spill_loads")
    return {.interest = Interest::changed, .size = 1 + step};
  return {.interest = row.metric == "occupancy" ? Interest::changed : Interest::minor, .size = relative};
}

Rank rank_of_row(const Item& item, const Row& row, const std::string& baseline) {
  if (is_broken(row))
    return {.interest = Interest::broken, .size = row.verdict == Verdict::wrong ? 1.0 : 0.0};
  if (row.verdict == Verdict::skipped) return {Interest::minor};
  if (row.variant == baseline) return {};
  if (row.section() == Section::code) {
    if (row.metric != "code") return rank_of_figure(row, item.find(row.metric, baseline));

    const bool alike = row.verdict == Verdict::identical || row.verdict == Verdict::rescheduled;
    return {alike ? Interest::unchanged : Interest::minor};
  }
  if (&row != item.lead(row.variant)) return {};
  double size = row.ratio.value_or(0) > 0 ? std::abs(std::log(*row.ratio)) : 0;
  // Doubling a link of 50 ms matters less than a tenth more on a compile of a minute.
  if (row.section() == Section::compile && size > 0)
    size = std::abs(row.value.value_or(0) * (1 - (1 / *row.ratio)));
  if (row.verdict == Verdict::same || row.secondary) return {.interest = Interest::unchanged, .size = size};
  const bool decided = row.verdict == Verdict::faster || row.verdict == Verdict::slower;
  return {.interest = decided ? Interest::changed : Interest::minor, .size = size};
}

}  // namespace

const Row* Item::find(Metric metric, std::string_view variant) const {
  for (const Row& row : rows) {
    if (row.variant == variant && row.metric == metric) return &row;
  }
  return nullptr;
}

const Row* Item::lead(std::string_view variant) const {
  if (const Row* row = find(Metric::leading(first().section()), variant)) return row;
  for (const Row& row : rows) {
    if (row.variant == variant) return &row;
  }
  return nullptr;
}

std::vector<Item> items_of(const std::vector<Row>& rows) {
  std::vector<Item> items;
  for (auto start = rows.begin(); start != rows.end();) {
    const auto end = std::find_if(start, rows.end(), [&](const Row& row) { return !row.is_of_item(*start); });
    items.push_back({{start, end}});
    start = end;
  }
  return items;
}

std::string label_of(const Row& row) {
  const bool named = row.benchmark.empty() || row.item == row.benchmark ||
                     row.item.starts_with(row.benchmark + "/") || row.item == row.benchmark + ".cu";
  return named ? row.item : row.benchmark + ": " + row.item;
}

std::string with_parameters(const std::string& name, std::string_view text) {
  const size_t close = name.rfind(')');
  int depth = 0;
  for (size_t at = close; close != std::string::npos && at > 0; --at) {
    depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
    if (depth == 0) return name.substr(0, at).append(text).append(name, close + 1);
  }
  return name;
}

bool is_library_kernel(const Item& item) {
  return item.first().section() == Section::code && is_library_name(item.first().item);
}

Rank rank_of(const Item& item, const std::string& baseline) {
  Rank rank;
  Outlook outlook = Outlook::unknown;
  for (const Row& row : item.rows) {
    rank = std::max(rank, rank_of_row(item, row, baseline));
    outlook = std::max(outlook, outlook_of(row));
  }
  if (outlook != Outlook::unknown) rank.interest = std::max(rank.interest, Interest::changed);
  rank.outlook = outlook;
  return rank;
}

}  // namespace cubench
