#include "explain/profile.hpp"

#include "base/diagnosis.hpp"
#include "base/format.hpp"
#include "base/pattern.hpp"
#include "base/progress.hpp"
#include "measure/installed_program.hpp"
#include "measure/reservation.hpp"

namespace cubench {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 3> kCounters{{
    {"smsp__inst_executed.sum", "executed instructions"},
    {"smsp__sass_average_branch_targets_threads_uniform.pct", "branches not divergent, %"},
    {"smsp__sass_inst_executed_op_local_ld.sum", "executed local loads"},
}};

std::map<std::string, std::string> profile_variant(const Subject& subject, size_t variant, const Path& ncu) {
  const InstalledProgram program(subject.run, subject.benchmark, variant);
  const TempFolder scratch;
  Strings metrics;
  for (const auto& [metric, label] : kCounters) metrics.emplace_back(metric);
  Command command = program.command;
  // Left to itself, ncu would lock the card's clocks.
  command.words = {ncu.string(),
                   "--clock-control",
                   "none",
                   "--csv",
                   "--log-file",
                   (scratch.path() / "log").string(),
                   "--metrics",
                   join(metrics, ","),
                   "--kernel-name-base",
                   "mangled",
                   "--kernel-name",
                   subject.group.kernels[variant]->name,
                   "--launch-count",
                   "1"};
  append(command.words, program.command.words);
  if (program.build.kind == ProgramKind::harness && !subject.cases.empty()) {
    append(command.words, {"--cubench_case=" + subject.cases[0], "--cubench_launches=1"});
  }
  command.environment["LC_ALL"] = "C";
  Finished finished = run_process(command);
  finished.errors = read_if_present(scratch.path() / "log").value_or(finished.errors);
  std::map<std::string, std::string> values = parse_profile(finished.errors);
  if (values.empty()) say("Nsight Compute gave no counts: " + first_error(finished));
  return values;
}

}  // namespace

std::map<std::string, std::string> parse_profile(std::string_view csv) {
  static const Pattern row(R"re(,"(\w+__[\w.]+)","[^"]*","([\d,.]+)"\s*$)re");
  std::map<std::string, std::string> values;
  for (const Strings& match : row.find_all(csv)) values[match[1]] = replace_all(match[2], ",", "");
  return values;
}

std::vector<Fact> profile(const Subject& subject) {
  const std::optional<Path> ncu = find_program("ncu", variable("PATH") + ":/usr/local/cuda/bin");
  const auto runs = [&](size_t variant) {
    return subject.run.build(subject.benchmark, variant).kind != ProgramKind::none;
  };
  if (!ncu || !runs(subject.baseline) || !runs(subject.variant) || gpu_host().gpus.empty()) return {};
  if (!arch_problem({subject.group.arch}, gpu_host().gpus[0]).empty()) return {};
  const std::optional<Reservation> reservation = reserve_gpu(gpu_host().gpus[0]);
  auto before = profile_variant(subject, subject.baseline, *ncu);
  auto after = before.empty() ? before : profile_variant(subject, subject.variant, *ncu);
  std::vector<Fact> facts;
  for (const auto& [metric, label] : kCounters) {
    if (before.contains(metric) && after.contains(metric))
      facts.push_back({label, before[metric], after[metric]});
  }
  return facts;
}

}  // namespace cubench
