// Where a program finds its shared libraries.
#pragma once

#include "base/places.hpp"

namespace cubench {

// False for "", which means the current folder, and for stubs/, whose driver does nothing.
bool is_library_folder(const std::string& folder);
// Whether the loader searches it by default.
bool is_system_folder(const std::string& folder);

// The inherited LD_LIBRARY_PATH without such entries. The driver's folder, and compat/, stay where they are.
std::string inherited_library_path();

// An LD_LIBRARY_PATH that holds while this object lives: `files` by their names, then `folders`, then the
// inherited path. It goes through links, because the variable cannot hold a colon, a semicolon or a dollar.
class LibraryPath {
 public:
  explicit LibraryPath(const Strings& folders, const std::map<std::string, Path>& files = {});
  [[nodiscard]] const std::string& value() const { return value_; }
  // A name for `file` that any variable can hold.
  [[nodiscard]] Path plain_name(const Path& file) const;

 private:
  TempFolder links_;
  std::string value_;
};

// What the loader would load for `program`, by real path; empty for a library that it does not find.
std::map<std::string, Path> resolve_libraries(const Path& program, const std::string& library_path);

}  // namespace cubench
