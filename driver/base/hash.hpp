// 128-bit content hashes, as 32 hexadecimal digits.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace cubench {

std::string hash_of(std::string_view bytes);
// "" for a file that cannot be read.
std::string hash_of_file(const Path& path);

// Fields are tagged and delimited, so that no two lists of fields share their bytes.
class Hasher {
 public:
  Hasher& add(std::string_view tag, std::string_view value);
  Hasher& add(std::string_view tag, const Strings& values);
  // Stands for a file too large to read on every run. The change time is part of it: no tool can set that
  // back.
  Hasher& add_identity(const Path& file);
  [[nodiscard]] std::string digest() const { return hash_of(fields_); }

 private:
  std::string fields_;
};

}  // namespace cubench
