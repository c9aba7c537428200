#include "toolchain/resolve.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "base/progress.hpp"
#include "base/resources.hpp"
#include "toolchain/architectures.hpp"
#include "toolchain/clang.hpp"
#include "toolchain/describe.hpp"
#include "toolchain/family.hpp"
#include "toolchain/nvcc.hpp"
#include "toolchain/probe.hpp"
#include "toolchain/variant.hpp"

namespace cubench {
namespace {

bool version_matches(const std::string& version, const std::string& wanted) {
  return wanted.empty() || (version + ".").starts_with(wanted + ".");
}

Strings family_names() {
  Strings names;
  for (const Family* family : compiler_families()) names.push_back(family->name());
  return names;
}

std::vector<Tool> compilers_of(const Family& family, const Inventory& inventory) {
  std::vector<Tool> compilers = inventory.compilers;
  std::erase_if(compilers, [&](const Tool& tool) { return tool.name != family.name(); });
  return compilers;
}

[[noreturn]] void not_installed(const std::string& name, const std::string& package,
                                const Inventory& inventory) {
  Strings names;
  for (const Toolkit& toolkit : inventory.toolkits)
    append_new(names, "nvcc-" + short_version(toolkit.version, 2));
  for (const Tool& compiler : inventory.compilers) append_new(names, toolchain_name(compiler));
  bad_input("{} is not installed (found: {}); `cubench toolchains install {}` installs it", name,
            names.empty() ? "nothing" : join(names, ", "), package);
}

Tool tool_named(const std::string& name, const char* role, const Strings& kinds) {
  std::optional<Path> program = find_program(without_tilde(name).string());
  if (program && (kinds[0] != "g++" || real_path(*program).filename() == "ccache"))
    program = real_compiler(*program);
  if (!program)
    bad_input("{} {}: there is no such program; `cubench toolchains` lists what was found", role, name);
  const std::optional<Tool> tool = describe_tool(*program);
  if (!tool || !has(kinds, tool->name))
    bad_input("{} {}: by its --version it is not {}", role, name, join(kinds, " or "));
  return *tool;
}

std::vector<Toolkit> toolkits_named(const std::string& name, const Inventory& inventory) {
  static const Pattern form(R"(\A(?:cuda|nvcc)(?:-([\d.]+))?\z)");
  if (const std::optional<Strings> match = form.find(name)) {
    std::vector<Toolkit> found = inventory.toolkits;
    std::erase_if(found,
                  [&](const Toolkit& toolkit) { return !version_matches(toolkit.version, (*match)[1]); });
    if (found.empty())
      not_installed(name, (*match)[1].empty() ? nvcc_family().usual_package() : "nvcc-" + (*match)[1],
                    inventory);
    return found;
  }
  const Path path = without_tilde(name);
  const std::optional<Path> nvcc = real_compiler(is_folder(path) ? path / "bin/nvcc" : path);
  const std::optional<Toolkit> toolkit = nvcc && is_program(*nvcc) ? describe_toolkit(*nvcc) : std::nullopt;
  if (!toolkit)
    bad_input("{} is not a CUDA toolkit: write cuda-VERSION, or a folder that has bin/nvcc", name);
  return {*toolkit};
}

// `compiler` is nothing for the one that comes with the toolkit.
Toolchain assemble(const std::optional<Tool>& compiler, const Toolkit& toolkit, const VariantSpec& spec) {
  Toolchain toolchain;
  toolchain.spec = spec;
  toolchain.toolkit = toolkit;
  toolchain.compiler = compiler ? *compiler : tool_named(toolkit.nvcc, "compiler", family_names());
  toolchain.ptx_target = ptx_target_of(parse_flags(spec.flags, Origin::variant, "/"));
  if (compiler && !toolchain.ptx_target.empty())
    bad_input("variant {}: only nvcc can ship PTX alone; leave out its {}", spec.toolchain,
              toolchain.ptx_target);
  const std::optional<Tool> ptxas =
      spec.ptxas.empty() ? describe_tool(toolkit.ptxas) : tool_named(spec.ptxas, "ptxas", {"ptxas"});
  const std::optional<Tool> host =
      spec.host_compiler.empty()
          ? host_compiler_for(toolkit)
          : tool_named(spec.host_compiler, "host_compiler", family_of(toolchain).host_compilers());
  toolchain.ptxas = ptxas.value_or(Tool{});
  toolchain.host = host.value_or(Tool{});
  if (!ptxas) toolchain.probe.error = "the toolkit's ptxas does not run";
  if (!host)
    toolchain.probe.error =
        formatted("there is no g++ on PATH; install one, as `cubench toolchains install nvcc-{}` does",
                  short_version(toolkit.version, 2));
  if (toolchain.probe.error.empty()) toolchain.probe = probe(toolchain);
  return toolchain;
}

// The same compiler on the nearest toolkit, else its nearest version on the same toolkit.
std::string nearest_working(const Toolchain& broken, const Inventory& inventory) {
  const auto number = [](const std::string& version) {
    const std::vector<int> numbers = version_numbers(version + ".0");
    return (numbers[0] * 10) + numbers[1];
  };
  const Family& family = family_of(broken);
  std::vector<std::tuple<int, std::optional<Tool>, Toolkit>> pairs;
  for (const Toolkit& toolkit : inventory.toolkits) {
    const int distance = std::abs(number(toolkit.version) - number(broken.toolkit.version));
    if (family.comes_with_toolkit()) pairs.emplace_back(distance, std::nullopt, toolkit);
    for (const Tool& compiler : compilers_of(family, inventory)) {
      pairs.emplace_back(
          distance + (100 * std::abs(number(compiler.version) - number(broken.compiler.version))), compiler,
          toolkit);
    }
  }
  while (!pairs.empty()) {
    const auto nearest = std::min_element(pairs.begin(), pairs.end(), [](const auto& a, const auto& b) {
      return std::get<0>(a) < std::get<0>(b);
    });
    const Toolchain other = assemble(std::get<1>(*nearest), std::get<2>(*nearest), {});
    std::string name = toolchain_name(other.compiler, &other.toolkit);
    if (name == toolchain_name(broken.compiler, &broken.toolkit)) name = with_tilde(other.compiler.path);
    if (other.probe.error.empty()) return "; " + name + " works";
    pairs.erase(nearest);
  }
  return "";
}

// "clang-22+cuda-12.9" is a compiler and a toolkit; the pluses of clang++ are not.
std::pair<std::string, std::string> split_toolchain(const std::string& text) {
  static const Pattern form(R"(\A(.+?)\+((?:cuda|nvcc|[/~.]).*)\z)");
  const std::optional<Strings> match = is_file(without_tilde(text)) ? std::nullopt : form.find(text);
  return match ? std::pair((*match)[1], (*match)[2]) : std::pair(text, std::string());
}

// Every toolchain that the name could mean, the most fitting first.
std::vector<std::pair<std::optional<Tool>, Toolkit>> meanings(const std::string& text,
                                                              const Inventory& inventory,
                                                              const std::string& preferred_root) {
  static const Pattern named(R"(\A([a-z+]+)(?:-([\d.]+))?\z)");
  const auto [name, toolkit_name] = split_toolchain(text);
  const Strings parts = named.find(name).value_or(Strings(3));
  const std::string& version = parts[2];
  const auto by_name = std::ranges::find_if(
      compiler_families(), [&](const Family* each) { return has(each->program_names(), parts[1]); });
  const bool is_path = by_name == compiler_families().end();
  if (is_path && !contains(name, "/")) {
    bad_input("{} is not a toolchain{} (write {}, nvcc-12.9, clang-22+cuda-12.9 or a compiler's path)", text,
              did_you_mean(name.substr(0, name.find('-')), family_names()), join(family_names(), ", "));
  }
  std::vector<Tool> compilers = is_path ? std::vector{tool_named(name, "toolchain", family_names())}
                                        : compilers_of(**by_name, inventory);
  const Family& family = is_path ? *family_named(compilers[0].name) : **by_name;
  std::vector<std::pair<std::optional<Tool>, Toolkit>> pairs;
  if (family.comes_with_toolkit()) {
    if (!toolkit_name.empty())
      bad_input("{0}: {1} uses its own toolkit; write {1}-VERSION", text, family.name());
    for (const Toolkit& toolkit : toolkits_named(name, inventory)) pairs.emplace_back(std::nullopt, toolkit);
    return pairs;
  }
  std::erase_if(compilers, [&](const Tool& compiler) { return !version_matches(compiler.version, version); });
  if (compilers.empty())
    not_installed(name, version.empty() ? family.usual_package() : family.name() + "-" + version, inventory);
  std::vector<Toolkit> toolkits = toolkits_named(toolkit_name.empty() ? "cuda" : toolkit_name, inventory);
  const auto preferred = std::find_if(toolkits.begin(), toolkits.end(),
                                      [&](const Toolkit& toolkit) { return toolkit.root == preferred_root; });
  if (preferred != toolkits.end()) std::rotate(toolkits.begin(), preferred, preferred + 1);
  for (const Tool& compiler : compilers) {
    for (const Toolkit& toolkit : toolkits) pairs.emplace_back(compiler, toolkit);
  }
  return pairs;
}

Toolchain resolve(const VariantSpec& spec, const Inventory& inventory, const std::string& preferred_root) {
  std::optional<Toolchain> first;
  for (const auto& [compiler, toolkit] : meanings(spec.toolchain, inventory, preferred_root)) {
    Toolchain toolchain = assemble(compiler, toolkit, spec);
    if (toolchain.probe.error.empty()) return toolchain;
    if (!first) first = std::move(toolchain);
  }
  first->probe.error = formatted("{} does not work: {}{}", toolchain_name(first->compiler, &first->toolkit),
                                 first->probe.error, nearest_working(*first, inventory));
  return *first;
}

// Where variants differ only in their revision, that is all their name.
std::string with_revision(const std::string& name, const VariantSpec& spec,
                          const std::vector<VariantSpec>& all) {
  if (std::ranges::all_of(all, &std::string::empty, &VariantSpec::rev)) return name;
  const std::string revision = revision_name(spec.rev);
  const auto is_alike = [&](VariantSpec other) {
    other.rev = spec.rev;
    return other == spec;
  };
  return std::ranges::all_of(all, is_alike) ? revision : name + "@" + revision;
}

void name_uniquely(std::vector<Toolchain>& toolchains, const std::vector<VariantSpec>& given) {
  Strings names;
  for (size_t i = 0; i < toolchains.size(); ++i) {
    Toolchain& toolchain = toolchains[i];
    std::string name = given[i].name;
    if (name.empty()) {
      const bool pinned = !split_toolchain(given[i].toolchain).second.empty();
      name = toolchain_name(toolchain.compiler, pinned ? &toolchain.toolkit : nullptr);
      if (!given[i].flags.empty()) name += " " + join(given[i].flags, " ");
      name = with_revision(name, given[i], given);
    }
    toolchain.spec.name = name;
    for (int copy = 2; has(names, toolchain.spec.name); ++copy)
      toolchain.spec.name = formatted("{}#{}", name, copy);
    names.push_back(toolchain.spec.name);
  }
}

std::vector<VariantSpec> default_variants(const Inventory& inventory) {
  VariantSpec nvcc;
  nvcc.toolchain = "nvcc";
  VariantSpec clang;
  clang.toolchain = "clang";
  const Toolchain first = resolve(nvcc, inventory, "");
  std::optional<Toolchain> second;
  if (!compilers_of(clang_family(), inventory).empty())
    second = resolve(clang, inventory, first.toolkit.root);
  const bool clang_works = second && second->probe.error.empty();
  if (clang_works && first.probe.error.empty()) {
    // On one toolkit if any will do for both, so that only the compiler differs.
    const Toolkit& shared = second->toolkit;
    if (shared.root != first.toolkit.root && assemble(std::nullopt, shared, nvcc).probe.error.empty())
      nvcc.toolchain = "nvcc-" + short_version(shared.version, 2);
    return {nvcc, clang};
  }
  if (!clang_works && !first.probe.error.empty()) return {nvcc};  // its row says why
  VariantSpec only = clang_works ? clang : nvcc;
  VariantSpec fast = only;
  fast.flags = {"--use_fast_math"};
  say(formatted("Only {} works here, so it is compared with its fast math; see `cubench toolchains`.",
                only.toolchain));
  return {only, fast};
}

}  // namespace

std::vector<Toolchain> resolve_variants(std::vector<VariantSpec> specs, const Strings& archs,
                                        const Inventory& inventory) {
  constexpr size_t kMostVariants = 256;
  if (specs.size() > kMostVariants) bad_input("a run takes at most {} variants", kMostVariants);
  if (specs.empty()) specs = default_variants(inventory);
  const std::vector<VariantSpec> given = specs;
  for (VariantSpec& spec : specs) {
    settle_flags(spec);
    if (!spec.ptx_filter.empty() && !find_program(spec.ptx_filter[0])) {
      bad_input("variant {}: ptx_filter: there is no program {}", spec.toolchain, spec.ptx_filter[0]);
    }
  }
  // A clang that names no toolkit takes that of the first nvcc, so that only the compiler differs.
  std::string preferred_root;
  for (const VariantSpec& spec : specs) {
    const auto [compiler, toolkit] = meanings(spec.toolchain, inventory, "").at(0);
    if (!compiler && preferred_root.empty()) preferred_root = toolkit.root;
  }
  std::vector<Toolchain> toolchains(specs.size());
  parallel_for(specs.size(), usable_cores(), [&](size_t i) {
    toolchains[i] = resolve(specs[i], inventory, preferred_root);
    toolchains[i].archs = archs;
  });
  name_uniquely(toolchains, given);
  return toolchains;
}

std::vector<Toolchain> all_toolchains(const Inventory& inventory) {
  std::vector<std::pair<std::optional<Tool>, Toolkit>> pairs;
  pairs.reserve(inventory.toolkits.size() * (inventory.compilers.size() + 1));
  for (const Toolkit& toolkit : inventory.toolkits) pairs.emplace_back(std::nullopt, toolkit);
  for (const Tool& compiler : inventory.compilers) {
    for (const Toolkit& toolkit : inventory.toolkits) pairs.emplace_back(compiler, toolkit);
  }
  std::vector<Toolchain> toolchains(pairs.size());
  Progress progress("probing", pairs.size());
  parallel_for(pairs.size(), usable_cores(), [&](size_t i) {
    toolchains[i] = assemble(pairs[i].first, pairs[i].second, {});
    progress.step(toolchain_name(toolchains[i].compiler, &toolchains[i].toolkit));
  });
  for (Toolchain& toolchain : toolchains) {
    if (!toolchain.probe.error.empty()) toolchain.probe.error += nearest_working(toolchain, inventory);
  }
  return toolchains;
}

}  // namespace cubench
