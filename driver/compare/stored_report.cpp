#include "compare/stored_report.hpp"

#include <numbers>
#include <set>

#include "analyze/causes.hpp"
#include "analyze/comparison.hpp"
#include "base/error.hpp"
#include "compare/file_parts.hpp"
#include "compare/loose_json.hpp"

namespace cubench {
namespace {

constexpr int kSchema = 1;

Strings texts_of(const Json& list) {
  Strings texts;
  for (const Json& each : list) texts.push_back(text_of(each));
  return texts;
}

Variant variant_of(const Json& json) {
  Variant variant;
  variant.name = text_of(member(json, "name"));
  variant.compiler = text_of(member(json, "compiler"));
  variant.version = text_of(member(json, "version"));
  variant.toolkit = text_of(member(json, "toolkit"));
  variant.ptxas_version = text_of(member(json, "ptxas_version"));
  variant.host_compiler = text_of(member(json, "host_compiler"));
  variant.flags = texts_of(member(json, "flags"));
  variant.defaults = texts_of(member(json, "default_flags"));
  return variant;
}

Machine machine_of(const Json& json) {
  Machine machine;
  machine.gpu = text_of(member(json, "gpu"));
  machine.gpus = count_of(number_of(member(json, "gpus")));
  machine.driver = text_of(member(json, "driver"));
  machine.cpu = text_of(member(json, "cpu"));
  machine.host = text_of(member(json, "host"));
  machine.date = text_of(member(json, "date"));
  if (const Json& environment = member(json, "environment"); environment.is_object()) {
    machine.environment.emplace();
    for (const auto& each : environment.items()) (*machine.environment)[each.key()] = text_of(each.value());
  }
  return machine;
}

Row row_of(const Json& json, Metric metric, const Path& file) {
  Row row{text_of(member(json, "benchmark")), text_of(member(json, "item")), text_of(member(json, "variant")),
          metric, number_of(member(json, "value"))};
  if (!row.value && !member(json, "value").is_null())
    bad_input("{}: the {} of {} is not a number such as 1.5", file.string(), metric->name,
              shortened(row.item, 100));
  const Verdict verdict = from_name<Verdict>(text_of(member(json, "verdict"))).value_or(Verdict::none);
  if (verdict == Verdict::failed || verdict == Verdict::wrong || verdict == Verdict::skipped) {
    row.verdict = verdict;
    row.reasons = {Message{text_of(member(json, "note"))}};
  }
  row.spread = number_of(member(json, "spread"));
  row.rounds = count_of(number_of(member(json, "rounds")));
  row.secondary = member(json, "secondary") == true;
  row.is_replayed = member(json, "method") == "replay";
  const Json& timing = member(json, "timing");
  row.role = from_name<Role>(text_of(member(timing, "role"))).value_or(Role::separate);
  row.launches = count_of(number_of(member(timing, "launches")));
  row.timer = text_of(member(timing, "timer"));
  row.resolution = number_of(member(timing, "resolution")).value_or(0);
  if (const Json& hashes = member(json, "fingerprint"); hashes.is_object()) {
    Kernel kernel;
    for (const auto& [name, hash] : kCodeHashes) kernel.*hash = text_of(member(hashes, name));
    kernel.shared = count_of(number_of(member(hashes, "shared")));
    kernel.block_size = count_of(number_of(member(hashes, "block_size")));
    row.fingerprint = std::make_shared<Kernel>(kernel);
  }
  return row;
}

Case case_of(const Row& time) {
  Case result{time.benchmark, time.item};
  std::tie(result.secondary, result.role, result.launches) =
      std::tie(time.secondary, time.role, time.launches);
  if (!is_time(time.value)) {
    result.status = time.verdict == Verdict::wrong    ? Status::wrong
                    : time.verdict == Verdict::failed ? Status::failed
                                                      : Status::skipped;
    if (const auto* message = time.reason<Message>()) result.message = message->text;
    if (result.message.empty()) result.absence = Remark::no_usable_time;
    return result;
  }
  // Replay's rounds are of chosen launches, and say nothing of how a program's runs differ.
  const bool has_scatter = time.spread && (!time.is_replayed || time.role == Role::separate);
  // No standard deviation is more than √2 times half the range.
  result.timing = timing_of(*time.value, has_scatter ? std::numbers::sqrt2 * *time.spread * *time.value : -1,
                            time.rounds);
  result.timing.one_process = time.is_replayed;
  result.timing.resolution = time.resolution;
  result.timing.timer = time.timer;
  return result;
}

using RowsByMetric = std::map<Metric, const Row*>;

// One source or kernel in each input.
struct ItemAcross {
  const Row* any;
  std::vector<RowsByMetric> sides;
};

std::optional<double> value_of(const RowsByMetric& rows, Metric metric) {
  return rows.contains(metric) ? rows.at(metric)->value : std::nullopt;
}

// Of the causes, only those that the figures show are known.
void judge_code(const RowsByMetric& before, const RowsByMetric& after, Row& row) {
  const auto fingerprint = [](const RowsByMetric& rows) {
    return rows.contains("code") ? rows.at("code")->fingerprint : nullptr;
  };
  if (!fingerprint(before) || !fingerprint(after)) {
    row.verdict = Verdict::skipped;
    row.reasons = {Remark::only_figures};
    return;
  }
  CodeChange change{compare_code(*fingerprint(before), *fingerprint(after))};
  for (const auto& [metric, figure] : after) {
    const std::optional<double> was = value_of(before, metric);
    if (!was || !figure->value || *was == *figure->value) continue;

    if (metric == "stack") change.causes.push_back({Cause::Kind::stack, *was, *figure->value});
    if (metric == "spill_stores") change.causes.push_back({Cause::Kind::spills, *was, *figure->value});
    if (metric == "occupancy" && is_notable_occupancy(*was, *figure->value))
      change.causes.push_back({Cause::Kind::occupancy, *was, *figure->value});
  }
  row.verdict = change.verdict;
  row.reasons = {change};
}

// The benchmarks of which it is sure to list every kernel.
std::set<std::string> whole_benchmarks(const ReportedVariant& side) {
  std::set<std::string> whole;
  if (side.table == nullptr || side.table->is_selection) return whole;
  for (const Row& row : side.table->rows) whole.insert(row.benchmark);
  for (const Row& row : side.table->rows) {
    if (row.variant == side.variant && row.section() == Section::compile && row.verdict == Verdict::failed)
      whole.erase(row.benchmark);
  }
  return whole;
}

// A row that has a value, or a kernel's verdict.
void judge_figure(const RowsByMetric& before, const RowsByMetric& after, Row& row) {
  if (row.metric == "code") {
    if (before.empty()) row.reasons = {Remark::kernel_added};
    if (!before.empty()) judge_code(before, after, row);
    return;
  }
  compare_exactly(row, value_of(before, row.metric));
  if (row.metric->tested != Tested::always || !row.ratio) return;
  row.verdict = Verdict::undecided;
  row.reasons = {Remark::not_side_by_side};
}

// `whole` is as from whole_benchmarks, for each side.
void add_item(const ItemAcross& item, const std::vector<std::set<std::string>>& whole,
              const std::string& suffix, Table& table) {
  const size_t baseline =
      std::ranges::find(table.variants, table.baseline, &Variant::name) - table.variants.begin();
  const RowsByMetric& base = item.sides[baseline];
  const Metric leading = Metric::leading(item.any->section());
  std::set<Metric> metrics{leading};
  for (const RowsByMetric& side : item.sides) {
    for (const auto& [metric, row] : side) metrics.insert(metric);
  }
  for (const Metric metric : metrics) {
    for (size_t i = 0; i < whole.size(); ++i) {
      const auto found = item.sides[i].find(metric);
      if (found == item.sides[i].end() && metric != leading) continue;
      Row& row = table.rows.emplace_back(
          Row{item.any->benchmark + suffix, item.any->item, table.variants[i].name, metric});
      const Row* read = found != item.sides[i].end() ? found->second : nullptr;
      if (item.sides[i].empty()) {
        row.verdict = Verdict::skipped;
        const bool is_gone = metric == "code" && whole[i].contains(item.any->benchmark);
        row.reasons = {is_gone ? Remark::kernel_removed : Remark::not_in_input};
        continue;
      }
      if (read != nullptr)
        std::tie(row.value, row.spread, row.rounds) = std::tie(read->value, read->spread, read->rounds);
      if (read != nullptr && read->has(Remark::stack_unbounded)) row.reasons = {Remark::stack_unbounded};
      if (read != nullptr && read->verdict == Verdict::failed) {
        std::tie(row.verdict, row.reasons) = std::tie(read->verdict, read->reasons);
      } else if (i == baseline) {
        row.verdict = Verdict::baseline;
      } else {
        judge_figure(base, item.sides[i], row);
      }
    }
  }
}

}  // namespace

std::optional<Table> parse_report(std::string_view text, const Path& file) {
  if (!contains(text, "\"schema\"") || !contains(text, "\"rows\"") || holds_benchmark_json(text))
    return std::nullopt;
  const Json json = Json::parse(strict_json(text, file.string()), nullptr, false);
  if (json.is_discarded()) bad_input("{} is a report that is damaged or cut short", file.string());
  if (!json.contains("schema") || !json.contains("rows")) return std::nullopt;
  if (json["schema"] != kSchema)
    bad_input("{} is a report of schema {}, and this cubench reads {}", file.string(),
              shortened(json["schema"].dump(), 20), kSchema);
  Table table;
  for (const Json& variant : member(json, "variants")) table.variants.push_back(variant_of(variant));
  if (table.variants.empty())
    bad_input("{} lists no variants; write it with `cubench report --format json`", file.string());
  for (const Json& machine : member(json, "machines")) table.machines.push_back(machine_of(machine));
  table.archs = texts_of(member(json, "archs"));
  table.unchecked = texts_of(member(json, "unchecked"));
  table.unmeasured = texts_of(member(json, "unmeasured"));
  table.is_selection = member(json, "is_selection") != false;
  for (const Json& row : json["rows"]) {
    const std::optional<Metric> metric = Metric::named(text_of(member(row, "metric")));
    if (metric == Metric("time") && !row.contains("timing"))
      bad_input(
          "{} is from a cubench that left out how its times were taken; write it again with `cubench report`",
          file.string());
    if (metric) table.rows.push_back(row_of(row, *metric, file));
  }
  return table;
}

Results results_of(const Table& report, size_t variant) {
  Results results{report.machines, {}, {}};
  for (const Row& row : report.rows) {
    if (row.variant != report.variants[variant].name || row.section() != Section::runtime) continue;
    if (row.metric == "time") results.cases.push_back(case_of(row));
    if (results.cases.empty() || results.cases.back().item != row.item) continue;
    if (row.metric == "bandwidth") results.cases.back().bandwidth = row.value;
    if (row.metric == "bus_bandwidth") results.cases.back().bus_bandwidth = row.value;
    if (row.metric == "flops") results.cases.back().flops = row.value;
  }
  return results;
}

void add_reported_figures(const std::vector<ReportedVariant>& sides, const std::string& suffix,
                          Table& table) {
  std::vector<ItemAcross> items;
  std::map<std::tuple<Section, std::string_view, std::string_view>, size_t> places;
  for (size_t i = 0; i < sides.size(); ++i) {
    if (sides[i].table == nullptr) continue;
    for (const Row& row : sides[i].table->rows) {
      if (row.variant != sides[i].variant || row.section() == Section::runtime ||
          row.verdict == Verdict::skipped)
        continue;
      const auto [place, is_new] = places.try_emplace({row.section(), row.benchmark, row.item}, items.size());
      if (is_new) items.push_back({&row, std::vector<RowsByMetric>(sides.size())});
      items[place->second].sides[i].emplace(row.metric, &row);
    }
  }
  std::vector<std::set<std::string>> whole;
  std::ranges::transform(sides, std::back_inserter(whole), whole_benchmarks);
  for (const ItemAcross& item : items) add_item(item, whole, suffix, table);
}

}  // namespace cubench
