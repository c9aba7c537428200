#include "inspect/module.hpp"

#include <cstring>

#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "inspect/elf.hpp"
#include "inspect/ptx_features.hpp"
#include "model/arch.hpp"

namespace cubench {
namespace {

// The number that ends just before `suffix`; 0 where the line lacks it, as ptxas leaves out some zeros.
int number_before(std::string_view line, std::string_view suffix) {
  const size_t end = line.find(suffix);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t start = line.find_last_not_of("0123456789", end - 1) + 1;
  return static_cast<int>(std::min(to_number(line.substr(start, end - start)).value_or(0), 1e9));
}

using Instruction = std::array<std::uint64_t, 2>;

// Without their scheduling, and without the NOPs that pad the end. From sm_70 on an instruction is 128 bits,
// with its opcode in the lowest 12 and its scheduling in the top 23. Before, it is 64 bits with its opcode
// at the top, and each three follow a word of scheduling.
std::vector<Instruction> instructions_in(std::string_view text, const std::string& arch) {
  constexpr std::uint64_t kUnscheduledMask = (std::uint64_t{1} << 41) - 1;
  const bool wide = arch_number(arch) >= 70;
  const size_t size = wide ? 16 : 8;
  std::vector<Instruction> code;
  for (size_t at = 0; at + size <= text.size(); at += size) {
    if (!wide && at % 32 == 0) continue;
    std::memcpy(code.emplace_back().data(), text.data() + at, size);
    code.back()[1] &= kUnscheduledMask;
  }
  const auto is_nop = [&](const Instruction& one) {
    return wide ? (one[0] & 0xFFF) == 0x918 : one[0] >> 48 == 0x50B0;
  };
  while (!code.empty() && is_nop(code.back())) code.pop_back();
  return code;
}

void read_code(std::string_view text, std::string_view constants, Kernel& kernel) {
  std::vector<Instruction> code = instructions_in(text, kernel.arch);
  kernel.instructions = static_cast<int>(code.size());
  kernel.bytes_hash = Hasher().add("code", text).add("constants", constants).digest();
  std::sort(code.begin(), code.end());
  const std::string_view sorted(reinterpret_cast<const char*>(code.data()),
                                code.size() * sizeof(Instruction));
  kernel.unscheduled_hash = Hasher().add("code", sorted).add("constants", constants).digest();
}

Kernel function_named(std::string_view name) {
  Kernel function;
  function.name = name;
  function.is_function = true;
  return function;
}

// A function without a section of its own is part of the code of the kernel that the log lists before it.
std::vector<Kernel> without_embedded_functions(std::vector<Kernel> listed,
                                               const std::map<std::string, std::string_view>& sections) {
  std::vector<Kernel> kept;
  for (Kernel& each : listed) {
    if (!each.is_function || sections.contains(".text." + each.name)) {
      kept.push_back(std::move(each));
    } else if (!kept.empty()) {
      kept.back().spill_stores += each.spill_stores;
      kept.back().spill_loads += each.spill_loads;
    }
  }
  return kept;
}

}  // namespace

std::vector<Kernel> parse_ptxas_log(std::string_view log) {
  static const Pattern entry(R"(Compiling entry function '([^']+)' for '([^']+)')");
  constexpr std::string_view kProperties = "Function properties for ";
  std::vector<Kernel> all;
  for (const std::string& line : split(log, '\n')) {
    if (contains(line, "Compiling entry")) {
      const Strings match = entry.find(line).value_or(Strings(3));
      all.emplace_back().name = match[1];
      all.back().arch = match[2];
    } else if (const size_t at = line.find(kProperties); at != std::string::npos) {
      const std::string_view name = trim(std::string_view(line).substr(at + kProperties.size()));
      if (!all.empty() && all.back().name == name) continue;
      all.push_back(function_named(name));
    } else if (!all.empty() && contains(line, " bytes stack frame")) {
      all.back().stack = number_before(line, " bytes stack frame");
      all.back().spill_stores = number_before(line, " bytes spill stores");
      all.back().spill_loads = number_before(line, " bytes spill loads");
    } else if (!all.empty() && contains(line, ": Used ")) {
      all.back().registers = number_before(line, " registers");
      all.back().shared = number_before(line, " bytes smem");
      all.back().stack = std::max(all.back().stack, number_before(line, " bytes cumulative stack size"));
    }
  }
  return all;
}

std::vector<Kernel> inspect_module(const Path& stem) {
  const std::string ptx = read_file(stem.string() + ".ptx");
  const Path cubin = stem.string() + ".cubin";
  const std::string module = Hasher().add("ptx", ptx).add("cubin", hash_of_file(cubin)).digest();
  const std::optional<ElfFile> elf = ElfFile::open(cubin);
  auto sections = elf ? elf->sections() : std::map<std::string, std::string_view>{};
  std::vector<Kernel> kernels =
      without_embedded_functions(parse_ptxas_log(read_file(stem.string() + ".log")), sections);
  auto texts = ptx_kernels(ptx);
  texts.merge(ptx_functions(ptx));
  // ptxas adds helpers, such as the slow path of a division, which neither the PTX nor the log names.
  Strings helpers;
  for (const auto& [name, content] : sections) {
    if (name.starts_with(".text.") && !texts.contains(name.substr(6))) helpers.push_back(name.substr(6));
  }
  auto references = helpers.empty() ? std::map<std::string, Strings>{} : elf->references();
  for (const std::string& name : helpers) kernels.push_back(function_named(name));
  // A call through a pointer leads to this record, and from there to all that a pointer can hold.
  if (contains(ptx, ".func ")) kernels.emplace_back(function_named(kIndirectCall)).calls = ptx_addresses(ptx);

  for (Kernel& kernel : kernels) {
    const std::string_view text = texts[kernel.name];
    if (kernel.is_function) kernel.arch = split(stem.filename().string(), '-').at(0);
    kernel.module = module;
    kernel.separable = kernel.unlinked = elf && elf->is_relocatable();
    kernel.ptx = ptx_features(text);
    append(kernel.calls, ptx_calls(text));
    for (const std::string& name : references[".text." + kernel.name]) {
      if (has(helpers, name)) kernel.calls.push_back(name);
    }
    kernel.block_size = ptx_block_size(text);
    read_code(sections[".text." + kernel.name], sections[".nv.constant2." + kernel.name], kernel);
  }
  return kernels;
}

}  // namespace cubench
