// Watches a GPU through NVML. Without NVML every reading is 0.
#pragma once

#include "model/trial.hpp"

namespace cubench {

std::string driver_version();

class Monitor {
 public:
  explicit Monitor(const std::string& uuid);

  // `own` is how many of the processes on the GPU are cubench's. They are counted, not named, because NVML
  // gives the host's process numbers to a container.
  [[nodiscard]] GpuState read(unsigned own = 0) const;
  // Whether it is working, for a caller that has nothing on it. In a container NVML lists no process of
  // another, so the list cannot tell. A process that only holds a context does not keep it busy.
  [[nodiscard]] bool is_busy() const;

 private:
  void* device_ = nullptr;
};

// Why a round with these readings does not count; "" if it does. `idle` is a reading from before it.
std::string spoiled_by(const std::vector<GpuState>& states, const GpuState& idle);

}  // namespace cubench
