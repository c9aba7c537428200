// Decides where a path leads while a project is built or run in a copy. This library is preloaded into the
// build's processes, so that no path, link or script reaches the user's own tree.
//
// The variable CUBENCH_REDIRECT names a file of rules, which driver/package/redirection.cpp writes. Each rule
// is three strings that end in a zero byte: its kind, a folder or a file, and where that leads.
//
// It runs inside any program, between vfork and exec too, so it allocates nothing and takes no lock.
#pragma once

#include <fcntl.h>

#include <array>
#include <climits>
#include <string_view>

namespace cubench::redirect {

// A path, or any text as short. One that would grow too long keeps its start.
class Text {
 public:
  Text() { bytes_[0] = '\0'; }
  explicit Text(std::string_view text) { assign(text); }
  Text(const Text& other) { assign(other.view()); }
  Text& operator=(const Text&) = delete;

  Text& assign(std::string_view text) { return cut(0).append(text); }
  Text& append(std::string_view text);
  Text& cut(size_t size);
  // Takes the target of a symbolic link; false if it is none.
  bool read_link(const char* link);

  [[nodiscard]] const char* c_str() const { return bytes_.data(); }
  [[nodiscard]] std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::array<char, PATH_MAX> bytes_;
  size_t size_ = 0;
};

// What a call does to the file that it names.
enum class Use {
  read,
  read_link,    // the link itself
  change,       // its content or its attributes, which must first be the copy's own
  truncate,     // likewise, but its content is not needed
  change_link,  // as `change`, without following a link of the build's own
  replace       // makes or removes the name
};

// The path to hand to the C library in place of the caller's. errno is left as it was.
class Redirected {
 public:
  Redirected(const char* path, Use use, int folder = AT_FDCWD);
  [[nodiscard]] const char* get() const { return is_moved_ ? place_.c_str() : given_; }

 private:
  const char* given_;
  Text place_;
  bool is_moved_ = false;
};

// Whether it lies in the user's tree or in a copy of it.
bool is_of_project(std::string_view path);
// Absolute, and with every link resolved.
Text resolved(const char* path);

// These are kept from the start of the process, in case it clears its environment.
const char* rules_variable();    // CUBENCH_REDIRECT=...
const char* toolkit_variable();  // CUBENCH_TOOLKIT=...; null outside a build
// The folder whose bin/ holds cubench as the compilers; "" where they are to be left alone.
std::string_view shim_toolkit();
// This library, as LD_PRELOAD names it.
std::string_view own_path();

// The entry NAME=VALUE of an environment; null if it has none.
const char* find_variable(char* const* environment, std::string_view name_and_equals);

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

inline std::string_view name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace cubench::redirect
