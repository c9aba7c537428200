#include "base/resources.hpp"

#include <sched.h>

#include <cmath>

#include "base/text.hpp"

namespace cubench {
namespace {

// The number that follows `label` in a file of /proc or /sys.
std::optional<double> number_in(const Path& file, std::string_view label = "") {
  const std::string text = is_file(file) ? read_if_present(file).value_or("") : "";
  const size_t at = text.find(label);
  if (at == std::string::npos) return std::nullopt;
  const std::string_view rest = trim(std::string_view(text).substr(at + label.size()));
  return to_number(rest.substr(0, rest.find_first_of(" \n")));
}

// The folders of this process's group and of those above it, whose limits hold too. A line of
// /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers under version 2.
std::vector<Path> control_groups(const Path& root, const std::string& controller) {
  std::vector<Path> folders;
  for (const std::string& line : split(read_if_present(root / "proc/self/cgroup").value_or(""), '\n')) {
    const Strings fields = split_fields(line, ':');
    if (fields.size() < 3 || !(fields[1].empty() || has(split(fields[1], ','), controller))) continue;
    folders.push_back(root / "sys/fs/cgroup" / (fields[1].empty() ? "" : controller));
    for (const std::string& name : split(fields[2], '/')) folders.push_back(folders.back() / name);
  }
  return folders;
}

}  // namespace

unsigned usable_cores(const Path& root) {
  cpu_set_t set;
  double cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
  const auto allow = [&](std::optional<double> quota, std::optional<double> period) {
    if (quota > 0 && period > 0) cores = std::min(cores, std::ceil(*quota / *period));
  };
  for (const Path& group : control_groups(root, "cpu")) {
    allow(number_in(group / "cpu.max"), number_in(group / "cpu.max", " "));
    allow(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  }
  return static_cast<unsigned>(cores);
}

size_t available_memory(const Path& root) {
  double bytes = number_in(root / "proc/meminfo", "MemAvailable:").value_or(1e9) * 1024;
  for (const Path& group : control_groups(root, "memory")) {
    for (const auto& [file, used] :
         {std::pair{"memory.max", "anon "}, {"memory.limit_in_bytes", "total_rss "}}) {
      if (const std::optional<double> limit = number_in(group / file))
        bytes = std::min(bytes, *limit - number_in(group / "memory.stat", used).value_or(0));
    }
  }
  return static_cast<size_t>(std::max(bytes, 0.0));
}

}  // namespace cubench
