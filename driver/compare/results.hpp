// One side of a comparison: a result file, or one variant of a stored run.
#pragma once

#include "compare/unpaired.hpp"
#include "model/run.hpp"

namespace cubench {

struct Case {
  std::string benchmark;
  std::string item;
  Status status = Status::ok;
  std::string message{};
  Timing timing{};
  std::optional<double> bandwidth{};
  std::optional<double> flops{};
  std::optional<double> bus_bandwidth{};
  bool secondary = false;
  Role role = Role::separate;
  std::int64_t launches = 0;
  // Why it is skipped, where that is cubench's finding and not its `message`.
  std::optional<Remark> absence{};
};

struct Results {
  std::vector<Machine> machines;
  Strings notes;
  std::vector<Case> cases;  // no two share benchmark and item
};

constexpr size_t kLargestResultFile = 512 * kMebibyte;

// Its content, unpacked if it is a gzip file.
std::string read_unpacked(const Path& file);

// Another tool's results; docs/compare.md lists the layouts, and any other is bad input. It reads nothing
// outside the file's folder.
Results read_result_file(const Path& file);
// The same, for the file's content.
Results parse_results(std::string_view text, const Path& file);

Results results_of(const Run& run, size_t variant);

// The `time` row of a case, before any comparison.
Row time_row(const Case& measured);

// A sentence for each of GPU, their number, driver, CPU and host that both sides name and that is not the
// same.
Strings machine_changes(const std::string& name, const std::vector<Machine>& machines,
                        const std::string& other_name, const std::vector<Machine>& others);

}  // namespace cubench
