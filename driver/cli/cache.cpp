#include <cstdio>

#include "cli/commands.hpp"
#include "report/escape.hpp"
#include "report/numbers.hpp"
#include "store/cache_folder.hpp"

namespace cubench {
namespace {

Exit show_cache() {
  std::puts(
      printable(formatted("{}, limited to {:g} GB", with_tilde(named_cache_folder()), cache_limit() / 1e9))
          .c_str());
  for (const CachePart& part : cache_parts()) {
    std::puts(formatted("{:>10}  {:<10}  {}{}", quantity(part.bytes, "B"), part.name, part.holds,
                        part.is_evicted ? "" : ", outside the limit")
                  .c_str());
  }
  return Exit::fine;
}

}  // namespace

void add_cache_command(Options parent) {
  Options options = parent.command("cache", "Show what the cache holds, or clear it",
                                   {"cubench cache", "cubench cache clear"});
  options.action(show_cache);
  options.command("clear", "Remove all but the installed compilers", {"cubench cache clear"}).action([] {
    clear_cache();
    return show_cache();
  });
}

}  // namespace cubench
