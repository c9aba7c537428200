// What a build's code tells of its kernels that matters to replay.
#pragma once

#include <set>

#include "model/run.hpp"

namespace cubench {

struct KernelTraits {
  Strings names{};  // mangled; none for a kernel that the build did not compile, such as a library's
  Leeway leeway{};
  bool calls_indirectly = false;
  std::set<std::string> approximations{};
  std::set<std::string> identities{};  // of its machine code
};

class BuildTraits {
 public:
  BuildTraits(const Path& run_folder, const Build& build);

  // By its readable name. What is not known may round in any way.
  KernelTraits of(const std::string& kernel);
  // The readable names of the variables of the modules that `of` has read, by mangled name.
  [[nodiscard]] const std::map<std::string, std::string>& variables() const { return variables_; }

 private:
  const std::string& ptx_of(const std::string& module);

  Path run_folder_;
  std::multimap<std::string, const Kernel*> kernels_;
  std::map<std::string, std::string> modules_;
  std::map<std::string, std::string> variables_;
};

// What either of two builds allows.
Leeway joint_leeway(const Leeway& one, const Leeway& other);

// Whether two variants' compilers are given the same text: they differ in no revision, macro, include folder
// or variable.
bool have_same_source(const Variant& one, const Variant& other);

}  // namespace cubench
