#include "store/run_folder.hpp"

#include <set>

#include "base/error.hpp"
#include "store/json.hpp"

namespace cubench {
namespace {

constexpr const char* kBreakdownsFile = "breakdowns.json";

void check_builds(const Run& run) {
  const std::vector<Variant>& variants = run.plan.variants;
  bool fits = run.builds.size() == run.plan.benchmarks.size() * variants.size();
  for (size_t i = 0; fits && i < run.builds.size(); ++i) {
    fits = run.builds[i].benchmark == run.plan.benchmarks[i / variants.size()].name &&
           run.builds[i].variant == variants[i % variants.size()].name;
  }
  if (!fits)
    bad_input("{}: builds.json does not belong to plan.json; build the run again", run.folder.string());
}

void mark_counted_alone(std::vector<Build>& builds) {
  for (Build& build : builds) {
    for (Compile& compile : build.compiles) {
      for (Kernel& kernel : compile.kernels) kernel.counted_alone = true;
    }
  }
}

void note_shard(const std::string& name, const Trial& trial, std::vector<Shard>& shards) {
  const auto known = std::find_if(shards.rbegin(), shards.rend(), [&](const Shard& shard) {
    return shard.name == name && shard.machine == trial.machine;
  });
  Shard& shard = known != shards.rend() ? *known : shards.emplace_back(Shard{name, trial.machine, {}});
  if (shard.benchmarks.empty() || shard.benchmarks.back() != trial.benchmark)
    append_new(shard.benchmarks, trial.benchmark);
}

// The file that each benchmark's round was first met in.
using RoundOwners = std::map<std::pair<std::string, int>, const Path*>;

void load_trials(const Path& file, Run& run, RoundOwners& owners) {
  const std::string shard = file.stem().string().substr(std::min(file.stem().size(), sizeof "trials"));
  const std::string content = read_file(file);
  size_t number = 0;
  for (size_t start = 0, end = 0; start < content.size(); start = end + 1) {
    end = std::min(content.find('\n', start), content.size());
    const std::string_view text = trim(std::string_view(content).substr(start, end - start));
    ++number;
    if (text.empty() || end == content.size()) continue;  // a line without its end was cut short
    auto line = parse_json<TrialLine>(text, formatted("{}:{}", file.string(), number));
    // A shard that was given up for lost can write a round that its successor took too. Only one counts.
    if (line.trial &&
        owners.try_emplace({line.trial->benchmark, line.trial->round}, &file).first->second == &file) {
      note_shard(shard, *line.trial, run.shards);
      run.trials.push_back(std::move(*line.trial));
    }
    if (!line.machine) continue;
    // A later record of a machine adds to the earlier one.
    for (Machine& known : run.machines) {
      if (known.id == line.machine->id) line.machine->ceilings.merge(known.ceilings);
    }
    std::erase_if(run.machines, [&](const Machine& known) { return known.id == line.machine->id; });
    run.machines.push_back(std::move(*line.machine));
  }
}

}  // namespace

bool holds_run(const Path& folder) {
  return is_file(folder / "plan.json");
}

bool is_built(const Path& folder) {
  return is_file(folder / "builds.json");
}

Plan load_plan(const Path& folder) {
  if (!holds_run(folder)) {
    bad_input("{} is not a run folder: {}; `cubench build -o DIR` makes one", folder.string(),
              is_folder(folder) ? "it has no plan.json" : "there is no such folder");
  }
  const std::string where = (folder / "plan.json").string();
  auto plan = parse_json<Plan>(read_file(file_in_run(folder, "plan.json")), where);
  if (plan.format > kRunFormat) {
    bad_input("{} has format {}, and this cubench reads up to {}; use the cubench in that folder or upgrade",
              where, plan.format, kRunFormat);
  }
  const bool sound = plan.format >= 1 && !plan.variants.empty() && plan.settings.threshold > 0 &&
                     plan.settings.threshold < 1;
  if (!sound) bad_input("{} is not the plan of a cubench run", where);
  return plan;
}

Run load_run(const Path& folder) {
  Run run{folder, load_plan(folder), {}, {}, {}};
  run.cut_short = !is_built(folder);
  if (run.cut_short) return run;
  run.builds = parse_json<std::vector<Build>>(read_file(file_in_run(folder, "builds.json")),
                                              (folder / "builds.json").string());
  check_builds(run);
  if (run.plan.cubench_version == "0.1.0") mark_counted_alone(run.builds);
  std::vector<Path> files = trial_files(folder);
  RoundOwners owners;
  for (Path& file : files) {
    file = file_in_run(folder, file.filename().string());
    load_trials(file, run, owners);
  }
  return run;
}

void save_plan(const Path& folder, const Plan& plan) {
  write_file(folder / "plan.json", as_json(plan, true) + "\n");
}

void save_builds(const Path& folder, const std::vector<Build>& builds) {
  write_file(folder / "builds.json", as_json(builds) + "\n");
}

std::vector<Breakdown> load_breakdowns(const Path& folder) {
  const Path file = file_in_run(folder, kBreakdownsFile);
  return is_file(file) ? parse_json<std::vector<Breakdown>>(read_file(file), file.string())
                       : std::vector<Breakdown>{};
}

void save_breakdowns(const Path& folder, std::vector<Breakdown> breakdowns) {
  std::set<Strings> compiles;
  for (const Breakdown& each : breakdowns) compiles.insert({each.benchmark, each.source, each.variant});
  for (Breakdown& earlier : load_breakdowns(folder)) {
    if (!compiles.contains({earlier.benchmark, earlier.source, earlier.variant}))
      breakdowns.push_back(std::move(earlier));
  }
  write_file(folder / kBreakdownsFile, as_json(breakdowns) + "\n");
}

Path trial_file(const Path& folder, const std::string& shard) {
  return folder / (shard.empty() ? "trials.jsonl" : "trials-" + shard + ".jsonl");
}

std::vector<Path> trial_files(const Path& folder) {
  std::vector<Path> files = list_folder(folder);
  std::erase_if(files,
                [](const Path& file) { return !glob_matches("trials*.jsonl", file.filename().string()); });
  return files;
}

void append_machine(const Path& file, const Machine& machine) {
  append_line(file, as_json(TrialLine{machine, std::nullopt}));
}

void append_trial(const Path& file, const Trial& trial) {
  append_line(file, as_json(TrialLine{std::nullopt, trial}));
}

Path file_in_run(const Path& folder, const std::string& name) {
  Path file = real_path(folder / name);
  if (Path(name).is_absolute() || !is_within(file, real_path(folder))) {
    bad_input("{} names a file outside itself: {}", folder.string(), name);
  }
  return file;
}

std::vector<Path> stored_runs(const Path& parent) {
  std::vector<std::pair<std::string, Path>> dated;
  for (const Path& folder : list_folder(parent)) {
    if (!holds_run(folder)) continue;
    try {
      dated.emplace_back(load_plan(folder).created, folder);
    } catch (const Error&) {
      dated.emplace_back("", folder);  // opening it gives the reason
    }
  }
  std::sort(dated.begin(), dated.end());
  std::vector<Path> folders;
  folders.reserve(dated.size());
  for (auto& [created, folder] : dated) folders.push_back(std::move(folder));
  return folders;
}

Path latest_run() {
  const std::vector<Path> runs = stored_runs("results");
  if (runs.empty())
    bad_input("there is no run under results/; name a run folder, or make one with `cubench run`");
  return runs.back();
}

}  // namespace cubench
