#include <cmath>
#include <ostream>

#include "base/format.hpp"
#include "report/escape.hpp"
#include "report/formats.hpp"

namespace cubench {
namespace {

std::string number(std::optional<double> value) {
  return value && std::isfinite(*value) ? formatted("{}", *value) : "";
}

}  // namespace

void write_csv(std::ostream& out, const Table& table) {
  out << "section,benchmark,item,variant,metric,unit,value,ratio,low,high,verdict,note\n";
  for (const Row& row : table.rows) {
    out << formatted("{},{},{},{},{},{},{},{},{},{},{},{}\n", name_of(row.section), csv_field(row.benchmark),
                     csv_field(row.item), csv_field(row.variant), csv_field(row.metric), csv_field(row.unit),
                     number(row.value), number(row.ratio), number(row.low), number(row.high),
                     name_of(row.verdict), csv_field(row.note));
  }
}

}  // namespace cubench
