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

std::map<std::string, std::string_view> sass_functions(std::string_view text) {
  constexpr std::string_view kLabel = "\n.text.";
  std::map<std::string, std::string_view> functions;
  for (size_t at = text.find(kLabel), next = 0; at != std::string_view::npos; at = next) {
    next = text.find(kLabel, at + 1);
    const std::string_view function = text.substr(0, next).substr(at + kLabel.size());
    functions[std::string(function.substr(0, function.find(':')))] = function;
  }
  return functions;
}

Listing sass_listing(std::string_view function) {
  static const Pattern place(R"re(//## File "(?:.*?/)?([^"/]+)", line (\d+))re");
  Listing listing;
  std::string origin;
  for (const std::string& raw : split(function, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with("//## File")) {
      if (const std::optional<Strings> match = place.find(line)) origin = (*match)[1] + ":" + (*match)[2];
    } else if (line.starts_with("/*") && line.ends_with(';')) {
      const size_t start = std::min(line.find("*/") + 2, line.size() - 1);
      std::string text(trim(line.substr(start, line.size() - 1 - start)));
      text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
                 text.end());
      listing.push_back({std::move(text), origin});
    }
  }
  while (!listing.empty() && listing.back().text == "NOP") listing.pop_back();
  return listing;
}

std::string normal_sass(std::string_view instruction) {
  constexpr std::array<std::string_view, 6> kNumbered{"R", "P", "UR", "UP", "B", "SB"};
  const auto in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::string text;
  for (std::string_view rest = instruction; !rest.empty();) {
    std::string_view piece =
        rest.substr(0, std::max<size_t>(std::ranges::find_if_not(rest, in_word) - rest.begin(), 1));
    const std::string_view stem = piece.substr(0, piece.find_last_not_of("0123456789") + 1);
    if (rest.starts_with(".reuse")) {
      piece = ".reuse";
    } else if (rest.starts_with("`(")) {
      piece = rest.substr(0, std::min(rest.find(')'), rest.size() - 1) + 1);
      text += '`';
    } else {
      text += has(kNumbered, stem) ? stem : piece;
    }
    rest.remove_prefix(piece.size());
  }
  return text;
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
