#include "analyze/diffs.hpp"

#include <set>
#include <span>
#include <unordered_map>

#include "analyze/causes.hpp"
#include "analyze/pairing.hpp"
#include "analyze/rounds.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "base/resources.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/ptx_symbols.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

using Bits = std::vector<std::uint64_t>;

// The table of longest common subsequences, a bit for each cell. In row i, bit j is set if b[j]
// adds nothing to what b before it has in common with the first i of a.
std::vector<Bits> common_subsequences(std::span<const int> a, std::span<const int> b) {
  const size_t words = (b.size() + 63) / 64;
  std::unordered_map<int, Bits> places;
  for (size_t j = 0; j < b.size(); ++j)
    places.try_emplace(b[j], words).first->second[j / 64] |= std::uint64_t{1} << (j % 64);
  std::vector<Bits> rows{Bits(words, ~std::uint64_t{0})};
  for (const int line : a) {
    Bits row = rows.back();
    const auto found = places.find(line);
    bool carry = false;
    for (size_t w = 0; found != places.end() && w < words; ++w) {
      const std::uint64_t matches = found->second[w];
      const std::uint64_t sum = row[w] + (row[w] & matches) + (carry ? 1 : 0);
      carry = sum < row[w] || (carry && sum == row[w]);
      row[w] = sum | (row[w] & ~matches);
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

// The edits as ' ', '-' and '+'. Beyond the size that a table can hold, both sides are cut in half.
std::string find_edits(std::span<const int> a, std::span<const int> b) {
  constexpr size_t kMostCells = 256'000'000;
  if (std::max(a.size(), b.size()) * b.size() > kMostCells) {
    return find_edits(a.first(a.size() / 2), b.first(b.size() / 2)) +
           find_edits(a.subspan(a.size() / 2), b.subspan(b.size() / 2));
  }
  const std::vector<Bits> rows = common_subsequences(a, b);
  std::string edits;
  for (size_t i = a.size(), j = b.size(); i > 0 || j > 0;) {
    const bool adds_nothing = j > 0 && (rows[i][(j - 1) / 64] >> ((j - 1) % 64) & 1) != 0;
    edits += i > 0 && j > 0 && a[i - 1] == b[j - 1] ? ' ' : adds_nothing ? '+' : '-';
    i -= edits.back() != '+' ? 1 : 0;
    j -= edits.back() != '-' ? 1 : 0;
  }
  return {edits.rbegin(), edits.rend()};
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
  return find_edits(a, numbered(after));
}

// The instructions that show a cause, in machine code or PTX; "" where no one kind does.
std::string_view instructions_of(const Cause& cause) {
  if (cause.is_about_stack() || cause.kind == Cause::Kind::spills) return R"(STL|LDL|(?:ld|st)\.local)";
  switch (cause.kind) {
    case Cause::Kind::load_width:
    case Cause::Kind::read_only_loads:
    case Cause::Kind::constant_table:
      return R"(LDG|ld\.global|ld\.const)";
    case Cause::Kind::store_width:
      return R"(STG|st\.global)";
    case Cause::Kind::system_atomics:
    case Cause::Kind::ordered_atomics:
    case Cause::Kind::atomic_loop:
    case Cause::Kind::fence:
      return R"(ATOM|RED|MEMBAR|atom|red\.|fence|membar)";
    default:
      return "";
  }
}

size_t first_line_of(const CodeChange& change, std::string_view diff) {
  for (const Cause& cause : change.causes) {
    if (instructions_of(cause).empty()) continue;
    const std::optional<Strings> line =
        Pattern(formatted(R"(^[-+].*\b(?:{}).*)", instructions_of(cause))).find(diff);
    if (line) return std::ranges::count(diff.substr(0, diff.find((*line)[0])), '\n');
  }
  return 0;
}

struct DiffToMake {
  const Kernel* before;
  const Kernel* after;
  KernelDiff diff;
};

// Those that a reader is likeliest to open come first.
std::vector<DiffToMake> diffs_to_make(const Run& run, const Table& table) {
  std::set<std::string_view> behind_changes;
  for (const Row& row : table.rows) {
    if (row.verdict == Verdict::slower || row.verdict == Verdict::faster)
      behind_changes.insert(row.kernels.begin(), row.kernels.end());
  }
  std::multimap<std::tuple<bool, bool, Outlook>, DiffToMake, std::greater<>> ranked;
  const size_t baseline = baseline_index(run.plan);
  for (size_t benchmark = 0; benchmark < run.plan.benchmarks.size() && !run.builds.empty(); ++benchmark) {
    for (const KernelGroup& group : pair_kernels(run, benchmark)) {
      const Kernel* before = group.kernels[baseline];
      for (size_t variant = 0; variant < group.kernels.size(); ++variant) {
        const Kernel* after = group.kernels[variant];
        if (before == nullptr || after == nullptr || before->bytes_hash == after->bytes_hash) continue;
        ranked.emplace(
            std::tuple(behind_changes.contains(group.item), !is_library_name(group.item),
                       outlook_of(code_change(*before, *after))),
            DiffToMake{before,
                       after,
                       {run.plan.benchmarks[benchmark].name, group.item, run.plan.variants[variant].name}});
      }
    }
  }
  std::vector<DiffToMake> diffs;
  diffs.reserve(ranked.size());
  for (auto& [rank, diff] : ranked) diffs.push_back(std::move(diff));
  return diffs;
}

}  // namespace

const CodeReader::File& CodeReader::file(const std::string& module, CodeForm form) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = files_.try_emplace({module, form});
  File& read = entry->second;
  if (!added) return read;
  read.text =
      read_if_present(file_in_run(folder_, code_file(module, form == CodeForm::ptx ? ".ptx" : ".sass")))
          .value_or("");
  read.kernels = form == CodeForm::ptx ? ptx_kernels(read.text) : sass_functions(read.text);
  if (form == CodeForm::ptx) read.sources = ptx_sources(read.text);
  return read;
}

Listing CodeReader::listing(const Kernel& kernel, CodeForm form) {
  const File& read = file(kernel.module, form);
  const auto found = read.kernels.find(kernel.name);
  if (found == read.kernels.end()) return {};
  if (form == CodeForm::ptx) return normal_ptx(found->second, read.sources);
  Listing lines = sass_listing(found->second);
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

void add_kernel_diffs(const Run& run, Table& table) {
  // What a page can hold. The diffs within it are whole.
  constexpr size_t kMostDiffs = 300;
  constexpr size_t kMostInstructions = 200'000;
  std::vector<DiffToMake> wanted = diffs_to_make(run, table);
  size_t count = 0;
  for (size_t instructions = 0;
       count < std::min(wanted.size(), kMostDiffs) && instructions < kMostInstructions; ++count)
    instructions += wanted[count].before->instructions + wanted[count].after->instructions;
  if (count < wanted.size()) {
    table.notes.push_back(formatted(
        "Of {} differing kernels, the {} that matter most have a diff here; `cubench explain` shows any.",
        wanted.size(), count));
  }
  CodeReader reader(run.folder);
  const auto write_diff = [&](size_t i) {
    auto& [before, after, diff] = wanted[i];
    diff.is_ptx = before->sass.empty() || after->sass.empty();
    const CodeForm form = diff.is_ptx ? CodeForm::ptx : CodeForm::sass;
    diff.text = unified_diff(reader.listing(*before, form), reader.listing(*after, form), std::string::npos);
    diff.focus = first_line_of(code_change(*before, *after), diff.text);
  };
  if (interrupted()) {  // the report that follows Ctrl-C, for which parallel_for would start no work
    for (size_t i = 0; i < count; ++i) write_diff(i);
  } else {
    parallel_for(count, usable_cores(), write_diff);
  }
  for (DiffToMake& made : wanted) {
    if (!made.diff.text.empty()) table.diffs.push_back(std::move(made.diff));
  }
}

}  // namespace cubench
