#include <set>

#include "base/format.hpp"
#include "report/folding.hpp"
#include "report/numbers.hpp"

namespace cubench {
namespace {

struct GridSpec {
  Section section;
  const char* id;
  const char* title;
  const char* subject;
  bool of_phases = false;

  [[nodiscard]] bool shows(Metric metric) const {
    return metric->section == section && metric->phase().empty() != of_phases;
  }
};

constexpr auto kGrids =
    std::to_array<GridSpec>({{Section::runtime, "runtime", "Run time", "case"},
                             {Section::code, "code", "Machine code", "kernel"},
                             {Section::compile, "compile", "Compile time", "source"},
                             {Section::compile, "phases", "Compile time by phase", "source", true}});

constexpr std::string_view kCachedMark = "*";

// What one column of figures shows.
struct Figures {
  Metric metric;
  bool is_any_rate = false;  // whichever rate suits each case

  [[nodiscard]] Column column() const {
    if (is_any_rate) return {"rate", "rate"};
    return {std::string(metric->title), std::string(metric->name),
            metric->quantity != Quantity::verdict_only};
  }
};

// The rate that the case's share of a ceiling refers to; with no such share, the most telling one.
Cell rate_cell(const Item& item, const std::string& variant) {
  if (const Row* bus = item.find("bus_bandwidth", variant)) return {value_text(*bus) + " bus", bus->value};
  const Row* share = item.find("ceiling_share", variant);
  const Row* flops = item.find("flops", variant);
  const Row* row = item.find("bandwidth", variant);
  const Ceiling* ceiling = share != nullptr ? share->reason<Ceiling>() : nullptr;
  if (row == nullptr || (flops != nullptr && (ceiling == nullptr || ceiling->of_flops))) row = flops;
  return row != nullptr ? Cell{value_text(*row), row->value} : Cell{};
}

Cell value_cell(const Item& item, const Figures& figures, const std::string& variant) {
  if (figures.is_any_rate) return rate_cell(item, variant);
  const Row* row = item.find(figures.metric, variant);
  if (row != nullptr && row->metric == "output" && row->verdict != Verdict::baseline)
    return verdict_cell(row);
  if (row == nullptr || !row->value) return {};
  Cell cell{value_text(*row), row->value};
  if (figures.metric == "cpu_time" && row->spread) cell.text += " " + spread_text(*row->spread);
  return cell;
}

// A kernel's parameters can take three lines and seldom tell it from another.
std::string without_long_parameters(const std::string& name) {
  constexpr size_t kOneLine = 78;
  return name.size() <= kOneLine ? name : with_parameters(name, "(...)");
}

class GridMaker {
 public:
  GridMaker(const GridSpec& spec, const Table& table, const Layout& layout)
      : spec_(spec), table_(table), layout_(layout), grid_{spec.id, spec.title, spec.subject, {}, {}, {}} {}

  // `follows`: another grid already gives these items' verdicts and folded counts.
  Grid make(std::vector<Item> items, bool follows) && {
    follows_ = follows;
    one_benchmark_ = std::ranges::all_of(
        table_.rows, [&](const Row& row) { return row.benchmark == table_.rows[0].benchmark; });
    // A link has one phase, which the compile times already show.
    if (follows && layout_.fold)
      std::erase_if(items, [](const Item& item) { return item.first().item == kLinkItem; });
    choose_metrics(items);
    if (metrics_.empty()) return {};
    folded_ = fold_items(items, table_, layout_, spec_.subject);
    const bool across = metrics_.size() == 1 && table_.variants.size() <= layout_.most_across;
    if (across) {
      add_across(items);
    } else {
      add_down(items);
    }
    drop_empty_columns(grid_);
    if (follows) return std::move(grid_);
    add_shared_notes();
    append(grid_.remarks, folded_.remarks);
    return std::move(grid_);
  }

 private:
  void choose_metrics(const std::vector<Item>& items) {
    std::set<Metric> present;
    for (const Item& item : items) {
      for (const Row& row : item.rows) present.insert(row.metric);
    }
    // Where only failures bring the section's own metric in, the chosen metric still leads.
    const Metric own = Metric::leading(spec_.section);
    const auto has_own = [&](const Item& item) {
      return std::ranges::any_of(item.rows,
                                 [&](const Row& row) { return row.metric == own && !is_absent(row); });
    };
    if (present.size() > 1 && std::ranges::none_of(items, has_own)) present.erase(own);
    const bool merge = layout_.one_rate && present.contains("time");
    for (const Metric metric : present) {
      if (!spec_.shows(metric)) continue;
      const bool is_merged = merge && metric->is_rate();
      if (!is_merged || !metrics_.back().is_any_rate) metrics_.push_back({metric, is_merged});
    }
  }

  // The row of the first column, which the change and the verdict stand beside; or the reason for no row.
  [[nodiscard]] const Row* lead(const Item& item, const std::string& variant) const {
    if (follows_) return nullptr;
    if (const Row* row = item.find(metrics_[0].metric, variant)) return row;
    const Row* other = item.lead(variant);
    return other != nullptr && is_absent(*other) ? other : nullptr;
  }

  // Notes that only repeat the verdict are dropped, and those that most compiles share go under the grid.
  std::string note_of(const Row* row) {
    if (row == nullptr || (row->verdict == Verdict::undecided && !layout_.advises)) return "";
    if (is_absent(*row) || row->section() != Section::compile) return brief_note_text(*row);
    if (row->verdict != Verdict::undecided || row->reasons.empty()) return "";
    if (const auto* more = row->reason<MoreRounds>()) {
      most_rounds_ = std::max(most_rounds_, more->total);
    } else if (row->reason<UnevenRounds>() != nullptr) {
      return reason_text(row->reasons.back(), Section::compile);
    } else {
      append_new(advice_, reason_text(row->reasons.back(), Section::compile));
    }
    return "";
  }

  Cell first_cell(const Item& item, const std::string& variant) {
    if (metrics_[0].metric->quantity == Quantity::verdict_only) return {};  // the verdict has its own column
    Cell cell = value_cell(item, metrics_[0], variant);
    const Row* row = lead(item, variant);
    if (row != nullptr && row->has(Remark::cached) && row->value) {
      cell.text += kCachedMark;
      cached_ = true;
    }
    return cell;
  }

  std::string label(const Item& item) {
    std::string text = one_benchmark_ ? item.first().item : label_of(item.first());
    if (layout_.fold && item.first().section() == Section::code) text = without_long_parameters(text);
    text = shortened(text, layout_.longest_label);
    if (const int uses = ++labels_[text]; uses > 1) text += formatted(" #{}", uses);  // alike once shortened
    if (text.empty()) text = "(no name)";
    if (item.first().secondary) text += " for context";
    const auto others = folded_.instances.find(&item.first());
    return others != folded_.instances.end() ? text + ", " + others->second : text;
  }

  void add_down(const std::vector<Item>& items) {
    grid_.columns = {metrics_[0].column(), {"change"}, {"verdict", "", false}};

    for (size_t i = 1; i < metrics_.size(); ++i) grid_.columns.push_back(metrics_[i].column());
    for (const Item& item : items) {
      const bool is_changed = rank_of(item, table_.baseline).interest >= Interest::changed ||
                              std::ranges::count(item.rows, Verdict::different, &Row::verdict) > 0;
      Block block{label(item), {}, is_changed, &item.first()};
      for (const Variant& variant : table_.variants) {
        const Row* row = lead(item, variant.name);
        Line line{variant.name,
                  {first_cell(item, variant.name), change_cell(row), verdict_cell(row)},
                  note_of(row),
                  row};
        for (size_t i = 1; i < metrics_.size(); ++i)
          line.cells.push_back(value_cell(item, metrics_[i], variant.name));
        if (std::ranges::any_of(line.cells, [](const Cell& cell) { return !cell.text.empty(); })) {
          block.lines.push_back(std::move(line));
        }
      }
      if (block.lines.empty()) continue;
      if (table_.variants.size() == 1) {
        block.lines[0].head = std::exchange(block.label, "");
        if (block.lines[0].cells[2].verdict == Verdict::baseline) block.lines[0].cells[2] = {};
      }
      grid_.blocks.push_back(std::move(block));
    }
  }

  void add_across(const std::vector<Item>& items) {
    if (metrics_[0].metric != Metric::leading(spec_.section))
      grid_.title += ": " + metrics_[0].column().metric;
    for (const Variant& variant : table_.variants) {
      grid_.columns.insert(grid_.columns.end(), {{variant.name}, {"change"}, {"verdict", "", false}});
    }
    for (const Item& item : items) {
      Line line{label(item), {}};
      Strings notes;
      for (const Variant& variant : table_.variants) {
        const Row* row = lead(item, variant.name);
        Cell value = first_cell(item, variant.name);
        Cell verdict = verdict_cell(row);
        if (value.text.empty()) std::swap(value, verdict);
        if (verdict.verdict == Verdict::baseline) verdict = {};
        line.cells.insert(line.cells.end(), {value, change_cell(row), verdict});
        if (const std::string note = note_of(row); !note.empty()) notes.push_back(variant.name + ": " + note);
      }
      line.note = join(notes, "; ");
      if (std::ranges::any_of(line.cells, [](const Cell& cell) { return !cell.text.empty(); })) {
        grid_.blocks.push_back({"", {std::move(line)}});
      }
    }
  }

  void add_shared_notes() {
    if (cached_)
      grid_.remarks.push_back(formatted("{} From the cache{}.", kCachedMark,
                                        layout_.advises ? "; --no-cache times it again" : ""));
    if (most_rounds_ > 0)
      grid_.remarks.push_back(
          formatted("Where undecided, --compile-rounds {} should decide it.", most_rounds_));
    if (!advice_.empty()) grid_.remarks.push_back(formatted("Some are undecided: {}.", join(advice_, "; ")));
  }

  const GridSpec& spec_;
  const Table& table_;
  const Layout& layout_;
  Grid grid_;
  std::vector<Figures> metrics_;
  bool follows_ = false;
  bool one_benchmark_ = false;
  bool cached_ = false;
  size_t most_rounds_ = 0;
  Strings advice_;
  Folded folded_;
  std::map<std::string, int> labels_;
};

}  // namespace

void drop_empty_columns(Grid& grid) {
  for (size_t i = grid.columns.size(); i-- > 0;) {
    const auto fills = [&](const Block& block) {
      return std::ranges::any_of(block.lines, [&](const Line& line) { return !line.cells[i].text.empty(); });
    };
    if (std::ranges::any_of(grid.blocks, fills)) continue;
    grid.columns.erase(grid.columns.begin() + i);
    for (Block& block : grid.blocks) {
      for (Line& line : block.lines) line.cells.erase(line.cells.begin() + i);
    }
  }
}

std::string metric_titled(const std::string& title) {
  const auto metric = std::ranges::find(kMetrics, title, &MetricInfo::title);
  return metric != kMetrics.end() ? std::string(metric->name) : title;
}

Cell change_cell(const Row* row) {
  if (row == nullptr || !row->ratio) return {};
  const bool estimate = row->metric->quantity == Quantity::duration && !row->low;
  return {(estimate ? "≈" : "") + change_text(*row->ratio, row->low, row->high), row->ratio, row->verdict};
}

Cell verdict_cell(const Row* row) {
  return row != nullptr ? Cell{std::string(name_of(row->verdict)), {}, row->verdict} : Cell{};
}

std::vector<Grid> grids_of(const Table& table, const Layout& layout) {
  const std::vector<Item> all = items_of(table.rows);
  std::vector<Grid> grids;
  std::optional<Section> shown;
  for (const GridSpec& spec : kGrids) {
    std::vector<Item> items;
    std::ranges::copy_if(all, std::back_inserter(items),
                         [&](const Item& item) { return item.first().section() == spec.section; });
    Grid grid = GridMaker(spec, table, layout).make(std::move(items), shown == spec.section);
    if (grid.blocks.empty() && grid.remarks.empty()) continue;
    grids.push_back(std::move(grid));
    shown = spec.section;
  }
  // A failed build explains the gaps in the other grids.
  const auto failed_build = [](const Row& row) {
    return row.section() == Section::compile && is_broken(row);
  };
  const auto compile = std::ranges::find(grids, "compile", &Grid::id);
  if (layout.fold && compile != grids.end() && std::ranges::any_of(table.rows, failed_build)) {
    std::rotate(grids.begin(), compile, compile + 1);
  }
  return grids;
}

}  // namespace cubench
