#include "report/folding.hpp"

#include <numeric>

#include "base/format.hpp"

namespace cubench {
namespace {

// In lines, one for each item and variant.
constexpr size_t kSmallGrid = 24;
constexpr size_t kMinorLines = 16;
constexpr size_t kChangedLines = 120;
constexpr size_t kMostCauses = 20;

// The item has nothing to compare, only because builds failed before it. Their errors say all that there is
// to say.
bool is_left_out_by_failure(const Item& item, const Table& table) {
  size_t left_out = 0;
  for (const Variant& variant : table.variants) {
    const Row* row = item.lead(variant.name);
    if (row != nullptr && is_broken(*row)) return false;
    left_out += row != nullptr && (row->has(Remark::source_failed) || row->has(Remark::not_reached)) ? 1 : 0;
  }
  return !table.errors.empty() && left_out > 0 && left_out + 1 >= table.variants.size();
}

std::vector<bool> choose_shown(const std::vector<Item>& items, const Table& table, const Layout& layout) {
  const size_t lines_each = std::max<size_t>(table.variants.size(), 1);
  const bool fold = layout.fold && items.size() * lines_each > kSmallGrid;
  std::vector<Rank> ranks;
  ranks.reserve(items.size());
  for (const Item& item : items) {
    ranks.push_back(rank_of(item, table.baseline));
    // With nothing to compare, the figures themselves are the news.
    if (lines_each == 1) ranks.back().interest = std::max(ranks.back().interest, Interest::changed);
  }
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order,
                    [&](size_t a, size_t b) { return ranks[a] != ranks[b] ? ranks[a] > ranks[b] : a < b; });

  std::map<Interest, size_t> room{{Interest::unchanged, 0},
                                  {Interest::minor, std::max<size_t>(kMinorLines / lines_each, 2)},
                                  {Interest::changed, kChangedLines / lines_each},
                                  {Interest::broken, items.size()}};
  // Nearly all kernels differ between two compilers, so the minor ones only fill a short list.
  if (!items.empty() && items[0].first().section() == Section::code) {
    size_t& minor = room[Interest::minor];
    minor -= std::min<size_t>(minor, std::ranges::count(ranks, Interest::changed, &Rank::interest));
  }
  order.resize(std::min(order.size(), layout.most_lines / lines_each));
  std::vector<bool> shown(items.size());
  for (const size_t i : order) {
    size_t& left = room[ranks[i].interest];
    shown[i] = (!fold || left > 0) && !(layout.fold && is_left_out_by_failure(items[i], table));
    if (left > 0) --left;
  }
  return shown;
}

Strings describe_folded(const std::vector<Item>& folded, const Table& table, std::string_view noun) {
  std::map<Verdict, size_t> verdicts;
  std::map<std::pair<Verdict, std::string>, size_t> causes;
  for (const Item& item : folded) {
    for (const Variant& variant : table.variants) {
      const Row* row = item.lead(variant.name);
      if (row == nullptr || row->verdict == Verdict::baseline || row->verdict == Verdict::none) continue;
      if (is_absent(*row)) {
        ++causes[{row->verdict, note_text(*row)}];
      } else if (!row->secondary) {
        ++verdicts[row->verdict];
      }
    }
  }
  Strings counts;
  for (const auto& [verdict, count] : verdicts) counts.push_back(formatted("{} {}", count, name_of(verdict)));
  const size_t secondary =
      std::ranges::count_if(folded, [](const Item& item) { return item.first().secondary; });
  if (secondary > 0) counts.push_back(formatted("{} for context", secondary));
  Strings remarks{formatted("{} folded{}; --all shows every row.", counted(folded.size(), noun),
                            counts.empty() ? "" : " (" + join(counts, ", ") + ")")};
  for (const auto& [cause, count] : causes) {
    if (remarks.size() > kMostCauses) {
      remarks.push_back(formatted("and {}", counted(causes.size() - kMostCauses, "more cause")));
      break;
    }
    remarks.push_back(
        formatted("Folded, {} {}: {}", count, name_of(cause.first), shortened(cause.second, 200)));
  }
  return remarks;
}

}  // namespace

Strings fold_items(std::vector<Item>& items, const Table& table, const Layout& layout,
                   std::string_view noun) {
  if (!layout.fold && items.size() * table.variants.size() <= layout.most_lines) return {};
  const std::vector<bool> shown = choose_shown(items, table, layout);
  std::vector<Item> kept;
  std::vector<Item> folded;
  for (size_t i = 0; i < items.size(); ++i) (shown[i] ? kept : folded).push_back(items[i]);
  items = std::move(kept);
  return folded.empty() ? Strings{} : describe_folded(folded, table, noun);
}

}  // namespace cubench
