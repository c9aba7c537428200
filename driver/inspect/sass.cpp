#include "inspect/sass.hpp"

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "base/process.hpp"
#include "inspect/elf.hpp"

namespace cubench {

std::optional<std::string> disassemble(const Path& nvdisasm, const Path& cubin, const Strings& kernels) {
  constexpr size_t kMostNamed = 5000;  // what one argument can hold
  const std::optional<ElfFile> elf = ElfFile::open(cubin);
  if (!elf) return std::nullopt;
  Strings indices;
  for (const auto& [name, index] : elf->function_indices()) {
    if (kernels.size() <= kMostNamed && has(kernels, name)) indices.push_back(std::to_string(index));
  }
  const TempFolder scratch;
  Command command{{nvdisasm.string(), "--print-code", "--print-line-info", "--no-dataflow", cubin.string()}};
  if (!indices.empty()) append(command.words, {"--cuda-function-index", join(indices, ",")});
  command.output_file = scratch.path() / "sass";
  return run_process(command).ok() ? read_if_present(command.output_file) : std::nullopt;
}

std::map<std::string, Listing> parse_sass(std::string_view text) {
  static const Pattern place(R"re(//## File "(?:.*?/)?([^"/]+)", line (\d+))re");
  std::map<std::string, Listing> functions;
  Listing* listing = nullptr;
  std::string origin;
  for (const std::string& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with(".text.") && line.ends_with(':')) {
      listing = &functions[std::string(line.substr(6, line.size() - 7))];
      origin.clear();
    } else if (line.starts_with("//## File")) {
      if (const std::optional<Strings> match = place.find(line)) origin = (*match)[1] + ":" + (*match)[2];
    } else if (listing != nullptr && line.starts_with("/*") && line.ends_with(';')) {
      const size_t start = std::min(line.find("*/") + 2, line.size() - 1);
      listing->push_back({join(split(line.substr(start, line.size() - 1 - start), ' '), " "), origin});
    }
  }
  for (auto& [name, lines] : functions) {
    while (!lines.empty() && lines.back().text == "NOP") lines.pop_back();
  }
  return functions;
}

std::string normal_sass(std::string_view instruction) {
  static const Pattern numbered(R"(\b(U?[RP]|B|SB)\d+\b|\.reuse|(`)\([^)]*\))");
  return numbered.replace(instruction, "$1$2");
}

void summarize_sass(const Listing& listing, Kernel& kernel) {
  Strings instructions;
  kernel.sass.clear();
  for (const CodeLine& line : listing) {
    const Strings words = split(line.text, ' ');
    if (words.empty() || words.back() == "NOP") continue;
    instructions.push_back(normal_sass(line.text));
    // Only memory instructions keep their modifiers, which give the width.
    const std::string& opcode = words[words[0].starts_with('@') && words.size() > 1 ? 1 : 0];
    const bool moves_memory =
        opcode.starts_with("LD") || opcode.starts_with("ST") || opcode.starts_with("MUFU");
    ++kernel.sass[moves_memory ? opcode : opcode.substr(0, opcode.find('.'))];
  }
  std::sort(instructions.begin(), instructions.end());
  kernel.sass_hash = Hasher().add("instructions", instructions).digest();
}

}  // namespace cubench
