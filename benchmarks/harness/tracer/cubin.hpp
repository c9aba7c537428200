// What replay needs to know of a module's machine code.
#pragma once

#include <elf.h>

#include <cstring>
#include <map>
#include <string>
#include <string_view>

namespace cubench::tracer {

class Cubin {
 public:
  struct Variable {
    size_t size;
    std::string_view first_value;  // without the zeros at its end
  };

  // What is not a whole ELF file has no kernels.
  explicit Cubin(std::string content) : bytes(std::move(content)) {
    const auto header = record_at<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return;
    for (size_t i = 0; i < header.e_shnum; ++i) {
      if (section(i).sh_type == SHT_SYMTAB) read_symbols(section(i));
    }
  }
  Cubin(const Cubin&) = delete;
  Cubin& operator=(const Cubin&) = delete;

  const std::string bytes;
  std::map<std::string_view, std::string_view> functions;  // their instructions
  std::map<std::string_view, Variable> variables;          // __device__, __managed__ and __constant__
  bool prints = false;
  bool uses_heap = false;
  bool launches_kernels = false;

 private:
  [[nodiscard]] std::string_view part(size_t offset, size_t size) const {
    return std::string_view(bytes).substr(std::min(offset, bytes.size()), size);
  }

  template <class Record>
  [[nodiscard]] Record record_at(size_t offset) const {
    Record record{};
    part(offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
  }

  [[nodiscard]] Elf64_Shdr section(size_t index) const {
    return record_at<Elf64_Shdr>(record_at<Elf64_Ehdr>(0).e_shoff + (index * sizeof(Elf64_Shdr)));
  }

  [[nodiscard]] std::string_view name_at(size_t table, size_t offset) const {
    const std::string_view rest = part(section(table).sh_offset + offset, bytes.size());
    return rest.substr(0, rest.find('\0'));
  }

  void read_symbols(const Elf64_Shdr& table) {
    const size_t section_names = record_at<Elf64_Ehdr>(0).e_shstrndx;
    for (size_t at = 0; at < part(table.sh_offset, table.sh_size).size(); at += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(table.sh_offset + at);
      const std::string_view name = name_at(table.sh_link, symbol.st_name);
      if (symbol.st_shndx == SHN_UNDEF) {
        prints = prints || name == "vprintf";
        uses_heap = uses_heap || name == "malloc" || name == "free" || name == "__nv_aligned_device_malloc";
        continue;
      }
      const Elf64_Shdr home = section(symbol.st_shndx);
      const std::string_view place = name_at(section_names, home.sh_name);
      const std::string_view content =
          home.sh_type == SHT_NOBITS ? "" : part(home.sh_offset + symbol.st_value, symbol.st_size);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
        functions[name] = content;
        launches_kernels = launches_kernels || name.find("LaunchDevice") != std::string_view::npos ||
                           name == "cudaGraphLaunch";
      } else if (symbol.st_size > 0 && (place.substr(0, 10) == ".nv.global" || place == ".nv.constant3")) {
        variables[name] = {symbol.st_size, content.substr(0, content.find_last_not_of('\0') + 1)};
      }
    }
  }
};

}  // namespace cubench::tracer
