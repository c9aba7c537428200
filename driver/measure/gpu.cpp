#include "measure/gpu.hpp"

#include "base/error.hpp"
#include "measure/shared_library.hpp"
#include "model/arch.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

// From cuda.h.
enum Attribute {
  kClockRate = 13,
  kMultiprocessors = 16,
  kComputeMode = 20,
  kMemoryClockRate = 36,
  kMemoryBusWidth = 37,
  kL2CacheSize = 38,
  kMajor = 75,
  kMinor = 76
};
enum Result {
  kStubLibrary = 34,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kDriverMismatch = 803,
  kCompatUnsupported = 804
};

std::string uuid_text(const std::array<unsigned char, 16>& bytes, const char* kind) {
  std::string text = kind;
  for (size_t i = 0; i < bytes.size(); ++i) {
    text += formatted("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  }
  return text;
}

Gpu describe_gpu(const SharedLibrary& cuda, int ordinal) {
  int device = 0;
  cuda.call("cuDeviceGet", &device, ordinal);
  const auto attribute = [&](Attribute which) {
    int value = 0;
    cuda.call("cuDeviceGetAttribute", &value, static_cast<int>(which), device);
    return value;
  };
  std::array<char, 256> name{};
  cuda.call("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  // The older call names the card, and the newer one its MIG instance where there is one.
  std::array<unsigned char, 16> card{};
  cuda.call("cuDeviceGetUuid", card.data(), device);
  std::array<unsigned char, 16> instance = card;
  cuda.call("cuDeviceGetUuid_v2", instance.data(), device);
  size_t memory = 0;
  cuda.call("cuDeviceTotalMem_v2", &memory, device);

  // No card does more in a multiprocessor's cycle: 4-bit sparse matrices on Blackwell's tensor cores.
  constexpr double kMostOperationsPerCycle = 65536;
  Gpu gpu;
  gpu.name = name.data();
  gpu.uuid = uuid_text(instance, instance == card ? "GPU" : "MIG");
  gpu.arch = formatted("sm_{}{}", attribute(kMajor), attribute(kMinor));
  // A context takes up to 0.6 GB, and together they may take an eighth of the memory.
  if (attribute(kComputeMode) == 0) gpu.most_contexts = std::clamp<size_t>(memory / 8 / 600'000'000, 1, 12);
  gpu.peak_bandwidth = 2 * 1e3 * attribute(kMemoryClockRate) * attribute(kMemoryBusWidth) / 8;
  gpu.peak_flops = kMostOperationsPerCycle * 1e3 * attribute(kClockRate) * attribute(kMultiprocessors);
  gpu.l2_bytes = attribute(kL2CacheSize);
  return gpu;
}

Strings describe_topology(const SharedLibrary& cuda, int gpus) {
  Strings lines;
  for (int from = 0; from < gpus; ++from) {
    for (int to = 0; to < gpus; ++to) {
      const auto attribute = [&](int which) {
        int value = 0;
        cuda.call("cuDeviceGetP2PAttribute", &value, which, from, to);
        return value;
      };
      if (from == to) continue;
      lines.push_back(formatted("{} to {}: {}, {}, link rank {}", from, to,
                                attribute(2) != 0 ? "peer access" : "no peer access",
                                attribute(3) != 0 ? "native atomics" : "no native atomics", attribute(1)));
    }
  }
  return lines;
}

GpuHost host_with(GpuHost::Problem problem, std::string remedy) {
  return {problem, std::move(remedy), {}, "", {}};
}

GpuHost find_gpus() {
  using Problem = GpuHost::Problem;
  const SharedLibrary cuda("libcuda.so.1");
  const int status = cuda.call("cuInit", 0U);
  if (!cuda.loaded() || status == kStubLibrary) {
    return host_with(
        Problem::no_driver,
        "no NVIDIA driver is installed (libcuda.so.1); install one, or, in a container, pass the GPU in");
  }
  int count = 0;
  if (status == kNoDevice || status == kInvalidDevice ||
      (status == 0 && cuda.call("cuDeviceGetCount", &count) == 0 && count == 0)) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return host_with(
        Problem::no_gpu,
        visible != nullptr
            ? formatted("no GPU is visible with CUDA_VISIBLE_DEVICES=\"{}\"; change or unset it", visible)
            : "the NVIDIA driver finds no GPU; use a host or a job that has one");
  }
  if (status == kDriverMismatch || status == kCompatUnsupported) {
    return host_with(
        Problem::broken_driver,
        contains(variable("LD_LIBRARY_PATH"), "compat")
            ? "the compat/ folder on LD_LIBRARY_PATH does not fit this driver; take it out"
            : "libcuda.so.1 does not fit the loaded kernel driver; reboot after a driver upgrade");
  }
  if (status != 0) {
    return host_with(
        Problem::broken_driver,
        formatted("the NVIDIA driver does not start (CUDA error {}); see what nvidia-smi says", status));
  }
  GpuHost host;
  int version = 0;
  cuda.call("cuDriverGetVersion", &version);
  host.driver_cuda = formatted("{}.{}", version / 1000, version / 10 % 100);
  for (int ordinal = 0; ordinal < count; ++ordinal) host.gpus.push_back(describe_gpu(cuda, ordinal));
  host.topology = describe_topology(cuda, count);
  return host;
}

}  // namespace

const GpuHost& gpu_host() {
  static const GpuHost host = find_gpus();
  return host;
}

std::vector<Gpu> choose_gpus(const GpuHost& host, const std::string& names) {
  if (names == "all") return host.gpus;
  std::vector<Gpu> chosen;
  Strings seen;
  for (const std::string& word : split(names.empty() ? "0" : names, ',')) {
    const std::string name(trim(word));
    std::vector<Gpu> matches;
    Strings known;
    for (const Gpu& gpu : host.gpus) {
      if (name == std::to_string(known.size()) || (name.size() > 4 && gpu.uuid.starts_with(name)))
        matches.push_back(gpu);
      known.push_back(formatted("{} ({})", known.size(), gpu.uuid));
    }
    if (matches.size() != 1)
      bad_input("--gpus: \"{}\" does not name one visible GPU; there are: {}", name, join(known, ", "));
    if (!has(seen, matches[0].uuid)) chosen.push_back(matches[0]);
    seen.push_back(matches[0].uuid);
  }
  if (chosen.empty()) bad_input("--gpus: write `all`, or numbers such as 0,1");
  return chosen;
}

std::string arch_problem(const Strings& archs, const Gpu& gpu) {
  if (std::any_of(archs.begin(), archs.end(),
                  [&](const std::string& arch) { return runs_on(arch, gpu.arch); }))
    return "";
  return formatted(
      "the programs were built for another architecture ({}), and this {} is {}; build with --arch {}",
      join(archs, ", "), gpu.name, gpu.arch, gpu.arch);
}

std::string driver_problem(const Variant& variant, const Gpu& gpu) {
  const Family* family = family_of(variant);
  return family != nullptr ? family->why_not_runnable(variant, gpu_host().driver_cuda, gpu.arch) : "";
}

std::string busy_problem(const Gpu& gpu) {
  return gpu.name + " is busy: another process is using it; wait for it, or choose another GPU with --gpus";
}

}  // namespace cubench
