// What a project's build left in its copy: whether it is the variant's own work, and which program to run.
#pragma once

#include <map>

#include "project/shim_toolkit.hpp"

namespace cubench {

// Whether the call only tried the compiler out, on a host source that the build has since removed.
bool is_probe(const RecordedCall& call);

class Products {
 public:
  // Takes stock of a copy, before it is built.
  explicit Products(const Path& copy);

  // The files that have been written since.
  [[nodiscard]] std::vector<Path> made() const;

  // Why what was built is not the variant's own work; "" if it is.
  [[nodiscard]] std::string bypass(const ShimToolkit& shim, const std::vector<RecordedCall>& calls) const;

  struct Choice {
    Path program{};  // empty for one of the system's, such as python3
    std::string problem{};
  };
  // The program `name`, looked for in `folders`. The first folder is where it will run.
  [[nodiscard]] Choice choose_program(const std::string& name, const std::vector<Path>& folders) const;

  // Without copies, of which the one nearest to `folder` stands for all.
  [[nodiscard]] std::vector<Path> distinct_programs(const Path& folder) const;
  // Of those, the ones that have GPU code or load the build's; all, if none does. The others are its tools.
  [[nodiscard]] std::vector<Path> benchmark_programs(const Path& folder) const;

  [[nodiscard]] std::vector<Path> programs() const;
  // Those, and the shared libraries.
  [[nodiscard]] std::vector<Path> binaries() const;

 private:
  Path copy_;
  std::map<Path, std::time_t> copied_;
};

}  // namespace cubench
