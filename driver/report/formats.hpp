// One writer a format, each in the file of its name.
#pragma once

#include "report/report.hpp"

namespace cubench {

void write_csv(std::ostream& out, const Table& table);
void write_json(std::ostream& out, const Report& report);

}  // namespace cubench
