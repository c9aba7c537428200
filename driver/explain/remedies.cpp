#include "explain/remedies.hpp"

#include "analyze/causes.hpp"
#include "analyze/rounds.hpp"
#include "analyze/tabulate.hpp"
#include "explain/facts.hpp"
#include "explain/lab.hpp"
#include "inspect/occupancy.hpp"
#include "measure/measure.hpp"
#include "pipeline/claim.hpp"
#include "pipeline/evaluation.hpp"
#include "report/wording.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

std::vector<Strings> known_remedies(const Subject& subject) {
  std::vector<Strings> remedies = flags_to_try("remedy", subject.run.plan.variants[subject.variant]);
  for (Strings& flags : remedies) {
    for (std::string& flag : flags)
      flag = replace_all(flag, "{}", std::to_string(subject.before().registers));
  }
  return remedies;
}

// A stack that is still there for another reason has not been removed.
bool are_alike(const Cause& one, const Cause& other) {
  return one.kind == other.kind || (one.is_about_stack() && other.is_about_stack());
}

// What a remedy has removed.
struct Relief {
  std::vector<Cause> causes;
  bool is_nearer = false;  // where there was no cause, its code is more like the baseline's

  [[nodiscard]] bool helps() const { return is_nearer || !causes.empty(); }
};

Relief relief_of(const Subject& subject, const Kernel& remedied) {
  const CodeChange before = code_change(subject.before(), subject.after());
  const CodeChange after = code_change(subject.before(), remedied);
  if (before.causes.empty()) return {{}, code_distance(after.verdict) < code_distance(before.verdict)};
  if (remedied.stack > subject.after().stack) return {};
  Relief relief{before.causes};
  std::erase_if(relief.causes, [&](const Cause& cause) {
    const bool is_gain = cause.kind == Cause::Kind::occupancy && cause.after > cause.before;
    return is_gain ||
           std::ranges::any_of(after.causes, [&](const Cause& left) { return are_alike(cause, left); });
  });
  return relief;
}

std::string outcome_text(const Subject& subject, const Kernel* remedied) {
  if (remedied == nullptr) return "does not build";
  const Relief relief = relief_of(subject, *remedied);
  if (!relief.helps()) return "no help";
  return "removes " +
         (relief.is_nearer ? "the difference in the code" : change_text(CodeChange{.causes = relief.causes}));
}

}  // namespace

std::string measure_remedies(const Focus& focus, const std::vector<VariantSpec>& variants) {
  const Planned planned = plan_again(focus, variants, true);
  Path folder;
  for (int number = 1; folder.empty() || fs::exists(folder); ++number)
    folder = focus.run.folder / formatted("tried-{}", number);
  const Claim claim(folder, planned.plan);
  const Evaluation evaluation =
      evaluate(planned, folder, {.building = {.jobs = usual_jobs(), .rounds = 1}, .merges_equal_code = true});
  finish_run(folder);
  const Run& run = evaluation.measured;
  if (std::ranges::none_of(run.builds, &Build::has_program)) return "";
  if (!evaluation.shortfall.reason.empty())
    return formatted("To see what that does to the run time, on a host with a GPU: {0}/cubench measure {0}\n",
                     quote_words({folder.string()}));

  Strings names;
  std::string merged;
  for (size_t variant = 0; variant < variants.size(); ++variant) {
    const size_t measured = *evaluation.measured_as[variant];
    names.push_back(planned.plan.variants[variant].name);
    if (measured != variant)
      merged +=
          formatted("{} gives the same program as {}\n", names.back(), planned.plan.variants[measured].name);
  }
  std::map<std::string, Strings> cases;
  for (const Row& row : evaluation.table.rows) {
    if (row.section() == Section::runtime && !row.secondary) append_new(cases[row.benchmark], row.item);
  }
  std::string times;
  for (const auto& [benchmark, items] : cases) times += time_lines(evaluation.table, benchmark, items, names);
  return times + merged + formatted("That run is in {}\n", folder.string());
}

std::vector<Strings> flags_to_try(const std::string& table, const Variant& variant) {
  std::vector<Strings> all;
  for (const TomlTable& entry :
       TomlTable::from_file(data_folder() / "toolchains/remedies.toml").tables(table)) {
    if (!entry.has_key("compiler") || entry.text("compiler") == variant.compiler)
      all.push_back(entry.texts("flags"));
  }
  return all;
}

std::string try_remedies(const Subject& subject) {
  const std::vector<Strings> remedies = known_remedies(subject);
  const std::vector<VariantSpec> as_they_were{with_flags(subject.run, subject.baseline, {}),
                                              with_flags(subject.run, subject.variant, {})};
  std::vector<VariantSpec> variants = as_they_were;
  for (const Strings& flags : remedies) variants.push_back(with_flags(subject.run, subject.variant, flags));
  const Experiment experiment(subject, variants);
  if (experiment.kernel(1) == nullptr ||
      compare_code(subject.after(), *experiment.kernel(1)) != Verdict::identical)
    bad_input("the source, the compiler or cubench has changed since this run; build it again first");

  std::string text = "Remedies:\n";
  std::vector<VariantSpec> helpful = as_they_were;
  for (size_t i = 0; i < remedies.size(); ++i) {
    const size_t variant = as_they_were.size() + i;
    const Kernel* kernel = experiment.kernel(variant);
    text += formatted("  {}: {}\n", join(remedies[i], " "), outcome_text(subject, kernel));
    if (kernel != nullptr && relief_of(subject, *kernel).helps()) helpful.push_back(variants[variant]);
  }
  return text + (helpful == as_they_were ? "No known flag removes the difference.\n"
                                         : measure_remedies(focus_of(subject), helpful));
}

}  // namespace cubench
