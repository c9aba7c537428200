#include "compare/inputs.hpp"

#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/resources.hpp"
#include "compare/stored_report.hpp"
#include "store/run_folder.hpp"

namespace cubench {
namespace {

struct Argument {
  std::string label;
  std::string path;
  std::string variant{};
};

bool is_there(const std::string& path) {
  return is_file(path) || is_folder(path);
}

// A path that exists is taken as it is, whatever signs it holds.
std::optional<Argument> as_place(const std::string& text) {
  if (is_there(text)) return Argument{"", text};
  for (size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    if (is_there(text.substr(0, colon))) return Argument{"", text.substr(0, colon), text.substr(colon + 1)};
  }
  return std::nullopt;
}

Argument parse_argument(const std::string& text) {
  if (const std::optional<Argument> place = as_place(text)) return *place;
  const size_t sign = text.find('=');
  if (sign == std::string::npos) return {"", text};
  Argument argument = as_place(text.substr(sign + 1)).value_or(Argument{"", text.substr(sign + 1)});
  argument.label = text.substr(0, sign);
  return argument;
}

// The shortest of name, path and numbered path that tells each apart.
Strings labels_of(const std::vector<Argument>& arguments) {
  Strings names;
  Strings paths;
  for (const auto& [label, path, variant] : arguments) {
    const std::string suffix = variant.empty() ? "" : ":" + variant;
    const Path unpacked = path.ends_with(".gz") ? Path(path).stem() : Path(path);
    const Path name = is_folder(path) ? real_path(path).filename() : unpacked.stem();
    names.push_back(label.empty() ? name.string() + suffix : label);
    paths.push_back(label.empty() ? path + suffix : label);
  }
  Strings labels;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool path_helps = std::ranges::count(names, names[i]) > std::ranges::count(paths, paths[i]);
    const std::string& wanted = path_helps ? paths[i] : names[i];
    std::string label = wanted;
    for (int number = 2; has(labels, label); ++number) label = formatted("{} #{}", wanted, number);
    labels.push_back(label);
  }
  return labels;
}

void read_input(const Argument& argument, Input& input) {
  if (is_folder(argument.path)) {
    if (input.run.emplace(load_run(argument.path)).builds.empty())
      bad_input("the build of {} was cut short; the command that began it continues it", argument.path);
  } else {
    const std::string text = read_unpacked(argument.path);
    input.report = parse_report(text, argument.path);
    if (!input.report) input.results = parse_results(text, argument.path);
  }
  if (!input.is_cubenchs()) {
    if (argument.variant.empty()) return;
    bad_input("{} has no variants, so leave out :{}", argument.path, argument.variant);
  }
  Strings names;
  for (const Variant& variant : input.run ? input.run->plan.variants : input.report->variants) {
    if (argument.variant.empty() || variant.name == argument.variant) input.variants.push_back(names.size());
    names.push_back(variant.name);
  }
  if (input.variants.empty()) {
    bad_input("{} has no variant \"{}\" (there are: {})", argument.path, argument.variant, join(names, ", "));
  }
}

// Null unless the input is a run of one project that is named after its folder.
const Benchmark* lone_project(const Input& input) {
  if (!input.run) return nullptr;
  const std::vector<Benchmark>& benchmarks = input.run->plan.benchmarks;
  const bool is_lone = std::ranges::count(benchmarks, "", &Benchmark::part_of) == 1;
  return is_lone && benchmarks[0].is_project() && benchmarks[0].name == Path(benchmarks[0].folder).filename()
             ? benchmarks.data()
             : nullptr;
}

bool share_a_source(const Run& one, const Run& other) {
  return std::ranges::any_of(one.builds[0].compiles, [&](const Compile& compile) {
    return compile.source != kLinkItem &&
           std::ranges::count(other.builds[0].compiles, compile.source, &Compile::source) > 0;
  });
}

// Two checkouts of one project are often in folders of different names. They take the first one's.
void name_checkouts_alike(std::vector<Input>& inputs) {
  const Benchmark* first = inputs.empty() ? nullptr : lone_project(inputs[0]);
  for (Input& input : inputs) {
    const Benchmark* project = first != nullptr ? lone_project(input) : nullptr;
    if (project == nullptr || project->name == first->name || !share_a_source(*inputs[0].run, *input.run))
      continue;
    input.results.notes.push_back(
        formatted("its project {} is taken as a checkout of {}", project->name, first->name));
    const auto rename = [&, size = project->name.size()](std::string& name) {
      name.replace(0, size, first->name);
    };
    for (Benchmark& benchmark : input.run->plan.benchmarks) rename(benchmark.name);
    for (Build& build : input.run->builds) rename(build.benchmark);
    for (Trial& trial : input.run->trials) rename(trial.benchmark);
  }
}

}  // namespace

std::vector<Input> read_inputs(const Strings& arguments) {
  constexpr unsigned kMostReaders = 4;  // each holds its file three times over
  std::vector<Argument> parsed;
  for (const std::string& argument : arguments) parsed.push_back(parse_argument(argument));
  const Strings labels = labels_of(parsed);
  std::vector<Input> inputs(arguments.size());
  parallel_for(inputs.size(), std::min(usable_cores(), kMostReaders), [&](size_t i) {
    inputs[i].label = labels[i];
    inputs[i].path = parsed[i].path;
    read_input(parsed[i], inputs[i]);
  });
  name_checkouts_alike(inputs);
  return inputs;
}

}  // namespace cubench
