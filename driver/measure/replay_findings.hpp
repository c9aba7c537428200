// Decides which of replay's findings count for a variant. A replayed time counts only if the variants launch
// the kernel alike and write the same results, and if the kernel takes about as long as it does in the
// program.
#pragma once

#include "measure/journal.hpp"
#include "measure/replay_plan.hpp"

namespace cubench {

struct KernelEvidence {
  const PlannedKernel& planned;
  size_t position;  // of the variant
  const KernelJournal& journal;
  const TracedKernel& baseline;
  const TracedKernel& variant;
  bool is_partial;
  bool may_differ;
  bool is_vouched_for;  // by the program's own check, or by what it copied back
};

// Whether the two programs launched the kernel equally often, with the same shapes and arguments. From one
// source only integers are compared: host compilers round other numbers, and pad structs, as they like. If
// either run was cut short, as many first launches as both have a record of are compared.
bool is_launched_alike(const KernelEvidence& evidence);

// Sets the result's output, obstacle and status, and `same_code`. Returns whether its rounds count.
bool judge_replay(const KernelEvidence& evidence, CaseResult& result);

}  // namespace cubench
