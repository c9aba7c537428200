#include "paths.hpp"

#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>

// The C library's own functions lead back here, so this file makes its system calls itself.
namespace cubench::redirect {
namespace {

enum class Kind : char {
  none = 0,
  replaced = 'r',   // the copy stands for the original
  preferred = 'p',  // likewise, but what the copy lacks is read from the original
  overlaid = 'o',   // only the files that the copy has are read from it; all that is written goes there
  shared = 'd',     // data that several copies link to
  spared = 's',     // left as it is, though it lies within one of the others
  system = 'y',     // likewise, and reading it needs no look at links
  library = 'l'     // names this library
};

struct Rule {
  Kind kind = Kind::none;
  std::string_view from;
  std::string_view to;
};

struct Settings {
  std::string_view rules;
  Text rules_variable;
  Text toolkit_variable;
};

int open_raw(int folder, const char* path, int flags, mode_t mode = 0) {
  return static_cast<int>(syscall(SYS_openat, folder, path, flags | O_CLOEXEC, mode));
}

// Its type and permissions; 0 if there is no such file.
mode_t mode_of(const char* path, int flags = 0) {
  struct stat status{};
  return syscall(SYS_newfstatat, AT_FDCWD, path, &status, flags) == 0 ? status.st_mode : 0;
}

// Loaded at the first use, since other libraries may open files before this one's constructor runs.
const Settings& settings() {
  static Settings loaded;
  const char* variable =
      loaded.rules_variable.view().empty() ? find_variable(environ, "CUBENCH_REDIRECT=") : nullptr;
  if (variable == nullptr) return loaded;
  loaded.rules_variable.assign(variable);
  if (const char* toolkit = find_variable(environ, "CUBENCH_TOOLKIT="))
    loaded.toolkit_variable.assign(toolkit);
  const int file = open_raw(AT_FDCWD, std::strchr(variable, '=') + 1, O_RDONLY);
  const off_t size = lseek(file, 0, SEEK_END);
  const void* bytes = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  if (bytes != MAP_FAILED) loaded.rules = {static_cast<const char*>(bytes), static_cast<size_t>(size)};
  close(file);
  return loaded;
}

[[gnu::constructor]] void load_settings() {
  const int error = errno;
  settings();
  errno = error;
}

template <class Visit>
void each_rule(Visit visit) {
  std::string_view rest = settings().rules;
  const auto next = [&] {
    const std::string_view field = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    return field;
  };
  while (!rest.empty()) visit(Rule{static_cast<Kind>(next()[0]), next(), next()});
}

bool is_within(std::string_view path, std::string_view folder) {
  return !folder.empty() && starts_with(path, folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/');
}

// The one for the innermost folder.
Rule rule_for(std::string_view path) {
  Rule found;
  each_rule([&](const Rule& rule) {
    if (rule.from.size() > found.from.size() && is_within(path, rule.from)) found = rule;
  });
  return found;
}

bool leads_to_copy(const Rule& rule) {
  return rule.kind == Kind::replaced || rule.kind == Kind::preferred || rule.kind == Kind::overlaid;
}

Text in_copy(const Text& path, const Rule& rule) {
  return Text(rule.to).append(path.view().substr(rule.from.size()));
}

void append_names(std::string_view names, Text& path) {
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find('/'));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    if (name == "..") {
      path.cut(std::min(path.view().rfind('/'), path.view().size()));
    } else if (!name.empty() && name != ".") {
      path.append("/").append(name);
    }
  }
}

// Where the name lies: its folder with links resolved as far as that exists, then the rest.
Text located(int folder, std::string_view path) {
  Text place;
  for (size_t end = path.rfind('/');; end = path.rfind('/', end - 1)) {
    const bool has_no_folder = end == std::string_view::npos;
    place.assign(has_no_folder ? "." : end == 0 ? "/" : path.substr(0, end));
    const int opened = open_raw(folder, place.c_str(), O_PATH | O_DIRECTORY);
    if (opened < 0 && !has_no_folder && end != 0) continue;
    std::array<char, 32> link{"/proc/self/fd/"};
    std::to_chars(link.data() + std::strlen(link.data()), &link.back(), opened);
    if (!place.read_link(link.data()) || place.view() == "/") place.cut(0);
    close(opened);
    append_names(path.substr(end + 1), place);
    return place;
  }
}

// Where the symbolic link at `place` points; false if there is none.
bool follow(const Text& place, Text& target) {
  if (!target.read_link(place.c_str())) return false;
  Text whole;
  if (!starts_with(target.view(), "/")) whole.assign(place.view().substr(0, place.view().rfind('/') + 1));
  target.assign(located(AT_FDCWD, whole.append(target.view()).view()).view());
  return true;
}

void make_folders(std::string_view path, size_t from) {
  for (size_t end = from; end != std::string_view::npos; end = path.find('/', end + 1))
    syscall(SYS_mkdirat, AT_FDCWD, Text(path.substr(0, end)).c_str(), 0777);
}

// Puts a file of the copy's own at `copy`, in place of any link there.
void copy_file(const Text& original, const Text& copy, bool with_content) {
  const mode_t mode = mode_of(original.c_str());
  if (S_ISDIR(mode)) syscall(SYS_mkdirat, AT_FDCWD, copy.c_str(), 0777);
  if (!S_ISREG(mode)) return;
  const int from = open_raw(AT_FDCWD, original.c_str(), O_RDONLY);
  syscall(SYS_unlinkat, AT_FDCWD, copy.c_str(), 0);
  const int to = open_raw(AT_FDCWD, copy.c_str(), O_WRONLY | O_CREAT | O_EXCL, (mode & 0777) | S_IWUSR);
  while (with_content && sendfile(to, from, nullptr, INT_MAX) > 0) continue;
  close(from);
  close(to);
}

bool reads(Use use) {
  return use == Use::read || use == Use::read_link;
}

// Takes a place in the user's tree to the copy; false if it stays.
bool move_to_copy(Text& place, Use use) {
  const Rule rule = rule_for(place.view());
  if (!leads_to_copy(rule)) return false;
  const Text copy = in_copy(place, rule);
  if (rule.kind != Kind::replaced) {
    const mode_t copied = mode_of(copy.c_str(), AT_SYMLINK_NOFOLLOW);
    const bool is_partial = rule.kind == Kind::overlaid && S_ISDIR(copied) && mode_of(place.c_str()) != 0;
    if (reads(use) && (copied == 0 || is_partial)) return false;
    const Text parent(place.view().substr(0, place.view().rfind('/')));
    if (copied == 0 && mode_of(parent.c_str()) != 0) make_folders(copy.view(), rule.to.size());
    if (copied == 0 && use != Use::replace) copy_file(place, copy, use != Use::truncate);
  }
  place.assign(copy.view());
  return true;
}

// Whether the link at `place` only stands in for a file that was too large or too private to copy.
bool is_stand_in(const Text& place, const Text& target) {
  const Rule rule = rule_for(target.view());
  return rule.kind == Kind::shared || (leads_to_copy(rule) && in_copy(target, rule).view() == place.view());
}

// Follows the path through the rules and through links, which may lead back to the user's tree.
bool move(Text& place, Use use) {
  constexpr int kMostLinks = 40;
  const bool follows_links = use == Use::read || use == Use::change || use == Use::truncate;
  bool is_moved = false;
  Text target;
  for (int links = 0; links < kMostLinks; ++links) {
    if (move_to_copy(place, use)) {
      is_moved = true;
      place.assign(located(AT_FDCWD, place.view()).view());
      if (leads_to_copy(rule_for(place.view()))) continue;
    }
    if (use == Use::replace || use == Use::read_link || !follow(place, target)) break;
    if (is_stand_in(place, target)) {
      if (!reads(use)) copy_file(target, place, use != Use::truncate);
      break;
    }
    if (!follows_links) break;
    place.assign(target.view());
  }
  return is_moved;
}

// Builds name the toolkit where their author had it: /usr/local/cuda-11.2, /opt/cuda, or any folder's
// bin/nvcc.
bool move_to_toolkit(std::string_view path, Text& place) {
  if (shim_toolkit().empty() || path[0] != '/') return false;
  while (starts_with(path, "//")) path.remove_prefix(1);
  for (const std::string_view usual : {"/usr/local/cuda", "/opt/cuda"}) {
    if (!starts_with(path, usual)) continue;
    const size_t end = std::min(path.find('/', usual.size()), path.size());
    const std::string_view version = path.substr(usual.size(), end - usual.size());
    place.assign(shim_toolkit()).append(path.substr(end));
    if (version.find_first_not_of("-.0123456789") == std::string_view::npos && mode_of(place.c_str()) != 0)
      return true;
  }
  if (!ends_with(path, "/bin/nvcc") || is_of_project(path) || mode_of(Text(path).c_str()) != 0) return false;
  place.assign(shim_toolkit()).append("/bin/nvcc");
  return true;
}

}  // namespace

Text& Text::append(std::string_view text) {
  const size_t size = std::min(text.size(), bytes_.size() - 1 - size_);
  std::memmove(bytes_.data() + size_, text.data(), size);
  return cut(size_ + size);
}

Text& Text::cut(size_t size) {
  size_ = size;
  bytes_[size] = '\0';
  return *this;
}

bool Text::read_link(const char* link) {
  const long size = syscall(SYS_readlinkat, AT_FDCWD, link, bytes_.data(), bytes_.size() - 1);
  if (size > 0) cut(size);
  return size > 0;
}

Redirected::Redirected(const char* path, Use use, int folder) : given_(path) {
  if (path == nullptr || path[0] == '\0' || settings().rules.empty()) return;
  const int error = errno;
  const std::string_view name = path;
  if (reads(use) && !is_of_project(name) && move_to_toolkit(name, place_)) {
    is_moved_ = true;
  } else if (!reads(use) || rule_for(name).kind != Kind::system) {
    place_.assign(located(folder, name).view());
    is_moved_ = move(place_, use);
  }
  errno = error;
}

bool is_of_project(std::string_view path) {
  bool found = leads_to_copy(rule_for(path));
  each_rule([&](const Rule& rule) { found = found || (leads_to_copy(rule) && is_within(path, rule.to)); });
  return found;
}

Text resolved(const char* path) {
  constexpr int kMostLinks = 40;
  Text place = located(AT_FDCWD, path);
  Text target;
  for (int links = 0; links < kMostLinks && follow(place, target); ++links) place.assign(target.view());
  return place;
}

const char* rules_variable() {
  return settings().rules_variable.view().empty() ? nullptr : settings().rules_variable.c_str();
}

const char* toolkit_variable() {
  return settings().toolkit_variable.view().empty() ? nullptr : settings().toolkit_variable.c_str();
}

// As it is now: cubench, called as a compiler, empties it before it calls the real one.
std::string_view shim_toolkit() {
  constexpr std::string_view kName = "CUBENCH_TOOLKIT=";
  const char* now = find_variable(environ, kName);
  const char* variable = now != nullptr ? now : toolkit_variable();
  return variable != nullptr ? variable + kName.size() : "";
}

std::string_view own_path() {
  std::string_view path;
  each_rule([&](const Rule& rule) { path = rule.kind == Kind::library ? rule.to : path; });
  return path;
}

const char* find_variable(char* const* environment, std::string_view name_and_equals) {
  for (; environment != nullptr && *environment != nullptr; ++environment) {
    if (starts_with(*environment, name_and_equals)) return *environment;
  }
  return nullptr;
}

}  // namespace cubench::redirect
