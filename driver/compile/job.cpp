#include "compile/job.hpp"

#include "base/pattern.hpp"

namespace cubench {
namespace {

// A name that had to be changed gets its position too, so that no two are alike.
std::string part_of_file_name(const std::string& name, size_t position) {
  constexpr size_t kLongest = 80;
  static const Pattern awkward(R"([^-+.\w]+|\A[-.])");
  const std::string plain = awkward.replace(name, "_").substr(0, kLongest);
  return plain == name ? name : formatted("{}~{}", plain, position);
}

}  // namespace

size_t BuildJob::copy_number(size_t variant) const {
  const auto unnamed = [&](size_t each) {
    VariantSpec spec = run.plan.variants[each].spec;
    spec.name.clear();
    return spec;
  };
  size_t copies = 0;
  for (size_t earlier = 0; earlier < variant; ++earlier)
    copies += unnamed(earlier) == unnamed(variant) ? 1 : 0;
  return copies;
}

void BuildJob::keep_log(size_t benchmark, size_t variant, const std::string& text) const {
  Build& made = build(benchmark, variant);
  made.log = formatted("logs/{}@{}.log", part_of_file_name(made.benchmark, benchmark),
                       part_of_file_name(made.variant, variant));
  write_file(run.folder / made.log, formatted("# {} under {}\n{}", made.benchmark, made.variant, text));
}

}  // namespace cubench
