#include "base/format.hpp"
#include "report/document.hpp"
#include "report/numbers.hpp"

namespace cubench {

Grid summary_grid(const std::vector<Summary>& summaries, const std::string& baseline_name) {
  using enum Verdict;
  constexpr std::array kCounted{slower, faster, same, undecided, wrong, failed, skipped};
  const auto count_cell = [](size_t count, Verdict verdict) {
    return count > 0 ? Cell{std::to_string(count), static_cast<double>(count), verdict} : Cell{};
  };
  Grid grid{"summary", "Summary", "variant", {{"run time", "time"}}, {}, {}};
  for (const Verdict verdict : kCounted) grid.columns.push_back({std::string(name_of(verdict)), "cases"});
  grid.columns.insert(grid.columns.end(), {{"compile", "cpu_time"}, {"kernels", "code"}});
  for (Summary summary : summaries) {
    const std::string change = summary.ratio ? change_text(*summary.ratio, summary.low, summary.high) : "";
    Line line{summary.variant, {{summary.ratio && !summary.low ? "≈" + change : change, summary.ratio}}};
    for (const Verdict verdict : kCounted)
      line.cells.push_back(count_cell(summary.verdicts[verdict], verdict));
    const std::string compile =
        summary.compile_ratio ? change_text(*summary.compile_ratio, summary.compile_low, summary.compile_high)
                              : "";
    line.cells.push_back(
        {compile.empty() || summary.compile_low ? compile : "≈" + compile, summary.compile_ratio});
    line.cells.push_back(count_cell(summary.kernels[different], none));
    if (summary.failed_compiles > 0) line.note = counted(summary.failed_compiles, "build step") + " failed";
    if (summary.variant != baseline_name) grid.blocks.push_back({"", {line}, true});
  }
  drop_empty_columns(grid);
  Strings meanings;
  for (const Column& column : grid.columns) {
    if (column.metric == "time")
      meanings.push_back("run time: the geometric mean over " + counted(summaries[0].cases, "common case") +
                         (summaries[0].totals < summaries[0].cases ? ", each program by its total" : ""));
    if (column.metric == "code") meanings.emplace_back("kernels: those with different code");
    if (column.metric != "cpu_time") continue;
    const bool cached = std::ranges::any_of(summaries, &Summary::cached);
    meanings.push_back(formatted("compile: the total CPU time{}", cached ? ", from the cache" : ""));
  }
  if (!meanings.empty()) grid.remarks.push_back(join(meanings, "; "));
  return grid;
}

}  // namespace cubench
