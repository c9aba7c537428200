#include "toolchain/nvcc.hpp"

#include "base/format.hpp"
#include "base/meter.hpp"
#include "base/pattern.hpp"
#include "toolchain/architectures.hpp"

namespace cubench {
namespace {

// `code` is "sm", or "lto" for what nvlink is to optimise.
Strings command_for(const Toolchain& toolchain, const Flags& flags, std::string_view code) {
  Strings words{toolchain.toolkit.nvcc, "-ccbin", toolchain.host.path};
  for (const std::string& arch : target_archs(toolchain, flags)) {
    append(words, {"-gencode", formatted("arch=compute_{0},code={1}_{0}", arch.substr(arch.find('_') + 1),
                                         is_virtual_arch(arch) ? "compute" : code)});
  }
  return words;
}

}  // namespace

bool NvccFamily::recognise(const std::string& banner, Tool& tool) const {
  static const Pattern version(R"((?s)^nvcc: NVIDIA.*release [\d.]+, V([\d.]+))");
  tool.version = version.capture(banner);
  return !tool.version.empty();
}

// nvcc gives the host compiler its own -O last, where a weaker one would beat -Xcompiler's.
void NvccFamily::adapt(Flags& flags) const {
  const auto host_level = std::find_if(flags.rbegin(), flags.rend(), std::mem_fn(&Flag::is_host_level));
  const Origin strongest = host_level != flags.rend() ? host_level->origin : Origin::defaults;
  std::erase_if(flags,
                [&](const Flag& flag) { return flag.is("--optimize") && overrides(strongest, flag.origin); });
}

Strings NvccFamily::compile(const Toolchain& toolchain, const CompileRequest& request) const {
  // A compile's -dlto allows only one architecture.
  const bool link_time = value_of(request.flags, "--dlink-time-opt").has_value();
  Strings words = command_for(toolchain, request.flags, link_time ? "lto" : "sm");
  for (const Flag& flag : request.flags) {
    if (flag.step() == Step::compile && !flag.is("--dlink-time-opt")) append(words, nvcc_spelling(flag));
  }
  if (link_time && !value_of(request.flags, "--relocatable-device-code")) words.emplace_back("-rdc=true");
  if (request.language != language_of(request.source)) {
    append(words, {"-x", request.language == Language::cuda ? "cu"
                         : request.language == Language::c  ? "c"
                                                            : "c++"});
  }
  append(words, {"-c", request.source, "-o", request.object.string()});
  return words;
}

// nvcc.profile puts the toolkit's own ptxas first on PATH. So the profile is turned off, and what it would
// have set is given through the environment.
void NvccFamily::instrument(const Toolchain& toolchain, const Path& scratch, Command& command) const {
  Environment& environment = command.environment;
  const std::string inherited = environment["PATH"];
  for (const auto& [name, value] : toolchain.toolkit.profile) {
    const bool is_search_path = name.ends_with("PATH") && name != "CICC_PATH";
    environment[name] =
        is_search_path ? value : value + (environment[name].empty() ? "" : " " + environment[name]);
    if (name == "LD_LIBRARY_PATH" && !variable("LD_LIBRARY_PATH").empty()) {
      environment[name] += ":" + variable("LD_LIBRARY_PATH");
    }
  }
  environment["PATH"] += ":" + inherited;
  // nvcc's own --time gives wall times, which grow with the machine's load. So each step is metered.
  const auto meter = [&](const char* name, const std::string& folders) {
    const std::optional<Path> tool = find_program(name, folders);
    return tool ? metered_step(*tool, scratch).parent_path().string() : folders;
  };
  environment["CICC_PATH"] = meter("cicc", environment["CICC_PATH"] + ":" + environment["PATH"]);
  environment["PATH"] =
      join({(scratch / "bin").string(), meter("cudafe++", environment["PATH"]), environment["PATH"]}, ":");
  std::ranges::replace(command.words, toolchain.host.path,
                       metered_step(toolchain.host.path, scratch).string());
  append(command.words, {"--dont-use-profile", "-ldir", environment["NVVMIR_LIBRARY_DIR"]});
}

// The host compiler also preprocesses the device code.
CompileSample NvccFamily::phases(const Path& scratch) const {
  CompileSample sample;
  for (const MeteredStep& step : metered_steps(scratch)) {
    const auto names_gpu = [](const std::string& word) { return word.starts_with("-D__CUDA_ARCH__="); };
    const bool is_for_device =
        step.tool == "cicc" || (has(step.arguments, "-E") && std::ranges::any_of(step.arguments, names_gpu));
    sample.add(one_phase(is_for_device ? "front_end" : "host", step.cpu, step.peak_memory));
  }
  return sample;
}

std::vector<Strings> NvccFamily::link(const Toolchain& toolchain, const Flags& flags,
                                      const Path& output) const {
  Strings words = nvcc_command(toolchain, flags);
  for (const Flag& flag : flags) {
    if (flag.step() == Step::driver) continue;
    const bool for_gcc = flag.rule == nullptr && !flag.is_file() && flag.step() == Step::link;
    append(words, for_gcc ? Strings{"-Xcompiler", replace_all(flag.name, ",", "\\,")} : nvcc_spelling(flag));
  }
  append(words, {"-Xnvlink", "-v", "-o", output.string()});
  return {words};
}

Strings NvccFamily::caveats(const Toolchain& /*toolchain*/, const Flags& flags) const {
  if (!value_of(flags, "--dlink-time-opt")) return {};
  return {"with link-time optimisation nvlink makes the machine code, so the code table leaves it out"};
}

// With machine code goes no PTX, so the driver cannot quietly run its own compiler's code instead.
Strings nvcc_command(const Toolchain& toolchain, const Flags& flags) {
  return command_for(toolchain, flags, "sm");
}

const Family& nvcc_family() {
  static const NvccFamily family;
  return family;
}

}  // namespace cubench
