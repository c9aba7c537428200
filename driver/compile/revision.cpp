#include "compile/revision.hpp"

#include "config/targets.hpp"
#include "toolchain/flags.hpp"

namespace cubench {
namespace {

std::string with_checkout(const Checkout& checkout, const std::string& text) {
  const std::string changed = replace_all(text + "/", without_tilde(checkout.original).string() + "/",
                                          without_tilde(checkout.top).string() + "/");
  return changed.substr(0, changed.size() - 1);
}

// What the revision lacks, such as a folder of generated headers, is the working tree's.
Strings revised_flags(const Strings& words, Origin origin, const Checkout& checkout, const Path& folder) {
  Strings revised;
  for (Flag flag : parse_flags(words, origin, folder)) {
    std::string& text = flag.rule != nullptr ? flag.value : flag.name;
    const bool is_path = flag.is_path() || flag.is_file();
    const Path path = is_path ? real_path(fs::absolute(text, folder)) : Path();
    if (!is_path) {
      text = with_checkout(checkout, text);
    } else if (const Path own = in_checkout(checkout, path); own == path || !fs::exists(own)) {
      text = fs::exists(path) ? path.string() : text;
    } else if (Path(text).is_absolute()) {
      text = own.string();
    }
    append(revised, nvcc_spelling(flag));
  }
  return revised;
}

// A source that the revision lacks was added since.
Strings sources_in(const Path& folder, const Strings& names, const Checkout& checkout) {
  Strings found;
  for (const std::string& name : names) {
    for (const std::string& match : files_matching(with_checkout(checkout, name), folder))
      append_new(found, match);
  }
  return found;
}

}  // namespace

const Checkout* checkout_of(const Benchmark& benchmark, const VariantSpec& variant) {
  const auto found = benchmark.revisions.find(variant.rev);
  return found != benchmark.revisions.end() ? &found->second : nullptr;
}

Path in_checkout(const Checkout& checkout, const Path& path) {
  return with_checkout(checkout, path.string());
}

Benchmark at_revision(Benchmark benchmark, const VariantSpec& variant) {
  const Checkout* checkout = checkout_of(benchmark, variant);
  if (checkout == nullptr || !benchmark.compile_commands.empty()) return benchmark;
  const Path working = source_folder(benchmark);
  const Path folder = in_checkout(*checkout, working);
  benchmark.working_folder = std::exchange(benchmark.folder, with_tilde(folder));
  benchmark.flags = revised_flags(benchmark.flags, Origin::benchmark, *checkout, working);
  for (std::string& word : benchmark.build_args) word = with_checkout(*checkout, word);
  for (std::string* top :
       {&benchmark.make, &benchmark.cmake, &benchmark.meson, &benchmark.ninja, &benchmark.build_in}) {
    // A TOML file may lie outside the repository whose folder it names.
    if (!top->empty()) *top = in_checkout(*checkout, real_path(fs::absolute(*top, working))).string();
  }
  benchmark.optional_sources = sources_in(folder, benchmark.optional_sources, *checkout);
  Strings sources = sources_in(
      folder, benchmark.source_patterns.empty() ? benchmark.sources : benchmark.source_patterns, *checkout);
  std::erase_if(sources, [&](const std::string& source) { return has(benchmark.optional_sources, source); });
  if (!sources.empty()) benchmark.sources = sources;  // else the compiler says what is missing
  return benchmark;
}

Toolchain at_revision(Toolchain toolchain, const std::vector<Benchmark>& benchmarks) {
  Strings tops;
  for (const Benchmark& benchmark : benchmarks) {
    const Checkout* checkout = checkout_of(benchmark, toolchain.spec);
    if (checkout == nullptr || has(tops, checkout->top)) continue;
    tops.push_back(checkout->top);
    toolchain.spec.flags = revised_flags(toolchain.spec.flags, Origin::variant, *checkout, "/");
  }
  return toolchain;
}

}  // namespace cubench
