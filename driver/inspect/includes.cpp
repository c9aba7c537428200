#include "inspect/includes.hpp"

#include <set>

namespace cubench {

std::vector<Include> includes_in(std::string_view text) {
  constexpr std::string_view kWord = "include";
  std::vector<Include> found;
  for (size_t at = text.find(kWord); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
    const size_t line_start = text.rfind('\n', at) + 1;
    const std::string_view before = text.substr(line_start, at - line_start);
    const bool is_tested = before.ends_with("__has_");
    if (!is_tested && trim(before) != "#" && before != "\xEF\xBB\xBF#") continue;
    std::string_view rest = text.substr(0, text.find('\n', at)).substr(at + kWord.size());
    if (rest.starts_with("_next")) rest.remove_prefix(std::string_view("_next").size());
    const size_t open = rest.find_first_not_of(" \t(");
    if (open == std::string_view::npos || (rest[open] != '"' && rest[open] != '<')) continue;
    const size_t close = rest.find_first_of("\">", open + 1);
    if (close == std::string_view::npos || close == open + 1) continue;
    found.push_back({std::string(rest.substr(open + 1, close - open - 1)), rest[open] == '"', is_tested});
  }
  return found;
}

std::optional<Path> find_include(const Include& include, const Path& includer,
                                 const std::vector<Path>& folders) {
  Path beside = fs::absolute(include.name, includer.parent_path());
  if (include.is_quoted && is_file(beside)) return beside;
  for (const Path& folder : folders) {
    if (is_file(folder / include.name)) return folder / include.name;
  }
  return std::nullopt;
}

Strings texts_included_by(const Path& source, const std::vector<Path>& folders) {
  Strings texts;
  std::set<Path> seen{real_path(source)};
  for (std::vector<Path> pending{source}; !pending.empty();) {
    const Path file = std::move(pending.back());
    pending.pop_back();
    texts.push_back(read_if_present(file).value_or(""));
    for (const Include& include : includes_in(texts.back())) {
      const std::optional<Path> next = find_include(include, file, folders);
      if (next && seen.insert(real_path(*next)).second) pending.push_back(*next);
    }
  }
  return texts;
}

}  // namespace cubench
