#include <cmath>
#include <cstdio>

#include "analyze/tabulate.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"
#include "compile/tracer.hpp"
#include "measure/gpu.hpp"
#include "measure/measure.hpp"
#include "measure/monitor.hpp"
#include "report/escape.hpp"
#include "report/numbers.hpp"
#include "store/run_folder.hpp"
#include "toolchain/family.hpp"
#include "toolchain/resolve.hpp"

namespace cubench {
namespace {

struct Given {
  std::string folder;
  std::string toolchain = "nvcc";
  bool calibrate = false;
};

class Checkup {
 public:
  // `problem` is "" if all is well. An optional part does not make the machine unfit.
  void check(const char* part, const std::string& fine, const std::string& problem, bool optional = false) {
    fit_ = fit_ && (problem.empty() || optional);
    std::puts(printable(formatted("{:<8}{:<14}{}",
                                  problem.empty() ? "ok"
                                  : optional      ? "note"
                                                  : "PROBLEM",
                                  part, problem.empty() ? fine : problem))
                  .c_str());
  }
  [[nodiscard]] bool fit() const { return fit_; }

 private:
  bool fit_ = true;
};

void check_gpus(Checkup& checkup, const Strings& toolkits, const Strings& archs) {
  const GpuHost& host = gpu_host();
  const bool has_driver = host.problem == GpuHost::Problem::none || host.problem == GpuHost::Problem::no_gpu;
  const std::string version = host.gpus.empty()
                                  ? "installed"
                                  : formatted("{}, for CUDA up to {}", driver_version(), host.driver_cuda);
  checkup.check("driver", version, has_driver ? "" : host.remedy);
  if (host.problem == GpuHost::Problem::no_gpu) checkup.check("GPU", "", host.remedy);
  for (const Gpu& gpu : host.gpus) {
    const Monitor monitor(gpu.uuid);
    const GpuState state = monitor.read();
    checkup.check("GPU",
                  formatted("{} ({}), {} MHz, {} on it", gpu.name, gpu.arch, state.sm_clock,
                            counted(state.other_processes, "idle program")),
                  monitor.is_busy() ? busy_problem(gpu)
                  : archs.empty()   ? ""
                                    : arch_problem(archs, gpu));
  }
  for (const std::string& toolkit : host.gpus.empty() ? Strings{} : toolkits) {
    if (const std::string problem = driver_problem(toolkit, host); !problem.empty())
      checkup.check("driver", "", problem);
  }
}

Strings check_toolchains(Checkup& checkup) {
  const Inventory inventory = discover();
  std::map<std::string, Strings> working;
  Strings toolkits;
  for (const Toolchain& toolchain : all_toolchains(inventory)) {
    if (!toolchain.probe.error.empty()) continue;
    append_new(working[toolchain.compiler.name], toolchain_name(toolchain.compiler));
    append_new(toolkits, toolchain.toolkit.version);
  }
  for (const auto& [name, example] : {std::pair{"nvcc", "nvcc-12.9"}, {"clang", "clang-22"}}) {
    const bool found = name == std::string("nvcc") ? !inventory.toolkits.empty() : !inventory.clangs.empty();
    const std::string problem =
        found ? "none works; `cubench toolchains` says why"
              : formatted("none was found; `cubench toolchains install {}` installs one", example);
    checkup.check(name, join(working[name], ", "), working[name].empty() ? problem : "", !toolkits.empty());
  }
  checkup.check("timer", "CUPTI",
                std::any_of(inventory.toolkits.begin(), inventory.toolkits.end(), has_cupti)
                    ? ""
                    : "no toolkit has CUPTI, so times come from CUDA events, which are coarser",
                true);
  const std::optional<Path> nvdisasm = find_disassembler(inventory);
  checkup.check(
      "disassembler", with_tilde(nvdisasm.value_or("")),
      nvdisasm ? "" : "no nvdisasm, so diffs show PTX only; any toolkit that cubench installs has one", true);
  checkup.check("cache", with_tilde(cache_folder()), "");
  return toolkits;
}

// Measures the calibration benchmark against itself, and against itself with more work.
Exit calibrate(const std::string& toolchain) {
  BuildingOptions building;
  building.targets = {"calibration"};
  building.variants = {"base=" + toolchain, "again=" + toolchain,
                       "2% more=" + toolchain + " -DWORK_SCALE=1.02"};
  const TempFolder folder;
  const Run run = build_run(make_plan(requested_config(building, {})), folder.path(), {usual_jobs(), 1});
  const Clock::time_point start = Clock::now();
  if (const Hindrance hindrance = measure_run(run, {}); !hindrance.reason.empty())
    cannot_finish("{}", hindrance.reason);
  const Table table = tabulate(load_run(folder.path()));
  double widest = 0;
  bool right = exit_status(table) == Exit::fine;
  std::puts("");
  for (const Row& row : table.rows) {
    if (row.metric != "time" || row.verdict == Verdict::baseline) continue;
    std::puts(formatted("{:<30}{:<9}{:<24}{}", row.item, row.variant,
                        row.ratio ? change_text(*row.ratio, row.low, row.high) : row.note,
                        name_of(row.verdict))
                  .c_str());
    right = right && row.verdict == (row.variant == "again" ? Verdict::same : Verdict::slower);
    if (row.variant == "again")
      widest = std::max({widest, row.high.value_or(1) - 1, 1 - row.low.value_or(1)});
  }
  // A verdict of faster or slower needs the interval to clear a quarter of the threshold.
  std::puts(formatted("\nIdentical builds agreed within {:.2f}%, so this GPU resolves a change of about "
                      "{:.1f}% in {:.1f} s. {}",
                      100 * widest, std::ceil(1000 * (widest + (table.threshold / 4))) / 10,
                      since(start).count(),
                      right ? "Every verdict was right."
                            : "Not every verdict was the expected one; use a larger --threshold here.")
                .c_str());
  return right ? Exit::fine : Exit::regression;
}

Exit doctor(const Given& given) {
  Checkup checkup;
  Strings toolkits;
  Strings archs;
  if (given.folder.empty()) {
    toolkits = check_toolchains(checkup);
  } else {
    const Plan plan = load_plan(given.folder);
    for (const Variant& variant : plan.variants) append_new(toolkits, variant.toolkit);
    archs = plan.archs;
  }
  check_gpus(checkup, toolkits, archs);
  if (!given.calibrate) return checkup.fit() ? Exit::fine : Exit::regression;
  std::fflush(stdout);
  if (gpu_host().gpus.empty()) cannot_finish("calibrating needs a GPU");
  return calibrate(given.toolchain);
}

}  // namespace

void add_doctor_command(Options parent) {
  const auto given = std::make_shared<Given>();
  Options options =
      parent.command("doctor", "Check whether this machine can build and measure",
                     {"cubench doctor", "cubench doctor --calibrate", "out/cubench doctor out"});
  options.text("DIR", "", given->folder, "Check only whether this run can be measured here");
  options.flag("--calibrate", given->calibrate, "Measure how small a change this GPU resolves");
  options.text("-t,--toolchain", "TOOLCHAIN", given->toolchain, "To calibrate with (default: nvcc)");
  options.action([given] { return doctor(*given); });
}

}  // namespace cubench
