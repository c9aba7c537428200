#include <cstdio>

#include "analyze/gates.hpp"
#include "cli/commands.hpp"
#include "config/targets.hpp"
#include "project/build_system.hpp"
#include "report/escape.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Given {
  Strings targets;
  Strings filters;
  bool full = false;
};

// `cases` are as in listed_cases.
void print_benchmark(const Benchmark& benchmark, const Strings& cases, const Given& given) {
  const auto selected = [&](const std::string& item) {
    return Filters(given.filters).passes(benchmark.name, item);
  };
  Strings lines;
  size_t hidden = 0;
  for (const std::string& line : cases) {
    const Strings fields = split_fields(line, '\t');
    if (!selected(fields[0])) continue;
    if (fields.size() == 1 || given.full) lines.push_back(fields[0]);
    hidden += fields.size() > 1 && !given.full ? 1 : 0;
  }
  if (hidden > 0) lines.push_back(formatted("({} more with --full)", hidden));
  if (lines.empty() && !selected("")) return;
  const std::string what =
      !benchmark.description.empty() ? benchmark.description
      : benchmark.is_project()
          ? build_tool(benchmark) + " in " + benchmark.project_folder()
          : std::string(trim(benchmark.compile_commands + " " + join(benchmark.sources, " ")));
  std::puts(printable(formatted("{}{}: {}", benchmark.name,
                                benchmark.in_default_suite ? "" : " (only by name)", what))
                .c_str());
  for (const std::string& line : lines) std::printf("  %s\n", printable(line).c_str());
}

Exit list(const Given& given) {
  if (given.targets.size() == 1 && holds_run(given.targets[0])) {
    const Run run = load_run(given.targets[0]);
    for (size_t b = 0; b < run.builds.size() / run.plan.variants.size(); ++b) {
      Strings cases;
      for (size_t v = 0; v < run.plan.variants.size(); ++v) {
        for (const std::string& name : run.build(b, v).cases) append_new(cases, name);
        for (const std::string& name : run.build(b, v).full_cases) append_new(cases, name + "\tfull");
      }
      print_benchmark(run.plan.benchmarks[b], cases, given);
    }
    return Exit::fine;
  }
  const bool all_built_in = given.targets.empty() && !is_file("cubench.toml");
  std::vector<Benchmark> benchmarks =
      all_built_in ? built_in_benchmarks() : resolve_targets(given.targets).benchmarks;
  for (const bool by_default : {true, false}) {
    for (const Benchmark& benchmark : benchmarks) {
      if (benchmark.in_default_suite == by_default)
        print_benchmark(benchmark, listed_cases(benchmark), given);
    }
  }
  return Exit::fine;
}

}  // namespace

void add_list_command(Options parent) {
  const auto given = std::make_shared<Given>();
  Options options = parent.command("list", "List benchmarks and their cases",
                                   {"cubench list", "cubench list scan --full", "cubench list out"});
  options.texts("TARGET", "", given->targets, "As for `run`, or a run folder");
  options.texts("--filter", "GLOB", given->filters, "Only the cases that match");
  options.flag("--full", given->full, "Every case, not only the default ones");
  options.action([given] { return list(*given); });
}

}  // namespace cubench
