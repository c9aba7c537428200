// What cubench reads from ELF files: objects, programs, libraries and cubins.
#pragma once

#include <map>
#include <memory>

#include "base/files.hpp"
#include "base/text.hpp"

struct Elf;

namespace cubench {

class ElfFile {
 public:
  // Nothing if the file cannot be read or is not ELF.
  static std::optional<ElfFile> open(const Path& path);

  struct Symbols {
    Strings defined;
    Strings undefined;
  };

  // The views last as long as this object.
  [[nodiscard]] std::map<std::string, std::string_view> sections() const;
  [[nodiscard]] Symbols symbols() const;
  // The index in the symbol table of each function.
  [[nodiscard]] std::map<std::string, size_t> function_indices() const;
  // DT_NEEDED, and the folders of DT_RPATH and DT_RUNPATH.
  [[nodiscard]] Strings needed() const;
  [[nodiscard]] Strings run_path() const;
  [[nodiscard]] bool is_dynamic_program() const;

 private:
  [[nodiscard]] Strings dynamic_strings(std::initializer_list<long> tags) const;
  template <class Visit>
  void each_symbol(Visit visit) const;

  std::shared_ptr<Descriptor> file_;
  std::shared_ptr<Elf> elf_;
};

}  // namespace cubench
