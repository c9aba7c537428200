#include "measure/monitor.hpp"

#include "measure/shared_library.hpp"

namespace cubench {
namespace {

const SharedLibrary& nvml() {
  static const SharedLibrary library = [] {
    const SharedLibrary opened("libnvidia-ml.so.1");
    opened.call("nvmlInit_v2");
    return opened;
  }();
  return library;
}

}  // namespace

std::string driver_version() {
  std::array<char, 96> text{};
  nvml().call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size() - 1));
  return text.data();
}

Monitor::Monitor(const std::string& uuid) {
  if (uuid.empty() || nvml().call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device_) != 0)
    device_ = nullptr;
}

GpuState Monitor::read(unsigned own) const {
  constexpr int kSmClock = 1;
  constexpr int kMemoryClock = 2;
  GpuState state;
  if (device_ == nullptr) return state;
  nvml().call("nvmlDeviceGetClockInfo", device_, kSmClock, &state.sm_clock);
  nvml().call("nvmlDeviceGetClockInfo", device_, kMemoryClock, &state.memory_clock);
  nvml().call("nvmlDeviceGetCurrentClocksThrottleReasons", device_, &state.throttle_reasons);
  constexpr size_t kRecordWords = 4;
  std::vector<std::uint64_t> records(256 * kRecordWords);
  auto count = static_cast<unsigned>(records.size() / kRecordWords);
  if (nvml().call("nvmlDeviceGetComputeRunningProcesses_v3", device_, &count, records.data()) == 0) {
    state.other_processes = count - std::min(count, own);
  }
  std::array<std::uint64_t, 3> memory{};  // total, free and used
  if (nvml().call("nvmlDeviceGetMemoryInfo", device_, memory.data()) == 0)
    state.other_memory = memory[2] >> 20;
  return state;
}

bool Monitor::is_busy() const {
  constexpr unsigned kIdlePercent = 5;
  std::array<unsigned, 2> utilization{};  // of the cores, and of the memory
  return device_ != nullptr &&
         nvml().call("nvmlDeviceGetUtilizationRates", device_, utilization.data()) == 0 &&
         utilization[0] > kIdlePercent;
}

// Steady throttling slows every variant alike, and the power cap is how a card normally meets a heavy kernel.
std::string spoiled_by(const std::vector<GpuState>& states, const GpuState& idle) {
  constexpr std::uint64_t kLeastContext = 128;  // MiB; memory shows a process that NVML does not list
  constexpr std::uint64_t kSlowdowns = 0x8 | 0x20 | 0x40 | 0x80;  // hardware, two thermal ones, power brake
  bool throttled = false;
  bool uneven = false;
  for (const GpuState& state : states) {
    if (state.other_processes > idle.other_processes ||
        state.other_memory > idle.other_memory + kLeastContext)
      return "another process used the GPU";
    throttled = throttled || (state.throttle_reasons & kSlowdowns) != 0;
    uneven = uneven ||
             std::abs(static_cast<double>(state.sm_clock) - states[0].sm_clock) > 0.02 * states[0].sm_clock;
  }
  return throttled && uneven ? "the GPU was throttled unevenly" : "";
}

}  // namespace cubench
