#include "stats/student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <map>

namespace cubench {

double student_quantile(double degrees, double risk) {
  thread_local std::map<std::pair<double, double>, double> known;  // a table's rows ask for few
  const auto [entry, is_new] = known.try_emplace({degrees, risk});
  if (is_new) entry->second = quantile(complement(boost::math::students_t(degrees), risk / 2));
  return entry->second;
}

}  // namespace cubench
