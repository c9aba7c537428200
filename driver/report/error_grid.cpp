#include "base/format.hpp"

#include <set>
#include "report/document.hpp"

namespace cubench {
namespace {

std::string note_of(const BuildError& error, bool names_benchmark) {
  const Diagnostic& diagnostic = error.diagnostic;
  Strings sentences;
  if (!diagnostic.place.empty() || names_benchmark) {
    const std::string benchmark = names_benchmark ? " in " + error.benchmark : "";
    sentences.push_back(
        formatted("First{}{}.", diagnostic.place.empty() ? "" : " at " + diagnostic.place, benchmark));
  }
  if (!diagnostic.cause.empty())
    sentences.push_back(formatted("Cause: {}. Fix: {}.", diagnostic.cause, diagnostic.fix));
  if (!error.log.empty()) sentences.push_back("Log: " + error.log);
  return join(sentences, " ");
}

Cell count_cell(size_t count) {
  return {std::to_string(count), static_cast<double>(count)};
}

}  // namespace

Grid error_grid(const Table& table, const Layout& layout) {
  constexpr size_t kMostShown = 12;
  Grid grid{"errors", "Build errors", "error", {{"sources"}, {"places"}}, {}, {}};
  const bool has_several = std::ranges::any_of(
      table.rows, [&](const Row& row) { return row.benchmark != table.rows[0].benchmark; });
  const size_t most = std::min(layout.most_lines, layout.fold ? kMostShown : SIZE_MAX);
  std::set<std::string> folded;
  for (const BuildError& error : table.errors) {
    const std::string& message = error.diagnostic.message;
    auto block = std::ranges::find(grid.blocks, message, &Block::label);
    if (block == grid.blocks.end() && grid.blocks.size() >= most) {
      folded.insert(message);
      continue;
    }
    if (block == grid.blocks.end()) block = grid.blocks.insert(block, {message, {}, true});
    block->lines.push_back({error.variant,
                            {count_cell(error.sources), count_cell(error.diagnostic.count)},
                            note_of(error, has_several)});
  }
  if (!folded.empty()) grid.remarks.push_back(counted(folded.size(), "more error") + "; --all shows them.");
  return grid;
}

}  // namespace cubench
