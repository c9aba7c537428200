#include <nlohmann/json.hpp>
#include <ostream>

#include "analyze/causes.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

Json or_null(std::optional<double> value) {
  return value ? Json(*value) : Json();
}

Json or_null(std::string_view text) {
  return text.empty() ? Json() : Json(text);
}

std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json encode(const Machine& machine) {
  return {{"gpu", or_null(machine.gpu)},
          {"arch", or_null(machine.arch)},
          {"gpus", machine.gpus},
          {"driver", or_null(machine.driver)},
          {"driver_cuda", or_null(machine.driver_cuda)},
          {"cpu", or_null(machine.cpu)},
          {"host", or_null(machine.host)},
          {"date", or_null(machine.date)},
          {"topology", machine.topology},
          {"environment", machine.environment ? Json(*machine.environment) : Json()},
          {"ceilings", machine.ceilings}};
}

Json encode(const Shard& shard, const Table& table) {
  Machine place;
  for (const Machine& machine : table.machines) {
    if (machine.id == shard.machine) place = machine;
  }
  return {{"name", or_null(shard.name)},
          {"host", or_null(place.host)},
          {"gpu", or_null(place.gpu)},
          {"gpu_uuid", or_null(place.gpu_uuid)},
          {"benchmarks", shard.benchmarks}};
}

// A project's own flags may have taken the place of every default.
Strings defaults_in_use(const Variant& variant, const Table& table) {
  Strings defaults = variant.defaults;
  std::erase_if(defaults, [&](const std::string& flag) {
    const auto uses_it = [&](const SourceFlags& source) {
      return source.variant == variant.name && has(source.flags, flag);
    };
    return !table.source_flags.empty() && std::ranges::none_of(table.source_flags, uses_it);
  });
  return defaults;
}

Json encode(const Variant& variant, const Table& table) {
  const auto libraries = table.libraries.find(variant.name);
  return {{"name", variant.name},
          {"compiler", or_null(variant.compiler)},
          {"version", or_null(variant.version)},
          {"toolkit", or_null(variant.toolkit)},
          {"ptxas_version", or_null(variant.ptxas_version)},
          {"host_compiler", or_null(variant.host_compiler)},
          {"flags", variant.flags},
          {"libraries", libraries != table.libraries.end() ? libraries->second : Strings{}},
          {"default_flags", defaults_in_use(variant, table)},
          {"cxx_library", or_null(variant.cxx_library)},
          {"cub_version", or_null(variant.cub_version)},
          {"ptx_target", or_null(variant.ptx_target)},
          {"rev", or_null(variant.spec.rev)}};
}

Json encode(const Counts& counts) {
  Json json = Json::object();
  for (const auto& [verdict, count] : counts) {
    json[verdict == Verdict::none ? "unpaired" : std::string(name_of(verdict))] = count;
  }
  return json;
}

Json encode(const Summary& summary) {
  Json outlooks = Json::object();
  for (const auto& [outlook, kernels] : summary.outlooks) outlooks[std::string(name_of(outlook))] = kernels;
  Json causes = Json::object();
  for (const auto& [outlook, labels] : summary.causes) causes[std::string(name_of(outlook))] = labels;
  return {{"variant", summary.variant},
          {"text", summary.text},
          {"cases", summary.cases},
          {"ratio", or_null(summary.ratio)},
          {"low", or_null(summary.low)},
          {"high", or_null(summary.high)},
          {"verdicts", encode(summary.verdicts)},
          {"compile_time", or_null(summary.compile_time)},
          {"compile_ratio", or_null(summary.compile_ratio)},
          {"compile_low", or_null(summary.compile_low)},
          {"compile_high", or_null(summary.compile_high)},
          {"compile_verdict", or_null(name_of(summary.compile_verdict))},
          {"compile_spread", or_null(summary.compile_spread)},
          {"kernels", encode(summary.kernels)},
          {"outlooks", outlooks},
          {"causes", causes},
          {"rank", summary.rank > 0 ? Json(summary.rank) : Json()}};
}

Json encode(const SourceFlags& source) {
  return {{"benchmark", source.benchmark},
          {"item", source.source},
          {"variant", source.variant},
          {"flags", source.flags}};
}

Json encode(const BuildError& error) {
  const Diagnostic& diagnostic = error.diagnostic;
  return {{"variant", error.variant},           {"message", diagnostic.message},
          {"sources", error.sources},           {"count", diagnostic.count},
          {"benchmark", error.benchmark},       {"place", or_null(diagnostic.place)},
          {"cause", or_null(diagnostic.cause)}, {"fix", or_null(diagnostic.fix)},
          {"log", or_null(error.log)}};
}

Json encode(const Kernel& fingerprint) {
  Json json{{"shared", fingerprint.shared}, {"block_size", fingerprint.block_size}};
  for (const auto& [name, hash] : kCodeHashes) json[name] = fingerprint.*hash;
  return json;
}

Json encode(const Gate& gate) {
  return {{"rule", gate.rule}, {"outcome", name_of(gate.outcome)}, {"reasons", gate_lines(gate)}};
}

Json encode(const TrendChange& step, const History& history) {
  const Row& row = step.row;
  return {{"run", history.runs[step.run].name},
          {"created", history.runs[step.run].created},
          {"benchmark", row.benchmark},
          {"item", row.item},
          {"variant", row.variant},
          {"metric", row.metric->name},
          {"before", step.before},
          {"value", or_null(row.value)},
          {"ratio", or_null(row.ratio)},
          {"low", or_null(row.low)},
          {"high", or_null(row.high)},
          {"verdict", or_null(name_of(row.verdict))},
          {"note", note_text(row)}};
}

template <class Value, class... Context>
Json encode_all(const std::vector<Value>& values, const Context&... context) {
  Json json = Json::array();
  for (const Value& value : values) json.push_back(encode(value, context...));
  return json;
}

// Fills an object that is used again for each row, which saves making its keys.
void encode_into(Json& json, const Row& row) {
  json["section"] = name_of(row.section());
  json["benchmark"] = row.benchmark;
  json["item"] = row.item;
  json["variant"] = row.variant;
  json["metric"] = row.metric->name;
  json["unit"] = or_null(row.metric->unit());
  json["value"] = or_null(row.value);
  json["ratio"] = or_null(row.ratio);
  json["low"] = or_null(row.low);
  json["high"] = or_null(row.high);
  json["verdict"] = or_null(name_of(row.verdict));
  json["note"] = note_text(row);
  json["spread"] = or_null(row.spread);
  json["rounds"] = row.rounds;
  json["cached"] = row.has(Remark::cached);
  json["secondary"] = row.secondary;
  json["method"] = or_null(row.section() != Section::runtime
                               ? ""
                               : name_of(row.is_replayed ? MethodChoice::replay : MethodChoice::process));
  json["fingerprint"] = row.fingerprint ? encode(*row.fingerprint) : Json();
  json["outlook"] = or_null(name_of(outlook_of(row)));
  json["timing"] = row.metric != "time" ? Json()
                                        : Json{{"role", name_of(row.role)},
                                               {"launches", row.launches},
                                               {"timer", or_null(row.timer)},
                                               {"resolution", row.resolution}};
}

void write_members(std::ostream& out, const Json& members) {
  for (const auto& member : members.items())
    out << ",\n\"" << member.key() << "\":" << dumped(member.value());
}

}  // namespace

// A row to a line, so that grep and diff work on it and no second copy of the table is held.
void write_json(std::ostream& out, const Report& report) {
  const Table& table = report.table;
  Json machine = encode(table.machines.empty() ? Machine{} : table.machines.front());
  machine["build_cpu"] = or_null(table.build_cpu);
  out << "{\"schema\":" << kSchema;
  write_members(out, {{"machine", machine}, {"variants", encode_all(table.variants, table)}});
  out << ",\n\"rows\":[";
  Json json;
  for (const Row& row : table.rows) {
    encode_into(json, row);
    out << (&row == table.rows.data() ? "\n" : ",\n") << dumped(json);
  }
  out << "\n]";
  if (!table.shards.empty()) write_members(out, {{"shards", encode_all(table.shards, table)}});
  write_members(out, {{"title", table.title},
                      {"created", or_null(table.created)},
                      {"archs", table.archs},
                      {"baseline", table.baseline},
                      {"threshold", table.threshold},
                      {"is_selection", table.is_selection},
                      {"timers", table.timers},
                      {"machines", encode_all(table.machines)},
                      {"summaries", encode_all(report.summaries)},
                      {"gates", encode_all(table.gates)},
                      {"errors", encode_all(table.errors)},
                      {"warnings", table.warnings},
                      {"notes", all_notes(table)},
                      {"unchecked", table.unchecked},
                      {"unmeasured", table.unmeasured},
                      {"differing", table.differing},
                      {"commits", table.commits},
                      {"sources", encode_all(table.source_flags)}});
  out << "}\n";
}

void write_json(std::ostream& out, const History& history) {
  Json runs = Json::array();
  for (const StoredRun& run : history.runs) {
    runs.push_back({{"name", run.name},
                    {"folder", run.folder},
                    {"created", run.created},
                    {"variants", run.variants},
                    {"benchmarks", run.benchmarks},
                    {"machines", encode_all(run.machines)},
                    {"trials", run.trials}});
  }
  Json rows = Json::array();
  for (const Trend& trend : history.trends) {
    for (const auto& [run, toolchain, row] : trend) {
      Json& json = rows.emplace_back(Json{
          {"run", history.runs[run].name}, {"created", history.runs[run].created}, {"toolchain", toolchain}});
      encode_into(json, row);
    }
  }
  out << "{\"schema\":" << kSchema;
  write_members(out, {{"changes", encode_all(history.changes, history)},
                      {"runs", runs},
                      {"rows", rows},
                      {"warnings", history.warnings}});
  out << "}\n";
}

}  // namespace cubench
