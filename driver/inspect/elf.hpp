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
    Strings weak;  // among the defined
  };

  // The views last as long as this object.
  [[nodiscard]] std::map<std::string, std::string_view> sections() const;
  [[nodiscard]] Symbols symbols() const;
  // The index in the symbol table of each function.
  [[nodiscard]] std::map<std::string, size_t> function_indices() const;
  // The first value of each variable, without the zeros at its end, and its size.
  [[nodiscard]] std::map<std::string, std::pair<std::string_view, size_t>> variables() const;
  // The flags of each section.
  [[nodiscard]] std::map<std::string, std::uint64_t> section_flags() const;
  // By the name of each section, the symbols that its relocations refer to.
  [[nodiscard]] std::map<std::string, Strings> references() const;
  // The libraries that DT_NEEDED names.
  [[nodiscard]] Strings needed() const;
  [[nodiscard]] bool is_dynamic_program() const;
  [[nodiscard]] bool is_relocatable() const;

 private:
  template <class Visit>
  void each_symbol(Visit visit) const;

  std::shared_ptr<Descriptor> file_;
  std::shared_ptr<Elf> elf_;
};

// The fat binaries of an object, a program or a shared library; "" for any other file.
std::string gpu_code_in(const Path& file);

// Of a program's code and data alone, since nvcc writes its process number among the symbols. Of all of a
// file that is not ELF.
std::string hash_of_code(const Path& file);
// The same without its GPU code, which holds the flags that it was built with.
std::string hash_of_host_code(const Path& file);

}  // namespace cubench
