#include "inspect/module.hpp"

#include <cstring>

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "inspect/elf.hpp"
#include "inspect/ptx_features.hpp"

namespace cubench {
namespace {

// The number that ends just before `suffix`; 0 where the line lacks it, as ptxas leaves out some zeros.
int number_before(std::string_view line, std::string_view suffix) {
  const size_t end = line.find(suffix);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t start = line.find_last_not_of("0123456789", end - 1) + 1;
  return static_cast<int>(std::min(to_number(line.substr(start, end - start)).value_or(0), 1e9));
}

// From sm_70 on, an instruction is 128 bits, with its opcode in the lowest 12 and its scheduling in the
// top 23.
void read_code(std::string_view text, std::string_view constants, Kernel& kernel) {
  using Word = std::array<std::uint64_t, 2>;
  constexpr std::uint64_t kOpcodeMask = 0xFFF;
  constexpr std::uint64_t kNop = 0x918;
  constexpr std::uint64_t kUnscheduledMask = (std::uint64_t{1} << 41) - 1;
  std::vector<Word> words(text.size() / sizeof(Word));
  if (!words.empty()) std::memcpy(words.data(), text.data(), words.size() * sizeof(Word));
  while (!words.empty() && (words.back()[0] & kOpcodeMask) == kNop) words.pop_back();  // padding
  kernel.instructions = static_cast<int>(words.size());
  kernel.bytes_hash = Hasher().add("code", text).add("constants", constants).digest();
  for (Word& word : words) word[1] &= kUnscheduledMask;
  std::sort(words.begin(), words.end());
  const std::string_view sorted(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Word));
  kernel.unscheduled_hash = Hasher().add("code", sorted).add("constants", constants).digest();
}

}  // namespace

std::vector<Kernel> parse_ptxas_log(std::string_view log) {
  static const Pattern entry(R"(Compiling entry function '([^']+)' for '([^']+)')");
  constexpr std::string_view kProperties = "Function properties for ";
  std::vector<Kernel> kernels;
  bool own_properties = false;
  for (const std::string& line : split(log, '\n')) {
    if (contains(line, "Compiling entry")) {
      const Strings match = entry.find(line).value_or(Strings(3));
      kernels.emplace_back().name = match[1];
      kernels.back().arch = match[2];
    }
    if (kernels.empty()) continue;
    Kernel& kernel = kernels.back();
    if (const size_t at = line.find(kProperties); at != std::string::npos) {
      // A function that is not inlined has a block of its own.
      own_properties = trim(std::string_view(line).substr(at + kProperties.size())) == kernel.name;
    } else if (own_properties && contains(line, " bytes stack frame")) {
      kernel.stack = number_before(line, " bytes stack frame");
      kernel.spill_stores = number_before(line, " bytes spill stores");
      kernel.spill_loads = number_before(line, " bytes spill loads");
    } else if (contains(line, ": Used ")) {
      kernel.registers = number_before(line, " registers");
      kernel.shared = number_before(line, " bytes smem");
      kernel.stack = std::max(kernel.stack, number_before(line, " bytes cumulative stack size"));
    }
  }
  return kernels;
}

std::vector<Kernel> inspect_module(const Path& stem) {
  std::vector<Kernel> kernels = parse_ptxas_log(read_file(stem.string() + ".log"));
  const std::string ptx = read_file(stem.string() + ".ptx");
  const Path cubin = stem.string() + ".cubin";
  const std::string module = Hasher().add("ptx", ptx).add("cubin", hash_of_file(cubin)).digest();
  const std::optional<ElfFile> elf = ElfFile::open(cubin);
  auto sections = elf ? elf->sections() : std::map<std::string, std::string_view>{};
  auto texts = ptx_kernels(ptx);
  // With separable compilation, what a kernel calls is in sections of its own. Any of it may be the kernel's.
  std::string callees;
  for (const auto& [name, content] : sections) {
    if (name.starts_with(".text.") && !texts.contains(name.substr(6))) callees += content;
  }
  for (Kernel& kernel : kernels) {
    kernel.module = module;
    kernel.ptx = ptx_features(texts[kernel.name]);
    kernel.block_size = ptx_block_size(texts[kernel.name]);
    const std::string constants(sections[".nv.constant2." + kernel.name]);
    read_code(sections[".text." + kernel.name], kernel.ptx.contains("call") ? constants + callees : constants,
              kernel);
  }
  return kernels;
}

}  // namespace cubench
