// This host's GPUs, as the CUDA driver sees them. Nothing here changes a setting.
#pragma once

#include "model/plan.hpp"
#include "model/run.hpp"

namespace cubench {

struct Gpu {
  std::string name;
  std::string uuid;  // as CUDA_VISIBLE_DEVICES takes it
  std::string arch;
  size_t most_contexts = 1;  // that cubench lets wait on it at once
  // Physical limits; 0 where unknown.
  double peak_bandwidth = 0;
  double peak_flops = 0;
  double l2_bytes = 0;
};

struct GpuHost {
  enum class Problem { none, no_driver, no_gpu, broken_driver };

  Problem problem = Problem::none;
  std::string remedy;     // the problem in words, with what to do
  std::vector<Gpu> gpus;  // those that CUDA_VISIBLE_DEVICES leaves, in its order
  std::string driver_cuda;
  Strings topology;
};

// Leaves the driver initialised, with no context. While it is, other CUDA processes start a third sooner.
const GpuHost& gpu_host();

// `names` is "all", or numbers (among the visible GPUs) and UUIDs with commas between; "" is the first GPU.
std::vector<Gpu> choose_gpus(const GpuHost& host, const std::string& names);

// Why the code or the toolkit cannot run here, with the remedy; "" if it can.
std::string arch_problem(const Strings& archs, const Gpu& gpu);
std::string driver_problem(const Variant& variant, const Gpu& gpu);
std::string busy_problem(const Gpu& gpu);

}  // namespace cubench
