#include "toolchain/probe.hpp"

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "config/toml.hpp"
#include "store/json.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

std::string cause_of(const Invocation& invocation) {
  for (const TomlTable& failure :
       TomlTable::from_file(data_folder() / "toolchains/failures.toml").tables("failure")) {
    if (Pattern(failure.text("pattern")).found_in(invocation.log)) return failure.text("cause");
  }
  return invocation.error;
}

int constant(const std::string& ptx, const std::string& name) {
  return static_cast<int>(to_number(Pattern(name + R"( = (\d+))").capture(ptx)).value_or(0));
}

// Saves the result in `file`, unless it is a failure that may pass.
Probe try_compile(const Toolchain& toolchain, const Path& source, const Path& file) {
  const TempFolder scratch;
  const Invocation invocation =
      invoke_compiler(toolchain,
                      {source.filename().string(), Language::cuda, effective_flags(toolchain, {}),
                       source.parent_path(), scratch.path() / "probe.o"},
                      scratch.path(), {std::chrono::minutes(2)});
  Probe result;
  if (!invocation.error.empty()) {
    result.error = cause_of(invocation);
    if (invocation.ended_by_itself) write_file(file, as_json(result));
    return result;
  }
  const std::string ptx = read_file(invocation.modules.at(0).file(".ptx"));
  const int cub = constant(ptx, "cub_version");
  if (cub != 0) result.cub_version = formatted("{}.{}.{}", cub / 100000, cub / 100 % 1000, cub % 100);
  const int gnu = constant(ptx, "libstdcxx_version");
  result.cxx_library = gnu != 0 ? formatted("libstdc++ {}", gnu)
                                : formatted("libc++ {}", constant(ptx, "libcxx_version") / 10000);
  result.ieee_sqrt = contains(ptx, "sqrt.rn");
  // Headers of another toolkit can come first, from a system folder.
  const std::vector<int> version = version_numbers(toolchain.toolkit.version + ".0");
  const int headers = constant(ptx, "runtime_version");
  if (headers != (version[0] * 1000) + (version[1] * 10)) {
    result.error = formatted("it compiles with the headers of CUDA {}.{}, not its own", headers / 1000,
                             headers / 10 % 100);
  }
  write_file(file, as_json(result));
  return result;
}

}  // namespace

std::string toolchain_identity(const Toolchain& toolchain) {
  Hasher hasher;
  hasher.add("cubench", CUBENCH_VERSION).add("compiler", toolchain.compiler.identity);
  hasher.add("toolkit", toolchain.toolkit.identity).add("ptxas", toolchain.ptxas.identity);
  hasher.add("host", toolchain.host.identity).add("filter", toolchain.spec.ptx_filter);
  for (const std::string& word : toolchain.spec.ptx_filter)
    hasher.add_identity(find_program(word).value_or(word));
  for (const auto& [name, value] : toolchain.spec.env) hasher.add("env", {name, value});
  for (const auto& [name, value] : variables_named(toolchain.spec.pass_env)) hasher.add("env", {name, value});
  return hasher.digest();
}

Probe probe(Toolchain toolchain) {
  toolchain.spec.flags.clear();
  toolchain.ptx_target.clear();
  toolchain.spec.ptx_filter.clear();
  toolchain.archs = {"sm_75"};  // known to every toolkit from 10.0 to 13.2
  const Path source = real_path(data_folder() / "toolchains/probe.cu");
  Hasher key;
  key.add("toolchain", toolchain_identity(toolchain)).add("raw", toolchain.spec.raw_defaults ? "yes" : "no");
  key.add("source", hash_of_file(source)).add("options", hash_of_file(source.parent_path() / "options.toml"));
  // A failure can be mended by adding a header.
  key.add_identity(toolchain.toolkit.include_folder);
  const Path file = cache_folder() / "probes" / key.digest();
  if (const std::optional<Probe> known = read_cached<Probe>(file)) return *known;
  return try_compile(toolchain, source, file);
}

}  // namespace cubench
