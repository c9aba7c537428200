// Both tools write {"benchmarks": [...]}. Each entry is taken in and dropped as it is parsed.
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "compare/loose_json.hpp"
#include "compare/results.hpp"

namespace cubench {
namespace {

using Json = nlohmann::json;

constexpr size_t kLargestFile = 512 * kMebibyte;

const Json& member(const Json& object, const char* key) {
  static const Json nothing;
  const auto found = object.find(key);
  return found != object.end() ? *found : nothing;
}

std::string text_of(const Json& json) {
  return json.is_string() ? json.get<std::string>() : json.is_number() ? json.dump() : "";
}

// NVBench writes numbers as strings.
std::optional<double> number_of(const Json& json) {
  return json.is_number() ? json.get<double>() : to_number(trim(text_of(json)));
}

int count_of(std::optional<double> number) {
  return static_cast<int>(std::clamp(number.value_or(0), 0.0, 1e9));
}

bool is_time(std::optional<double> seconds) {
  return seconds && *seconds > 1e-18 && *seconds < 1e12;
}

void set_aside(Case& result, Status status, const std::string& message) {
  if (result.status == Status::failed) return;
  result.status = status;
  result.message = message.empty() ? "the file gives no reason" : shortened(message, 1000);
}

// Two benchmarks may have one name; they must not be taken for repetitions of each other.
class Namer {
 public:
  std::string operator()(const std::string& name) {
    const int uses = ++uses_[name];
    return uses == 1 ? name : (*this)(formatted("{} #{}", name, uses));
  }

 private:
  std::unordered_map<std::string, int> uses_;
};

class GoogleBenchmark {
 public:
  explicit GoogleBenchmark(const Path& file) : file_(file) {}

  void add(const Json& entry) {
    const std::string aggregate = text_of(member(entry, "aggregate_name"));
    if (aggregate == "BigO" || aggregate == "RMS") return;
    std::string name = text_of(member(entry, "run_name"));
    if (name.empty()) name = text_of(member(entry, "name"));
    if (name.empty()) bad_input("{}: a benchmark has no \"name\"", file_.string());
    Gathered& gathered = find(name, entry);
    gathered.threaded = number_of(member(entry, "threads")) > 1;
    if (member(entry, "error_occurred") == true) {
      set_aside(gathered.result, Status::failed, text_of(member(entry, "error_message")));
    } else if (member(entry, "skipped") == true) {
      set_aside(gathered.result, Status::skipped, text_of(member(entry, "skip_message")));
    } else if (aggregate.empty() && member(entry, "run_type") != "aggregate") {
      gathered.times.push_back(seconds(entry, name).value_or(0));
      if (const auto rate = number_of(member(entry, "bytes_per_second"))) gathered.rates.push_back(*rate);
    } else if (aggregate == "stddev") {
      gathered.deviation = seconds(entry, name);
    } else if (aggregate == "median" || (aggregate == "mean" && !gathered.centre)) {
      gathered.centre = seconds(entry, name);
      gathered.repetitions = count_of(number_of(member(entry, "repetitions")));
      gathered.result.bandwidth = number_of(member(entry, "bytes_per_second"));
    }
  }

  void finish(const Json& context, Results& results) {
    size_t summarized = 0;
    for (auto& [result, times, rates, centre, deviation, repetitions, threaded] : cases_) {
      if (!rates.empty()) result.bandwidth = median(rates);
      if (!times.empty() && std::ranges::all_of(times, is_time)) {
        result.timing = timing_of(times);
      } else if (times.empty() && is_time(centre)) {
        result.timing = timing_of(*centre, deviation.value_or(-1), repetitions);
        ++summarized;
      } else if (result.status == Status::ok) {
        set_aside(result, Status::skipped, "its time is zero, negative or not a finite number");
      }
      if (threaded) result.timing.timer = threads_timer(context);
      results.cases.push_back(std::move(result));
    }
    if (summarized > 0)
      results.notes.push_back(formatted("{} with aggregates only", counted(summarized, "case")));
    if (member(context, "cpu_scaling_enabled") == true)
      results.notes.emplace_back("CPU frequency scaling was on");
    if (context.is_object()) results.machines.push_back(machine_of(context));
  }

 private:
  struct Gathered {
    Case result;
    Sample times{}, rates{};
    std::optional<double> centre{}, deviation{};
    int repetitions = 0;
    bool threaded = false;
  };

  // Until 1.9.0 it divided the time by the threads. It has named its version since 1.8.4.
  static std::string threads_timer(const Json& context) {
    const std::string version = text_of(member(context, "library_version"));
    return version.empty() || version.starts_with("v1.8") || version.starts_with("1.8")
               ? "Google Benchmark before 1.9, which divides by the threads"
               : "Google Benchmark from 1.9 on";
  }

  // A program names its GPU only through a custom context, under a key of its own choice.
  static Machine machine_of(const Json& context) {
    const auto first_of = [&](std::initializer_list<const char*> keys) {
      for (const char* key : keys) {
        if (context.contains(key)) return text_of(context[key]);
      }
      return std::string();
    };
    Machine machine;
    machine.date = first_of({"date"});
    machine.host = first_of({"host_name"});
    machine.gpu = first_of({"gpu", "gpu_name", "GPU", "device", "device_name"});
    machine.driver = first_of({"driver", "driver_version", "gpu_driver_version"});
    if (context.contains("num_cpus")) machine.cpu = counted(count_of(number_of(context["num_cpus"])), "CPU");
    return machine;
  }

  Gathered& find(const std::string& name, const Json& entry) {
    const std::string key = formatted("{} {} {}", count_of(number_of(member(entry, "family_index"))),
                                      count_of(number_of(member(entry, "per_family_instance_index"))), name);
    const auto [place, is_new] = places_.try_emplace(key, cases_.size());
    if (is_new) cases_.push_back({{name.substr(0, name.find('/')), namer_(name)}});
    return cases_[place->second];
  }

  // Nothing for NaN and its like.
  [[nodiscard]] std::optional<double> seconds(const Json& entry, const std::string& name) const {
    const std::string unit = text_of(member(entry, "time_unit"));
    const std::optional<Seconds> length = time_unit(unit);
    if (!length)
      bad_input("{}: {} has the time_unit \"{}\", not ns, us, ms or s", file_.string(), name, unit);
    const Json& time = member(entry, "real_time");
    const std::optional<double> number = number_of(time);
    if (number) return *number * length->count();
    if (time.is_null() && entry.contains("real_time")) return std::nullopt;
    bad_input("{}: the real_time of {} is {}, not a number such as 1.5", file_.string(), name,
              time.is_null() ? "missing" : shortened(time.dump(), 40));
  }

  const Path& file_;
  Namer namer_;
  std::unordered_map<std::string, size_t> places_;
  std::vector<Gathered> cases_;
};

class NvBench {
 public:
  explicit NvBench(const Path& file) : file_(file) {}

  void add(const Json& entry) {
    const std::string benchmark = text_of(member(entry, "name"));
    for (const Json& state : member(entry, "states")) {
      // The device's number tells states apart only where there are several.
      Strings words = split(text_of(member(state, "name")), ' ');
      if (!words.empty() && words[0].starts_with("Device=") && member(entry, "devices").size() < 2)
        words.erase(words.begin());
      Case result{benchmark, namer_(words.empty() ? benchmark : benchmark + "/" + join(words, " "))};
      if (member(state, "is_skipped") == true) {
        // NVBench turns an exception, such as a kernel's fault, into a skip.
        const std::string reason = text_of(member(state, "skip_reason"));
        set_aside(result, reason.starts_with("Unexpected error: ") ? Status::failed : Status::skipped,
                  reason);
      } else {
        append_new(devices_, text_of(member(state, "device")));
        read_summaries(member(state, "summaries"), result);
      }
      cases_.push_back(std::move(result));
    }
  }

  // Most of a state's two dozen summaries need not be held while the rest of its benchmark is parsed.
  static bool is_needless(const Json& object) {
    const std::string tag = text_of(member(object, "tag"));
    const auto ends = [&](const char* ending) { return tag.ends_with(ending); };
    const auto needed = {"pu/mean", "/stdev/relative", "/sample_size", "/sample_times", "/bytes_per_second"};
    return !tag.empty() && std::ranges::none_of(needed, ends);
  }

  void finish(const Json& devices, Results& results) {
    std::ranges::move(cases_, std::back_inserter(results.cases));
    if (unread_ > 0) {
      results.notes.push_back(
          formatted("{} missing or damaged, so the summaries stand in", counted(unread_, "sample file")));
    }
    for (const Json& device : devices) {
      if (has(devices_, text_of(member(device, "id"))))
        results.machines.emplace_back().gpu = text_of(member(device, "name"));
    }
  }

 private:
  static const Json& datum(const Json& summaries, const std::string& tag, const char* name = "value") {
    for (const Json& summary : summaries) {
      if (member(summary, "tag") != tag) continue;
      for (const Json& each : member(summary, "data")) {
        if (member(each, "name") == name) return member(each, "value");
      }
    }
    static const Json nothing;
    return nothing;
  }

  void read_summaries(const Json& summaries, Case& result) {
    for (const auto& [kind, clock] : {std::pair{"cold", "gpu"}, {"cpu_only", "cpu"}, {"batch", "gpu"}}) {
      const auto figure = [&, kind = kind](const std::string& name) {
        return number_of(datum(summaries, formatted("nv/{}/{}", kind, name)));
      };
      const std::optional<double> time = figure(formatted("time/{}/mean", clock));
      // Another of its timers would be set against this one in the other rounds or files.
      if (!is_time(time) && figure("sample_size")) break;
      if (!is_time(time)) continue;
      const double noise = figure(formatted("time/{}/stdev/relative", clock)).value_or(-1);
      result.timing = timing_of(*time, noise * *time, count_of(figure("sample_size")));
      result.timing.scatter = 0;  // that of single launches says little about a whole process
      const std::string samples =
          text_of(datum(summaries, formatted("nv/json/bin:nv/{}/sample_times", kind), "filename"));
      if (!samples.empty()) refine(result.timing, read_samples(samples));
      result.timing.timer = formatted("NVBench's {} timer", kind);
      result.bandwidth = figure("bw/global/bytes_per_second");
      return;
    }
    set_aside(result, Status::skipped, "it has no samples; NVBench discards those of a throttled GPU");
  }

  // The name is as NVBench's working folder saw it; the files move together with the JSON.
  [[nodiscard]] Sample read_samples(const Path& name) const {
    const Path folder = real_path(file_).parent_path();
    const Path path = real_path(folder / name.parent_path().filename() / name.filename());
    if (!is_within(path, folder) || !is_file(path)) return {};
    const std::string bytes = read_file(path, kLargestFile);
    Sample times;
    for (size_t at = 0; at + sizeof(float) <= bytes.size(); at += sizeof(float)) {
      float time = 0;
      std::memcpy(&time, bytes.data() + at, sizeof time);
      times.push_back(time);
    }
    return times;
  }

  // Successive launches drift together, so the summary's error is too small. The means of ten stretches of
  // them show the drift.
  void refine(Timing& timing, const Sample& samples) {
    constexpr std::ptrdiff_t kStretches = 10;
    const std::ptrdiff_t count = std::ssize(samples);
    if (count == 0 || count != timing.repetitions || !std::ranges::all_of(samples, is_time)) {
      ++unread_;
      return;
    }
    if (count < kStretches) return;
    double squares = 0;
    for (std::ptrdiff_t i = 0; i < kStretches; ++i) {
      const Sample stretch(samples.begin() + (count * i / kStretches),
                           samples.begin() + (count * (i + 1) / kStretches));
      squares += std::pow(mean(stretch) - timing.time, 2);
    }
    timing = timing_of(timing.time, std::sqrt(squares / (kStretches - 1)), kStretches);
    timing.repetitions = static_cast<int>(count);
  }

  const Path& file_;
  Namer namer_;
  Strings devices_;
  std::vector<Case> cases_;
  size_t unread_ = 0;
};

}  // namespace

Results parse_results(std::string_view text, const Path& file) {
  GoogleBenchmark google(file);
  NvBench nvbench(file);
  bool in_benchmarks = false;
  const auto take = [&](int depth, Json::parse_event_t event, Json& json) {
    if (depth == 1 && event == Json::parse_event_t::key) in_benchmarks = json == "benchmarks";
    if (!in_benchmarks || event != Json::parse_event_t::object_end) return true;
    if (depth != 2) return !NvBench::is_needless(json);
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
  if (rest.contains("schema") && rest.contains("rows"))
    bad_input("{} is a report; give its run folder", file.string());
  Results results;
  google.finish(member(rest, "context"), results);
  nvbench.finish(member(rest, "devices"), results);
  if (results.cases.empty()) {
    bad_input("{} lists no \"benchmarks\"; compare reads Google Benchmark JSON, NVBench JSON and run folders",
              file.string());
  }
  return results;
}

Results read_result_file(const Path& file) {
  return parse_results(read_file(file, kLargestFile), file);
}

}  // namespace cubench
