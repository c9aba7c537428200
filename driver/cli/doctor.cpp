#include <cmath>
#include <cstdio>

#include "analyze/tabulate.hpp"
#include "cli/building.hpp"
#include "cli/commands.hpp"
#include "measure/gpu.hpp"
#include "measure/measure.hpp"
#include "measure/monitor.hpp"
#include "package/support.hpp"
#include "pipeline/evaluation.hpp"
#include "report/escape.hpp"
#include "report/numbers.hpp"
#include "report/wording.hpp"
#include "store/run_folder.hpp"
#include "toolchain/family.hpp"
#include "toolchain/resolve.hpp"
#include "toolchain/variant.hpp"

namespace cubench {
namespace {

struct Given {
  std::string folder;
  std::string toolchain = compiler_families().front()->name();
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

void check_gpus(Checkup& checkup, const std::vector<Variant>& variants, const Strings& archs) {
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
  Strings problems;
  for (const Variant& variant : host.gpus.empty() ? std::vector<Variant>{} : variants)
    append_new(problems, driver_problem(variant, host.gpus[0]));
  std::erase(problems, "");
  for (const std::string& problem : problems) checkup.check("driver", "", problem);
}

// Returns those that work.
std::vector<Variant> check_toolchains(Checkup& checkup) {
  const Inventory inventory = discover();
  std::map<std::string, Strings> working;
  std::vector<Variant> variants;
  for (const Toolchain& toolchain : all_toolchains(inventory)) {
    Strings& names = working[toolchain.compiler.name];
    if (!toolchain.probe.error.empty()) continue;
    append_new(names, toolchain_name(toolchain.compiler));
    variants.push_back(describe_variant(toolchain));
  }
  for (const Family* family : compiler_families()) {
    const std::string name = family->name();
    const std::string problem =
        working.contains(name) ? "none works; `cubench toolchains` says why"
                               : formatted("none was found; `cubench toolchains install {}` installs one",
                                           family->usual_package());
    checkup.check(name.c_str(), join(working[name], ", "), working[name].empty() ? problem : "",
                  !variants.empty());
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
  checkup.check(
      "cache", with_tilde(named_cache_folder()),
      cache_folder() == named_cache_folder() ? "" : "it cannot be written to; CUBENCH_CACHE names another",
      true);
  return variants;
}

// Measures the calibration benchmark against itself, and against itself with more work.
Exit calibrate(const std::string& toolchain) {
  BuildingOptions building;
  building.targets = {"calibration"};
  building.variants = {"base=" + toolchain, "again=" + toolchain,
                       "2% more=" + toolchain + " -DWORK_SCALE=1.02"};
  const TempFolder folder;
  const Evaluation evaluation = evaluate(make_plan(requested_config(building, {})), folder.path(),
                                         {.building = {.jobs = usual_jobs(), .rounds = 1}});
  if (!evaluation.shortfall.reason.empty()) cannot_finish("{}", evaluation.shortfall.reason);
  const Table& table = evaluation.table;
  double widest = 0;
  bool right = exit_status(table) == Exit::fine;
  std::puts("");
  for (const Row& row : table.rows) {
    if (row.metric != "time" || row.verdict == Verdict::baseline) continue;
    std::puts(formatted("{:<30}{:<9}{:<24}{}", row.item, row.variant,
                        row.ratio ? change_text(*row.ratio, row.low, row.high) : note_text(row),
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
                      evaluation.measuring_time.count(),
                      right ? "Every verdict was right."
                            : "Not every verdict was the expected one; use a larger --threshold here.")
                .c_str());
  return right ? Exit::fine : Exit::regression;
}

Exit doctor(const Given& given) {
  Checkup checkup;
  std::vector<Variant> variants;
  Strings archs;
  if (given.folder.empty()) {
    variants = check_toolchains(checkup);
  } else {
    const Plan plan = load_plan(given.folder);
    variants = plan.variants;
    archs = plan.archs;
  }
  check_gpus(checkup, variants, archs);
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
