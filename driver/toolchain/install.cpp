#include "toolchain/install.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "base/progress.hpp"
#include "config/toml.hpp"
#include "toolchain/describe.hpp"
#include "toolchain/discover.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

struct Package {
  std::string kind;
  std::string version;
};

std::vector<Package> parse_names(const Strings& names) {
  static const Pattern form(R"(\A(?:(nvcc|cuda)-(\d+\.\d+)|(clang|nvdisasm)-(\d+(?:\.\d+)*))\z)");
  std::vector<Package> packages;
  for (const std::string& name : split(join(names, "+"), '+')) {
    const std::optional<Strings> match = form.find(name);
    if (!match)
      bad_input("cannot install {}: write a name with its version, such as nvcc-12.9 or clang-21", name);
    packages.push_back({(*match)[3].empty() ? "nvcc" : (*match)[3], (*match)[2] + (*match)[4]});
  }
  return packages;
}

Path find_client() {
  for (const std::string& name : {std::string("micromamba"), variable("MAMBA_EXE"), std::string("mamba"),
                                  std::string("conda"), variable("CONDA_EXE")}) {
    if (const std::optional<Path> client = name.empty() ? std::nullopt : find_program(name)) return *client;
  }
  cannot_finish(
      "installing needs micromamba, mamba or conda on PATH. micromamba is one file and needs no root: see "
      "\"Micromamba Installation\" in the Mamba documentation, or install Miniforge");
}

Strings packages_of(const std::string& preset, const std::string& version) {
  Strings packages = TomlTable::from_file(data_folder() / "toolchains/presets.toml").texts(preset);
  for (std::string& package : packages) package = replace_all(package, "{}", version);
  return packages;
}

void run_client(const Path& client, const char* verb, const Path& prefix, const Strings& packages) {
  Command command{{client.string(), verb, "--yes", "--prefix", prefix.string(), "--override-channels",
                   "--channel", "conda-forge"}};
  append(command.words, packages);
  command.timeout = std::chrono::hours(3);
  Progress progress("installing " + prefix.filename().string());
  Process process(command);
  while (const std::optional<std::string> line = process.read_line()) {
    if (!trim(*line).empty()) progress.show(trim(*line), std::nullopt);
  }
  const Finished finished = process.finish();
  if (!finished.ok()) {
    cannot_finish("{} could not install {}; does conda-forge have that version?\n{}",
                  client.filename().string(), prefix.filename().string(),
                  shortened(trim(finished.errors), 2000));
  }
}

// A toolkit gets a g++ of its own only where none of this machine's fits: one host compiler for all variants
// keeps them comparable.
void add_host_compiler(const Path& prefix, Strings packages) {
  const std::optional<Tool> nvcc = describe_tool(prefix / "bin/nvcc");
  if (!nvcc) cannot_finish("the nvcc that was installed in {} does not run", prefix.string());
  const Toolkit toolkit = describe_toolkit(prefix / "bin/nvcc").value_or(Toolkit{});
  const std::optional<Tool> host = host_compiler_for(toolkit);
  if (host && (toolkit.newest_gcc == 0 || version_numbers(host->version)[0] <= toolkit.newest_gcc)) return;
  constexpr int kAcceptedByAll = 12;
  // The toolkit is named again, or the client is free to replace it with a newer one.
  append(packages,
         packages_of("host_compiler", std::to_string(std::max(toolkit.newest_gcc, kAcceptedByAll) + 1)));
  run_client(find_client(), "install", prefix, packages);
}

// A conda prefix cannot be moved, so it is made in place, and a mark is written last.
void install(const Package& package) {
  const std::string name = package.kind + "-" + package.version;
  const Path prefix = installed_folder() / name;
  const Strings packages = packages_of(package.kind, package.version);
  std::optional<Descriptor> lock;
  while (!(lock = try_lock(install_lock(prefix)))) pause_for(std::chrono::seconds(1));
  if (is_file(prefix / kInstalledMark)) {
    say(formatted("{} is already installed", name));
    if (package.kind == "nvcc") add_host_compiler(prefix, packages);  // the g++ of that day may be gone
    return;
  }
  const Path client = find_client();
  say(formatted("Installing {} from conda-forge into {}", name, prefix.string()));
  fs::remove_all(prefix);
  try {
    run_client(client, "create", prefix, packages);
    if (package.kind == "nvcc") add_host_compiler(prefix, packages);
  } catch (const Error&) {
    fs::remove_all(prefix);
    throw;
  }
  write_file(prefix / kInstalledMark, timestamp() + "\n");
}

}  // namespace

void install_toolchains(const Strings& names) {
  for (const Package& package : parse_names(names)) install(package);
}

}  // namespace cubench
