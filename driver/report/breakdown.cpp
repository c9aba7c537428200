#include "report/breakdown.hpp"

#include <cmath>

#include "base/format.hpp"
#include "report/numbers.hpp"
#include "stats/describe.hpp"

namespace cubench {
namespace {

constexpr size_t kKindsOfWork = names_of(Work{}).size();

// One header, template or kernel under one variant.
struct Sum {
  std::array<double, kKindsOfWork> seconds{};
  int instances = 0;
  size_t sources = 0;

  [[nodiscard]] double of(const std::vector<Work>& works) const {
    double sum = 0;
    for (const Work work : works) sum += seconds[static_cast<size_t>(work)];
    return sum;
  }
};

// By name and variant; "" is all the work.
struct Sums {
  Strings variants;
  std::map<std::string, std::vector<Sum>> by_name;
};

Sums sums_of(const std::vector<Breakdown>& breakdowns) {
  Sums sums;
  for (const Breakdown& breakdown : breakdowns) append_new(sums.variants, breakdown.variant);
  for (const Breakdown& breakdown : breakdowns) {
    const auto variant = std::ranges::find(sums.variants, breakdown.variant) - sums.variants.begin();
    std::map<std::string, int> instances;
    for (const Cost& cost : breakdown.costs) {
      sums.by_name.try_emplace(cost.name, sums.variants.size())
          .first->second[variant]
          .seconds[static_cast<size_t>(cost.work)] += cost.time.count();
      // Where a kernel's template is instantiated twice, there is still one kernel.
      if (cost.work == Work::ptxas || !instances.contains(cost.name)) instances[cost.name] = cost.instances;
    }
    for (const auto& [name, count] : instances) {
      sums.by_name[name][variant].instances += count;
      ++sums.by_name[name][variant].sources;
    }
  }
  return sums;
}

std::string title_of(Work work) {
  return work == Work::source      ? "the source itself"
         : work == Work::host_code ? "host code"
                                   : std::string(name_of(work));
}

std::string seconds_text(double seconds) {
  return quantity(seconds, "s", 0.1);
}

Cell time_cell(double seconds) {
  return seconds > 0 ? Cell{seconds_text(seconds), seconds} : Cell{};
}

struct ListSpec {
  const char* id;
  const char* title;
  const char* subject;
  std::vector<Work> works;
};

class GridMaker {
 public:
  GridMaker(const Sums& sums, bool nested) : sums_(sums), nested_(nested) {}

  [[nodiscard]] Grid work_grid() const {
    std::vector<Work> all;
    for (const std::string_view name : names_of(Work{})) all.push_back(*from_name<Work>(name));
    Grid grid = empty_grid({"work", "Compile time by kind of work", "work", all});
    if (nested_) {
      add_block("traced sources", sums_.by_name.at(""), all, grid);
      return grid;
    }
    for (const Work work : all) add_block(title_of(work), sums_.by_name.at(""), {work}, grid);
    add_block("all", sums_.by_name.at(""), all, grid);
    return grid;
  }

  [[nodiscard]] Grid list_grid(const ListSpec& spec, size_t most) const {
    std::multimap<double, std::string, std::greater<>> ranked;
    for (const auto& [name, sums] : sums_.by_name) {
      Sample times;
      for (const Sum& sum : sums) times.push_back(sum.of(spec.works));
      const auto [least, greatest] = std::ranges::minmax(times);
      // What all pay alike still comes before what is small.
      constexpr double kWeightOfSize = 0.25;
      if (!name.empty() && greatest > 0) ranked.emplace(greatest - least + (kWeightOfSize * greatest), name);
    }
    Grid grid = empty_grid(spec);
    for (const auto& [rank, name] : ranked) {
      if (grid.blocks.size() == most) break;
      const std::vector<Sum>& sums = sums_.by_name.at(name);
      const Sum& fullest = *std::ranges::max_element(sums, {}, &Sum::instances);
      const bool is_header = spec.works[0] == Work::headers;
      const std::string count =
          is_header ? formatted(" in {} sources", fullest.sources) : formatted(" ×{}", fullest.instances);
      add_block(name + (fullest.instances > 1 ? count : ""), sums, spec.works, grid);
    }
    if (ranked.size() > most) grid.remarks.push_back(formatted("and {} more", ranked.size() - most));
    return grid;
  }

 private:
  [[nodiscard]] Grid empty_grid(const ListSpec& spec) const {
    Grid grid{spec.id, spec.title, spec.subject, {}, {}, {}};
    for (const Work work : nested_ ? spec.works : std::vector<Work>{})
      grid.columns.push_back({title_of(work), "work." + std::string(name_of(work))});
    for (const std::string& variant : nested_ ? Strings{} : sums_.variants) grid.columns.push_back({variant});
    if (!nested_ && sums_.variants.size() == 2) grid.columns.push_back({"change"});
    return grid;
  }

  void add_block(const std::string& label, const std::vector<Sum>& sums, const std::vector<Work>& works,
                 Grid& grid) const {
    Block block{nested_ ? label : "", {}, true};
    if (!nested_) block.lines.push_back({label, {}});
    for (size_t variant = 0; variant < sums.size(); ++variant) {
      if (nested_) block.lines.push_back({sums_.variants[variant], {}});
      for (const Work work : nested_ ? works : std::vector<Work>{})
        block.lines.back().cells.push_back(time_cell(sums[variant].of({work})));
      if (!nested_) block.lines[0].cells.push_back(time_cell(sums[variant].of(works)));
    }
    if (!nested_ && sums.size() == 2) {
      const double change = sums[1].of(works) - sums[0].of(works);
      block.lines[0].cells.push_back(
          {change == 0 ? "" : (change < 0 ? "-" : "+") + seconds_text(std::abs(change)), change});
    }
    grid.blocks.push_back(std::move(block));
  }

  const Sums& sums_;
  bool nested_;
};

double total_of(const Breakdown& breakdown) {
  double total = 0;
  for (const Cost& cost : breakdown.costs) total += cost.name.empty() ? cost.time.count() : 0;
  return total;
}

// A template that is no kernel is left out: its time is mostly that of the templates that it uses, or that
// use it.
std::string largest_saving(const Sums& sums, size_t variant) {
  double most = 0;
  std::string what;
  for (const auto& [name, by_variant] : sums.by_name) {
    const Sum& sum = by_variant[variant];
    const bool is_kernel = sum.of({Work::optimiser, Work::ptxas}) > 0;
    const double saved =
        is_kernel ? sum.of({Work::templates, Work::optimiser, Work::ptxas}) : sum.of({Work::headers});
    if (name.empty() || saved <= most) continue;
    most = saved;
    what = !is_kernel ? "the header " + name
                      : "the kernel " + name +
                            (sum.instances > 1 ? formatted(" ({} instances)", sum.instances) : "");
  }
  return what.empty() ? "" : formatted("; without {} it would take about {} less", what, seconds_text(most));
}

}  // namespace

std::vector<Grid> breakdown_grids(const std::vector<Breakdown>& breakdowns, size_t most, bool nested) {
  const Sums sums = sums_of(breakdowns);
  if (!sums.by_name.contains("")) return {};
  const GridMaker maker(sums, nested);
  std::vector<ListSpec> lists{{"headers", "Headers: what removing each saves", "header", {Work::headers}},
                              {"templates", "Templates, with those they use", "template", {Work::templates}},
                              {"optimiser", "Kernels in the optimiser", "kernel", {Work::optimiser}},
                              {"ptxas", "Kernels in ptxas", "kernel", {Work::ptxas}}};
  std::vector<Grid> grids{maker.work_grid()};
  for (const ListSpec& list : lists) {
    if (Grid grid = maker.list_grid(list, most); !grid.blocks.empty()) grids.push_back(std::move(grid));
  }
  return grids;
}

Strings breakdown_headlines(const std::vector<Breakdown>& breakdowns) {
  const Sums sums = sums_of(breakdowns);
  Strings lines;
  for (size_t variant = 0; variant < sums.variants.size(); ++variant) {
    std::multimap<double, std::string> sources;
    double total = 0;
    for (const Breakdown& breakdown : breakdowns) {
      if (breakdown.variant == sums.variants[variant])
        total += sources.emplace(total_of(breakdown), breakdown.source)->first;
    }
    const auto& [longest, name] = *sources.rbegin();
    const std::string subject =
        sources.size() == 1
            ? formatted("{} takes {}", name, quantity(total, "s", 0.01))
            : formatted("{} take {}, the longest {} with {}", counted(sources.size(), "source"),
                        quantity(total, "s", 0.01), name, quantity(longest, "s", 0.01));
    lines.push_back(formatted("{}: {}{}", sums.variants[variant], subject, largest_saving(sums, variant)));
  }
  return lines;
}

Strings breakdown_notes(const std::vector<Breakdown>& breakdowns) {
  Strings notes;
  for (const Breakdown& breakdown : breakdowns) {
    for (const std::string& missing : breakdown.missing)
      append_new(notes, breakdown.variant + ": " + missing + ".");
  }
  return notes;
}

}  // namespace cubench
