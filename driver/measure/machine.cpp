#include "measure/machine.hpp"

#include <unistd.h>

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "measure/monitor.hpp"

namespace cubench {
namespace {

// By whole names only: any other variable may hold a secret.
Environment telling_variables() {
  Environment values;
  for (const char* name :
       {"CUDA_LAUNCH_BLOCKING", "CUDA_DEVICE_MAX_CONNECTIONS", "CUDA_MODULE_LOADING", "CUDA_FORCE_PTX_JIT",
        "CUDA_MANAGED_FORCE_DEVICE_ALLOC", "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "NVIDIA_TF32_OVERRIDE",
        "CUBLAS_WORKSPACE_CONFIG", "NCCL_ALGO", "NCCL_PROTO", "NCCL_P2P_DISABLE", "NCCL_P2P_LEVEL",
        "NCCL_SHM_DISABLE", "OMP_NUM_THREADS", "OMP_PROC_BIND", "OMP_PLACES"}) {
    if (!variable(name).empty()) values[name] = valid_utf8(variable(name));
  }
  return values;
}

}  // namespace

std::string cpu_model() {
  static const Pattern model(R"(^model name\s*: (.*)$)");
  return model.capture(read_if_present("/proc/cpuinfo").value_or(""));
}

Machine describe_machine(const Gpu* gpu) {
  Machine machine;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  machine.host = variable("SLURMD_NODENAME").empty() ? host.data() : variable("SLURMD_NODENAME");
  machine.date = timestamp();
  machine.cpu = cpu_model();
  if (gpu != nullptr) {
    machine.gpu = gpu->name;
    machine.gpu_uuid = gpu->uuid;
    machine.arch = gpu->arch;
    machine.driver = driver_version();
    machine.driver_cuda = gpu_host().driver_cuda;
    machine.gpus = static_cast<int>(gpu_host().gpus.size());
    machine.topology = gpu_host().topology;
  }
  machine.environment = telling_variables();
  Strings identity{machine.host, machine.cpu, machine.gpu_uuid, machine.driver};
  if (!machine.environment->empty()) identity.push_back(machine.environment_text());
  machine.id = Hasher().add("machine", identity).digest().substr(0, 8);
  return machine;
}

std::string why_not_continued(const Machine& earlier, const Machine& here, bool any_card) {
  if (earlier.gpu != here.gpu || earlier.driver != here.driver ||
      (!any_card && earlier.gpu_uuid != here.gpu_uuid))
    return "on another GPU or driver";
  if (here.gpu.empty() && earlier.cpu != here.cpu) return "on another processor";
  if (!earlier.environment || earlier.environment == here.environment) return "";
  return earlier.environment->empty() ? "without " + here.environment_text()
                                      : "with " + earlier.environment_text();
}

bool was_begun_here(const Run& run) {
  return std::ranges::all_of(run.machines, [](const Machine& earlier) {
    const auto is_it = [&](const Gpu& gpu) { return describe_machine(&gpu).id == earlier.id; };
    return earlier.gpu.empty() ? describe_machine(nullptr).id == earlier.id
                               : std::ranges::any_of(gpu_host().gpus, is_it);
  });
}

}  // namespace cubench
