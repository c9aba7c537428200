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
  // Whether other processes keep it working. One that only holds a context does not.
  [[nodiscard]] bool is_busy() const;

 private:
  void* device_ = nullptr;
};

// Why a round with these readings does not count; "" if it does. `residents` idle processes were there
// before.
std::string spoiled_by(const std::vector<GpuState>& states, unsigned residents);

}  // namespace cubench
