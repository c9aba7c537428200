#include "explain/breakdown.hpp"

#include "base/diagnosis.hpp"
#include "base/error.hpp"
#include "base/pattern.hpp"
#include "explain/header_costs.hpp"
#include "explain/lab.hpp"
#include "inspect/kernel_name.hpp"
#include "stats/describe.hpp"
#include "toolchain/environment.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

double median_of(const Compile& compile, const std::string& phase) {
  Sample times;
  for (const CompileSample& sample : compile.samples) {
    const auto found = sample.phases.find(phase);
    times.push_back(phase.empty()                  ? sample.cpu.count()
                    : found != sample.phases.end() ? found->second.count()
                                                   : 0);
  }
  return median(times);
}

// Of the events that lie within none of `outer`, which do not overlap.
double length_outside(const std::vector<TraceEvent>& events, const std::vector<TraceEvent>& outer) {
  double length = 0;
  for (const TraceEvent& event : events) {
    const auto after = std::ranges::upper_bound(outer, event.start, {}, &TraceEvent::start);
    if (after == outer.begin() || std::prev(after)->end() <= event.start) length += event.length;
  }
  return length;
}

class Attribution {
 public:
  Attribution(const TimeTrace& trace, const Compile& recorded) : trace_(trace), recorded_(recorded) {}

  // `savings` has each reading's headers.
  std::vector<Cost> costs(const std::vector<std::map<std::string, double>>& savings) && {
    std::map<std::string, double> traced;  // by phase
    for (const Stretch& stretch : trace_.stretches) traced[stretch.phase] += stretch.length;
    for (const Stretch& stretch : trace_.stretches) {
      const double time = median_of(recorded_, stretch.phase) * stretch.length / traced[stretch.phase];
      if (stretch.work == Work::headers || stretch.work == Work::source) {
        add_reading(stretch, time, savings.at(stretch.reading));
      } else {
        add(stretch.work, "", time);
      }
    }
    add(Work::ptxas, "", median_of(recorded_, "ptxas"));
    share_among_kernels(Work::optimiser, trace_.optimised);
    share_among_kernels(Work::ptxas, ptxas_times());
    double known = 0;
    for (const auto& [key, cost] : costs_) known += cost.name.empty() ? cost.time.count() : 0;
    add(Work::other, "", std::max(median_of(recorded_, "") - known, 0.0));

    constexpr double kLeastShare = 0.002;
    std::vector<Cost> kept;
    for (const auto& [key, cost] : costs_) {
      if (cost.name.empty() || cost.time.count() > kLeastShare * known) kept.push_back(cost);
    }
    return kept;
  }

 private:
  Cost& add(Work work, const std::string& name, double seconds) {
    Cost& cost = costs_.try_emplace({work, name}, Cost{work, name}).first->second;
    cost.time += Seconds(seconds);
    return cost;
  }

  // A preprocessor's time is all the headers'.
  void add_reading(const Stretch& stretch, double time, const std::map<std::string, double>& savings) {
    const Reading& reading = trace_.readings[stretch.reading];
    const std::vector<TraceEvent> headers = outermost(reading.headers);
    const double in_headers = total_length(headers);
    const bool parses = stretch.work == Work::source;
    const double scale = time / std::max(parses ? reading.length : in_headers, 1e-9);
    add(Work::headers, "", scale * in_headers);
    for (const auto& [name, saved] : savings) add(Work::headers, name, scale * saved);
    if (!parses) return;
    const double instantiating = length_outside(outermost(reading.templates), headers);
    add(Work::templates, "", scale * instantiating);
    add(Work::source, "", scale * std::max(reading.length - in_headers - instantiating, 0.0));
    std::map<std::string, std::vector<TraceEvent>> by_template;
    for (const TraceEvent& event : reading.templates)
      by_template[template_name(event.detail)].push_back(event);
    for (const auto& [name, events] : by_template) {
      Cost& cost = add(Work::templates, name, scale * total_length(outermost(events)));
      cost.instances = std::max(cost.instances, static_cast<int>(events.size()));
    }
  }

  // Where ptxas tells no times, a kernel's length stands for its share.
  [[nodiscard]] std::map<std::string, double> ptxas_times() const {
    static const Pattern line(R"(Compiling entry function '([^']+)'|Compile time = ([\d.]+) ms)");
    std::map<std::string, double> times;
    std::string kernel;
    for (const Strings& match : line.find_all(trace_.printed)) {
      if (!match[1].empty()) kernel = match[1];
      if (!match[2].empty() && !kernel.empty()) times[kernel] += to_number(match[2]).value_or(0);
    }
    if (!times.empty()) return times;
    for (const Kernel& each : recorded_.kernels) times[each.name] = each.instructions;
    return times;
  }

  // What is done for a whole module, or for functions that are then inlined, is for the kernels' sake too.
  void share_among_kernels(Work work, const std::map<std::string, double>& times) {
    std::set<std::string> kernels;
    for (const Kernel& kernel : recorded_.kernels) kernels.insert(readable_name(kernel.name));
    std::map<std::string, Sample> by_template;
    double all = 0;
    for (const auto& [function, time] : times) {
      const std::string name = readable_name(function);
      if (!kernels.contains(name)) continue;
      by_template[template_name(name)].push_back(time);
      all += time;
    }
    const double scale = add(work, "", 0).time.count() / std::max(all, 1e-9);
    for (const auto& [name, each] : by_template)
      add(work, name, scale * mean(each) * static_cast<double>(each.size())).instances =
          static_cast<int>(each.size());
  }

  const TimeTrace& trace_;
  const Compile& recorded_;
  std::map<std::pair<Work, std::string>, Cost> costs_;
};

}  // namespace

Breakdown break_down(Toolchain toolchain, CompileRequest request, const Compile& recorded) {
  const TempFolder scratch;
  toolchain.archs.resize(1);  // the others are taken to divide their time alike
  request.object = scratch.path() / "object.o";
  Strings files;
  const auto run = [&](Strings words) {
    const Path dependencies = scratch.path() / "deps";
    append(words, {"-MD", "-MF", dependencies.string()});
    Command command{words, build_environment(toolchain.spec), request.folder};
    command.environment["TMPDIR"] = scratch.path().string();
    const Finished finished = run_process(command);
    if (!finished.ok()) bad_input("{} no longer compiles: {}", recorded.source, first_error(finished));
    append(files, inputs_of(dependencies, {}, request.folder, scratch.path()));
    return finished.output + finished.errors;
  };
  TimeTrace trace = family_of(toolchain).trace(toolchain, request, scratch.path(), run);

  for (Reading& reading : trace.readings) {
    for (TraceEvent& header : reading.headers)
      files.push_back(header.detail = fs::absolute(header.detail, request.folder).string());
  }
  const IncludeGraph graph(fs::absolute(request.source, request.folder), files);
  const auto is_users = [&](const Path& file) { return !is_installed(file, toolchain, request.folder); };
  std::vector<std::map<std::string, double>> savings;
  savings.reserve(trace.readings.size());
  for (const Reading& reading : trace.readings) savings.push_back(graph.savings(reading, is_users));
  return {"", "", "", Attribution(trace, recorded).costs(savings), trace.missing};
}

}  // namespace cubench
