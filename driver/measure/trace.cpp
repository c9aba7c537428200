#include "measure/trace.hpp"

#include "base/format.hpp"
#include "inspect/kernel_name.hpp"

namespace cubench {
namespace {

std::string describe_error(const std::string& code, const std::string& function) {
  // From driver_types.h.
  static const std::map<std::string, const char*> names{
      {"1", "invalid argument"},         {"9", "invalid launch configuration"},
      {"98", "invalid device function"}, {"209", "no code for this GPU"},
      {"700", "illegal memory access"},  {"701", "too many resources requested"},
      {"710", "device-side assert"},     {"716", "misaligned address"},
      {"719", "launch failure"}};
  const auto name = names.find(code);
  return formatted("{} failed with CUDA error {}{}", function, code,
                   name != names.end() ? formatted(" ({})", name->second) : "");
}

void add(CaseResult& total, const std::string& nanoseconds, const std::string& count) {
  total.timer = "cupti";
  total.time += Seconds(std::max(to_number(nanoseconds).value_or(0), 0.0) * 1e-9);
  total.launches += static_cast<std::int64_t>(std::clamp(to_number(count).value_or(0), 0.0, 1e12));
}

}  // namespace

Trace parse_traces(const Strings& files) {
  Trace trace;
  std::map<std::string, CaseResult> kernels;
  std::map<std::string, CaseResult> totals;
  for (const std::string& file : files) {
    if (!file.ends_with("end\n")) trace.problem = "a process died before its trace was written";
    for (const std::string& line : split(valid_utf8(file), '\n')) {
      const Strings fields = split_fields(line, '\t');
      const auto is = [&](const char* kind, size_t count) {
        return fields[0] == kind && fields.size() == count;
      };
      if (is("kernel", 4)) {
        CaseResult& kernel = kernels[readable_name(fields[3])];
        add(kernel, fields[1], fields[2]);
        append_new(kernel.kernels, fields[3]);
        add(totals[std::string(kAllKernelsCase)], fields[1], fields[2]);
      }
      if (is("copies", 3)) add(totals["(copies)"], fields[1], fields[2]);
      if (is("idle", 2)) add(totals["(GPU idle)"], fields[1], "0");
      if (is("library", 2)) append_new(trace.libraries, fields[1]);
      if (is("error", 3) && trace.error.empty()) trace.error = describe_error(fields[1], fields[2]);
      if (is("untimed", 2) && fields[1] != "0")
        trace.problem = "the program exited with GPU work unfinished, so some of it has no time";
      if (is("unavailable", 1)) trace.problem = "CUPTI does not work here, or the program uses it itself";
    }
  }
  if (!trace.problem.empty()) return trace;
  trace.launched_nothing = kernels.empty();
  for (auto* cases : {&kernels, &totals}) {
    for (auto& [name, result] : *cases) {
      result.name = name;
      result.secondary = cases == &totals;
      if (cases == &kernels) result.time /= static_cast<double>(std::max<std::int64_t>(result.launches, 1));
      if (result.time.count() > 0) trace.results.push_back(std::move(result));
    }
  }
  return trace;
}

}  // namespace cubench
