#include "analyze/diffs.hpp"

#include <span>
#include <unordered_map>

#include "analyze/pairing.hpp"
#include "analyze/rounds.hpp"
#include "base/format.hpp"
#include "inspect/ptx_features.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

// The edits as ' ', '-' and '+', by the longest common subsequence. Beyond the size that a table can hold,
// both sides are cut in half.
void find_edits(std::span<const int> a, std::span<const int> b, std::string& edits) {
  constexpr size_t kMostCells = 16'000'000;
  const size_t width = b.size() + 1;
  if ((a.size() + 1) * width > kMostCells) {
    find_edits(a.first(a.size() / 2), b.first(b.size() / 2), edits);
    find_edits(a.subspan(a.size() / 2), b.subspan(b.size() / 2), edits);
    return;
  }
  std::vector<std::uint16_t> common((a.size() + 1) * width);
  for (size_t i = a.size(); i-- > 0;) {
    for (size_t j = b.size(); j-- > 0;) {
      const size_t at = (i * width) + j;
      common[at] = a[i] == b[j] ? common[at + width + 1] + 1 : std::max(common[at + width], common[at + 1]);
    }
  }
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    const size_t at = (i * width) + j;
    const bool both = i < a.size() && j < b.size();
    const char edit = both && a[i] == b[j]                                              ? ' '
                      : j == b.size() || (both && common[at + width] >= common[at + 1]) ? '-'
                                                                                        : '+';
    edits += edit;
    i += edit != '+' ? 1 : 0;
    j += edit != '-' ? 1 : 0;
  }
}

std::string edits_between(const Listing& before, const Listing& after) {
  std::unordered_map<std::string_view, int> numbers;
  const auto numbered = [&](const Listing& listing) {
    std::vector<int> lines;
    for (const CodeLine& line : listing)
      lines.push_back(numbers.emplace(line.text, numbers.size()).first->second);
    return lines;
  };
  const std::vector<int> a = numbered(before);
  std::string edits;
  find_edits(a, numbered(after), edits);
  return edits;
}

}  // namespace

const std::string& CodeReader::text(const std::string& module, const char* extension) {
  const auto [entry, added] = texts_.try_emplace(module + extension);
  if (added) entry->second = read_if_present(file_in_run(folder_, code_file(module, extension))).value_or("");
  return entry->second;
}

Listing CodeReader::listing(const Kernel& kernel, CodeForm form) {
  if (form == CodeForm::ptx) {
    const std::string& ptx = text(kernel.module, ".ptx");
    return normal_ptx(ptx_kernels(ptx)[kernel.name], ptx);
  }
  const auto [entry, added] = sass_.try_emplace(kernel.module);
  if (added) entry->second = parse_sass(text(kernel.module, ".sass"));
  Listing lines = entry->second[kernel.name];
  for (CodeLine& line : lines) line.text = normal_sass(line.text);
  return lines;
}

std::string unified_diff(const Listing& before, const Listing& after, size_t most_lines) {
  constexpr size_t kContext = 2;
  const std::string edits = edits_between(before, after);
  Strings lines;
  bool in_hunk = false;
  std::string origin;
  for (size_t k = 0, i = 0, j = 0; k < edits.size(); ++k) {
    const size_t from = k - std::min(k, kContext);
    const bool shown = std::string_view(edits).substr(from, k + kContext + 1 - from).find_first_of("+-") !=
                       std::string_view::npos;
    if (shown && !in_hunk) lines.push_back(formatted("@@ -{} +{} @@", i + 1, j + 1));
    in_hunk = shown;
    const CodeLine& line = edits[k] == '-' ? before[i] : after[j];
    if (shown) {
      const bool moved = std::exchange(origin, line.origin) != line.origin && !line.origin.empty();
      lines.push_back(moved ? formatted("{}{:<54} // {}", edits[k], line.text, line.origin)
                            : edits[k] + line.text);
    }
    i += edits[k] != '+' ? 1 : 0;
    j += edits[k] != '-' ? 1 : 0;
  }
  if (lines.size() > most_lines) {
    const size_t more = lines.size() - most_lines;
    lines.resize(most_lines);
    lines.push_back(formatted("@@ {}; `cubench explain --all` shows them @@", counted(more, "more line")));
  }
  return lines.empty() ? "" : join(lines, "\n") + "\n";
}

std::vector<KernelDiff> kernel_diffs(const Run& run) {
  constexpr size_t kMostDiffs = 300;  // what a page can hold; `explain` shows any other
  constexpr size_t kMostLines = 400;
  std::vector<KernelDiff> diffs;
  const size_t baseline = baseline_index(run.plan);
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size() && !run.builds.empty(); ++benchmark) {
    CodeReader reader(run.folder);
    for (const KernelGroup& group : pair_kernels(run, benchmark)) {
      const Kernel* before = group.kernels[baseline];
      for (size_t variant = 0; variant < group.kernels.size() && diffs.size() < kMostDiffs; ++variant) {
        const Kernel* after = group.kernels[variant];
        if (before == nullptr || after == nullptr || before->bytes_hash == after->bytes_hash) continue;
        const CodeForm form = before->sass.empty() || after->sass.empty() ? CodeForm::ptx : CodeForm::sass;
        const std::string text =
            unified_diff(reader.listing(*before, form), reader.listing(*after, form), kMostLines);
        if (!text.empty())
          diffs.push_back(
              {run.plan.benchmarks[benchmark].name, group.item, run.plan.variants[variant].name, text});
      }
    }
  }
  return diffs;
}

}  // namespace cubench
