#include "compare/google_benchmark.hpp"

#include "base/error.hpp"
#include "base/pattern.hpp"

namespace cubench {
namespace {

// Until 1.9.0 it divided the time by the threads. It has named its version since 1.8.4.
std::string threads_timer(const Json& context) {
  const std::string version = text_of(member(context, "library_version"));
  return version.empty() || version.starts_with("v1.8") || version.starts_with("1.8")
             ? "Google Benchmark before 1.9, which divides by the threads"
             : "Google Benchmark from 1.9 on";
}

// A program names its GPU only through a custom context, under a key of its own choice.
Machine machine_of(const Json& context) {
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

// In CSV, and in JSON before 1.5, an aggregate is told only by the end of its name. A benchmark may be named
// so too, but a true mean is always followed by its deviation.
void label_aggregates(std::vector<Json>& entries) {
  static const Pattern ending(R"(\A(.+)_(mean|median|stddev|cv|BigO|RMS)\z)");
  static const Pattern repeats(R"(/repeats:(\d+))");
  constexpr int kLeastRepetitions = 2;
  const auto name_at = [&](size_t i) {
    return i < entries.size() ? text_of(member(entries[i], "name")) : "";
  };
  std::string summarized;  // the benchmark whose aggregates are being passed
  for (size_t i = 0; i < entries.size(); ++i) {
    const std::optional<Strings> match = ending.find(name_at(i));
    if (!match) continue;
    const std::string& base = (*match)[1];
    const std::string& kind = (*match)[2];
    const bool opens = (kind == "mean" && has(Strings{name_at(i + 1), name_at(i + 2)}, base + "_stddev")) ||
                       (kind == "BigO" && name_at(i + 1) == base + "_RMS");
    if (opens) summarized = base;
    if (base != summarized) continue;
    entries[i].update({{"run_name", base},
                       {"aggregate_name", kind},
                       {"repetitions", to_number(repeats.capture(base)).value_or(kLeastRepetitions)}});
  }
}

// A field in double quotes may hold the separator, and a doubled quote.
Strings csv_fields(std::string_view line, char separator) {
  Strings fields(1);
  bool is_quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"' && is_quoted && line.substr(at + 1).starts_with('"')) {
      fields.back() += line[at++];
    } else if (line[at] == '"') {
      is_quoted = !is_quoted;
    } else if (line[at] == separator && !is_quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[at];
    }
  }
  for (std::string& field : fields) field = trim(field);
  return fields;
}

// As the JSON of the same row would be.
Json csv_entry(const Strings& titles, const Strings& fields, char separator) {
  Json entry = Json::object();
  for (size_t i = 0; i < std::min(titles.size(), fields.size()); ++i) {
    // A spreadsheet that separates by semicolons writes decimal commas.
    const bool has_decimal_comma = separator == ';' &&
                                   (titles[i] == "real_time" || titles[i] == "bytes_per_second") &&
                                   !contains(fields[i], ".");
    if (!fields[i].empty() && !entry.contains(titles[i]))
      entry[titles[i]] = has_decimal_comma ? replace_all(fields[i], ",", ".") : fields[i];
  }
  static const Pattern not_finite("(?i)\\A-?(nan|inf)");
  if (not_finite.found_in(text_of(member(entry, "real_time")))) entry["real_time"] = nullptr;
  // The column is empty for a case that ran, and false for one that was skipped.
  if (const std::string error = text_of(member(entry, "error_occurred")); !error.empty()) {
    const bool has_failed = error == "true" || error == "TRUE";
    entry.update({{"error_occurred", has_failed},
                  {"skipped", !has_failed},
                  {"skip_message", member(entry, "error_message")}});
  }
  return entry;
}

}  // namespace

void GoogleBenchmarkReader::add(const Json& entry) {
  if (entry.contains("run_name") || entry.contains("aggregate_name")) {
    add_labelled(entry);
  } else {
    unlabelled_.push_back(entry);
  }
}

void GoogleBenchmarkReader::add_labelled(const Json& entry) {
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

void GoogleBenchmarkReader::finish(const Json& context, Results& results) {
  label_aggregates(unlabelled_);
  for (const Json& entry : unlabelled_) add_labelled(entry);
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

GoogleBenchmarkReader::Gathered& GoogleBenchmarkReader::find(const std::string& name, const Json& entry) {
  const std::string key = formatted("{} {} {}", count_of(number_of(member(entry, "family_index"))),
                                    count_of(number_of(member(entry, "per_family_instance_index"))), name);
  const auto [place, is_new] = places_.try_emplace(key, cases_.size());
  if (is_new) cases_.push_back({{name.substr(0, name.find('/')), namer_(name)}});
  return cases_[place->second];
}

std::optional<double> GoogleBenchmarkReader::seconds(const Json& entry, const std::string& name) const {
  const std::string unit = text_of(member(entry, "time_unit"));
  const std::optional<Seconds> length = time_unit(unit);
  if (!length) bad_input("{}: {} has the time_unit \"{}\", not ns, us, ms or s", file_.string(), name, unit);
  const Json& time = member(entry, "real_time");
  const std::optional<double> number = number_of(time);
  if (number) return *number * length->count();
  if (time.is_null() && entry.contains("real_time")) return std::nullopt;
  bad_input("{}: the real_time of {} is {}, not a number such as 1.5", file_.string(), name,
            time.is_null() ? "missing" : shortened(time.dump(), 40));
}

std::optional<Results> parse_google_csv(std::string_view text, const Path& file) {
  static const Pattern header(R"(\A(?:\xEF\xBB\xBF)?"?name"?([,;\t]) ?"?iterations"?\1 ?"?real_time\b)");
  constexpr size_t kUpToUnit = 5;  // fields; a line with fewer is the program's own
  if (!contains(text, "real_time")) return std::nullopt;
  GoogleBenchmarkReader reader(file);
  Strings titles;
  char separator = ',';
  for (const std::string& line : split(replace_all(std::string(text), "\r", "\n"), '\n')) {
    if (const std::string found = header.capture(line); !found.empty()) {
      if (!titles.empty())
        bad_input("{} holds more than one set of results; give each a file of its own", file.string());
      separator = found[0];
      titles = csv_fields(line, separator);
      titles[0] = "name";
    } else if (!titles.empty()) {
      const Strings fields = csv_fields(valid_utf8(line), separator);
      if (fields.size() < kUpToUnit && line.starts_with('"'))
        bad_input("{}: the row of {} is cut short", file.string(), shortened(fields[0], 100));
      const Json entry = csv_entry(titles, fields, separator);
      if (fields.size() >= kUpToUnit && !entry.empty()) reader.add(entry);
    }
  }
  if (titles.empty()) return std::nullopt;
  Results results;
  reader.finish({}, results);
  return results;
}

}  // namespace cubench
