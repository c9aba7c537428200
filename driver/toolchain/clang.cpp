#include "base/error.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

int major_version(const Toolchain& toolchain) {
  return version_numbers(toolchain.compiler.version)[0];
}

// The same C and C++ libraries as the host compiler's, whatever this clang's packager chose.
Strings driver(const Toolchain& toolchain, Language language) {
  Strings words{toolchain.compiler.path, language == Language::c ? "--driver-mode=gcc" : "--driver-mode=g++"};
  const Tool& host = toolchain.host;
  if (major_version(toolchain) >= 16) {
    // The older offload driver makes objects that the toolkit's nvlink takes, and needs no linker wrapper.
    append(words, {"--no-default-config", "--no-offload-new-driver"});
    if (!host.gcc_folder.empty()) {
      append(words, {"--target=" + host.target, "--gcc-install-dir=" + host.gcc_folder,
                     "--sysroot=" + (host.sysroot.empty() ? "/" : host.sysroot)});
    }
  }
  return words;
}

// clang wants bin/, include/ and nvvm/ in one folder. conda has that under targets/, and Debian in
// /usr/lib/cuda.
std::string cuda_path(const Toolkit& toolkit) {
  for (const Path& folder :
       {Path(toolkit.root), Path(toolkit.include_folder).parent_path(), Path("/usr/lib/cuda")}) {
    const bool has_headers =
        is_file(folder / "include/cuda_runtime.h") || toolkit.include_folder == "/usr/include";
    if (has_headers && is_folder(folder / "bin") && is_folder(folder / "nvvm/libdevice"))
      return folder.string();
  }
  return toolkit.root;
}

// nvcc's host compiler also preprocesses the device code, and clang refuses some options behind -Xarch_host.
bool applies_to_both_sides(const std::string& option) {
  const Strings starts{
      "-D", "-U", "-I", "-i", "-W", "-std=", "-pthread", "-pipe", "-fopenmp", "-fPI", "-fpi", "-w"};
  return !option.starts_with('-') || std::any_of(starts.begin(), starts.end(), [&](const std::string& start) {
    return option.starts_with(start);
  });
}

// CMake has nvcc hand gcc's options to the host compiler, so they do not reach the device code.
void keep_forwarded_on_host(Flags& flags) {
  if (!value_of(flags, "--forward-unknown-to-host-compiler")) return;
  for (Flag& flag : flags) {
    const bool is_gccs =
        flag.is("-ffast-math") ||
        (flag.rule == nullptr && (flag.name.starts_with("-f") || flag.name.starts_with("-m")));
    if (is_gccs && flag.origin == Origin::benchmark) flag = flag_for("-Xcompiler", flag.name, flag.origin);
  }
}

void adapt(Flags& flags) {
  keep_forwarded_on_host(flags);
  // Under nvcc, -O beats -Xcompiler -O wherever it stands.
  Origin strongest = Origin::defaults;
  for (const Flag& flag : flags) strongest = flag.is("--optimize") ? flag.origin : strongest;
  std::erase_if(flags, [&](const Flag& flag) { return flag.is_host_level() && flag.origin <= strongest; });
}

Strings translated(const Toolchain& toolchain, const Flag& flag) {
  if (flag.rule == nullptr) return {flag.name};
  const OptionRule& rule = *flag.rule;
  if (flag.is("--compiler-options") && applies_to_both_sides(flag.value)) return {flag.value};
  const bool own_meaning = rule.native && (flag.origin != Origin::benchmark || toolchain.spec.raw_defaults);
  const auto& translation = own_meaning                             ? rule.native
                            : major_version(toolchain) < rule.since ? rule.older
                                                                    : rule.clang;
  if (!translation) bad_input("clang has no equivalent of nvcc's {}", flag.name);
  const auto found = translation->contains("") ? translation->find("") : translation->find(flag.value);
  if (found == translation->end())
    bad_input("clang has no equivalent of nvcc's {}={}", flag.name, flag.value);
  Strings words = found->second;
  for (std::string& word : words) word = replace_all(word, "{}", flag.value);
  return words;
}

Strings compile(const Toolchain& toolchain, const CompileRequest& request) {
  const Toolkit& toolkit = toolchain.toolkit;
  Strings words = driver(toolchain, request.language);
  if (request.language == Language::cuda) {
    // Without -B, clang takes ptxas and fatbinary from PATH where the toolkit keeps them elsewhere.
    append(words, {"-x", "cuda", "--cuda-path=" + cuda_path(toolkit),
                   "-B" + Path(toolkit.ptxas).parent_path().string(), "-Wno-unknown-cuda-version",
                   "--no-cuda-include-ptx=all"});
    for (const std::string& arch : toolchain.archs) words.push_back("--offload-arch=" + arch);
  } else {
    append(words,
           {"-x", request.language == Language::c ? "c" : "c++", "-idirafter", toolkit.include_folder});
  }
  bool passes_own = false;
  for (const Flag& flag : request.flags) {
    if (flag.step() != Step::compile || flag.value.starts_with("-Wl,")) continue;
    if (request.language == Language::c && flag.is("--std")) continue;
    if (request.language != Language::cuda && flag.is("--relocatable-device-code")) continue;
    passes_own = passes_own || (flag.rule == nullptr && flag.origin == Origin::variant);
    append(words, translated(toolchain, flag));
  }
  // clang reads many a mistyped option as one for the linker, which it would then pass over.
  if (passes_own && request.language == Language::cuda)
    words.emplace_back("-Werror=unused-command-line-argument");
  // Ahead of /usr/include and /usr/local/include, which may hold another toolkit's headers, as with nvcc.
  if (toolkit.include_folder != "/usr/include") append(words, {"-isystem", toolkit.include_folder});
  if (is_folder(Path(toolkit.include_folder) / "cccl"))
    append(words, {"-isystem", toolkit.include_folder + "/cccl"});
  append(words, {"-c", request.source, "-o", request.object.string()});
  return words;
}

// clang's dependency file covers the host side only; CC_PRINT_HEADERS covers the device side too.
void instrument(const Toolchain& /*toolchain*/, const Path& scratch, Command& command) {
  command.environment["CC_PRINT_HEADERS"] = "1";
  command.environment["CC_PRINT_HEADERS_FILE"] = (scratch / "headers").string();
  if (has(command.words, "cuda")) command.words.push_back("--ptxas-path=" + (scratch / "bin/ptxas").string());
  command.words.push_back("-fproc-stat-report=" + (scratch / "times").string());
}

// Rows are "tool","output",CPU µs,user µs,peak kB. The host side comes last, after every device side.
std::map<std::string, Seconds> phases(std::string_view times, const CompileSample& /*whole*/) {
  std::map<std::string, Seconds> totals;
  const Strings lines = split(times, '\n');
  for (const std::string& line : lines) {
    const Strings fields = split_fields(line, ',');
    if (fields.size() < 5 || contains(fields[0], "ptxas") || contains(fields[0], "fatbinary")) continue;
    totals[&line == &lines.back() ? "host" : "front_end"] +=
        Seconds(to_number(fields[fields.size() - 3]).value_or(0) * 1e-6);
  }
  return totals;
}

// An object with relocatable device code refers to a symbol that only nvlink's stub defines.
bool needs_device_link(const Flags& flags) {
  bool needed = false;
  for (const Flag& flag : flags) {
    if (flag.is("--no-device-link")) return false;
    needed = needed || flag.is("-fgpu-rdc") || (flag.is("--relocatable-device-code") && flag.value == "true");
  }
  return needed;
}

std::vector<Strings> link(const Toolchain& toolchain, const Flags& flags, const Path& output) {
  std::vector<Strings> commands;
  Strings words = driver(toolchain, Language::cxx);
  words.emplace_back("-Wno-unused-command-line-argument");
  if (needs_device_link(flags)) {
    const std::string linked = output.string() + ".device.o";
    Strings& device = commands.emplace_back(nvcc_command(toolchain));
    for (const Flag& flag : flags) {
      const bool wanted =
          flag.is_file() || flag.is("--library") || flag.is("--library-path") || flag.is("--nvlink-options");
      if (wanted) append(device, nvcc_spelling(flag));
    }
    append(device, {"-Xcompiler", "-fPIC", "-Xnvlink", "-v", "-dlink", "-o", linked});
    words.push_back(linked);
  }
  for (const Flag& flag : flags) {
    if (flag.is("--compiler-options")) {
      words.push_back(flag.value);
    } else if (flag.rule == nullptr || flag.step() == Step::link) {
      append(words, translated(toolchain, flag));
    }
  }
  for (const std::string& folder : toolchain.toolkit.library_folders) {
    append(words, {"-L" + folder + "/stubs", "-L" + folder});
  }
  const std::string runtime = value_of(flags, "--cudart").value_or("static");
  if (value_of(flags, "--cudadevrt") != "none" && runtime != "none") words.emplace_back("-lcudadevrt");
  if (runtime != "none") words.emplace_back(runtime == "shared" ? "-lcudart" : "-lcudart_static");
  append(words, {"-lrt", "-lpthread", "-ldl", "-o", output.string()});
  commands.push_back(words);
  return commands;
}

Strings host_command(const Toolchain& toolchain, Language language, const Flags& flags) {
  Strings words = driver(toolchain, language);
  words.emplace_back("-Wno-unused-command-line-argument");
  for (const Flag& flag : flags) append(words, translated(toolchain, flag));
  return words;
}

Strings caveats(const Toolchain& toolchain, const Flags& flags) {
  Strings notes;
  for (const Flag& flag : flags) {
    translated(toolchain, flag);
    if (flag.rule != nullptr && !flag.rule->inexact.empty()) append_new(notes, flag.rule->inexact);
    if (flag.rule != nullptr && major_version(toolchain) < flag.rule->since &&
        !translated(toolchain, flag).empty())
      append_new(notes, flag.rule->older_inexact);
    if (flag.is("--optimize") && flag.origin == Origin::variant && flag.value != "3") {
      notes.push_back(
          formatted("clang's -O{} applies to device code too; nvcc's is for the host only", flag.value));
    }
    if (flag.name.starts_with("-stdlib=libc++")) notes.emplace_back("its C++ library is libc++");
  }
  if (toolchain.spec.raw_defaults && !value_of(flags, "--optimize")) {
    notes.emplace_back("raw defaults: clang leaves device code unoptimised, and nvcc never does");
  }
  return notes;
}

}  // namespace

const Family kClang{adapt, compile, instrument, phases, link, host_command, caveats};

}  // namespace cubench
