// Finds what a program says of its own results. No list of words for failure is complete, so what matters is
// how one output's statements stand to the baseline's.
#pragma once

#include "base/text.hpp"

namespace cubench {

struct Statement {
  enum class Kind {
    success,     // PASS; 10/10 passed; no errors; Verification: ANYTHING
    failure,     // Mismatch at 3; 2 errors; PASS: false
    error_size,  // max error 1e-6
    not_finite   // a NaN or an infinity
  };

  Kind kind;
  std::string gist;       // the same for two statements that say the same
  bool is_clear = false;  // it is plainly the outcome of a check
  double amount = 0;      // of an error_size
  std::string_view line{};
};

// In order. They point into `output`.
std::vector<Statement> statements_in(std::string_view output);

// Whether they say that the answer was checked and is right.
bool vouch(const std::vector<Statement>& statements);

// Why a variant that says `mine` is wrong beside a baseline that says `baseline`; "" if it is not.
std::string why_worse(const std::vector<Statement>& baseline, const std::vector<Statement>& mine);

}  // namespace cubench
