#include "report/folding.hpp"

#include <numeric>

#include "base/format.hpp"
#include "inspect/kernel_name.hpp"

namespace cubench {
namespace {

// In lines, one for each item and variant.
constexpr size_t kSmallGrid = 24;
constexpr size_t kMinorLines = 16;
constexpr size_t kChangedLines = 120;
constexpr size_t kLibraryLines = 12;  // beside the user's own kernels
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

// Context rows explain the others' times, and are no news by themselves.
bool is_quiet_context(const Item& item) {
  return item.first().secondary && std::ranges::none_of(item.rows, is_broken);
}

// Of three or more instances of a template, only the first stays in `order`, and speaks for the others.
void group_instances(const std::vector<Item>& items, const std::vector<Rank>& ranks,
                     std::vector<size_t>& order, Folded& folded) {
  constexpr size_t kLeastGroup = 3;
  std::map<std::pair<std::string_view, std::string>, std::vector<size_t>> templates;
  for (const size_t i : order) {
    const Row& row = items[i].first();
    if (contains(row.item, "<")) templates[{row.benchmark, template_name(row.item)}].push_back(i);
  }
  std::vector<bool> is_spoken_for(items.size());
  for (const auto& [name, instances] : templates) {
    if (instances.size() < kLeastGroup) continue;
    std::map<Outlook, size_t> outlooks;
    for (const size_t i : std::span(instances).subspan(1)) {
      is_spoken_for[i] = true;
      ++outlooks[ranks[i].outlook];
    }
    const std::string counts = outlooks_text(outlooks);
    folded.instances[&items[instances[0]].first()] =
        formatted("and {}{}", counted(instances.size() - 1, "more instance"),
                  counts.empty() ? "" : " (" + counts + ")");
  }
  std::erase_if(order, [&](size_t i) { return is_spoken_for[i]; });
}

// Keeps as many of each interest as a short report has room for.
void keep_what_fits(const std::vector<Item>& items, const std::vector<Rank>& ranks, size_t lines_each,
                    std::vector<size_t>& order) {
  std::map<Interest, size_t> room{{Interest::unchanged, 0},
                                  {Interest::minor, std::max<size_t>(kMinorLines / lines_each, 2)},
                                  {Interest::changed, kChangedLines / lines_each},
                                  {Interest::broken, items.size()}};
  const bool has_own = !std::ranges::all_of(items, is_library_kernel);
  size_t library_room = has_own ? std::max<size_t>(kLibraryLines / lines_each, 1) : items.size();
  std::vector<size_t> kept;
  for (const size_t i : order) {
    size_t& left = room[ranks[i].interest];
    if (left == 0 || (is_library_kernel(items[i]) && library_room == 0)) continue;
    kept.push_back(i);
    --left;
    if (is_library_kernel(items[i])) --library_room;
    // Nearly all kernels differ between two compilers, so the minor ones only fill a short list.
    const bool takes_minor_room =
        ranks[i].interest == Interest::changed && items[i].first().section() == Section::code;
    if (takes_minor_room && room[Interest::minor] > 0) --room[Interest::minor];
  }
  order = std::move(kept);
}

std::vector<bool> choose_shown(const std::vector<Item>& items, const Table& table, const Layout& layout,
                               Folded& folded) {
  const size_t lines_each = std::max<size_t>(table.variants.size(), 1);
  std::vector<Rank> ranks;
  ranks.reserve(items.size());
  for (const Item& item : items) {
    ranks.push_back(rank_of(item, table.baseline));
    // With nothing to compare, the figures themselves are the news.
    if (lines_each == 1) ranks.back().interest = std::max(ranks.back().interest, Interest::changed);
  }
  std::vector<size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t i) { return std::pair(!is_library_kernel(items[i]), ranks[i]); });
  if (layout.folds_context && !std::ranges::all_of(items, is_quiet_context))
    std::erase_if(order, [&](size_t i) { return is_quiet_context(items[i]); });
  if (layout.fold) std::erase_if(order, [&](size_t i) { return is_left_out_by_failure(items[i], table); });
  if (layout.fold && order.size() * lines_each > kSmallGrid) {
    if (items[0].first().section() == Section::code) group_instances(items, ranks, order, folded);
    keep_what_fits(items, ranks, lines_each, order);
  }
  order.resize(std::min(order.size(), layout.most_lines / lines_each));
  std::vector<bool> shown(items.size());
  for (const size_t i : order) shown[i] = true;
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

Folded fold_items(std::vector<Item>& items, const Table& table, const Layout& layout, std::string_view noun) {
  if (!layout.fold && !layout.folds_context && items.size() * table.variants.size() <= layout.most_lines)
    return {};
  Folded folded;
  const std::vector<bool> shown = choose_shown(items, table, layout, folded);
  std::vector<Item> kept;
  std::vector<Item> others;
  for (size_t i = 0; i < items.size(); ++i) (shown[i] ? kept : others).push_back(items[i]);
  items = std::move(kept);
  if (!others.empty() && layout.advises) folded.remarks = describe_folded(others, table, noun);
  return folded;
}

}  // namespace cubench
