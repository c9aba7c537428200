// Work that is handed to Slurm. Stored under slurm/ in the run folder while it is out.
#pragma once

#include "model/build.hpp"
#include "model/plan.hpp"

namespace cubench {

enum class Stage { build, measure };
constexpr std::array<std::string_view, 2> names_of(Stage /*tag*/) {
  return {"build", "measure"};
}

// One job array.
struct JobOrder {
  Stage stage = Stage::measure;
  std::string token;                        // random; the job's name follows from it
  std::vector<std::vector<size_t>> shards;  // by array index: positions in Plan::benchmarks
  Strings sbatch;                           // the user's options

  std::string gpus;               // as in MeasureOptions
  std::optional<Seconds> budget;  // for each benchmark

  unsigned jobs = 0;  // 0: as many as the job has cores
  std::optional<int> compile_rounds;
  bool no_cache = false;

  bool operator==(const JobOrder&) const = default;
};

// What one shard built.
struct BuiltShard {
  std::string cpu;
  unsigned jobs = 0;
  Strings notes;                    // as in Plan
  std::vector<Build> builds;        // of its benchmarks and then of `programs`, each under every variant
  std::vector<Benchmark> programs;  // that its projects turned out to have

  bool operator==(const BuiltShard&) const = default;
};

}  // namespace cubench
