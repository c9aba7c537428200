#include "explain/remedies.hpp"

#include "analyze/causes.hpp"
#include "analyze/rounds.hpp"
#include "analyze/tabulate.hpp"
#include "explain/facts.hpp"
#include "explain/lab.hpp"
#include "inspect/occupancy.hpp"
#include "measure/measure.hpp"
#include "pipeline/claim.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

std::vector<Strings> known_remedies(const Subject& subject) {
  std::vector<Strings> remedies;
  for (const TomlTable& entry :
       TomlTable::from_file(data_folder() / "toolchains/remedies.toml").tables("remedy")) {
    if (entry.has_key("compiler") &&
        entry.text("compiler") != subject.run.plan.variants[subject.variant].compiler)
      continue;
    Strings& flags = remedies.emplace_back(entry.texts("flags"));
    for (std::string& flag : flags)
      flag = replace_all(flag, "{}", std::to_string(subject.before().registers));
  }
  return remedies;
}

// A cause without its figures.
std::string kind_of(const std::string& cause) {
  return cause.substr(0, cause.find_first_of("0123456789:"));
}

// The causes that `remedied` no longer shows; none if it has brought a new one.
Strings removed_causes(const Subject& subject, const Kernel& remedied) {
  Strings causes = likely_causes(subject.before(), subject.after());
  if (causes.empty() &&
      compare_code(subject.before(), remedied) < compare_code(subject.before(), subject.after())) {
    return {"the difference in the code"};
  }
  Strings remaining;
  for (const std::string& cause : likely_causes(subject.before(), remedied))
    remaining.push_back(kind_of(cause));
  // More occupancy is nothing to remedy.
  if (occupancy(subject.after()) > occupancy(subject.before())) remaining.emplace_back("occupancy ");
  std::erase_if(causes, [&](const std::string& cause) { return has(remaining, kind_of(cause)); });
  return remedied.stack > subject.after().stack ? Strings{} : causes;
}

std::string measure_remedies(const Subject& subject, const std::vector<VariantSpec>& variants) {
  const Planned planned = plan_again(subject, variants, true);
  Path folder;
  for (int number = 1; folder.empty() || fs::exists(folder); ++number)
    folder = subject.run.folder / formatted("tried-{}", number);
  const Claim claim(folder, planned.plan);
  const Run built = build_run(planned, folder, {usual_jobs(), 1});
  finish_run(folder);
  if (!wants_measuring(built, 0)) return "";
  if (const Hindrance hindrance = measure_run(built, {}); !hindrance.reason.empty()) {
    return formatted("To see what that wins back, on a host with a GPU: {0}/cubench measure {0}\n",
                     quote_words({folder.string()}));
  }
  const Table table = tabulate(load_run(folder));
  Strings names;
  Strings cases;
  for (const Variant& variant : table.variants) names.push_back(variant.name);
  for (const Row& row : table.rows) {
    if (row.section == Section::runtime && !row.secondary) append_new(cases, row.item);
  }
  return time_lines(table, built.plan.benchmarks[0].name, cases, names) +
         formatted("That run is in {}\n", folder.string());
}

}  // namespace

std::string try_remedies(const Subject& subject) {
  const std::vector<Strings> remedies = known_remedies(subject);
  std::vector<VariantSpec> variants{with_flags(subject, subject.baseline, {}),
                                    with_flags(subject, subject.variant, {})};
  for (const Strings& flags : remedies) variants.push_back(with_flags(subject, subject.variant, flags));
  const Experiment experiment(subject, variants);
  if (experiment.kernel(1) == nullptr || !experiment.kernel(1)->has_code_of(subject.after())) {
    bad_input("the source, the compiler or cubench has changed since this run; build it again first");
  }
  std::string text = "Remedies:\n";
  std::vector<VariantSpec> helpful(variants.begin(), variants.begin() + 2);
  Strings seen;
  for (size_t i = 0; i < remedies.size(); ++i) {
    const Kernel* kernel = experiment.kernel(i + 2);
    const Strings removed = kernel != nullptr ? removed_causes(subject, *kernel) : Strings{};
    const std::string outcome = kernel == nullptr ? "does not build"
                                : removed.empty() ? "no help"
                                                  : "removes " + join(removed, "; ");
    text += formatted("  {}: {}\n", join(remedies[i], " "), outcome);
    if (removed.empty() || has(seen, kernel->bytes_hash + kernel->callees_hash)) continue;
    seen.push_back(kernel->bytes_hash + kernel->callees_hash);
    helpful.push_back(variants[i + 2]);
  }
  return text +
         (seen.empty() ? "No known flag removes the difference.\n" : measure_remedies(subject, helpful));
}

}  // namespace cubench
