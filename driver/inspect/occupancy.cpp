#include "inspect/occupancy.hpp"

#include "model/arch.hpp"

namespace cubench {
namespace {

struct Multiprocessor {
  int arch;
  int warps;
  int blocks;
  int shared_kibibytes;
  int barriers;  // 0 where they set no limit
};

// From the CUDA programming guide's table of compute capabilities, and the toolkit's cuda_occupancy.h, which
// tests/cli/figures.sh holds the results against.
constexpr std::array<Multiprocessor, 15> kMultiprocessors{{{70, 64, 32, 96, 0},
                                                           {72, 64, 32, 96, 0},
                                                           {75, 32, 16, 64, 0},
                                                           {80, 64, 32, 164, 0},
                                                           {86, 48, 16, 100, 0},
                                                           {87, 48, 16, 164, 0},
                                                           {88, 48, 16, 100, 0},
                                                           {89, 48, 24, 100, 0},
                                                           {90, 64, 32, 228, 64},
                                                           {100, 64, 32, 228, 64},
                                                           {101, 48, 24, 228, 24},
                                                           {103, 64, 32, 228, 64},
                                                           {110, 48, 24, 228, 24},
                                                           {120, 48, 24, 100, 24},
                                                           {121, 48, 24, 100, 24}}};

long rounded_up(long value, long unit) {
  return (value + unit - 1) / unit * unit;
}

}  // namespace

std::optional<double> occupancy(const Kernel& kernel) {
  constexpr int kWarp = 32;
  constexpr int kPartitions = 4;  // each with a quarter of the 64 Ki registers
  constexpr int kPartitionRegisters = 16384;
  constexpr int kRegisterUnit = 256;
  const int arch = arch_number(kernel.arch);
  const auto* sm = std::find_if(kMultiprocessors.begin(), kMultiprocessors.end(),
                                [&](const Multiprocessor& known) { return known.arch == arch; });
  if (sm == kMultiprocessors.end() || kernel.unlinked || kernel.is_ptx_only()) return std::nullopt;

  const long block_warps = rounded_up(kernel.block_size > 0 ? kernel.block_size : 256, kWarp) / kWarp;
  const long warp_registers = rounded_up(long{std::max(kernel.registers, 1)} * kWarp, kRegisterUnit);
  const long warps = std::min<long>(sm->warps, kPartitionRegisters / warp_registers * kPartitions);
  // From sm_80 on, the driver keeps 1 KiB of shared memory for each block.
  const long block_shared =
      rounded_up(std::max(kernel.shared, 1) + (arch >= 80 ? 1024L : 0L), arch >= 80 ? 128 : 256);
  const long by_barriers =
      sm->barriers > 0 && kernel.barriers > 0 ? sm->barriers / kernel.barriers : sm->blocks;
  const long blocks = std::min(
      {warps / block_warps, long{sm->blocks}, by_barriers, sm->shared_kibibytes * 1024 / block_shared});
  return static_cast<double>(blocks * block_warps) / sm->warps;
}

}  // namespace cubench
