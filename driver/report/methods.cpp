#include "analyze/causes.hpp"
#include "base/format.hpp"
#include "report/document.hpp"
#include "report/items.hpp"
#include "stats/sequential.hpp"
#include "toolchain/family.hpp"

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

// One variant's sources, by the flags that they were compiled with.
using SourcesByFlags = std::map<Strings, Strings>;

SourcesByFlags sources_by_flags(const Table& table, const std::string& variant) {
  SourcesByFlags sources;
  for (const SourceFlags& each : table.source_flags) {
    if (each.variant == variant)
      sources[each.flags].push_back(label_of({each.benchmark, each.source, variant}));
  }
  return sources;
}

std::string flags_heading(const Variant& variant) {
  const Family* family = family_of(variant);
  return family != nullptr && family->translates_flags() ? "flags (before translation from nvcc's) "
                                                         : "flags ";
}

// Where its sources differ in their flags, a sentence for each of the commonest sets.
Strings describe_sources(const Variant& variant, const SourcesByFlags& sources) {
  constexpr size_t kMostSets = 6;
  if (sources.size() < 2) return {};
  std::vector<std::pair<Strings, Strings>> sets(sources.begin(), sources.end());
  std::ranges::stable_sort(sets, std::greater(), [](const auto& set) { return set.second.size(); });
  Strings sentences;
  for (const auto& [flags, names] : sets) {
    if (sentences.size() == kMostSets) {
      sentences.push_back(formatted("{} has {}; --format json lists each source's.", variant.name,
                                    counted(sets.size() - kMostSets, "more set") + " of flags"));
      break;
    }
    sentences.push_back(formatted("{} for {}: {}{}.", variant.name, shortened(join(names, ", "), 200),
                                  flags_heading(variant), quote_words(flags)));
  }
  return sentences;
}

std::string describe_commits(const Table& table) {
  std::map<std::string, Strings> benchmarks;
  for (const auto& [benchmark, commit] : table.commits) benchmarks[commit].push_back(benchmark);
  Strings parts;
  for (const auto& [commit, names] : benchmarks)
    parts.push_back(shortened(join(names, ", "), 200) + " at commit " + commit);
  return parts.empty() ? "" : "Sources: " + shortened(join(parts, "; "), 2000) + ".";
}

// Such as "the driver 580.178".
std::string drivers_of(const Table& table) {
  Strings versions;
  for (const Machine& machine : table.machines) {
    if (!machine.driver.empty()) append_new(versions, machine.driver);
  }
  return versions.empty() ? "the driver that runs it" : "driver " + join(versions, " and ");
}

std::string describe(const Variant& variant, const SourcesByFlags& sources, const Table& table) {
  Strings parts;
  add_if(parts, variant.compiler + " ", variant.version);
  add_if(parts, "CUDA ", variant.toolkit);
  if (variant.ptxas_version != variant.toolkit) add_if(parts, "ptxas ", variant.ptxas_version);
  add_if(parts, "host ", variant.host_compiler);
  if (!variant.ptx_target.empty())
    parts.push_back(formatted("PTX for {} compiled by {}", variant.ptx_target, drivers_of(table)));
  Strings flags = table.source_flags.empty() ? variant.defaults : Strings{};
  append(flags, variant.flags);
  if (sources.size() < 2)
    add_if(parts, flags_heading(variant), quote_words(sources.empty() ? flags : sources.begin()->first));
  add_if(parts, "PTX filter ", quote_words(variant.spec.ptx_filter));
  Strings names;
  for (const auto& [name, value] : variant.spec.env) names.push_back(name);
  append(names, variant.spec.pass_env);
  add_if(parts, "sets ", join(names, " "));
  return parts.empty() ? "" : variant.name + ": " + join(parts, ", ") + ".";
}

// "9 rounds" or "9 to 13 rounds"; "" if the section has no timed row.
std::string rounds_of(const Table& table, Section section, bool replayed = false) {
  int least = 0;
  int most = 0;
  for (const Row& row : table.rows) {
    if (row.section() != section || row.rounds <= 0 || row.is_replayed != replayed ||
        (replayed && row.secondary))
      continue;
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

std::string describe_run_times(const Table& table) {
  const std::string fresh = rounds_of(table, Section::runtime);
  const std::string replayed = rounds_of(table, Section::runtime, true);
  const std::string confidence =
      formatted("Their intervals all hold at once with {:.0f}% confidence.", 100 * (1 - kRuntimeRisk));
  if (replayed.empty())
    return fresh.empty() ? ""
                         : formatted("Run times are medians of {}, each a fresh process{}. {}", fresh,
                                     timers_of(table), confidence);
  return formatted("Changes in run time are from {} with all variants in one process{}{}. {}", replayed,
                   fresh.empty() ? "" : formatted(", or from {} of fresh processes", fresh), timers_of(table),
                   confidence);
}

}  // namespace

Strings benchmark_flag_notes(const Table& table) {
  constexpr size_t kMostNotes = 5;
  std::map<std::string, Strings> users;
  for (const auto& [benchmark, flags] : table.benchmark_flags) users[quote_words(flags)].push_back(benchmark);
  if (users.size() > kMostNotes) return {"Benchmarks add flags of their own, which plan.json lists."};
  Strings notes;
  for (const auto& [flags, names] : users) {
    notes.push_back(formatted("For {}, every variant also has {}, which comes after its default flags.",
                              shortened(join(names, ", "), 200), flags));
  }
  return notes;
}

Strings methods_of(const Table& table) {
  Strings methods;
  for (const Machine& machine : table.machines) append_new(methods, describe(machine));
  for (const Variant& variant : table.variants) {
    const SourcesByFlags sources = sources_by_flags(table, variant.name);
    methods.push_back(describe(variant, sources, table));
    append(methods, describe_sources(variant, sources));
  }
  append(methods, benchmark_flag_notes(table));
  methods.push_back(describe_commits(table));

  const std::string compiles = rounds_of(table, Section::compile);
  if (!table.method.empty()) {
    methods.push_back(table.method);
  } else {
    methods.push_back(describe_run_times(table));
  }
  if (std::ranges::any_of(table.rows, [](const Row& row) { return row.metric == "ceiling_share"; }))
    methods.emplace_back(
        "A ceiling is the rate of a plain copy or of multiply-adds on this GPU, which a case may pass by a "
        "few percent.");
  if (!compiles.empty()) {
    methods.push_back(formatted("Compile times are medians of {}{}{}; ± is half their range.{}", compiles,
                                table.archs.empty() ? "" : " for " + join(table.archs, ", "),
                                table.build_cpu.empty() ? "" : " on " + table.build_cpu,
                                table.variants.size() > 1
                                    ? formatted(" Their intervals all hold at once with {:.0f}% confidence.",
                                                100 * (1 - kCompileRisk))
                                    : ""));
  }
  if (std::ranges::any_of(table.rows, [](const Row& row) { return outlook_of(row) != Outlook::unknown; }))
    methods.emplace_back(
        "Worse and better are how a kernel's code looks; only a run time tells what that costs.");
  if (table.variants.size() > 1) {
    methods.push_back(
        formatted("Changes are against {}; same means an interval within ±{:g}%, and faster or slower any "
                  "other that is wholly beyond ±{:g}%.",
                  table.baseline, 100 * table.threshold, 100 * table.threshold / 4));
  }
  std::erase(methods, "");
  return methods;
}

}  // namespace cubench
