#include "cli/cluster.hpp"

#include "slurm/commands.hpp"

namespace cubench {

void add_cluster_options(Options& options, ClusterOptions& given, const std::string& slurm_help) {
  options.flag("--slurm", given.slurm, slurm_help);
  options.text("--partition", "NAME", given.partition, "With --slurm: the partition");
  options.text("--account", "NAME", given.account, "With --slurm: the account");
  options.text("--gres", "GRES", given.gres,
               "With --slurm: such as gpu:h100:1 (default: gpu:1 where needed)");
  options.text("--time", "LIMIT", given.time, "With --slurm: each shard's time limit, as sbatch reads it");
  options.texts("--sbatch", "OPTION", given.sbatch, "With --slurm: any other, such as --sbatch=--qos=high");
  options.number("--shards", given.shards, 1, 1'000'000,
                 formatted("With --slurm: the most tasks to divide the benchmarks among (default {})",
                           SlurmOptions().shards));
  options.flag("--detach", given.detach, "With --slurm: submit, and do not wait");
}

std::optional<SlurmOptions> slurm_options(const ClusterOptions& given) {
  SlurmOptions options;
  const auto pass = [&](const char* name, const std::string& value) {
    if (!value.empty()) options.sbatch.push_back(formatted("--{}={}", name, value));
  };
  pass("partition", given.partition);
  pass("account", given.account);
  pass("gres", given.gres);
  pass("time", given.time);
  append(options.sbatch, given.sbatch);
  if (!given.slurm) {
    if (options.sbatch.empty() && !given.shards && !given.detach) return std::nullopt;
    bad_input("--partition, --account, --gres, --time, --sbatch, --shards and --detach need --slurm");
  }
  for (const std::string& option : options.sbatch) check_sbatch_option(option);
  require_slurm();  // before a long build
  if (given.shards) options.shards = *given.shards;
  options.detach = given.detach;
  return options;
}

void refuse_other_jobs(const Path& folder, std::optional<Stage> picked_up) {
  const std::optional<Stage> stage = stage_on_slurm(folder);
  if (stage && stage != picked_up)
    bad_input("{} has jobs in Slurm. {}", folder.string(), pick_up_advice(folder, *stage));
}

std::string pick_up_advice(const Path& folder, Stage stage) {
  const std::string name = quote_words({folder.string()});
  return formatted("{} picks them up; `cubench measure {} --cancel` cancels them.",
                   stage == Stage::build
                       ? formatted("The same `cubench build --slurm -o {}`, without --detach,", name)
                       : formatted("`cubench measure {} --slurm`", name),
                   name);
}

}  // namespace cubench
