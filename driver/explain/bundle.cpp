#include "explain/bundle.hpp"

#include <set>

#include "base/error.hpp"
#include "compile/revision.hpp"
#include "compile/sources.hpp"
#include "config/targets.hpp"
#include "explain/lab.hpp"
#include "inspect/module.hpp"
#include "inspect/sass.hpp"
#include "report/escape.hpp"
#include "toolchain/invoke.hpp"
#include "toolchain/variant.hpp"

namespace cubench {
namespace {

constexpr std::array<const char*, 2> kSides{"baseline", "variant"};

bool has_code_of(const Kernel& recorded, const ObjectCode& code) {
  return std::ranges::any_of(code.kernels, [&](const CompiledKernel& each) {
    return each.kernel.bytes_hash == recorded.bytes_hash;
  });
}

// A shell command that runs in the copy of `request.folder` and leaves SIDE.o at the bundle's top.
std::string script_line(const Toolchain& toolchain, CompileRequest request, const Path& root,
                        const char* side) {
  for (Flag& flag : request.flags) {
    if (flag.is_path() && is_within(flag.value, root))
      flag.value = Path(flag.value).lexically_relative(request.folder).string();
  }
  const Flags verbose = parse_flags({"-Xptxas", "-v"}, Origin::benchmark, "/");
  request.flags.insert(request.flags.end(), verbose.begin(), verbose.end());
  request.source = fs::absolute(request.source, request.folder).lexically_relative(request.folder).string();
  request.object =
      (Path("..") / root.lexically_relative(request.folder) / (std::string(side) + ".o")).lexically_normal();
  // A bundle is for others to read, and any other variable may hold a secret.
  Strings words{"env"};
  Strings withheld = toolchain.spec.pass_env;
  for (const auto& [name, value] : toolchain.spec.env)
    (holds_flags(name) ? words : withheld).push_back(holds_flags(name) ? name + "=" + value : name);
  if (words.size() == 1) words.clear();
  const std::string remark = withheld.empty() ? ""
                                              : formatted("# It was built with these variables set too: {}\n",
                                                          printable(join(withheld, " ")));
  append(words, family_of(toolchain).compile(toolchain, request));
  std::ranges::replace(words, family_of(toolchain).dialect_header().string(),
                       (request.object.parent_path() / kDialectFile).string());
  return remark + formatted("echo {}\n{}\n", quote_words({"== " + toolchain.spec.name}), quote_words(words));
}

}  // namespace

void write_bundle(const Subject& subject, const std::string& explanation, const Path& folder) {
  if (fs::exists(folder) && (!is_folder(folder) || !list_folder(folder).empty())) {
    bad_input("--bundle {}: it is not an empty folder; choose a new one", folder.string());
  }
  if (subject.is_separable() && subject.differs_only_in_callees())
    bad_input(
        "--bundle: the difference is in a function that the kernel calls, which may be in another source");
  const Planned planned = plan_again(
      focus_of(subject),
      {with_flags(subject.run, subject.baseline, {}), with_flags(subject.run, subject.variant, {})}, false);
  const Benchmark& benchmark = planned.plan.benchmarks[0];
  const std::optional<Path> nvdisasm = find_disassembler(planned.inventory);
  std::vector<CompileRequest> requests;
  std::set<Path> sources;
  std::string versions;
  for (size_t side = 0; side < 2; ++side) {
    const Toolchain& toolchain = planned.toolchains[side];
    if (!toolchain.spec.ptx_filter.empty() || !toolchain.spec.ptxas.empty()) {
      bad_input("--bundle: {} replaces ptxas or rewrites its PTX, which takes cubench to reproduce",
                toolchain.spec.name);
    }
    const TempFolder scratch;
    if (checkout_of(benchmark, toolchain.spec) != nullptr)
      bad_input("--bundle is for two compilers on one source, and {} is another revision",
                toolchain.spec.name);
    const Build& build = subject.run.build(subject.benchmark, side == 0 ? subject.baseline : subject.variant);
    const Build& whole = subject.run.project_build(build);
    CompileRequest& request = requests.emplace_back(request_alone(
        benchmark, toolchain, *std::ranges::find(whole.compiles, subject.group.source, &Compile::source)));
    request.object = scratch.path() / "object.o";
    const Invocation invocation = invoke_compiler(toolchain, request, scratch.path());
    if (!invocation.error.empty())
      bad_input("--bundle: {} no longer compiles: {}", subject.group.source, invocation.error);

    for (const std::string& input : invocation.inputs) {
      if (input == family_of(toolchain).dialect_header()) {
        copy_whole(input, folder / kDialectFile);
      } else if (!is_installed(real_path(input), toolchain, request.folder)) {
        sources.insert(Path(input).lexically_normal());
      }
    }
    const Module& module = invocation.modules.at(0);
    const Kernel& recorded = side == 0 ? subject.before() : subject.after();
    if (!has_code_of(recorded, inspect_module(module.stem)))
      bad_input(
          "--bundle: the source, the compiler or cubench has changed since this run; build it again first");
    for (const char* extension : {".ptx", ".cubin"})
      copy_whole(module.file(extension), folder / (kSides[side] + std::string(extension)));
    const Strings kernel{recorded.name};
    if (const auto sass = nvdisasm ? disassemble(*nvdisasm, module.file(".cubin"), kernel) : std::nullopt) {
      write_file(folder / (kSides[side] + std::string(".sass")), *sass);
    }
    const Variant& variant = planned.plan.variants[side];
    versions += formatted("{} ({}): {} {}, CUDA {}, ptxas {}, {}, {}\n", kSides[side], variant.name,
                          variant.compiler, variant.version, variant.toolkit, variant.ptxas_version,
                          variant.host_compiler, variant.cxx_library);
  }

  Path root = requests[0].folder;
  for (const Path& source : sources) {
    while (!is_within(source, root)) root = root.parent_path();
  }
  for (const Path& source : sources) copy_whole(source, folder / "src" / source.lexically_relative(root));
  std::string script = formatted(
      "#!/bin/sh\n# Compiles the source both ways; ptxas prints each kernel's registers and stack.\nset "
      "-e\ncd \"$(dirname \"$0\")\"/{}\n",
      quote_words({(Path("src") / requests[0].folder.lexically_relative(root)).string()}));
  fs::create_directories(folder / "src" / requests[0].folder.lexically_relative(root));
  for (size_t side = 0; side < 2; ++side)
    script += script_line(planned.toolchains[side], requests[side], root, kSides[side]);
  write_file(folder / "reproduce.sh", script, true);
  write_file(
      folder / "README.txt",
      formatted("reproduce.sh compiles {} for {} under both compilers; change their paths in it to yours.\n"
                "baseline.* and variant.* are what came out{}.\n\n{}\n{}",
                subject.group.source, subject.group.arch,
                nvdisasm ? "" : "; nvdisasm disassembles the cubins", versions, explanation));
}

}  // namespace cubench
