// Tells which tool wrote a result file, and hands it to that tool's reader.
#include <zlib.h>

#include "answers/transfer_log.hpp"
#include "base/error.hpp"
#include "compare/google_benchmark.hpp"
#include "compare/loose_json.hpp"
#include "compare/nvbench.hpp"

namespace cubench {
namespace {

constexpr std::string_view kKnownLayouts =
    "compare reads run folders, cubench's JSON reports, Google Benchmark's JSON and CSV, NVBench's JSON, and "
    "the text that nccl-tests and nvbandwidth print";

Results results_of(const TransferLog& log) {
  Machine machine;
  std::tie(machine.gpu, machine.driver, machine.gpus) = std::tie(log.gpu, log.driver, log.gpus);
  Results results{{machine}, log.notes, {}};
  for (const LoggedCase& logged : log.cases) {
    Case& result = results.cases.emplace_back(
        Case{logged.name.substr(0, logged.name.find('/')), logged.name, logged.status, logged.message});
    if (logged.status != Status::ok) continue;
    result.timing = timing_of(logged.times);
    result.timing.resolution = logged.resolution;
    result.timing.timer = log.collective;
    if (logged.bytes > 0) result.bandwidth = logged.bytes / result.timing.time;
    if (logged.bus_bytes > 0) result.bus_bandwidth = logged.bus_bytes / result.timing.time;
  }
  return results;
}

[[noreturn]] void refuse_layout(const Json& json, const Path& file) {
  Strings keys;
  for (const auto& each : json.items()) keys.push_back(each.key());
  if (json.contains("benchmarks")) bad_input("{} lists no \"benchmarks\"", file.string());
  bad_input("{} is JSON of an unknown layout, with the keys {}; {}", file.string(),
            keys.empty() ? "(none)" : shortened(join(keys, ", "), 100), kKnownLayouts);
}

// Both tools write {"benchmarks": [...]}. Each entry is taken in and dropped as it is parsed.
Results parse_json_results(std::string_view text, const Path& file) {
  GoogleBenchmarkReader google(file);
  NvbenchReader nvbench(file);
  bool in_benchmarks = false;
  const auto take = [&](int depth, Json::parse_event_t event, Json& json) {
    if (depth == 1 && event == Json::parse_event_t::key) in_benchmarks = json == "benchmarks";
    if (!in_benchmarks || event != Json::parse_event_t::object_end) return true;
    if (depth != 2) return !NvbenchReader::is_needless(json);
    if (json.contains("states")) {
      nvbench.add(json);
    } else {
      google.add(json);
    }
    return false;
  };
  Json rest;
  try {
    rest = Json::parse(strict_json(text, file.string()), take);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    bad_input(
        "{}: {}; if the program was cut short or printed into it, write it again with --benchmark_out=FILE",
        file.string(), shortened(message.substr(message.find(' ') + 1), 200));
  }
  Results results;
  google.finish(member(rest, "context"), results);
  nvbench.finish(member(rest, "devices"), results);
  if (results.cases.empty()) refuse_layout(rest, file);
  return results;
}

}  // namespace

std::string read_unpacked(const Path& file) {
  std::string bytes = read_file(file, kLargestResultFile);
  if (!bytes.starts_with("\x1f\x8b")) return bytes;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> packed(gzopen(file.c_str(), "rbe"), gzclose);
  std::string text;
  std::string piece(kMebibyte, '\0');
  for (int got = 0; (got = gzread(packed.get(), piece.data(), piece.size())) > 0;) {
    text.append(piece, 0, got);
    if (text.size() > kLargestResultFile)
      bad_input("{} unpacks to more than the limit of {} MiB", file.string(), kLargestResultFile / kMebibyte);
  }
  int error = Z_OK;
  gzerror(packed.get(), &error);
  if (error != Z_OK) bad_input("{} is a gzip file that is damaged or cut short", file.string());
  return text;
}

Results parse_results(std::string_view text, const Path& file) {
  if (contains(text.substr(0, 8), {"\0", 1}))
    bad_input("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", file.string());
  if (holds_benchmark_json(text)) return parse_json_results(text, file);
  std::optional<Results> results = parse_google_csv(text, file);
  if (const std::optional<TransferLog> log = results ? std::nullopt : parse_transfer_log(text, file.string()))
    results = results_of(*log);
  if (results && results->cases.empty())
    bad_input("{} holds no result; was the program cut short?", file.string());
  if (results) return std::move(*results);
  if (trim(text).starts_with('{') || trim(text).ends_with('}')) return parse_json_results(text, file);
  bad_input("{} is of an unknown layout, which begins \"{}\"; {}", file.string(),
            shortened(valid_utf8(trim(text).substr(0, trim(text).find('\n'))), 60), kKnownLayouts);
}

Results read_result_file(const Path& file) {
  return parse_results(read_unpacked(file), file);
}

}  // namespace cubench
