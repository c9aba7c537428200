#include "inspect/occupancy.hpp"

#include "model/arch.hpp"

namespace cubench {
namespace {

struct Multiprocessor {
  int arch;
  int warps;
  int blocks;
  int shared_kibibytes;
};

// From the CUDA programming guide's table of compute capabilities, and CCCL's arch_traits.h.
constexpr std::array<Multiprocessor, 14> kMultiprocessors{{{70, 64, 32, 96},
                                                           {72, 64, 32, 96},
                                                           {75, 32, 16, 64},
                                                           {80, 64, 32, 164},
                                                           {86, 48, 16, 100},
                                                           {87, 48, 16, 164},
                                                           {88, 48, 16, 100},
                                                           {89, 48, 24, 100},
                                                           {90, 64, 32, 228},
                                                           {100, 64, 32, 228},
                                                           {103, 64, 32, 228},
                                                           {110, 48, 24, 228},
                                                           {120, 48, 24, 100},
                                                           {121, 48, 24, 100}}};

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
  if (sm == kMultiprocessors.end() || kernel.unlinked) return std::nullopt;

  const long block_warps = rounded_up(kernel.block_size > 0 ? kernel.block_size : 256, kWarp) / kWarp;
  const long warp_registers = rounded_up(long{std::max(kernel.registers, 1)} * kWarp, kRegisterUnit);
  const long warps = std::min<long>(sm->warps, kPartitionRegisters / warp_registers * kPartitions);
  // From sm_80 on, the driver keeps 1 KiB of shared memory for each block.
  const long block_shared =
      rounded_up(std::max(kernel.shared, 1) + (arch >= 80 ? 1024L : 0L), arch >= 80 ? 128 : 256);
  const long blocks =
      std::min({warps / block_warps, long{sm->blocks}, sm->shared_kibibytes * 1024 / block_shared});
  return static_cast<double>(blocks * block_warps) / sm->warps;
}

}  // namespace cubench
