// Typed reading of a TOML file. Every error is bad input that names the file and the line.
#pragma once

#include <memory>

#include "base/places.hpp"

namespace cubench {

class TomlTable {
 public:
  static TomlTable from_file(const Path& file);
  static TomlTable from_text(std::string_view text, const std::string& name);

  // Refuses any other key, and suggests the one that was meant.
  void allow_only(const Strings& known) const;
  [[nodiscard]] Strings keys() const;
  [[nodiscard]] bool has_key(const std::string& key) const;
  [[nodiscard]] bool is_table(const std::string& key) const;
  // "FILE:LINE: key", or the table's own place where it lacks the key.
  [[nodiscard]] std::string where(const std::string& key = "") const;

  // Each gives the empty value, or `absent`, for a missing key.
  [[nodiscard]] std::string text(const std::string& key) const;  // a number is taken as its digits
  [[nodiscard]] bool boolean(const std::string& key, bool absent) const;
  [[nodiscard]] double number(const std::string& key, double absent) const;
  [[nodiscard]] Strings texts(const std::string& key) const;  // an array, or one string
  [[nodiscard]] Strings words(const std::string& key) const;  // an array, or a string split as a shell would
  [[nodiscard]] Environment pairs(const std::string& key) const;
  [[nodiscard]] TomlTable table(const std::string& key) const;
  [[nodiscard]] std::vector<TomlTable> tables(const std::string& key) const;  // [[key]], or one [key]

 private:
  struct Node;
  explicit TomlTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

}  // namespace cubench
