#include "measure/harness_program.hpp"

#include "base/diagnosis.hpp"
#include "base/format.hpp"
#include "measure/protocol.hpp"

namespace cubench {

HarnessProgram::HarnessProgram(Command command, Clock::time_point deadline)
    : command_(std::move(command)), deadline_(deadline) {
  process_.emplace(command_, true);
}

// Empty once the program has ended, or has said that it is done.
Strings HarnessProgram::next_message() {
  process_->set_timeout(std::min<Seconds>(command_.timeout, deadline_ - Clock::now()));
  while (const std::optional<std::string> line = process_->read_line()) {
    Strings fields = message_fields(*line);
    if (fields.size() == 2 && fields[0] == "library") {
      append_new(libraries_, fields[1]);
    } else if (!fields.empty()) {
      return fields[0] == "done" ? Strings{} : fields;
    }
  }
  return {};
}

Finished HarnessProgram::finish() {
  timer_.clear();
  process_->set_timeout(command_.timeout);
  Finished finished = process_->finish();
  if (finished.ending == Ending::timed_out && Clock::now() >= deadline_) throw OutOfTime{};
  return finished;
}

std::string HarnessProgram::cause_of_end() {
  Finished finished = finish();
  finished.output.clear();  // it is the protocol
  return finished.ok() ? "the program exited before the case ended" : first_error(finished);
}

const std::string& HarnessProgram::await_ready() {
  const Strings fields = next_message();
  if (fields.size() == 2 && fields[0] == "ready") {
    timer_ = fields[1];
  } else {
    start_failure_ = cause_of_end();
  }
  return timer_;
}

CaseResult HarnessProgram::take(const Slice& slice, std::uint64_t seed) {
  if (!start_failure_.empty()) return without_time(slice.name, Status::failed, start_failure_);
  process_->send(formatted("{}{} {} {}\n", slice.variant ? formatted("{} ", *slice.variant) : "", seed,
                           slice.launches, slice.name));
  if (next_message().empty() && used_) {
    finish();
    process_.emplace(command_, true);
    used_ = false;
    await_ready();
    return take(slice, seed);
  }
  used_ = true;
  const Strings fields = next_message();
  CaseResult result =
      fields.empty() ? without_time("", Status::failed, cause_of_end()) : parse_result(fields);
  result.name = slice.name;
  return result;
}

Strings HarnessProgram::conclude() {
  process_->send("0 0 \n");
  while (holds_context() && !next_message().empty()) continue;
  return libraries_;
}

}  // namespace cubench
