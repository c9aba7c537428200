#include "base/format.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

// `code` is "sm", or "lto" for what nvlink is to optimise.
Strings command_for(const Toolchain& toolchain, std::string_view code) {
  Strings words{toolchain.toolkit.nvcc, "-ccbin", toolchain.host.path};
  for (const std::string& arch : toolchain.archs)
    append(words, {"-gencode", formatted("arch=compute_{0},code={1}_{0}", arch.substr(3), code)});
  return words;
}

// nvcc gives the host compiler its own -O last, where a weaker one would beat -Xcompiler's.
void adapt(Flags& flags) {
  const auto host_level = std::find_if(flags.rbegin(), flags.rend(), std::mem_fn(&Flag::is_host_level));
  const Origin strongest = host_level != flags.rend() ? host_level->origin : Origin::defaults;
  std::erase_if(flags, [&](const Flag& flag) { return flag.is("--optimize") && flag.origin < strongest; });
}

Strings compile(const Toolchain& toolchain, const CompileRequest& request) {
  // A compile's -dlto allows only one architecture.
  const bool link_time = value_of(request.flags, "--dlink-time-opt").has_value();
  Strings words = command_for(toolchain, link_time ? "lto" : "sm");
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
void instrument(const Toolchain& toolchain, const Path& scratch, Command& command) {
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
  environment["PATH"] = (scratch / "bin").string() + ":" + environment["PATH"] + ":" + inherited;
  append(command.words, {"--dont-use-profile", "-ldir", environment["NVVMIR_LIBRARY_DIR"], "--time",
                         (scratch / "times").string()});
}

// Rows are "source , phase , inputs , output , arch , tool , time , unit". Names may hold commas.
// They give wall time, which is scaled to CPU time as the whole compile is.
std::map<std::string, Seconds> phases(std::string_view times, const CompileSample& whole) {
  std::map<std::string, Seconds> totals;
  for (const std::string& line : split(times, '\n')) {
    const Strings fields = split_fields(line, ',');
    if (fields.size() < 8) continue;
    const Seconds time = to_number(trim(fields[fields.size() - 2])).value_or(0) *
                         time_unit(fields.back()).value_or(Seconds(0)) * (whole.cpu / whole.wall);
    const bool for_device = !trim(fields[fields.size() - 4]).empty();
    if (contains(line, ", cicc ,") || (for_device && contains(line, " (preprocessing"))) {
      totals["front_end"] += time;
    } else if (contains(line, ", cudafe++ ,") || contains(line, " (preprocessing") ||
               contains(line, " (compiling)")) {
      totals["host"] += time;
    }
  }
  return totals;
}

std::vector<Strings> link(const Toolchain& toolchain, const Flags& flags, const Path& output) {
  Strings words = nvcc_command(toolchain);
  for (const Flag& flag : flags) {
    const bool for_gcc = flag.rule == nullptr && !flag.is_file() && flag.step() == Step::link;
    append(words, for_gcc ? Strings{"-Xcompiler", replace_all(flag.name, ",", "\\,")} : nvcc_spelling(flag));
  }
  append(words, {"-Xnvlink", "-v", "-o", output.string()});
  return {words};
}

Strings host_command(const Toolchain& toolchain, Language language, const Flags& flags) {
  const Path cxx = toolchain.host.path;
  const Path c =
      cxx.parent_path() / replace_all(replace_all(cxx.filename().string(), "clang++", "clang"), "g++", "gcc");
  Strings words{(language == Language::c ? c : cxx).string()};
  for (const Flag& flag : flags) {
    if (flag.is("--compiler-options")) words.push_back(flag.value);
    if (flag.is("--optimize")) words.push_back("-O" + flag.value);
    if (flag.is("--define-macro")) words.push_back("-D" + flag.value);
    if (flag.is("--undefine-macro")) words.push_back("-U" + flag.value);
    if (flag.is("--include-path")) words.push_back("-I" + flag.value);
    if (flag.is("--library-path")) words.push_back("-L" + flag.value);
    if (flag.is("--library")) words.push_back("-l" + flag.value);
    if (flag.is("--std") && language != Language::c) words.push_back("-std=" + flag.value);
    if (flag.rule == nullptr || flag.is("-ffast-math") || flag.is("--debug")) words.push_back(flag.name);
  }
  return words;
}

Strings caveats(const Toolchain& /*toolchain*/, const Flags& flags) {
  if (!value_of(flags, "--dlink-time-opt")) return {};
  return {"with link-time optimisation nvlink makes the machine code, so the code table leaves it out"};
}

}  // namespace

// Machine code only. Without PTX beside it, the driver cannot quietly run its own compiler's code instead.
Strings nvcc_command(const Toolchain& toolchain) {
  return command_for(toolchain, "sm");
}

const Family kNvcc{adapt, compile, instrument, phases, link, host_command, caveats};

}  // namespace cubench
