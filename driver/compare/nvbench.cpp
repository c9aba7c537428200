#include "compare/nvbench.hpp"

#include <cmath>
#include <cstring>

#include "base/error.hpp"

namespace cubench {
namespace {

const Json& datum(const Json& summaries, const std::string& tag, const char* name = "value") {
  for (const Json& summary : summaries) {
    if (member(summary, "tag") != tag) continue;
    for (const Json& each : member(summary, "data")) {
      if (member(each, "name") == name) return member(each, "value");
    }
  }
  static const Json nothing;
  return nothing;
}

// Before 2022 a state and its summaries were members of objects, under names for people.
Json in_present_layout(const std::string& name, const Json& state) {
  static const std::map<std::string, std::string> tags{
      {"Number of Samples (Cold)", "nv/cold/sample_size"},
      {"Average GPU Time (Cold)", "nv/cold/time/gpu/mean"},
      {"GPU Relative Standard Deviation (Cold)", "nv/cold/time/gpu/stdev/relative"},
      {"Average Global Memory Throughput", "nv/cold/bw/global/bytes_per_second"},
      {"Number of Samples (Batch)", "nv/batch/sample_size"},
      {"Average GPU Time (Batch)", "nv/batch/time/gpu/mean"}};
  Json summaries = Json::array();
  for (const auto& [title, tag] : tags) {
    const Json& value = member(member(member(member(state, "summaries"), title.c_str()), "value"), "value");
    if (!value.is_null())
      summaries.push_back({{"tag", tag}, {"data", Json::array({{{"name", "value"}, {"value", value}}})}});
  }
  Json converted = state.is_object() ? state : Json::object();
  converted.update({{"name", name}, {"summaries", summaries}});
  return converted;
}

}  // namespace

bool NvbenchReader::is_needless(const Json& object) {
  const std::string tag = text_of(member(object, "tag"));
  const auto ends = [&](const char* ending) { return tag.ends_with(ending); };
  const auto needed = {"pu/mean", "/stdev/relative", "/sample_size", "/sample_times", "/bytes_per_second"};
  return !tag.empty() && std::ranges::none_of(needed, ends);
}

void NvbenchReader::add(const Json& entry) {
  const Json& states = member(entry, "states");
  for (const auto& state : states.items())
    add_state(entry, states.is_object() ? in_present_layout(state.key(), state.value()) : state.value());
}

void NvbenchReader::add_state(const Json& entry, const Json& state) {
  const std::string benchmark = text_of(member(entry, "name"));
  // The device's number tells states apart only where there are several.
  Strings words = split(text_of(member(state, "name")), ' ');
  if (!words.empty() && words[0].starts_with("Device=") && member(entry, "devices").size() < 2)
    words.erase(words.begin());
  Case result{benchmark, namer_(words.empty() ? benchmark : benchmark + "/" + join(words, " "))};
  if (member(state, "is_skipped") == true) {
    // NVBench turns an exception, such as a kernel's fault, into a skip.
    const std::string reason = text_of(member(state, "skip_reason"));
    set_aside(result, reason.starts_with("Unexpected error: ") ? Status::failed : Status::skipped, reason);
  } else {
    append_new(devices_, text_of(member(state, "device")));
    read_summaries(member(state, "summaries"), result);
  }
  cases_.push_back(std::move(result));
}

void NvbenchReader::finish(const Json& devices, Results& results) {
  if (!devices_.empty() && !knows_a_summary_)
    bad_input("{} is NVBench JSON of an unknown layout: no state has a sample size or a mean time",
              file_.string());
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

void NvbenchReader::read_summaries(const Json& summaries, Case& result) {
  for (const auto& [kind, clock] : {std::pair{"cold", "gpu"}, {"cpu_only", "cpu"}, {"batch", "gpu"}}) {
    const auto figure = [&, kind = kind](const std::string& name) {
      return number_of(datum(summaries, formatted("nv/{}/{}", kind, name)));
    };
    const std::optional<double> time = figure(formatted("time/{}/mean", clock));
    knows_a_summary_ = knows_a_summary_ || time || figure("sample_size");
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
Sample NvbenchReader::read_samples(const Path& name) const {
  const Path folder = real_path(file_).parent_path();
  const Path path = real_path(folder / name.parent_path().filename() / name.filename());
  if (!is_within(path, folder) || !is_file(path)) return {};
  const std::string bytes = read_file(path, kLargestResultFile);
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
void NvbenchReader::refine(Timing& timing, const Sample& samples) {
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

}  // namespace cubench
