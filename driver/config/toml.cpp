#include "config/toml.hpp"

// toml++ 3.3 asserts, or with NDEBUG assumes, that a table's name starts well, before it checks that itself.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_ENABLE_FORMATTERS 0
#define TOML_HEADER_ONLY 1
#include <toml++/toml.h>

#include "base/error.hpp"

namespace cubench {

struct TomlTable::Node {
  std::shared_ptr<const toml::table> document;
  const toml::table* table;
  std::string file;

  [[nodiscard]] std::shared_ptr<const Node> child(const toml::table* inner) const {
    return std::make_shared<Node>(Node{document, inner, file});
  }
};

namespace {

constexpr size_t kLargestFile = 8 * kMebibyte;
// The parser recurses for each dot of a key.
constexpr size_t kMostDotsInALine = 4000;

std::optional<std::string> scalar_text(const toml::node& node) {
  if (node.is_integer()) return std::to_string(node.as_integer()->get());
  if (node.is_floating_point()) return formatted("{}", node.as_floating_point()->get());
  std::optional<std::string> text = node.value_exact<std::string>();
  return text && text->find('\0') == std::string::npos ? text : std::nullopt;
}

}  // namespace

TomlTable TomlTable::from_file(const Path& file) {
  return from_text(read_file(file, kLargestFile), file.string());
}

TomlTable TomlTable::from_text(std::string_view text, const std::string& name) {
  size_t dots = 0;
  for (const char c : text) {
    dots = c == '\n' ? 0 : dots + (c == '.' ? 1 : 0);
    if (dots > kMostDotsInALine)
      bad_input("{}: a line has more than {} dots; break it", name, kMostDotsInALine);
  }
  try {
    const auto document = std::make_shared<const toml::table>(toml::parse(text, std::string_view(name)));
    return TomlTable(std::make_shared<Node>(Node{document, document.get(), name}));
  } catch (const toml::parse_error& error) {
    bad_input("{}:{}:{}: {} (the file must be TOML, in UTF-8)", name, error.source().begin.line,
              error.source().begin.column, error.description());
  }
}

Strings TomlTable::keys() const {
  Strings names;
  for (const auto& [key, value] : *node_->table) names.emplace_back(key.str());
  return names;
}

void TomlTable::allow_only(const Strings& known) const {
  for (const std::string& key : keys()) {
    if (has(known, key)) continue;
    const std::string hint = did_you_mean(key, known);
    bad_input("{} is not a key here{}", where(key),
              hint.empty() ? "; the keys are " + join(known, ", ") : hint);
  }
}

bool TomlTable::has_key(const std::string& key) const {
  return node_->table->contains(key);
}

bool TomlTable::is_table(const std::string& key) const {
  return (*node_->table)[key].is_table();
}

std::string TomlTable::where(const std::string& key) const {
  const toml::node* value = node_->table->get(key);
  const auto line = (value != nullptr ? value : node_->table)->source().begin.line;
  return formatted("{}:{}{}", node_->file, line, value != nullptr ? ": " + key : "");
}

std::string TomlTable::text(const std::string& key) const {
  if (!has_key(key)) return "";
  const std::optional<std::string> value = scalar_text(*node_->table->get(key));
  if (!value) bad_input("{} must be text in quotes", where(key));
  return *value;
}

bool TomlTable::boolean(const std::string& key, bool absent) const {
  const std::optional<bool> value = (*node_->table)[key].value_exact<bool>();
  if (!value && has_key(key)) bad_input("{} must be true or false, without quotes", where(key));
  return value.value_or(absent);
}

double TomlTable::number(const std::string& key, double absent) const {
  if (!has_key(key)) return absent;
  const std::optional<double> value = to_number(trim(scalar_text(*node_->table->get(key)).value_or("")));
  if (!value || *value < 0) bad_input("{} must be a number, 0 or more, with a decimal point", where(key));
  return *value;
}

Strings TomlTable::texts(const std::string& key) const {
  const toml::array* array = (*node_->table)[key].as_array();
  if (array == nullptr) return has_key(key) ? Strings{text(key)} : Strings{};
  Strings values;
  for (const toml::node& element : *array) {
    const std::optional<std::string> value = scalar_text(element);
    if (!value) bad_input("{} must be a list of text in quotes", where(key));
    values.push_back(*value);
  }
  return values;
}

Strings TomlTable::words(const std::string& key) const {
  if ((*node_->table)[key].is_array()) return texts(key);
  const std::string line = text(key);
  try {
    return split_words(line);
  } catch (const Error& error) {
    bad_input("{}: {}", where(key), error.what());
  }
}

Environment TomlTable::pairs(const std::string& key) const {
  Environment values;
  if (!has_key(key)) return values;
  const TomlTable inner = table(key);
  for (const std::string& name : inner.keys()) values[name] = inner.text(name);
  return values;
}

TomlTable TomlTable::table(const std::string& key) const {
  if (!is_table(key)) bad_input("{} must be a table, such as {{ NAME = \"value\" }}", where(key));
  return TomlTable(node_->child((*node_->table)[key].as_table()));
}

std::vector<TomlTable> TomlTable::tables(const std::string& key) const {
  if (is_table(key)) return {table(key)};
  std::vector<TomlTable> all;
  if (!has_key(key)) return all;
  if (!(*node_->table)[key].is_array_of_tables()) bad_input("{} must be written as [[{}]]", where(key), key);
  for (const toml::node& element : *(*node_->table)[key].as_array()) {
    all.push_back(TomlTable(node_->child(element.as_table())));
  }
  return all;
}

}  // namespace cubench
