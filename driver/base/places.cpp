#include "base/places.hpp"

#include <unistd.h>
#include <mutex>

#include "base/error.hpp"
#include "base/progress.hpp"

namespace cubench {
namespace {

Path xdg_folder(const char* name, const char* in_home) {
  if (variable(name).starts_with('/')) return Path(variable(name)) / "cubench";
  if (variable("HOME").empty()) cannot_finish("neither HOME nor {} is set; set one of them", name);
  return Path(variable("HOME")) / in_home / "cubench";
}

// A run under sudo can leave some of its parts to root.
bool can_write_cache(const Path& cache) {
  boost::system::error_code error;  // the next line finds it
  fs::create_directories(cache, error);
  const auto is_writable = [](const Path& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; };
  return is_folder(cache) && is_writable(cache) &&
         std::ranges::all_of(list_folder(cache), [&](const Path& part) {
           return !is_folder(part) || part.filename() == "toolchains" || is_writable(part);
         });
}

}  // namespace

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Environment variables_named(const Strings& names) {
  Environment values;
  for (const std::string& name : names) {
    if (const char* value = std::getenv(name.c_str())) values[name] = value;
  }
  return values;
}

std::string without_values_of(const Strings& names, std::string text) {
  constexpr size_t kShortestSecret = 6;  // a value such as "1" stands in any text
  for (const auto& [name, value] : variables_named(names)) {
    if (value.size() >= kShortestSecret) text = replace_all(std::move(text), value, "$" + name);
  }
  return text;
}

std::optional<Path> find_program(const std::string& name, const std::string& search_path) {
  if (contains(name, "/")) return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  for (const std::string& folder : split(search_path, ':')) {
    if (is_program(Path(folder) / name)) return fs::absolute(Path(folder) / name);
  }
  return std::nullopt;
}

Path own_executable() {
  static const Path path = real_path("/proc/self/exe");
  return path;
}

Path data_folder() {
  const Path beside = own_executable().parent_path();
  for (const Path& root : {beside, beside.parent_path()}) {
    if (is_folder(root / "share/cubench/toolchains")) return root / "share/cubench";
  }
  cannot_finish(
      "{} has no share/cubench beside it, so it can measure and report but not build; use an installed "
      "cubench",
      own_executable().string());
}

Path named_cache_folder() {
  const std::string chosen = variable("CUBENCH_CACHE");
  return chosen.empty() ? xdg_folder("XDG_CACHE_HOME", ".cache") : fs::absolute(chosen);
}

Path cache_folder() {
  static std::mutex mutex;
  static std::map<Path, std::optional<TempFolder>> stand_ins;
  const Path named = named_cache_folder();
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = stand_ins.try_emplace(named);
  if (is_new && !can_write_cache(named)) {
    say(formatted("The cache {} cannot be written to, so nothing is kept; CUBENCH_CACHE names another.",
                  with_tilde(named)));
    entry->second.emplace();
  }
  return entry->second ? entry->second->path() : named;
}

Path config_folder() {
  return xdg_folder("XDG_CONFIG_HOME", ".config");
}

std::string with_tilde(const Path& path) {
  std::string home = variable("HOME");
  while (home.ends_with('/')) home.pop_back();
  return !home.empty() && is_within(path, home) ? "~" + path.string().substr(home.size()) : path.string();
}

Path without_tilde(const std::string& path) {
  return path == "~" || path.starts_with("~/") ? variable("HOME") + path.substr(1) : path;
}

}  // namespace cubench
