// The tables that nccl-tests and nvbandwidth print.
#pragma once

#include "model/trial.hpp"
#include "stats/describe.hpp"

namespace cubench {

struct LoggedCase {
  std::string name;
  Status status = Status::ok;
  std::string message{};
  Sample times{};         // in seconds, one for each time that it is listed
  double resolution = 0;  // the worth of their last digit
  double bytes = 0;
  double bus_bytes = 0;
};

struct TransferLog {
  std::vector<LoggedCase> cases;
  // Such as all_reduce, where the log names one for all its cases. Older logs name none, so it is no part of
  // the cases' names.
  std::string collective;
  bool is_checked = false;  // the tool says that it compared the data
  std::string gpu;
  std::string driver;
  int gpus = 0;
  Strings notes;
};

// Nothing if the text is neither tool's. One that is ambiguous is bad input; `where` starts the message.
std::optional<TransferLog> parse_transfer_log(std::string_view text, const std::string& where);

}  // namespace cubench
