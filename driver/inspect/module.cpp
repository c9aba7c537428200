#include "inspect/module.hpp"

#include <cstring>

#include <set>
#include "base/hash.hpp"
#include "base/pattern.hpp"
#include "inspect/elf.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/ptx_symbols.hpp"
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

struct Encoding {
  int instructions;
  std::string bytes_hash;
  std::string unscheduled_hash;
};

Encoding encoding_of(std::string_view text, std::string_view constants, const std::string& arch) {
  std::vector<Instruction> code = instructions_in(text, arch);
  std::sort(code.begin(), code.end());
  const std::string_view sorted(reinterpret_cast<const char*>(code.data()),
                                code.size() * sizeof(Instruction));
  return {static_cast<int>(code.size()), Hasher().add("code", text).add("constants", constants).digest(),
          Hasher().add("code", sorted).add("constants", constants).digest()};
}

// assert and __FILE__ put a source's path into the device's data, and each variant builds in another folder.
std::string without_folders(std::string_view value) {
  constexpr size_t kLongestString = 4096;
  static const Pattern source_path(R"((?<![^\s:(])[^\s:(]*/([^/\s]+\.(?:cuh?|[ch](?:pp|xx)?|cc|hh|inl))\b)");
  return value.size() <= kLongestString && contains(value, "/") ? source_path.replace(value, "$1")
                                                                : std::string(value);
}

// One module's files, while they are read.
class ModuleReader {
 public:
  explicit ModuleReader(const Path& stem)
      : arch_(split(stem.filename().string(), '-').at(0)),
        ptx_(read_file(stem.string() + ".ptx")),
        log_(read_if_present(stem.string() + ".log").value_or("")),
        module_(Hasher().add("ptx", ptx_).add("cubin", hash_of_file(stem.string() + ".cubin")).digest()),
        cubin_(ElfFile::open(stem.string() + ".cubin")),
        texts_(ptx_kernels(ptx_)),
        variables_(ptx_variables(ptx_)) {}

  ObjectCode read_ptx_alone() {
    for (const auto& [name, text] : texts_) {
      Kernel& kernel = code_.kernels.emplace_back().kernel;
      std::tie(kernel.name, kernel.arch, kernel.module) = std::tie(name, arch_, module_);
      kernel.bytes_hash = module_;
    }
    return std::move(code_);
  }

  ObjectCode read_machine_code() {
    texts_.merge(ptx_functions(ptx_));
    if (cubin_) std::tie(sections_, section_flags_) = std::pair(cubin_->sections(), cubin_->section_flags());
    find_helpers();
    for (const PtxasFigures& figures : parse_ptxas_log(log_)) {
      if (figures.is_kernel()) {
        add_kernel(figures);
      } else {
        add_function(figures);
      }
    }
    for (const std::string& name : helpers_) add_function({.name = name, .arch = ""});
    // A call through a pointer leads to this record, and from there to all that a pointer can hold.
    if (contains(ptx_, ".func ")) new_function(kIndirectCall).references.calls = ptx_addresses(ptx_);
    add_variables();
    return std::move(code_);
  }

  [[nodiscard]] const std::string& arch() const { return arch_; }

 private:
  // ptxas adds helpers, such as the slow path of a division, which neither the PTX nor the log names.
  void find_helpers() {
    constexpr std::string_view kText = ".text.";
    for (const auto& [name, content] : sections_) {
      if (name.starts_with(kText) && !texts_.contains(name.substr(kText.size())))
        helpers_.push_back(name.substr(kText.size()));
    }
    if (!helpers_.empty()) relocations_ = cubin_->references();
  }

  References references_of(const std::string& name) {
    References references = ptx_references(texts_[name], variables_);
    for (const std::string& used : relocations_[".text." + name]) {
      if (has(helpers_, used)) references.calls.push_back(used);
    }
    return references;
  }

  Encoding encoding(const std::string& name) {
    return encoding_of(sections_[".text." + name], sections_[".nv.constant2." + name], arch_);
  }

  // CUDA 12.4's log does not count them, and the flags of the code's section do.
  int barriers_of(const PtxasFigures& figures) {
    return std::max(figures.barriers, static_cast<int>(section_flags_[".text." + figures.name] >> 20 & 0x1F));
  }

  void add_kernel(const PtxasFigures& figures) {
    const std::string_view text = texts_[figures.name];
    Kernel kernel;
    kernel.name = figures.name;
    kernel.arch = figures.arch;
    kernel.module = module_;
    kernel.registers = figures.registers;
    kernel.stack = figures.stack;
    kernel.spill_stores = figures.spill_stores;
    kernel.spill_loads = figures.spill_loads;
    kernel.shared = figures.shared;
    kernel.barriers = barriers_of(figures);
    kernel.separable = kernel.unlinked = cubin_ && cubin_->is_relocatable();
    kernel.ptx = ptx_features(text);
    add_performance_losses(log_, figures.name, text, kernel.ptx);
    kernel.block_size = ptx_block_size(text);
    kernel.launch_hash = Hasher().add("launch", ptx_launch_directives(text)).digest();
    const Encoding encoded = encoding(figures.name);
    kernel.instructions = encoded.instructions;
    kernel.bytes_hash = encoded.bytes_hash;
    kernel.unscheduled_hash = encoded.unscheduled_hash;
    code_.kernels.push_back({std::move(kernel), references_of(figures.name)});
  }

  DeviceFunction& new_function(std::string_view name) {
    DeviceFunction& function = code_.functions.emplace_back();
    std::tie(function.name, function.arch, function.module) = std::tie(name, arch_, module_);
    return function;
  }

  // A function without a section of its own is part of the code of the kernel that the log lists before it.
  void add_function(const PtxasFigures& figures) {
    const bool is_embedded = !sections_.contains(".text." + figures.name);
    if (is_embedded && !code_.kernels.empty()) {
      code_.kernels.back().kernel.spill_stores += figures.spill_stores;
      code_.kernels.back().kernel.spill_loads += figures.spill_loads;
    }
    if (!listed_functions_.insert(figures.name).second) return;
    DeviceFunction& function = new_function(figures.name);
    function.stack = figures.stack;
    function.references = references_of(figures.name);
    if (is_embedded) return;
    function.spill_stores = figures.spill_stores;
    function.spill_loads = figures.spill_loads;
    function.barriers = barriers_of(figures);
    function.ptx = ptx_features(texts_[figures.name]);
    const Encoding encoded = encoding(figures.name);
    function.instructions = encoded.instructions;
    function.bytes_hash = encoded.bytes_hash;
  }

  // The cubin has the values, which compilers spell differently in PTX, but not the addresses among them.
  void add_variables() {
    static const Pattern offset(R"(\+\s*\d+)");
    if (!cubin_) return;
    for (const auto& [name, content] : cubin_->variables()) {
      const auto declared = variables_.find(name);
      if (declared == variables_.end()) continue;
      const auto& [value, size] = content;
      const Strings points_to = variables_named_in(declared->second, variables_);
      Hasher hasher;
      hasher.add("value", without_folders(value)).add("zeros", std::to_string(size - value.size()));
      for (const Strings& match :
           points_to.empty() ? std::vector<Strings>{} : offset.find_all(declared->second))
        hasher.add("offset", match[0]);
      code_.variables.push_back({name, arch_, module_, hasher.digest(), points_to});
    }
  }

  std::string arch_, ptx_, log_, module_;
  std::optional<ElfFile> cubin_;
  std::map<std::string, std::string_view> texts_, sections_;
  PtxVariables variables_;
  std::map<std::string, std::uint64_t> section_flags_;
  std::map<std::string, Strings> relocations_;
  Strings helpers_;
  std::set<std::string> listed_functions_;
  ObjectCode code_;
};

}  // namespace

std::vector<PtxasFigures> parse_ptxas_log(std::string_view log) {
  static const Pattern entry(R"(Compiling entry function '([^']+)' for '([^']+)')");
  constexpr std::string_view kProperties = "Function properties for ";
  std::vector<PtxasFigures> all;
  for (const std::string& line : split(log, '\n')) {
    if (contains(line, "Compiling entry")) {
      const Strings match = entry.find(line).value_or(Strings(3));
      all.emplace_back().name = match[1];
      all.back().arch = match[2];
    } else if (const size_t at = line.find(kProperties); at != std::string::npos) {
      const std::string_view name = trim(std::string_view(line).substr(at + kProperties.size()));
      if (!all.empty() && all.back().name == name) continue;
      all.emplace_back().name = name;
    } else if (!all.empty() && contains(line, " bytes stack frame")) {
      all.back().stack = number_before(line, " bytes stack frame");
      all.back().spill_stores = number_before(line, " bytes spill stores");
      all.back().spill_loads = number_before(line, " bytes spill loads");
    } else if (!all.empty() && contains(line, ": Used ")) {
      all.back().registers = number_before(line, " registers");
      all.back().barriers = number_before(line, " barriers");
      all.back().shared = number_before(line, " bytes smem");
      all.back().stack = std::max(all.back().stack, number_before(line, " bytes cumulative stack size"));
    }
  }
  return all;
}

ObjectCode inspect_module(const Path& stem) {
  ModuleReader reader(stem);
  return is_virtual_arch(reader.arch()) ? reader.read_ptx_alone() : reader.read_machine_code();
}

}  // namespace cubench
