// The cases of this program.
#pragma once

#include <cubench/harness.cuh>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <utility>

namespace cubench::detail {

struct Entry {
  std::string name;
  Body body;
  std::vector<size_t> size;
  bool full_only = false;
};

inline std::vector<Entry>& entries() {
  static std::vector<Entry> all;
  return all;
}

// "4x5" gives {4, 5}; anything that is not a size gives nothing.
inline std::vector<size_t> parse_size(const std::string& text) {
  std::vector<size_t> size;
  std::istringstream parts(text + "x");
  for (std::string part; std::getline(parts, part, 'x');) {
    if (part.empty() || part.size() > 18 || part.find_first_not_of("0123456789") != std::string::npos)
      return {};
    size.push_back(std::strtoull(part.c_str(), nullptr, 10));
  }
  return size;
}

// A registered case, or a registered stem with any other size of as many numbers.
inline std::optional<Entry> find_entry(const std::string& name) {
  const size_t stem = name.rfind('/') + 1;
  const std::vector<size_t> size = parse_size(name.substr(stem));
  std::optional<Entry> resized;
  for (const Entry& entry : entries()) {
    if (entry.name == name) return entry;
    if (!size.empty() && entry.size.size() == size.size() && entry.name.rfind('/') + 1 == stem &&
        entry.name.compare(0, stem, name, 0, stem) == 0) {
      resized = Entry{name, entry.body, size, true};
    }
  }
  return resized;
}

[[noreturn]] inline void reject_name(const std::string& name, const char* why) {
  std::fprintf(stderr, "error: the case \"%s\" %s\n", name.c_str(), why);
  std::exit(2);
}

inline void add_entry(Entry added) {
  if (added.name.empty() || added.name.find_first_of("\t\r\n") != std::string::npos) {
    reject_name(added.name, "needs a name with no tab or line break");
  }
  for (const Entry& entry : entries()) {
    if (entry.name == added.name) reject_name(added.name, "is registered twice");
  }
  entries().push_back(std::move(added));
}

inline int list_cases() {
  for (const Entry& entry : entries())
    std::printf("%s%s\n", entry.name.c_str(), entry.full_only ? "\tfull" : "");
  return 0;
}

}  // namespace cubench::detail
