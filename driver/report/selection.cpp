#include "report/selection.hpp"

#include <cstring>
#include <set>

#include "analyze/gates.hpp"
#include "base/error.hpp"
#include "report/items.hpp"

namespace cubench {
namespace {

using Metrics = std::set<Metric>;

Metrics chosen_metrics(const Strings& globs, const std::vector<Row>& rows) {
  Metrics present;
  for (const Row& row : rows) present.insert(row.metric);
  if (globs.empty() || rows.empty()) return present;
  Metrics chosen;
  for (const std::string& glob : globs) {
    Strings names;
    bool matched = false;
    for (const Metric metric : present) {
      names.emplace_back(metric->name);
      if (!glob_matches(glob, metric->name)) continue;
      chosen.insert(metric);
      matched = true;
    }
    if (!matched) {
      bad_input("--metric {}: no row has this metric{} (there are: {})", glob, did_you_mean(glob, names),
                join(names, ", "));
    }
  }
  return chosen;
}

void check_filters(const Filters& filters, Table& table) {
  const std::vector<Item> items = items_of(table.rows);
  const auto matches_any = [&](const std::string& glob) {
    return items.empty() || std::ranges::any_of(items, [&](const Item& item) {
             return selects(glob, item.first().benchmark, item.first().item);
           });
  };
  for (const std::string& glob : filters.wanted) {
    if (matches_any(glob)) continue;
    bad_input(
        "--filter '{}' matches no benchmark, case, kernel or source; names are such as '{}', and * stands "
        "for any text",
        glob, shortened(items.back().first().item, 200));
  }
  // A script may leave out a library that this program does not use.
  for (const std::string& glob : filters.unwanted) {
    if (!matches_any(glob))
      table.notes.push_back(
          formatted("--filter '!{}' leaves nothing out; a glob must match a whole name.", glob));
  }
}

void sort_items(std::vector<Item>& items, Order order, const std::string& baseline) {
  struct Keyed {
    Rank rank;
    Item item;
    bool is_of_library;
  };
  std::vector<Keyed> keyed;
  keyed.reserve(items.size());
  for (const Item& item : items) {
    Rank rank = order == Order::change ? rank_of(item, baseline) : Rank{};
    if (order == Order::value) {
      const auto row = std::ranges::find_if(item.rows, [](const Row& r) { return r.value.has_value(); });
      rank.size = row != item.rows.end() ? *row->value : -1;
    }
    keyed.push_back({rank, item, order == Order::change && is_library_kernel(item)});
  }
  std::ranges::sort(keyed, [&](const Keyed& a, const Keyed& b) {
    const Row& x = a.item.first();
    const Row& y = b.item.first();
    if (x.section() != y.section()) return x.section() < y.section();
    if (a.is_of_library != b.is_of_library) return b.is_of_library;
    if (order != Order::name) return a.rank != b.rank ? a.rank > b.rank : &x < &y;
    // By version order, so that size 512 comes before size 4096.
    return x.benchmark != y.benchmark ? x.benchmark < y.benchmark
                                      : strverscmp(x.item.c_str(), y.item.c_str()) < 0;
  });
  for (size_t i = 0; i < items.size(); ++i) items[i] = keyed[i].item;
}

void drop_other_benchmarks_flags(Table& table) {
  std::set<std::string> shown;
  for (const Row& row : table.rows)
    shown.insert({row.benchmark, row.benchmark.substr(0, row.benchmark.find('/'))});
  std::erase_if(table.benchmark_flags, [&](const auto& entry) { return !shown.contains(entry.first); });
  std::erase_if(table.source_flags,
                [&](const SourceFlags& source) { return !shown.contains(source.benchmark); });
}

size_t narrow(const Selection& selection, Table& table) {
  const Metrics metrics = chosen_metrics(selection.metrics, table.rows);
  std::set<Section> sections;
  for (const Metric metric : metrics) {
    if (selection.sections.empty() || has(selection.sections, metric->section))
      sections.insert(metric->section);
  }
  const Filters filters(selection.filters);
  check_filters(filters, table);
  size_t hidden = 0;
  std::erase_if(table.rows, [&](const Row& row) {
    const bool kept = sections.contains(row.section()) && (is_absent(row) || metrics.contains(row.metric)) &&
                      filters.passes(row.benchmark, row.item);
    hidden += !kept && is_broken(row) ? 1 : 0;
    return !kept;
  });
  table.is_selection = true;
  drop_other_benchmarks_flags(table);
  table.breakdowns.clear();  // they are of whole sources
  const auto failed_to_build = [](const Row& row) {
    return row.section() == Section::compile && is_broken(row);
  };
  if (std::ranges::none_of(table.rows, failed_to_build)) table.errors.clear();
  if (hidden > 0)
    table.warnings.push_back("Outside this selection: " + counted(hidden, "failed or wrong result"));
  return hidden;
}

void sort_rows(Order order, Table& table) {
  std::vector<Item> items = items_of(table.rows);
  sort_items(items, order, table.baseline);
  std::vector<Row> sorted;
  sorted.reserve(table.rows.size());
  for (const Item& item : items) {
    const auto start = table.rows.begin() + (item.rows.data() - table.rows.data());
    std::move(start, start + std::ssize(item.rows), std::back_inserter(sorted));
  }
  table.rows = std::move(sorted);
}

}  // namespace

size_t apply_selection(const Selection& selection, Table& table) {
  const bool everything =
      selection.sections.empty() && selection.metrics.empty() && selection.filters.empty();
  const size_t hidden = everything ? 0 : narrow(selection, table);
  if (selection.order.value_or(Order::run) != Order::run) sort_rows(*selection.order, table);
  return hidden;
}

}  // namespace cubench
