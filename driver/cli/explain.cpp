#include <cstdio>

#include "analyze/causes.hpp"
#include "analyze/diffs.hpp"
#include "analyze/tabulate.hpp"
#include "cli/commands.hpp"
#include "explain/blame.hpp"
#include "explain/bundle.hpp"
#include "explain/lab.hpp"
#include "explain/profile.hpp"
#include "explain/remedies.hpp"
#include "report/escape.hpp"
#include "report/wording.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Given {
  std::string folder;
  std::string item;
  std::string baseline;
  std::string variant;
  std::string bundle;
  bool try_remedies = false;
  bool no_build = false;
  bool all = false;
};

// What needs the sources and the compilers is left out, with the reason, where they are not at hand.
template <class Step>
std::string unless_unable(const char* what, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    if (error.status() == Exit::interrupted) throw;
    return formatted("No {}: {}\n", what, error.what());
  }
}

std::string diffs(const Subject& subject, const Given& given) {
  if (subject.differs_only_in_callees())
    return "\nNo diff: its own code is the same, and a function that it calls differs.\n";
  // Source lines come from building again with -lineinfo, and only if that gives the very same code.
  std::array<Path, 2> folders{subject.run.folder, subject.run.folder};
  std::array<const Kernel*, 2> kernels{&subject.before(), &subject.after()};
  std::optional<Experiment> annotated;
  std::string text = given.no_build ? "" : unless_unable("source lines", [&] {
    annotated.emplace(subject, std::vector{with_flags(subject, subject.baseline, {"-lineinfo"}),
                                           with_flags(subject, subject.variant, {"-lineinfo"})});
    for (size_t side = 0; side < 2; ++side) {
      if (annotated->kernel(side) == nullptr ||
          annotated->kernel(side)->bytes_hash != kernels[side]->bytes_hash)
        continue;
      kernels[side] = annotated->kernel(side);
      folders[side] = annotated->folder();
    }
    return std::string();
  });
  for (const auto& [form, name] : {std::pair{CodeForm::sass, "SASS"}, {CodeForm::ptx, "PTX"}}) {
    const Listing before = CodeReader(folders[0]).listing(*kernels[0], form);
    const Listing after = CodeReader(folders[1]).listing(*kernels[1], form);
    const std::string diff = unified_diff(before, after, given.all ? SIZE_MAX : 80);
    if (before.empty() || after.empty()) {
      text += formatted("\nNo {} diff: {}\n", name,
                        form == CodeForm::sass && kernels[0]->sass.empty()
                            ? "it takes nvdisasm, which comes with `cubench toolchains install nvcc-VERSION`"
                            : "the run folder lacks its code/ files");
    } else if (diff.empty()) {
      text += formatted("\nThe {} is the same but for register numbers and scheduling.\n", name);
    } else {
      text += formatted("\n--- {1} {0}\n+++ {2} {0}\n{3}", name, subject.name(subject.baseline),
                        subject.name(subject.variant), diff);
    }
  }
  return text;
}

std::string explanation(const Subject& subject, const Table& table, const Given& given) {
  const std::string& benchmark = subject.run.plan.benchmarks[subject.benchmark].name;
  const Verdict verdict = compare_code(subject.before(), subject.after());
  std::string text =
      formatted("{}\nin {}, {}: {} against {} is {}\n", subject.group.item, benchmark, subject.group.source,
                subject.name(subject.variant), subject.name(subject.baseline), name_of(verdict));
  text += time_lines(table, benchmark, subject.cases,
                     {subject.name(subject.baseline), subject.name(subject.variant)});
  text += output_lines(table, benchmark, subject.cases, subject.name(subject.variant));
  text += formatted("Cause: {}\n", change_text(code_change(subject.before(), subject.after())));
  const bool differs = verdict != Verdict::identical;
  if (differs && !given.no_build) text += unless_unable("blame", [&] { return blame(subject); });
  if (differs && given.try_remedies) text += try_remedies(subject);
  std::vector<Fact> facts = facts_of(subject);
  text += unless_unable("profile", [&] {
    for (Fact& fact : differs ? profile(subject) : std::vector<Fact>{}) facts.push_back(std::move(fact));
    return std::string();
  });
  text += "\n" + side_by_side(subject, facts) + (differs ? diffs(subject, given) : "");
  Strings lines = split_fields(text, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

Exit explain(const Given& given) {
  constexpr size_t kMostSubjects = 40;
  Run run = load_run(given.folder);
  if (!given.baseline.empty()) run.plan.settings.baseline = given.baseline;
  const std::vector<Subject> subjects = find_subjects(run, given.item, given.variant);
  if (subjects.size() > kMostSubjects)
    bad_input("{} matches {} pairs of kernels; name fewer", given.item, subjects.size());
  const Table table = tabulate(run);
  for (const Subject& subject : subjects) {
    const std::string text = explanation(subject, table, given);
    std::printf("%s%s", &subject == subjects.data() ? "" : "\n", text.c_str());
    std::fflush(stdout);
    if (given.bundle.empty()) continue;
    const Path folder = subjects.size() == 1
                            ? Path(given.bundle)
                            : Path(given.bundle) / std::to_string(&subject - subjects.data() + 1);
    write_bundle(subject, text, folder);
    std::printf("\nThe bundle is in %s\n", folder.c_str());
  }
  return Exit::fine;
}

}  // namespace

void add_explain_command(Options parent) {
  const auto given = std::make_shared<Given>();
  Options options = parent.command("explain", "Show why one case or kernel changed",
                                   {"cubench explain out grade_value", "cubench explain out 'assign/*' --try",
                                    "cubench explain out grade_value --bundle bug-report"});
  options.text("DIR", "", given->folder, "The run folder");
  options.text("ITEM", "", given->item, "A case or a kernel; * and ? are wildcards");
  options.require("DIR");
  options.require("ITEM");
  options.text("--baseline", "LABEL", given->baseline, "The variant to compare with (default: the run's)");
  options.text("--variant", "LABEL", given->variant, "Only this variant (default: all the others)");
  options.flag("--try", given->try_remedies,
               "Build known flags, and report those that remove the difference");
  options.text("--bundle", "DIR", given->bundle, "Write a folder for a compiler bug report");
  options.flag("--no-build", given->no_build,
               "Leave out blame and source lines, which compile the source again");
  options.flag("--all", given->all, "Print long diffs whole");
  options.action([given] { return explain(*given); });
}

}  // namespace cubench
