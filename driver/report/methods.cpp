#include "base/format.hpp"
#include "report/document.hpp"
#include "stats/sequential.hpp"

namespace cubench {
namespace {

void add_if(Strings& parts, std::string_view before, const std::string& value) {
  if (!value.empty()) parts.push_back(std::string(before) + value);
}

std::string describe(const Machine& machine) {
  Strings parts;
  add_if(parts, machine.gpus > 1 ? formatted("{} × ", machine.gpus) : "", machine.gpu);
  add_if(parts, "driver ", machine.driver);
  add_if(parts, machine.gpu.empty() ? "" : "host ", machine.cpu);
  add_if(parts, "", machine.date.substr(0, 10));
  add_if(parts, "with ", machine.environment_text());
  return parts.empty() ? "" : "Measured on " + join(parts, ", ") + ".";
}

std::string describe(const Variant& variant) {
  Strings parts;
  add_if(parts, variant.compiler + " ", variant.version);
  add_if(parts, "CUDA ", variant.toolkit);
  if (variant.ptxas_version != variant.toolkit) add_if(parts, "ptxas ", variant.ptxas_version);
  add_if(parts, "host ", variant.host_compiler);
  Strings flags = variant.defaults;
  append(flags, variant.flags);
  add_if(parts, variant.compiler == "clang" ? "flags (before translation from nvcc's) " : "flags ",
         quote_words(flags));
  add_if(parts, "PTX filter ", quote_words(variant.spec.ptx_filter));
  Strings names;
  for (const auto& [name, value] : variant.spec.env) names.push_back(name);
  add_if(parts, "sets ", join(names, " "));
  return parts.empty() ? "" : variant.name + ": " + join(parts, ", ") + ".";
}

// "9 rounds" or "9 to 13 rounds"; "" if the section has no timed row.
std::string rounds_of(const Table& table, Section section) {
  int least = 0;
  int most = 0;
  for (const Row& row : table.rows) {
    if (row.section != section || row.rounds <= 0) continue;
    least = least == 0 ? row.rounds : std::min(least, row.rounds);
    most = std::max(most, row.rounds);
  }
  if (most == 0) return "";
  return (least < most ? formatted("{} to ", least) : "") + counted(most, "round");
}

std::string timers_of(const Table& table) {
  static const std::map<std::string, std::string> words{{"cupti", "CUPTI's GPU timestamps"},
                                                        {"events", "CUDA events"},
                                                        {"host", "the host's clock"},
                                                        {"program", "the program itself"},
                                                        {"process", "the process's wall time"}};
  Strings timers;
  for (const std::string& timer : table.timers)
    timers.push_back(words.contains(timer) ? words.at(timer) : timer);
  return timers.empty() ? "" : ", timed by " + join(timers, " or ");
}

}  // namespace

Strings methods_of(const Table& table) {
  Strings methods;
  for (const Machine& machine : table.machines) append_new(methods, describe(machine));
  for (const Variant& variant : table.variants) methods.push_back(describe(variant));
  append(methods, table.benchmark_flags);
  const std::string runs = rounds_of(table, Section::runtime);
  const std::string compiles = rounds_of(table, Section::compile);
  if (!table.method.empty()) {
    methods.push_back(table.method);
  } else if (!runs.empty()) {
    methods.push_back(
        formatted("Run times are medians of {}, each a fresh process{}. Their intervals all hold at "
                  "once with {:.0f}% confidence.",
                  runs, timers_of(table), 100 * (1 - kRuntimeRisk)));
  }
  if (std::ranges::any_of(table.rows, [](const Row& row) { return row.metric == "ceiling_share"; }))
    methods.emplace_back("The ceiling is the best such rate that was measured on this GPU.");
  if (!compiles.empty()) {
    methods.push_back(formatted("Compile times are medians of {}{}{}; ± is half their range.", compiles,
                                table.archs.empty() ? "" : " for " + join(table.archs, ", "),
                                table.build_cpu.empty() ? "" : " on " + table.build_cpu));
  }
  if (table.variants.size() > 1) {
    methods.push_back(
        formatted("Changes are against {}; same means an interval within ±{:g}%, and faster or slower any "
                  "other that is wholly beyond ±{:g}%.",
                  table.baseline, 100 * table.threshold, 100 * table.threshold / 4));
  }
  std::erase(methods, "");
  return methods;
}

std::string gate_title(const Gate& gate) {
  return formatted("--fail-on '{}' {}", gate.rule,
                   gate.outcome == GateOutcome::unchecked ? "could not be checked" : name_of(gate.outcome));
}

}  // namespace cubench
