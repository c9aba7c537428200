#include "inspect/elf.hpp"

#include <fcntl.h>
#include <gelf.h>

#include "base/hash.hpp"

namespace cubench {
namespace {

template <class Visit>
void each_section(Elf* elf, Visit visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
  }
}

std::string string_at(Elf* elf, size_t table, size_t offset) {
  const char* text = elf_strptr(elf, table, offset);
  return text != nullptr ? text : "";
}

std::string hash_of_sections(const Path& file, const Strings& names) {
  const std::optional<ElfFile> elf = ElfFile::open(file);
  if (!elf) return hash_of_file(file);
  std::map<std::string, std::string_view> sections = elf->sections();
  Hasher hasher;
  for (const std::string& name : names) hasher.add(name, hash_of(sections[name]));
  return hasher.digest();
}

}  // namespace

std::optional<ElfFile> ElfFile::open(const Path& path) {
  static const unsigned version = elf_version(EV_CURRENT);
  if (version == EV_NONE || !is_file(path)) return std::nullopt;
  ElfFile file;
  file.file_ = std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  file.elf_.reset(elf_begin(file.file_->get(), ELF_C_READ_MMAP, nullptr), elf_end);
  return file.elf_ && elf_kind(file.elf_.get()) == ELF_K_ELF ? std::optional(file) : std::nullopt;
}

std::map<std::string, std::string_view> ElfFile::sections() const {
  std::map<std::string, std::string_view> all;
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return all;
  each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) return;
    all[string_at(elf_.get(), names, header.sh_name)] = {static_cast<const char*>(data->d_buf), data->d_size};
  });
  return all;
}

template <class Visit>
void ElfFile::each_symbol(Visit visit) const {
  each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) return;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      visit(string_at(elf_.get(), header.sh_link, symbol.st_name), symbol, i);
    }
  });
}

ElfFile::Symbols ElfFile::symbols() const {
  Symbols all;
  each_symbol([&](std::string name, const GElf_Sym& symbol, int /*index*/) {
    if (GELF_ST_BIND(symbol.st_info) == STB_WEAK && symbol.st_shndx != SHN_UNDEF) all.weak.push_back(name);
    if (!name.empty())
      (symbol.st_shndx == SHN_UNDEF ? all.undefined : all.defined).push_back(std::move(name));
  });
  return all;
}

std::map<std::string, size_t> ElfFile::function_indices() const {
  std::map<std::string, size_t> indices;
  each_symbol([&](std::string name, const GElf_Sym& symbol, int index) {
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) indices.emplace(std::move(name), index);
  });
  return indices;
}

std::map<std::string, std::pair<std::string_view, size_t>> ElfFile::variables() const {
  constexpr int kCudaObject = 13;  // the type of a variable in a cubin that is still to be linked
  std::map<std::string, std::pair<std::string_view, size_t>> all;
  each_symbol([&](std::string name, const GElf_Sym& symbol, int /*index*/) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    if ((type != STT_OBJECT && type != kCudaObject) || symbol.st_shndx == SHN_UNDEF) return;
    const Elf_Data* data = elf_rawdata(elf_getscn(elf_.get(), symbol.st_shndx), nullptr);
    std::string_view value;
    if (data != nullptr && data->d_buf != nullptr && symbol.st_value < data->d_size) {
      value = std::string_view(static_cast<const char*>(data->d_buf), data->d_size)
                  .substr(symbol.st_value, symbol.st_size);
    }
    all[std::move(name)] = {value.substr(0, value.find_last_not_of('\0') + 1), symbol.st_size};
  });
  return all;
}

std::map<std::string, std::uint64_t> ElfFile::section_flags() const {
  std::map<std::string, std::uint64_t> all;
  size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) return all;
  each_section(elf_.get(), [&](Elf_Scn* /*section*/, const GElf_Shdr& header) {
    all[string_at(elf_.get(), names, header.sh_name)] = header.sh_flags;
  });
  return all;
}

std::map<std::string, Strings> ElfFile::references() const {
  std::map<size_t, std::string> symbols;
  each_symbol(
      [&](std::string name, const GElf_Sym& /*symbol*/, int index) { symbols[index] = std::move(name); });
  std::map<std::string, Strings> all;
  size_t names = 0;
  elf_getshdrstrndx(elf_.get(), &names);
  each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    GElf_Shdr target;
    if ((header.sh_type != SHT_RELA && header.sh_type != SHT_REL) ||
        gelf_getshdr(elf_getscn(elf_.get(), header.sh_info), &target) == nullptr)
      return;
    Strings& used = all[string_at(elf_.get(), names, target.sh_name)];
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Rela with_addend;
    GElf_Rel without;
    for (int i = 0; gelf_getrela(data, i, &with_addend) != nullptr; ++i)
      append_new(used, symbols[GELF_R_SYM(with_addend.r_info)]);
    for (int i = 0; gelf_getrel(data, i, &without) != nullptr; ++i)
      append_new(used, symbols[GELF_R_SYM(without.r_info)]);
  });
  return all;
}

Strings ElfFile::needed() const {
  Strings found;
  each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    Elf_Data* data = header.sh_type == SHT_DYNAMIC ? elf_getdata(section, nullptr) : nullptr;
    GElf_Dyn entry;
    for (int i = 0; data != nullptr && gelf_getdyn(data, i, &entry) != nullptr; ++i) {
      if (entry.d_tag == DT_NEEDED) found.push_back(string_at(elf_.get(), header.sh_link, entry.d_un.d_val));
    }
  });
  return found;
}

bool ElfFile::is_dynamic_program() const {
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf_.get(), i, &header) != nullptr; ++i) {
    if (header.p_type == PT_INTERP) return true;
  }
  return false;
}

bool ElfFile::is_relocatable() const {
  GElf_Ehdr header;
  return gelf_getehdr(elf_.get(), &header) != nullptr && header.e_type == ET_REL;
}

std::string gpu_code_in(const Path& file) {
  const std::optional<ElfFile> elf = is_file(file) ? ElfFile::open(file) : std::nullopt;
  if (!elf) return "";
  std::map<std::string, std::string_view> sections = elf->sections();
  return std::string(sections[sections.contains(".nv_fatbin") ? ".nv_fatbin" : "__nv_relfatbin"]);
}

std::string hash_of_code(const Path& file) {
  return hash_of_sections(file,
                          {".text", ".rodata", ".data", ".data.rel.ro", ".nv_fatbin", "__nv_relfatbin"});
}

std::string hash_of_host_code(const Path& file) {
  return hash_of_sections(file, {".text", ".rodata", ".data", ".data.rel.ro"});
}

}  // namespace cubench
