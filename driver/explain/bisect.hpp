// Finds the commit, the toolchain, or the flags, at which a rule trips.
#pragma once

#include "base/error.hpp"
#include "pipeline/building.hpp"

namespace cubench {

struct Bisection {
  std::string text;
  Exit status;  // `fine` if the culprit was found
};

// What the search looks for, beside the config's rules.
enum class Symptom { rule, build_failure, wrong_answer };
constexpr std::array<std::string_view, 3> names_of(Symptom /*tag*/) {
  return {"rule", "build-failure", "wrong-answer"};
}

// With variants at two revisions: the first commit between them that trips. With other variants: the first
// that trips against the first that builds. With one: those of its flags that trip against none, and of which
// none can be left out.
Bisection bisect(const Config& config, const BuildOptions& options, Symptom symptom);

}  // namespace cubench
