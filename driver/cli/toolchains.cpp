#include <cstdio>

#include "cli/commands.hpp"
#include "report/escape.hpp"
#include "toolchain/family.hpp"
#include "toolchain/install.hpp"
#include "toolchain/resolve.hpp"

namespace cubench {
namespace {

Exit list_toolchains() {
  const Inventory inventory = discover();
  const auto print = [](const std::string& line) { std::puts(printable(line).c_str()); };
  for (const Toolkit& toolkit : inventory.toolkits)
    print(formatted("CUDA  {:<9} {}", toolkit.version, with_tilde(toolkit.root)));
  for (const Tool& compiler : inventory.compilers)
    print(formatted("{:<5} {:<9} {}", compiler.name, compiler.version, with_tilde(compiler.path)));
  if (const std::optional<Path> nvdisasm = find_disassembler(inventory))
    print(formatted("{:<15} {}", "nvdisasm", with_tilde(*nvdisasm)));
  for (const Family* family : compiler_families()) {
    const bool is_found = family->comes_with_toolkit()
                              ? !inventory.toolkits.empty()
                              : std::ranges::count(inventory.compilers, family->name(), &Tool::name) > 0;
    if (!is_found)
      print(formatted("No {} was found; `cubench toolchains install {}` installs one.",
                      family->comes_with_toolkit() ? "CUDA toolkit" : family->name(),
                      family->usual_package()));
  }
  print("");
  Strings listed;
  for (const Toolchain& toolchain : all_toolchains(inventory)) {
    const std::string name = toolchain_name(toolchain.compiler, &toolchain.toolkit);
    const Probe& probe = toolchain.probe;
    const std::string line =
        formatted("{:<20}{}", name,
                  !probe.error.empty() ? "fails: " + probe.error
                                       : formatted("works: ptxas {}, g++ {}, CUB {}", toolchain.ptxas.version,
                                                   toolchain.host.version,
                                                   probe.cub_version.empty() ? "absent" : probe.cub_version));
    if (!has(listed, line)) print(line);
    listed.push_back(line);
  }
  return Exit::fine;
}

}  // namespace

void add_toolchains_command(Options parent) {
  Options options =
      parent.command("toolchains", "List the compilers here and the pairs that work, or install more",
                     {"cubench toolchains", "cubench toolchains install nvcc-12.9 clang-21"});
  options.action(list_toolchains);
  const auto names = std::make_shared<Strings>();
  Options install =
      options.command("install", "Install compilers from conda-forge into the cache; needs no root",
                      {"cubench toolchains install nvcc-12.4 nvcc-13.2 clang-21"});
  install.texts("NAME", "", *names, "nvcc-VERSION, clang-VERSION or nvdisasm-VERSION");
  install.require("NAME");
  install.action([names] {
    install_toolchains(*names);
    return list_toolchains();
  });
}

}  // namespace cubench
