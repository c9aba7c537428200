// Student's t distribution. It hides Boost.Math, which is slow to compile.
#pragma once

namespace cubench {

// The distance from zero that t passes, on either side, with the chance `risk`.
double student_quantile(double degrees, double risk);

}  // namespace cubench
