#include "measure/trace.hpp"

#include <charconv>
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

std::vector<SampledLaunch> sample_in(const std::string& field) {
  const std::vector<std::uint64_t> numbers = whole_numbers(field);
  std::vector<SampledLaunch> sample;
  for (size_t i = 0; i + 4 <= numbers.size(); i += 4)
    sample.push_back({numbers[i], std::chrono::nanoseconds(numbers[i + 1]),
                      std::chrono::nanoseconds(numbers[i + 2]), numbers[i + 3]});
  return sample;
}

std::uint64_t whole_number(const std::string& field) {
  const std::vector<std::uint64_t> numbers = whole_numbers(field);
  return numbers.empty() ? 0 : numbers[0];
}

Fingerprint fingerprint_in(const Strings& fields) {
  return {whole_number(fields[1]), whole_number(fields[2]), whole_numbers(fields[3])};
}

void add(Fingerprint& total, const Fingerprint& more) {
  total.launches += more.launches;
  total.shapes += more.shapes;
  total.arguments.resize(std::max(total.arguments.size(), more.arguments.size()));
  for (size_t i = 0; i < more.arguments.size(); ++i) total.arguments[i] += more.arguments[i];
}

// For the lines that only replay needs.
void read_record(const Strings& fields, Trace& trace) {
  const auto is = [&](const char* kind, size_t count) { return fields[0] == kind && fields.size() == count; };
  const auto kernel = [&]() -> TracedKernel& { return trace.kernels[readable_name(fields.back())]; };
  if (is("recorded", 1)) trace.is_recorded = true;
  if (is("code", 3)) kernel().cubin = fields[1];
  if (is("launches", 5)) add(kernel().fingerprint, fingerprint_in(fields));
  if (is("early", 5)) kernel().early.push_back(fingerprint_in(fields));
  if (is("sample", 3)) {
    std::vector<SampledLaunch> sample = sample_in(fields[1]);
    if (std::vector<SampledLaunch>& known = kernel().sample; sample.size() > known.size())
      known = std::move(sample);
  }
  if (is("download", 4))
    trace.downloads.push_back({static_cast<std::int64_t>(whole_number(fields[1])), whole_number(fields[2]),
                               read_if_present(fields[3]).value_or("")});
}

}  // namespace

std::vector<std::uint64_t> whole_numbers(std::string_view field) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& word : split(field, ' '))
    std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
  return numbers;
}

Trace read_trace(const Path& folder) {
  Strings files;
  for (const Path& file : list_folder(folder)) {
    if (glob_matches("trace-??????", file.filename().string())) files.push_back(read_file(file));
  }
  return parse_traces(files);
}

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
      read_record(fields, trace);
      if (is("partial", 1)) trace.is_partial = true;
      if (is("copies", 3)) add(totals["(copies)"], fields[1], fields[2]);
      if (is("idle", 2)) add(totals[std::string(kIdleCase)], fields[1], "0");
      if (is("library", 2)) append_new(trace.libraries, fields[1]);
      if (is("error", 3) && trace.error.empty()) trace.error = describe_error(fields[1], fields[2]);
      if (is("untimed", 2) && fields[1] != "0" && !file.ends_with("partial\nend\n"))
        trace.problem = "the program exited with GPU work unfinished, so some of it has no time";
      if (is("unavailable", 1)) trace.problem = "CUPTI does not work here, or the program uses it itself";
    }
  }
  if (!trace.problem.empty()) {
    trace.kernels.clear();
    trace.downloads.clear();
    return trace;
  }
  trace.launched_nothing = kernels.empty();
  if (std::ranges::count(trace.downloads, 0, &Download::number) > 1) trace.downloads.clear();
  std::erase_if(trace.kernels, [&](const auto& entry) { return !kernels.contains(entry.first); });
  for (const auto& [name, result] : kernels) {
    trace.kernels[name].names = result.kernels;
    trace.kernels[name].time = result.time;
  }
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
