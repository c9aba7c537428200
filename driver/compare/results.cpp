#include "compare/results.hpp"

#include "analyze/rounds.hpp"
#include "base/format.hpp"

namespace cubench {
namespace {

Case case_of(const std::string& benchmark, const CaseRounds& rounds, const Series& series) {
  Case result{benchmark, rounds.name, series.status, series.message};
  result.secondary = rounds.secondary;
  result.role = rounds.role;
  if (rounds.role == Role::kernel) result.launches = series.latest.launches;
  if (series.status != Status::ok) return result;
  Sample times;
  for (const auto& [round, time] : series.times) times.push_back(time);
  if (times.empty() || !(std::ranges::min(times) > 0)) {
    result.status = Status::skipped;
    result.absence = series.seen ? Remark::no_usable_time : Remark::not_in_run;
    return result;
  }
  result.timing = timing_of(times);
  result.timing.one_process = rounds.shared_context;
  result.timing.resolution = series.resolution;
  result.timing.timer = series.latest.timer;
  if (series.latest.bytes > 0) result.bandwidth = series.latest.bytes / result.timing.time;
  if (series.latest.flops > 0) result.flops = series.latest.flops / result.timing.time;
  if (series.latest.bus_bytes > 0) result.bus_bandwidth = series.latest.bus_bytes / result.timing.time;
  return result;
}

std::string all_of(const std::vector<Machine>& machines, std::string Machine::* field) {
  Strings values;
  for (const Machine& machine : machines) append_new(values, machine.*field);
  std::erase(values, "");
  std::ranges::sort(values);
  return join(values, " and ");
}

}  // namespace

Results results_of(const Run& run, size_t variant) {
  Results results{run.machines, {}, {}};
  if (run.builds.empty()) return results;
  const std::vector<Trials> trials = trials_by_benchmark(run);
  for (size_t benchmark = 0; benchmark < trials.size(); ++benchmark) {
    if (trials[benchmark].empty()) continue;
    for (const CaseRounds& rounds : collect_rounds(run, benchmark, trials[benchmark])) {
      results.cases.push_back(case_of(run.plan.benchmarks[benchmark].name, rounds, rounds.variants[variant]));
    }
  }
  return results;
}

Row time_row(const Case& measured) {
  Row row{measured.benchmark, measured.item, "", "time"};
  row.secondary = measured.secondary;
  row.role = measured.role;
  row.launches = measured.launches;
  if (measured.status != Status::ok) {
    row.verdict = verdict_without_time(measured.status);
    row.reasons = {measured.absence ? Reason(*measured.absence) : Message{measured.message}};
    return row;
  }
  row.value = measured.timing.time;
  row.rounds = measured.timing.repetitions;
  row.resolution = measured.timing.resolution;
  row.timer = measured.timing.timer;
  return row;
}

Strings machine_changes(const std::string& name, const std::vector<Machine>& machines,
                        const std::string& other_name, const std::vector<Machine>& others) {
  Strings changes;
  const auto check = [&](const char* what, std::string Machine::* field) {
    const std::string mine = all_of(machines, field);
    const std::string theirs = all_of(others, field);
    if (mine.empty() || theirs.empty() || mine == theirs) return false;
    changes.push_back(formatted("The {} differs: {} in {}, {} in {}", what, mine, name, theirs, other_name));
    return true;
  };
  if (!check("GPU", &Machine::gpu)) check("GPU card", &Machine::gpu_uuid);
  if (!machines.empty() && !others.empty() && machines[0].gpus > 0 && others[0].gpus > 0 &&
      machines[0].gpus != others[0].gpus)
    changes.push_back(formatted("The number of GPUs differs: {} in {}, {} in {}", machines[0].gpus, name,
                                others[0].gpus, other_name));
  check("driver", &Machine::driver);
  if (!check("CPU", &Machine::cpu)) check("host", &Machine::host);
  if (!machines.empty() && !others.empty() && machines[0].environment && others[0].environment &&
      machines[0].environment != others[0].environment) {
    changes.push_back(formatted("The environment differs: \"{}\" in {}, \"{}\" in {}",
                                machines[0].environment_text(), name, others[0].environment_text(),
                                other_name));
  }
  return changes;
}

}  // namespace cubench
