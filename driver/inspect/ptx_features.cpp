#include "inspect/ptx_features.hpp"

#include <set>

#include "base/pattern.hpp"

namespace cubench {
namespace {

struct Instruction {
  Strings parts;  // of the opcode
  Strings operands;
};

// Labels are instructions with no parts and one operand.
std::vector<Instruction> instructions_of(std::string_view kernel) {
  std::vector<Instruction> all;
  for (const std::string& line : split(kernel, '\n')) {
    std::string text(trim(std::string_view(line).substr(0, line.find("//"))));
    if (text.ends_with(':')) all.push_back({{}, {text.substr(0, text.size() - 1)}});
    if (text.empty() || text.starts_with('.') || text.ends_with(':')) continue;
    std::replace_if(text.begin(), text.end(), [](char c) { return contains("\t,;{}[]", {&c, 1}); }, ' ');
    Strings words = split(text, ' ');
    if (!words.empty() && words[0].starts_with('@')) words.erase(words.begin());
    if (words.empty()) continue;
    Strings parts = split(words[0], '.');
    words.erase(words.begin());
    if (!parts.empty()) all.push_back({std::move(parts), std::move(words)});
  }
  return all;
}

int width_of(const Strings& parts) {
  const int element = static_cast<int>(std::min(to_number(parts.back().substr(1)).value_or(32), 256.0));
  return element * (has(parts, "v2") ? 2 : has(parts, "v4") ? 4 : has(parts, "v8") ? 8 : 1);
}

void count_arithmetic(const Strings& parts, Mix& mix) {
  const std::string& operation = parts[0];
  const bool approximate = has(parts, "approx") || has(parts, "full");
  if (operation == "call") ++mix["call"];
  const bool arithmetic = has(Strings{"add", "sub", "mul", "fma", "div"}, operation);
  if (arithmetic && parts.back() == "f64") ++mix["f64"];
  if (parts.back() != "f32") return;
  if (operation == "sqrt") ++mix[approximate ? "sqrt.approximate" : "sqrt.exact"];
  if (operation == "div" || operation == "rcp")
    ++mix[approximate ? "division.approximate" : "division.exact"];
  if (operation == "sin" || operation == "cos") ++mix["trigonometry.approximate"];
  if (arithmetic && has(parts, "ftz")) ++mix["ftz"];
  if (operation == "fma") ++mix["fma"];
  if (operation == "mul" && has(parts, "rn")) ++mix["unfusable"];  // ptxas fuses the others
}

void count_costly_operations(const Instruction& instruction, Mix& mix) {
  static const Pattern video(R"(\Av(?:add|sub|avrg|min|max|set)[24]\z|\Avabsdiff2\z)");
  const Strings& parts = instruction.parts;
  const std::string& operation = parts[0];
  const std::string& type = parts.back();
  const auto count = [&](std::string_view feature, bool is_one) {
    if (is_one) ++mix[std::string(feature)];
  };
  const bool is_atomic = operation == "atom" || operation == "red";
  const bool is_load = operation == "ld" && !instruction.operands.empty();
  count(kSystemAtomics, is_atomic && has(parts, "sys"));
  count(kOrderedAtomics,
        is_atomic && (has(parts, "acquire") || has(parts, "release") || has(parts, "acq_rel")));
  count(kFences,
        operation == "membar" || (operation == "fence" && (has(parts, "sc") || has(parts, "acq_rel"))));
  count(kConstantTable, is_load && has(parts, "const") && instruction.operands.back().starts_with('%'));
  count(kReadOnlyLoads, is_load && has(parts, "nc"));
  count(kEmulatedSimd, operation.starts_with('v') && video.found_in(operation));
  count(kWideDivisions, (operation == "div" || operation == "rem") && (type == "s64" || type == "u64"));
  count(kDoubleDivisions, (operation == "div" || operation == "sqrt" || operation == "rcp") &&
                              type == "f64" && has(parts, "rn"));
  // libdevice's precise expf rounds its range reduction down, as nothing else does unasked.
  count(kExactExponentials, operation == "fma" && has(parts, "rm") && type == "f32");
  count(kQuickExponentials, operation == "ex2");
  count(kQuickLogarithms, operation == "lg2");
  count(kTensorWork,
        (operation == "mma" || operation == "wmma" || operation == "wgmma" || operation == "tcgen05"));
  count(kAsynchronousCopies, operation == "cp" && has(parts, "async"));
}

// The span of each loop, as the positions of a label and of a later branch to it. clang also lays out a loop
// with its increment first, so spans that overlap without nesting are one loop.
std::vector<std::pair<size_t, size_t>> loops_of(const std::vector<Instruction>& code) {
  std::map<std::string, size_t> labels;
  std::map<size_t, size_t> ends;
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i].parts.empty()) {
      labels[code[i].operands[0]] = i;
    } else if (code[i].parts[0] == "bra" && !code[i].operands.empty()) {
      if (const auto label = labels.find(code[i].operands[0]); label != labels.end()) ends[label->second] = i;
    }
  }
  return {ends.begin(), ends.end()};
}

// Each loop's own instructions, without those of the loops in it.
std::map<size_t, std::vector<const Instruction*>> loop_bodies(const std::vector<Instruction>& code) {
  const auto loops = loops_of(code);
  std::map<size_t, std::vector<const Instruction*>> bodies;
  std::vector<std::pair<size_t, size_t>> open;
  for (size_t i = 0, next = 0; i < code.size(); ++i) {
    for (; next < loops.size() && loops[next].first < i; ++next) open.push_back(loops[next]);
    while (!open.empty() && open.back().second <= i) open.pop_back();
    if (!open.empty() && !code[i].parts.empty()) bodies[open.back().first].push_back(&code[i]);
  }
  return bodies;
}

void count_in_loops(const std::vector<Instruction>& code, Mix& mix) {
  int most_bytes = 0;
  for (const auto& [start, body] : loop_bodies(code)) {
    int bytes = 0;
    bool uses_local = false;
    for (const Instruction* instruction : body) {
      const Strings& parts = instruction->parts;
      bytes += parts[0] == "ld" && has(parts, "global") ? width_of(parts) / 8 : 0;
      uses_local = uses_local || ((parts[0] == "ld" || parts[0] == "st") && has(parts, "local"));
      if (parts[0] == "atom" && has(parts, "cas")) ++mix[std::string(kAtomicLoops)];
    }
    if (uses_local) ++mix[std::string(kLocalLoops)];
    most_bytes = std::max(most_bytes, bytes);
  }
  if (most_bytes > 0) mix[std::string(kLoopBytes)] = most_bytes;
}

}  // namespace

Mix ptx_features(std::string_view kernel) {
  const std::vector<Instruction> code = instructions_of(kernel);
  Mix mix{{std::string(kSearchedFurther), 1}};
  std::set<std::string> from_structs;
  const bool takes_struct = contains(kernel.substr(0, kernel.find(')')), "[");
  for (const Instruction& instruction : code) {
    const auto& [parts, operands] = instruction;
    if (parts.empty()) continue;
    count_arithmetic(parts, mix);
    count_costly_operations(instruction, mix);
    if ((parts[0] != "ld" && parts[0] != "st") || operands.empty()) continue;
    if (parts[0] == "ld" && has(parts, "param") && takes_struct)
      from_structs.insert(operands.begin(), operands.end() - 1);
    for (const std::string space : {"global", "local"}) {
      if (has(parts, space)) ++mix[parts[0] + "." + space + "." + std::to_string(width_of(parts))];
    }
    if (!has(parts, "local")) continue;

    if (parts[0] == "st" && from_structs.contains(operands.back())) ++mix[std::string(kParameterCopies)];
  }
  count_in_loops(code, mix);
  return mix;
}

// A line on setmaxnreg names no kernel, so it counts for each one of the module that uses that.
void add_performance_losses(std::string_view log, const std::string& name, std::string_view kernel,
                            Mix& mix) {
  if (!contains(log, "Potential Performance Loss")) return;
  static const Pattern serialized(R"(Potential Performance Loss: wgmma.* serialized .*function '([^']+)')");
  for (const Strings& line : serialized.find_all(log)) {
    if (line[1] == name) mix[std::string(kSerializedWgmma)] = 1;
  }
  if (contains(log, "'setmaxnreg' ignored") && contains(kernel, "setmaxnreg"))
    mix[std::string(kIgnoredSetmaxnreg)] = 1;
}

void add_leeway(std::string_view code, Leeway& leeway) {
  // These give every build the same bits.
  static const Strings exact{"ld", "ldu", "st", "mov", "selp", "shfl"};
  for (const auto& [parts, operands] : instructions_of(code)) {
    if (parts.empty() || has(exact, parts[0])) continue;
    leeway.atomics = leeway.atomics || parts[0] == "atom";
    for (const std::string& part : parts) {
      leeway.f16 = leeway.f16 || part.starts_with("f16");
      leeway.bf16 = leeway.bf16 || part.starts_with("bf16");
      leeway.f32 = leeway.f32 || part.starts_with("f32");
      leeway.f64 = leeway.f64 || part == "f64";
    }
  }
}

std::map<std::string, std::string> ptx_sources(std::string_view ptx) {
  static const Pattern file(R"re(^\s*\.file\s+(\d+)\s+"(?:.*?/)?([^"/]+)"(?:,|\s*$))re");
  std::map<std::string, std::string> files;
  if (!contains(ptx, ".file")) return files;
  for (const Strings& match : file.find_all(ptx)) files[match[1]] = match[2];
  return files;
}

Listing normal_ptx(std::string_view kernel, const std::map<std::string, std::string>& sources) {
  static const Pattern location(R"(\A\.loc\s+(\d+)\s+(\d+))");
  static const Pattern registers(R"(%(?:rd|rs|fd|r|f)\d+)");
  static const Pattern numbered(R"((%p)\d+|(\$L)__\w+|(__local_depot)\d+|\w+_(param_\d+))");
  static const Pattern typed_move(R"(\A((?:@\S+ )?(?:ld|st|mov|selp)\S*\.)[fus](\d+) )");
  Listing listing;
  std::string origin;
  for (const std::string& line : split(kernel.substr(std::min(kernel.find('{'), kernel.size())), '\n')) {
    const std::string text = join(split(replace_all(line.substr(0, line.find("//")), "\t", " "), ' '), " ");
    if (const std::optional<Strings> match = text.starts_with(".loc ") ? location.find(text) : std::nullopt) {
      const auto source = sources.find((*match)[1]);
      origin = (*match)[2] == "0" || source == sources.end() ? "" : source->second + ":" + (*match)[2];
    }
    const bool declares = text.starts_with('.') && !text.starts_with(".local");
    if (text.size() < 2 || declares || text.starts_with("$L__tmp") || text.starts_with("$L__func")) continue;
    listing.push_back(
        {typed_move.replace(numbered.replace(registers.replace(text, "%r"), "$1$2$3$4"), "$1b$2 "), origin});
  }
  return listing;
}

}  // namespace cubench
