#include "measure/protocol.hpp"

#include "measure/installed_program.hpp"
#include "stats/describe.hpp"

namespace cubench {
namespace {

// Nothing if a word is not a number, or is negative.
std::optional<Sample> numbers_in(const std::string& text) {
  Sample numbers;
  for (const std::string& word : split(text, ' ')) {
    numbers.push_back(to_number(word).value_or(-1));
    if (numbers.back() < 0) return std::nullopt;
  }
  return numbers;
}

}  // namespace

Strings message_fields(std::string_view line) {
  constexpr std::string_view kMark = "@cubench\t";
  return line.starts_with(kMark) ? split_fields(valid_utf8(line.substr(kMark.size())), '\t') : Strings{};
}

CaseResult parse_result(const Strings& fields) {
  const std::string name = fields.size() > 1 ? fields[1] : "";
  CaseResult malformed = without_time(name, Status::failed, "the program's result is malformed");
  const std::optional<Status> status = fields.size() == 9 ? from_name<Status>(fields[2]) : std::nullopt;
  if (!status) return malformed;
  CaseResult result = without_time(name, *status, fields[3]);
  if (*status != Status::ok) return result;
  const std::optional<Sample> amounts = numbers_in(fields[6]);
  const std::optional<Sample> seconds = numbers_in(fields[7]);
  if (!amounts || amounts->size() != 4 || !seconds || seconds->empty() || midmean(*seconds) <= 0)
    return malformed;
  result.timer = fields[4];
  result.time = Seconds(midmean(*seconds));
  result.noise = robust_deviation(*seconds) / result.time.count();
  result.launches = std::ssize(*seconds);
  std::tie(result.bytes, result.flops, result.bus_bytes) =
      std::tie((*amounts)[0], (*amounts)[1], (*amounts)[2]);
  result.streams = static_cast<int>(std::min((*amounts)[3], 1e6));
  if (result.bytes > 0) result.link = fields[5];
  result.kernels = split(fields[8], ' ');
  return result;
}

}  // namespace cubench
