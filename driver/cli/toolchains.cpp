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
  for (const Tool& clang : inventory.clangs)
    print(formatted("clang {:<9} {}", clang.version, with_tilde(clang.path)));
  if (inventory.toolkits.empty())
    print("No CUDA toolkit was found; `cubench toolchains install nvcc-12.9` installs one.");
  if (inventory.clangs.empty())
    print("No clang was found; `cubench toolchains install clang-22` installs one.");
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
  install.texts("NAME", "", *names, "nvcc-VERSION or clang-VERSION");
  install.require("NAME");
  install.action([names] {
    install_toolchains(*names);
    return list_toolchains();
  });
}

}  // namespace cubench
