#include "explain/blame.hpp"

#include "analyze/causes.hpp"
#include "base/error.hpp"
#include "explain/lab.hpp"
#include "report/wording.hpp"
#include "store/run_folder.hpp"

namespace cubench {

// Each part's effect is seen by changing it alone. Where the change has an evident cause, a part counts only
// if it brings one about; else if it changes any instruction, or failing that any byte.
Culprit culprit_of(const Kernel& before, const Kernel& after, const Kernel* old_ptx, const Kernel* new_ptx) {
  const bool has_cause = !code_change(before, after).causes.empty();
  const Verdict whole = compare_code(before, after);
  const auto matters = [&](const Kernel* a, const Kernel* b) {
    if (a == nullptr || b == nullptr) return false;
    return has_cause ? !code_change(*a, *b).causes.empty()
                     : code_distance(compare_code(*a, *b)) >= code_distance(whole);
  };
  const bool front_end = matters(&before, new_ptx) || matters(old_ptx, &after);
  const bool ptxas = matters(&before, old_ptx) || matters(new_ptx, &after);
  if (front_end == ptxas) return front_end ? Culprit::both : Culprit::unknown;
  return front_end ? Culprit::front_end : Culprit::ptxas;
}

std::string blame(const Subject& subject) {
  if (subject.is_separable()) bad_input("separable code cannot be crossed one source at a time");
  if (subject.before().counted_alone && subject.before().ptx.contains("call"))
    bad_input("{}", reason_text(Remark::counted_without_callees, Section::code));
  const std::array<size_t, 2> sides{subject.baseline, subject.variant};
  std::vector<VariantSpec> crossings;
  for (size_t side = 0; side < 2; ++side) {
    const Path ptx =
        file_in_run(subject.run.folder, code_file(subject.group.kernels[sides[side]]->module, ".ptx"));
    if (!is_file(ptx)) bad_input("the run folder lacks its code/ files");
    crossings.push_back(with_flags(subject.run, sides[1 - side], {}));
    crossings.back().ptx_filter = {"cat", ptx.string()};
  }
  const Experiment experiment(subject, crossings);
  // The recorded kernels may not have been disassembled, so like is compared with like.
  std::array<std::optional<Kernel>, 2> crossed;
  for (size_t side = 0; side < 2; ++side) {
    if (experiment.kernel(side) != nullptr) crossed[side] = *experiment.kernel(side);
    for (const Kernel* known : {&subject.before(), &subject.after()}) {
      if (crossed[side] && crossed[side]->bytes_hash == known->bytes_hash) {
        std::tie(crossed[side]->sass, crossed[side]->sass_hash) = std::tie(known->sass, known->sass_hash);
      }
    }
  }
  static const std::map<Culprit, const char*> names{
      {Culprit::front_end, "the front end"},
      {Culprit::ptxas, "ptxas"},
      {Culprit::both, "both the front end and ptxas"},
      {Culprit::unknown, "neither alone, as far as crossing shows"}};
  const Culprit culprit = culprit_of(subject.before(), subject.after(), crossed[0] ? &*crossed[0] : nullptr,
                                     crossed[1] ? &*crossed[1] : nullptr);
  std::string text = formatted("Blame: {}\n", names.at(culprit));
  for (size_t side = 0; side < 2; ++side) {
    std::string outcome =
        crossed[side] ? "against the baseline, " + change_text(code_change(subject.before(), *crossed[side]))
                      : experiment.error(side);
    for (size_t other : {1 - side, side}) {
      if (crossed[side] && crossed[side]->bytes_hash == subject.group.kernels[sides[other]]->bytes_hash) {
        outcome = formatted("{}'s machine code", subject.name(sides[other]));
      }
    }
    text += formatted("  {}'s PTX through {}'s ptxas: {}\n", subject.name(sides[side]),
                      subject.name(sides[1 - side]), outcome);
  }
  return text;
}

}  // namespace cubench
