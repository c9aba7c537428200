#include "compare/compare.hpp"

#include <cmath>
#include <set>

#include "analyze/compile_rows.hpp"
#include "analyze/gates.hpp"
#include "analyze/rows.hpp"
#include "analyze/tabulate.hpp"
#include "base/error.hpp"
#include "compare/stored_report.hpp"

namespace cubench {
namespace {

// What is compared with what: one variant of each run.
struct Match {
  std::string suffix;                           // for the benchmarks' names, where there are several matches
  std::vector<std::optional<size_t>> variants;  // by input; nothing for a file, or a run that lacks it
};

std::vector<Match> match_variants(const std::vector<Input>& inputs) {
  const auto several =
      std::ranges::find_if(inputs, [](const Input& input) { return input.variants.size() > 1; });
  if (several == inputs.end()) {
    Match match;
    for (const Input& input : inputs)
      match.variants.push_back(input.is_cubenchs() ? std::optional(input.variants[0]) : std::nullopt);
    return {match};
  }
  std::vector<Match> matches;
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const size_t variant : inputs[i].variants) {
      const std::string suffix = " [" + inputs[i].variant(variant).name + "]";
      auto match = std::ranges::find(matches, suffix, &Match::suffix);
      if (match == matches.end())
        match = matches.insert(match, {suffix, std::vector<std::optional<size_t>>(inputs.size())});
      match->variants[i] = variant;
    }
  }
  if (std::ranges::all_of(matches, [](const Match& match) { return has(match.variants, std::nullopt); })) {
    bad_input("{} has several variants, and no variant is in every input; name the one to compare, as in {}",
              several->label, quote_words({several->path + ":" + several->variant(0).name}));
  }
  return matches;
}

// The matched variants' builds as one run, so that sources and kernels are compared as they are within a run.
Run joined_builds(const std::vector<Input>& inputs, const std::vector<Match>& matches, const Table& table,
                  const Settings& settings) {
  Run run;
  run.plan.archs = table.archs;
  run.plan.settings.fail_on = settings.rules();
  run.plan.variants = table.variants;
  run.plan.settings.baseline = table.baseline;
  run.plan.settings.threshold = table.threshold;
  std::map<std::string, size_t> places;
  for (const Match& match : matches) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      for (size_t b = 0; match.variants[i] && b < inputs[i].run->plan.benchmarks.size(); ++b) {
        const std::string name = inputs[i].run->plan.benchmarks[b].name + match.suffix;
        const auto [place, is_new] = places.try_emplace(name, places.size());
        if (is_new) run.plan.benchmarks.emplace_back().name = name;
        run.plan.benchmarks[place->second].part_of = inputs[i].run->plan.benchmarks[b].part_of;
        run.builds.resize(places.size() * inputs.size());
        run.builds[(place->second * inputs.size()) + i] = inputs[i].run->build(b, *match.variants[i]);
      }
    }
  }
  return run;
}

void add_build_rows(const Run& run, Rows& rows) {
  const size_t benchmarks = run.plan.benchmarks.size();
  add_compile_rows(run, rows);
  for (Row& row : rows) {
    if (row.verdict == Verdict::skipped) row.reasons = {Remark::not_in_input};
    if (row.verdict != Verdict::undecided) continue;
    row.reasons.resize(row.has(Remark::cached) ? 1 : 0);
    row.reasons.emplace_back(Remark::not_side_by_side);
  }
  for (size_t b = 0; b < benchmarks; ++b) {
    if (run.plan.benchmarks[b].part_of.empty()) add_code_rows(run, b, pair_kernels(run, b), rows);
  }
}

// Beside a report, a run too has only its figures.
void add_reported_rows(const std::vector<Input>& inputs, const std::vector<Match>& matches, Table& table) {
  std::vector<Table> of_runs(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].run) of_runs[i] = tabulate(*inputs[i].run);
  }
  for (const Match& match : matches) {
    std::vector<ReportedVariant> sides(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (match.variants[i])
        sides[i] = {inputs[i].run ? &of_runs[i] : &*inputs[i].report,
                    inputs[i].variant(*match.variants[i]).name};
    }
    add_reported_figures(sides, match.suffix, table);
  }
}

// One case in each input; nothing where it has none.
using CaseAcross = std::vector<std::optional<Case>>;

// A file knows a case only by its name, so beside a file a run's cases go by theirs, where that is
// unambiguous.
void name_as_files_do(std::vector<Case>& cases) {
  std::map<std::string, int> uses;
  for (const Case& each : cases) ++uses[each.item];
  for (Case& each : cases) {
    if (uses[each.item] == 1) each.benchmark = each.item.substr(0, each.item.find('/'));
  }
}

std::vector<CaseAcross> align_cases(const std::vector<Input>& inputs, const std::vector<Match>& matches,
                                    bool only_cubenchs) {
  std::vector<CaseAcross> aligned;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (const Match& match : matches) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::vector<Case> cases = !match.variants[i] ? inputs[i].results.cases
                                : inputs[i].run    ? results_of(*inputs[i].run, *match.variants[i]).cases
                                                   : results_of(*inputs[i].report, *match.variants[i]).cases;
      if (inputs[i].is_cubenchs() && !only_cubenchs) name_as_files_do(cases);
      for (Case& each : cases) {
        each.benchmark += match.suffix;
        const auto [place, is_new] = places.try_emplace({each.benchmark, each.item}, aligned.size());
        if (is_new) aligned.emplace_back(inputs.size());
        aligned[place->second][i] = std::move(each);
      }
    }
  }
  return aligned;
}

// The time's interval carries over only where both sides did the same amount in it.
Row rate_row(Row row, double rate, std::optional<double> base_rate) {
  const Row time = row;
  row.value = rate;
  row.reasons.clear();
  if (time.verdict == Verdict::baseline) return row;
  row.ratio = time.ratio && base_rate.value_or(0) > 0 ? std::optional(rate / *base_rate) : std::nullopt;
  const double amount = row.ratio.value_or(0) * time.ratio.value_or(0);
  const bool same_amount = std::abs(amount - 1) < 0.002;
  row.low = same_amount && time.high ? std::optional(amount / *time.high) : std::nullopt;
  row.high = same_amount && time.low ? std::optional(amount / *time.low) : std::nullopt;
  if (!same_amount) row.verdict = Verdict::none;
  return row;
}

// By input, the benchmarks whose kernels were timed.
using TracedBenchmarks = std::vector<std::set<std::string>>;

TracedBenchmarks traced_benchmarks(const std::vector<CaseAcross>& cases, size_t inputs) {
  TracedBenchmarks traced(inputs);
  for (const CaseAcross& sides : cases) {
    for (size_t i = 0; i < inputs; ++i) {
      if (sides[i] && sides[i]->role == Role::all_kernels && sides[i]->status == Status::ok)
        traced[i].insert(sides[i]->benchmark);
    }
  }
  return traced;
}

void add_case_rows(const CaseAcross& sides, const TracedBenchmarks& traced, size_t baseline,
                   const UnpairedTest& test, Table& table) {
  Case absent = **std::ranges::find_if(sides, &std::optional<Case>::has_value);
  absent.status = Status::skipped;
  absent.absence = Remark::not_in_input;
  // A traced program names all the kernels that it launches.
  const auto is_not_launched = [&](size_t i) {
    return absent.role == Role::kernel && traced[i].contains(absent.benchmark) &&
           (!sides[i] || sides[i]->absence == Remark::not_in_run);
  };
  const Case& base = sides[baseline] ? *sides[baseline] : absent;
  const size_t first = table.rows.size();
  for (size_t i = 0; i < sides.size(); ++i) {
    Row& row = table.rows.emplace_back(time_row(sides[i] ? *sides[i] : absent));
    row.variant = table.variants[i].name;
    if (is_not_launched(i)) row.reasons = {Remark::not_launched};
    if (!row.value) continue;
    if (i == baseline) {
      row.verdict = Verdict::baseline;
    } else if (base.status == Status::ok) {
      test.judge(row, sides[i]->timing, base.timing);
    } else {
      row.reasons = {is_not_launched(baseline) ? Remark::newly_launched : Remark::no_baseline_time};
    }
  }
  for (const auto& [metric, rate] : {std::pair{Metric("bandwidth"), &Case::bandwidth},
                                     {Metric("bus_bandwidth"), &Case::bus_bandwidth},
                                     {Metric("flops"), &Case::flops}}) {
    for (size_t i = 0; i < sides.size(); ++i) {
      if (!table.rows[first + i].value || !((*sides[i].*rate).value_or(0) > 0)) continue;
      Row& row = table.rows.emplace_back(rate_row(table.rows[first + i], *(*sides[i].*rate), base.*rate));
      row.metric = metric;
    }
  }
}

// As within a run: where the inputs launch other kernels, or the same ones more often, their sum is a case.
void count_sums_where_kernels_differ(std::vector<CaseAcross>& cases) {
  std::set<std::string> benchmarks;
  for (const CaseAcross& sides : cases) {
    const Case& any = **std::ranges::find_if(sides, &std::optional<Case>::has_value);
    const auto differs = [&](const std::optional<Case>& side) {
      return !side || side->launches != any.launches;
    };
    if (any.role == Role::kernel && std::ranges::any_of(sides, differs)) benchmarks.insert(any.benchmark);
  }
  for (CaseAcross& sides : cases) {
    for (std::optional<Case>& side : sides) {
      if (side && side->role == Role::all_kernels && benchmarks.contains(side->benchmark))
        side->secondary = false;
    }
  }
}

void check_overlap(const std::vector<CaseAcross>& cases, size_t baseline, const Table& table) {
  for (size_t i = 0; i < table.variants.size(); ++i) {
    if (i == baseline) continue;
    const std::string& name = table.variants[i].name;
    const auto example = [&](size_t input) {
      const auto found =
          std::ranges::find_if(cases, [&](const CaseAcross& sides) { return sides[input].has_value(); });
      return found != cases.end() ? shortened((*found)[input]->item, 100) : "";
    };
    const bool shares_case =
        std::ranges::any_of(cases, [&](const CaseAcross& sides) { return sides[i] && sides[baseline]; });
    const bool shares_build =
        std::ranges::any_of(table.rows, [&](const Row& row) { return row.variant == name && row.ratio; });
    const bool both_measured = !example(i).empty() && !example(baseline).empty();
    if (shares_case || (shares_build && !both_measured)) continue;
    bad_input("{} and {} have no case in common{}", table.baseline, name,
              both_measured ? formatted("; one has \"{}\", the other \"{}\"", example(baseline), example(i))
                            : "; compare runs of the same benchmarks");
  }
}

Variant variant_of(const Input& input) {
  Variant variant = input.variants.size() == 1 ? input.variant(input.variants[0]) : Variant{};
  variant.name = input.label;
  return variant;
}

void describe_run(const Input& input, Table& table) {
  const Run& run = *input.run;
  const std::vector<Trials> trials = trials_by_benchmark(run);
  for (size_t b = 0; b < trials.size(); ++b) {
    const std::string& name = run.plan.benchmarks[b].name;
    if (trials[b].empty() && wants_measuring(run, b))
      table.unmeasured.push_back(formatted("{} (in {})", name, input.label));
    if (is_unchecked(trials[b])) append_new(table.unchecked, name);
  }
  for (const std::string& arch : run.plan.archs) append_new(table.archs, arch);
}

void describe_report(const Input& input, Table& table) {
  for (const std::string& name : input.report->unmeasured)
    table.unmeasured.push_back(formatted("{} (in {})", name, input.label));
  for (const std::string& name : input.report->unchecked) append_new(table.unchecked, name);
  for (const std::string& arch : input.report->archs) append_new(table.archs, arch);
}

// Variants that were matched by name may still be other compilers or flags.
void note_toolchains(const std::vector<Input>& inputs, const Match& match, Table& table) {
  Strings uses;
  std::set<std::string> toolchains;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!match.variants[i]) continue;
    const Variant& variant = inputs[i].variant(*match.variants[i]);
    const std::string toolchain(trim(formatted("{} {} on CUDA {} {}", variant.compiler, variant.version,
                                               variant.toolkit, quote_words(variant.flags))));
    toolchains.insert(toolchain);
    uses.push_back(toolchain + " in " + inputs[i].label);
  }
  if (toolchains.size() > 1)
    table.warnings.push_back(formatted("{} is {}", trim(match.suffix), join(uses, ", ")));
  if (toolchains.size() == 1)
    table.notes.push_back(formatted("{} is {}.", trim(match.suffix), *toolchains.begin()));
}

void note_lone_variant(const std::vector<Input>& inputs, const Match& match, Table& table) {
  const size_t i =
      std::ranges::find_if(match.variants, &std::optional<size_t>::has_value) - match.variants.begin();
  const std::string& name = inputs[i].variant(*match.variants[i]).name;
  table.warnings.push_back(
      formatted("Not every input has the variant {}. To compare one variant of each, name it, as in {}", name,
                quote_words({inputs[i].path + ":" + name})));
}

void describe_inputs(const std::vector<Input>& inputs, size_t baseline, Table& table) {
  const auto machines = [](const Input& input) {
    return input.run ? input.run->machines : input.report ? input.report->machines : input.results.machines;
  };
  for (const Input& input : inputs) {
    append(table.warnings,
           machine_changes(table.baseline, machines(inputs[baseline]), input.label, machines(input)));
    for (const Machine& machine : machines(input)) {
      if (!has(table.machines, machine)) table.machines.push_back(machine);
    }
    for (const std::string& note : input.results.notes) table.notes.push_back(input.label + ": " + note);
    if (input.run) describe_run(input, table);
    if (input.report) describe_report(input, table);
    if (!input.is_cubenchs()) table.unchecked.push_back(input.label);
  }
  if (!table.unmeasured.empty()) {
    table.how_to_measure = "Run time was not measured for " + shortened(join(table.unmeasured, ", "), 200);
  }
}

}  // namespace

Table compare_inputs(const std::vector<Input>& inputs, const Settings& settings,
                     std::optional<double> noise) {
  Plan plan;
  plan.settings = settings;
  Strings labels;
  for (const Input& input : inputs) {
    plan.variants.push_back(variant_of(input));
    labels.push_back(input.label);
  }
  const size_t baseline = baseline_index(plan);
  Table table;
  table.title = join(labels, ", ");
  table.variants = plan.variants;
  table.baseline = labels[baseline];
  table.threshold = settings.threshold;
  describe_inputs(inputs, baseline, table);

  const std::vector<Match> matches = match_variants(inputs);
  for (const Match& match : matches) {
    if (!match.suffix.empty()) note_toolchains(inputs, match, table);
    if (has(match.variants, std::nullopt) && !match.suffix.empty()) note_lone_variant(inputs, match, table);
  }
  const bool only_runs =
      std::ranges::all_of(inputs, [](const Input& input) { return input.run.has_value(); });
  const bool only_cubenchs = std::ranges::all_of(inputs, &Input::is_cubenchs);
  if (only_runs) {
    add_build_rows(joined_builds(inputs, matches, table, settings), table.rows);
  } else if (only_cubenchs) {
    add_reported_rows(inputs, matches, table);
  }

  std::vector<CaseAcross> cases = align_cases(inputs, matches, only_cubenchs);
  check_overlap(cases, baseline, table);
  const UnpairedTest test(cases.size() * (inputs.size() - 1), settings.threshold, noise);
  const TracedBenchmarks traced = traced_benchmarks(cases, inputs.size());
  count_sums_where_kernels_differ(cases);
  for (const CaseAcross& sides : cases) add_case_rows(sides, traced, baseline, test, table);
  if (!cases.empty()) {
    table.method = formatted(
        "The inputs were measured apart, so each interval adds {} for what differs between runs to the error "
        "of the repetitions. `cubench run` measures side by side, and decides smaller changes.",
        noise ? formatted("{:g}% (--noise)", 100 * *noise) : "an assumed allowance (--noise sets it)");
  }
  table.gates = apply_rules(parse_rules(settings.rules()), table);
  return table;
}

}  // namespace cubench
