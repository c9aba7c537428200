#include "toolchain/flags.hpp"

#include <deque>

#include "base/error.hpp"
#include "base/pattern.hpp"
#include "config/toml.hpp"

namespace cubench {
namespace {

struct OptionTable {
  std::deque<OptionRule> rules;
  std::map<std::string, const OptionRule*, std::less<>> by_name;
  std::map<std::string, Strings> defaults;
};

std::optional<OptionRule::Translation> translation(const TomlTable& entry, const std::string& key) {
  if (!entry.has_key(key)) return std::nullopt;
  if (!entry.is_table(key)) return OptionRule::Translation{{"", entry.words(key)}};
  OptionRule::Translation by_value;
  for (const auto& [value, words] : entry.pairs(key)) by_value[value] = split_words(words);
  return by_value;
}

OptionTable load_table() {
  const TomlTable file = TomlTable::from_file(data_folder() / "toolchains/options.toml");
  OptionTable table;
  for (const std::string& compiler : file.table("defaults").keys()) {
    table.defaults[compiler] = file.table("defaults").texts(compiler);
  }
  for (const TomlTable& entry : file.tables("options")) {
    entry.allow_only(split(
        "names value once step clang native older since inexact older_inexact defines cancels place", ' '));
    const Strings names = entry.words("names");
    const std::string step = entry.text("step");
    table.rules.push_back({names.at(0), entry.text("value"), entry.boolean("once", false),
                           step.empty()     ? Step::compile
                           : step == "link" ? Step::link
                                            : Step::driver,
                           translation(entry, "clang"), translation(entry, "native"),
                           translation(entry, "older"), static_cast<int>(entry.number("since", 0)),
                           entry.text("inexact"), entry.text("older_inexact"), entry.text("defines"),
                           entry.text("cancels"),
                           entry.text("place") == "first"  ? -1
                           : entry.text("place") == "last" ? 1
                                                           : 0});
    for (const std::string& name : names) table.by_name[name] = &table.rules.back();
  }
  return table;
}

const OptionTable& option_table() {
  static const OptionTable table = load_table();
  return table;
}

const OptionRule* rule_named(std::string_view name) {
  const auto found = option_table().by_name.find(name);
  return found != option_table().by_name.end() ? found->second : nullptr;
}

// Fills in `flag` from one word. False if its value is the next word.
bool read_word(const std::string& word, Flag& flag) {
  flag.name = word;
  flag.rule = rule_named(word);
  if (flag.rule != nullptr) return flag.rule->value.empty();
  const size_t equals = word.find('=');
  for (const size_t length : {equals, size_t{2}, std::string_view("-isystem").size()}) {
    const OptionRule* rule = length < word.size() ? rule_named(word.substr(0, length)) : nullptr;
    if (rule == nullptr || rule->value.empty()) continue;
    const bool attaches = rule->value == "attached" || rule->value == "paths" || rule->value == "macros" ||
                          (rule->value == "number" && to_number(word.substr(length)));
    if (length != equals && !attaches) continue;
    flag.rule = rule;
    flag.name = word.substr(0, length);
    flag.value = word.substr(length == equals ? length + 1 : length);
    break;
  }
  return true;
}

std::string unquoted(const std::string& text) {
  return text.size() > 1 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2)
                                                                         : text;
}

// nvcc splits lists at commas, but not at "\,". Nor does cubench inside a path that exists or a macro's body.
Strings items_of(const Flag& flag, const Path& folder) {
  static const Pattern macros(
      R"(\A[A-Za-z_][-+.\w]*(=[^,()<>{}"\\]*)?(,[A-Za-z_][-+.\w]*(=[^,()<>{}"\\]*)?)+\z)");
  const std::string& kind = flag.rule->value;
  if (kind == "macros") {
    return macros.found_in(flag.value) ? split(flag.value, ',')
                                       : Strings{replace_all(flag.value, "\\,", ",")};
  }
  const std::string value = unquoted(flag.value);
  if (kind == "paths") {
    boost::system::error_code error;
    return value != flag.value || fs::exists(fs::absolute(value, folder), error) ? Strings{value}
                                                                                 : split(value, ',');
  }
  if (kind != "list") return {flag.value};
  // These reach their tool through a shell, so spaces split them too. A comma in double quotes splits
  // nothing.
  std::string list = replace_all(flag.value, "\\,", "\x01");
  bool is_quoted = false;
  for (char& c : list) {
    is_quoted = is_quoted != (c == '"');
    if (is_quoted && c == ',') c = '\x01';
  }
  Strings items;
  for (const std::string& item : split(std::ranges::count(list, '"') == 2 ? unquoted(list) : list, ',')) {
    append(items, split_words(replace_all(item, "\x01", ",")));
  }
  return items;
}

Strings with_options_files(const Strings& words, const Path& folder, int depth) {
  static const Pattern option(R"(\A(?:--options-file|-optf)(?:=(.*))?\z)");
  Strings all;
  for (size_t i = 0; i < words.size(); ++i) {
    const OptionRule* before = i > 0 ? rule_named(words[i - 1]) : nullptr;
    const bool is_value = before != nullptr && before->value == "list";  // as after -Xptxas
    std::optional<Strings> match =
        !is_value && contains(words[i], "-opt") ? option.find(words[i]) : std::nullopt;
    if (!match) {
      all.push_back(words[i]);
      continue;
    }
    if (depth == 0) bad_input("options files include each other without end");
    const std::string files = (*match)[1].empty() && i + 1 < words.size() ? words[++i] : (*match)[1];
    for (const std::string& file : split(files, ',')) {
      append(all, with_options_files(split_words(read_file(fs::absolute(file, folder))), folder, depth - 1));
    }
  }
  return all;
}

// Whether the folder holds a CUB, Thrust or libcu++ that is not a toolkit's own.
bool has_own_cccl(const Path& folder) {
  const Path real = real_path(folder);
  return (is_folder(real / "cub") || is_folder(real / "thrust") || is_folder(real / "cuda/std")) &&
         real != "/usr/include" && !is_folder(real / "crt") && !is_folder(real.parent_path() / "crt");
}

Flag as_meant(Flag flag, const Path& folder) {
  // CMake asks for link-time optimisation by the architecture, which is otherwise the run's to choose.
  if (flag.is("--gpu-architecture") && contains(flag.value, "lto_") && !contains(flag.value, "sm_"))
    return flag_for("-dlto", "", flag.origin);
  // nvcc 12 alone searches its own CUB before a system folder, so the variants would compile different ones.
  if (flag.is("--system-include") && has_own_cccl(fs::absolute(flag.value, folder)))
    return flag_for("-I", flag.value, flag.origin);
  return flag;
}

}  // namespace

Flag flag_for(const std::string& name, const std::string& value, Origin origin) {
  return {rule_named(name), name, value, origin};
}

Step Flag::step() const {
  if (rule != nullptr) return rule->step;
  return is_file() || name.starts_with("-Wl,") || name == "-rdynamic" || name.starts_with("-static")
             ? Step::link
             : Step::compile;
}

Flags parse_flags(const Strings& given, Origin origin, const Path& folder) {
  const Strings words = with_options_files(given, folder, 8);
  Flags flags;
  for (size_t i = 0; i < words.size(); ++i) {
    if (words[i].empty()) continue;
    Flag flag;
    flag.origin = origin;
    if (!read_word(words[i], flag)) {
      const bool follows = i + 1 < words.size();
      if (flag.rule->value == "optional") {
        if (follows && !words[i + 1].starts_with('-') && !contains(words[i + 1], "."))
          flag.value = words[++i];
      } else if (flag.name == "-O" && (!follows || words[i + 1].size() != 1)) {
        flag.value = "1";  // as for gcc
      } else if (follows) {
        flag.value = words[++i];
      } else {
        bad_input("the flag {} needs a value", flag.name);
      }
    }
    for (const std::string& item : flag.rule != nullptr ? items_of(flag, folder) : Strings{""}) {
      flags.push_back(as_meant({flag.rule, flag.name, item, origin}, folder));
    }
  }
  return flags;
}

Strings default_flags(const std::string& compiler) {
  return option_table().defaults.at(compiler);
}

Flags settled(const Flags& flags) {
  Flags kept;
  for (const Flag& flag : flags) {
    if (flag.rule != nullptr) {
      std::erase_if(kept, [&](const Flag& earlier) {
        return (flag.rule->once && earlier.rule == flag.rule) ||
               (earlier.origin == Origin::defaults && earlier.is(flag.rule->cancels));
      });
    }
    const auto place = [](const Flag& one) { return one.rule != nullptr ? one.rule->place : 0; };
    kept.insert(std::ranges::upper_bound(kept, place(flag), {}, place), flag);
  }
  return kept;
}

std::optional<std::string> value_of(const Flags& flags, std::string_view key) {
  const auto last =
      std::find_if(flags.rbegin(), flags.rend(), [&](const Flag& flag) { return flag.is(key); });
  return last != flags.rend() ? std::optional(last->value) : std::nullopt;
}

std::string one_word(const Flag& flag) {
  const bool attaches = flag.value.empty() || (flag.name.size() == 2 && flag.rule->value != "one");
  return flag.name + (attaches ? "" : "=") + flag.value;
}

Strings nvcc_spelling(const Flag& flag) {
  if (flag.rule == nullptr || flag.value.empty()) return {flag.name};
  const std::string& kind = flag.rule->value;
  if (kind == "paths") return {flag.name, contains(flag.value, ",") ? '"' + flag.value + '"' : flag.value};
  // Before its shell sees the linker's options, nvcc escapes their dollars and single quotes, but not double
  // ones.
  if (flag.is("--linker-options") && quote_words({flag.value}) != flag.value) {
    static const Pattern special(R"(["`\\])");
    return {flag.name, '"' + special.replace(flag.value, R"(\\$&)") + '"'};
  }
  if (kind == "list") return {flag.name, replace_all(quote_words({flag.value}), ",", "\\,")};
  if (kind == "macros") return {flag.name, replace_all(flag.value, ",", "\\,")};
  return flag.name == "-O" ? Strings{flag.name + flag.value} : Strings{flag.name, flag.value};
}

}  // namespace cubench
