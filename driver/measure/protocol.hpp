// How cubench talks to a harness program, which it starts with --cubench_trial. Libraries after that are
// variants for it to run in place of its own cases; each request then starts with the number of one.
//
// The program prints lines of tab-separated fields, the first of which is "@cubench"; other lines are its
// own.
//   ready TIMER           its context exists; TIMER is cupti or events
//   begin NAME            for each line "SEED LAUNCHES NAME" that it reads, until one with no name
//   result NAME STATUS MESSAGE TIMER LINK "BYTES FLOPS BUS_BYTES STREAMS" "SECONDS..." "KERNELS..."
//   library PATH          for each that it has loaded, before a result or `done`
//   done                  early after a GPU fault; it exits when its input ends
#pragma once

#include "model/trial.hpp"

namespace cubench {

// The harness measures the ceiling NAME when asked for the case "(ceiling) NAME".
constexpr std::string_view kCeilingPrefix = "(ceiling) ";

// The fields after "@cubench"; none for another line.
Strings message_fields(std::string_view line);

// From a result's fields. A malformed one gives a failed case.
CaseResult parse_result(const Strings& fields);

}  // namespace cubench
