#include <cstdio>
#include <iostream>

#include "analyze/causes.hpp"
#include "analyze/diffs.hpp"
#include "analyze/rounds.hpp"
#include "analyze/tabulate.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "config/targets.hpp"
#include "explain/blame.hpp"
#include "explain/bundle.hpp"
#include "explain/lab.hpp"
#include "explain/profile.hpp"
#include "explain/quicker.hpp"
#include "explain/remedies.hpp"
#include "explain/slow_sources.hpp"
#include "report/breakdown.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"
#include "report/numbers.hpp"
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
    annotated.emplace(subject, std::vector{with_flags(subject.run, subject.baseline, {"-lineinfo"}),
                                           with_flags(subject.run, subject.variant, {"-lineinfo"})});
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
                            ? "it takes a disassembler, which `cubench toolchains install nvdisasm-13` adds"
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

// The baseline first.
std::vector<size_t> chosen_variants(Plan plan, const std::string& only) {
  std::vector<size_t> variants{baseline_index(plan)};
  plan.settings.baseline = only;
  for (size_t variant = 0; variant < plan.variants.size(); ++variant) {
    if (variant != variants[0] && (only.empty() || variant == baseline_index(plan)))
      variants.push_back(variant);
  }
  return variants;
}

std::string memory_note(const Focus& source, size_t variant) {
  const Compile* compile = compile_of(source, variant);
  Strings parts;
  for (const auto& [phase, peak] :
       compile != nullptr ? compile->samples[0].phase_memory : std::map<std::string, double>{})
    parts.push_back(replace_all(phase, "_", " ") + " " + quantity(peak, "B"));
  return parts.empty()
             ? ""
             : formatted("{}: peak memory of {}.", source.run.plan.variants[variant].name, join(parts, ", "));
}

Exit explain_compile_time(const Run& run, const std::vector<Focus>& sources, const Given& given) {
  constexpr size_t kMostListed = 8;
  if (given.no_build || !given.bundle.empty())
    bad_input("--no-build and --bundle are for a kernel; a source's time is explained by compiling it again");
  if (given.try_remedies && sources.size() > 1)
    bad_input("--try takes one source, such as {}; {} match", sources[0].source, sources.size());
  const std::vector<size_t> variants = chosen_variants(run.plan, given.variant);
  const std::vector<Breakdown> breakdowns = break_down_sources(sources, variants);
  Document document;
  document.headlines = breakdown_headlines(breakdowns);
  document.grids = breakdown_grids(breakdowns, given.all ? SIZE_MAX : kMostListed, false);
  for (const size_t variant : sources.size() == 1 ? variants : std::vector<size_t>{})
    document.notes.push_back(memory_note(sources[0], variant));
  std::erase(document.notes, "");
  document.methods = breakdown_notes(breakdowns);
  document.methods.emplace_back(
      "These are the run's CPU times, divided as the traces of one more compile are.");
  write_terminal(std::cout, document, style_of({}));
  std::cout << unless_unable("chart on the page", [&] {
    save_breakdowns(run.folder, breakdowns);
    return std::string();
  });
  for (const size_t variant : given.try_remedies ? variants : std::vector<size_t>{}) {
    const bool is_chosen = given.variant.empty() || variant == variants.back();
    if (!is_chosen || compile_of(sources[0], variant) == nullptr) continue;
    std::cout << '\n' << std::flush;
    for (const std::string& line : split(try_quicker_flags(sources[0], variant), '\n'))
      std::cout << printable(line) << '\n';
  }
  finish_output();
  return Exit::fine;
}

Exit explain(const Given& given) {
  constexpr size_t kMostSubjects = 40;
  Run run = load_run(given.folder);
  if (!given.baseline.empty()) run.plan.settings.baseline = given.baseline;
  if (given.item.empty() || is_source(given.item)) {
    const std::vector<Focus> sources = find_sources(run, given.item.empty() ? "*" : given.item);
    if (!sources.empty()) return explain_compile_time(run, sources, given);
    if (given.item.empty() || !contains(given.item, " in "))
      bad_input("the run compiled no CUDA source{}; `cubench report {} --section compile` lists its sources",
                given.item.empty() ? "" : " that matches " + given.item, quote_words({given.folder}));
  }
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
  Options options = parent.command(
      "explain", "Show why a case or a kernel changed, or why a source compiles slowly",
      {"cubench explain out grade_value", "cubench explain out 'assign/*' --try",
       "cubench explain out grade_value --bundle bug-report", "cubench explain out slow.cu --try"});
  options.text("DIR", "", given->folder, "The run folder");
  options.text("ITEM", "", given->item,
               "A case, a kernel or a source; * and ? are wildcards (default: every source)");
  options.require("DIR");

  options.text("--baseline", "LABEL", given->baseline, "The variant to compare with (default: the run's)");
  options.text("--variant", "LABEL", given->variant, "Only this variant (default: all the others)");
  options.flag("--try", given->try_remedies,
               "Build known flags, and report those that remove the difference or save compile time");
  options.text("--bundle", "DIR", given->bundle, "Write a folder for a compiler bug report");
  options.flag("--no-build", given->no_build,
               "Leave out blame and source lines, which compile the source again");
  options.flag("--all", given->all, "Print long diffs whole");
  options.action([given] { return explain(*given); });
}

}  // namespace cubench
