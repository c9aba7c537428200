#include "measure/shared_context.hpp"

#include "toolchain/family.hpp"

namespace cubench {
namespace {

bool can_share(const Run& run, const Build& one, const Build& other) {
  const Variant& first = *std::ranges::find(run.plan.variants, one.variant, &Variant::name);
  const Variant& second = *std::ranges::find(run.plan.variants, other.variant, &Variant::name);
  if (first.spec.env != second.spec.env || first.cxx_library != second.cxx_library) return false;
  // Toolkits of one major version give their libraries the same names, and a case may open one as it runs.
  const bool has_namesakes =
      first.toolkit != second.toolkit && short_version(first.toolkit, 1) == short_version(second.toolkit, 1);
  if (has_namesakes && !(one.one_stream && other.one_stream)) return false;
  return std::ranges::all_of(one.libraries, [&](const Library& library) {
    const auto namesake = std::ranges::find(other.libraries, library.name, &Library::name);
    return namesake == other.libraries.end() || namesake->hash == library.hash;
  });
}

}  // namespace

std::optional<SharedContext> shared_context_for(const Run& run,
                                                const std::vector<const InstalledProgram*>& programs) {
  SharedContext shared;
  Strings folders;
  for (const InstalledProgram* program : programs) {
    const auto fits = [&](const InstalledProgram* other) {
      return can_share(run, program->build, other->build);
    };
    const bool is_special = program->needs_warm_up() || !program->benchmark.launcher.empty();
    if (program->loadable().empty() || is_special || !std::ranges::all_of(programs, fits))
      return std::nullopt;
    shared.libraries.push_back(program->loadable().string());
    for (const std::string& folder : split(program->command.environment.at("LD_LIBRARY_PATH"), ':'))
      append_new(folders, folder);
  }
  shared.library_path = join(folders, ":");
  return shared;
}

}  // namespace cubench
