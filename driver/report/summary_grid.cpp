// The grids that hold a summary in each line.
#include <cmath>

#include "base/format.hpp"
#include "report/document.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

constexpr std::array kCounted{Verdict::slower, Verdict::faster, Verdict::same,   Verdict::undecided,
                              Verdict::wrong,  Verdict::failed, Verdict::skipped};

std::vector<Column> summary_columns() {
  std::vector<Column> columns{{"run time", "time"}};
  for (const Verdict verdict : kCounted) columns.push_back({std::string(name_of(verdict)), "cases"});
  columns.insert(columns.end(),
                 {{"compile", "cpu_time"}, {"kernels", "code"}, {"worse", "outlook"}, {"better", "outlook"}});
  return columns;
}

Cell count_cell(size_t count, Verdict verdict) {
  return count > 0 ? Cell{std::to_string(count), static_cast<double>(count), verdict} : Cell{};
}

Cell ratio_cell(std::optional<double> ratio, std::optional<double> low, std::optional<double> high) {
  return ratio ? Cell{(low ? "" : "≈") + change_text(*ratio, low, high), ratio} : Cell{};
}

Line summary_line(const std::string& head, Summary summary) {
  Line line{head, {ratio_cell(summary.ratio, summary.low, summary.high)}};
  for (const Verdict verdict : kCounted) line.cells.push_back(count_cell(summary.verdicts[verdict], verdict));
  line.cells.insert(line.cells.end(),
                    {ratio_cell(summary.compile_ratio, summary.compile_low, summary.compile_high),
                     count_cell(summary.kernels[Verdict::different], Verdict::none),
                     count_cell(summary.outlooks[Outlook::worse], Verdict::slower),
                     count_cell(summary.outlooks[Outlook::better], Verdict::faster)});
  if (summary.failed_compiles > 0) line.note = counted(summary.failed_compiles, "build step") + " failed";
  return line;
}

void explain_columns(Grid& grid, bool is_cached) {
  drop_empty_columns(grid);
  Strings meanings;
  for (const Column& column : grid.columns) {
    if (column.metric == "rank")
      meanings.emplace_back("rank: variants share one unless their intervals tell them apart");
    if (column.metric == "time")
      meanings.emplace_back("run time: the geometric mean of the cases, a program by its total");
    if (column.metric == "cpu_time")
      meanings.push_back(formatted("compile: the total CPU time{}", is_cached ? ", from the cache" : ""));
    if (column.metric == "code") meanings.emplace_back("kernels: those with different code");
    if (column.metric == "outlook") append_new(meanings, "worse, better: as their code looks");
  }
  if (!meanings.empty()) grid.remarks.push_back(join(meanings, "; "));
}

// Failures first, then the largest change in run time, then the most kernels that look worse.
using News = std::tuple<bool, double, size_t>;

News news_of(Summary summary) {
  return {summary.failed_compiles + summary.verdicts[Verdict::failed] + summary.verdicts[Verdict::wrong] > 0,
          std::abs(std::log(summary.ratio.value_or(1))), summary.outlooks[Outlook::worse]};
}

}  // namespace

Grid summary_grid(const std::vector<Summary>& summaries, const std::string& baseline_name) {
  Grid grid{"summary", "Summary", "variant", summary_columns(), {}, {}};
  grid.columns.insert(grid.columns.begin(), {"rank", "rank"});
  for (const Summary& summary : in_ranked_order(summaries)) {
    const bool is_baseline = summary.variant == baseline_name;
    if (is_baseline && summary.rank == 0) continue;
    Line line = summary_line(summary.variant, is_baseline ? Summary{} : summary);
    if (is_baseline) line.head += " (baseline)";
    line.cells.insert(line.cells.begin(), count_cell(summary.rank, Verdict::none));
    grid.blocks.push_back({"", {line}, true});
  }
  explain_columns(grid, std::ranges::any_of(summaries, &Summary::cached));
  return grid;
}

Grid benchmark_grid(const Table& table, const Layout& layout) {
  constexpr size_t kLeastBenchmarks = 5;
  const std::vector<Item> all = items_of(table.rows);
  std::map<std::string, std::vector<Item>> benchmarks;
  for (const Item& item : all) benchmarks[item.first().benchmark].push_back(item);
  if (table.variants.size() < 2 || benchmarks.size() < kLeastBenchmarks || all.size() < 2 * benchmarks.size())
    return {};

  std::multimap<News, Block, std::greater<>> blocks;
  bool is_cached = false;
  for (const auto& [name, items] : benchmarks) {
    Block block{name, {}, false, &items[0].first()};
    News news;
    for (Summary& summary : figures_of(table, items)) {
      news = std::max(news, news_of(summary));
      if (summary.variant == table.baseline) continue;
      // The table's risk is spent on the whole total, so none is left for an interval of each benchmark's.
      summary.compile_low = summary.compile_high = std::nullopt;
      block.lines.push_back(summary_line(summary.variant, summary));
      block.changed = block.changed || summary.verdicts[Verdict::slower] + summary.verdicts[Verdict::faster] +
                                               summary.kernels[Verdict::different] >
                                           0;
      is_cached = is_cached || summary.cached;
    }
    block.changed = block.changed || std::get<bool>(news);
    if (block.lines.size() == 1) block.lines[0].head = std::exchange(block.label, "");
    blocks.emplace(news, std::move(block));
  }
  Grid grid{"benchmarks", "Benchmarks", "benchmark", summary_columns(), {}, {}};
  for (auto& [news, block] : blocks) {
    if (grid.blocks.size() < layout.most_lines / table.variants.size())
      grid.blocks.push_back(std::move(block));
  }
  explain_columns(grid, is_cached);
  if (grid.blocks.size() < blocks.size())
    grid.remarks.push_back(counted(blocks.size() - grid.blocks.size(), "benchmark") +
                           " folded; --all shows every row.");
  return grid.columns.empty() ? Grid{} : grid;
}

}  // namespace cubench
