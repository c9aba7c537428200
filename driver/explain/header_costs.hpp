// What removing a header would save. A trace charges a shared header to whichever includes it first, though
// another would include it anyway; so this follows every #include line, and counts only what nothing else
// reaches.
#pragma once

#include <set>

#include "toolchain/time_trace.hpp"

namespace cubench {

class IncludeGraph {
 public:
  // `files` are all that the compile of `source` read.
  IncludeGraph(const Path& source, const Strings& files);

  // Seconds of the reading, for each header that the source or a header of the user's includes, by its name
  // in that line. `is_users` says which files are the user's.
  [[nodiscard]] std::map<std::string, double> savings(const Reading& reading,
                                                      const std::function<bool(const Path&)>& is_users) const;

 private:
  struct File {
    Path path;
    std::map<size_t, std::string> includes{};  // positions, each with its name in the line
  };

  void read_includes(File& file) const;

  std::vector<File> files_;  // the source first
  std::map<Path, size_t> positions_;
  std::multimap<Path, size_t> by_name_;
};

// Those of the events that lie within no other of them.
std::vector<TraceEvent> outermost(const std::vector<TraceEvent>& events);

}  // namespace cubench
