// What `explain` is asked about.
#pragma once

#include "analyze/pairing.hpp"

namespace cubench {

// One kernel under the baseline and under one other variant. It points into the run.
struct Subject {
  const Run& run;
  size_t benchmark;
  size_t baseline;
  size_t variant;
  KernelGroup group;
  Strings cases;  // that launch it, or were named

  [[nodiscard]] const Kernel& before() const { return *group.kernels[baseline]; }
  [[nodiscard]] const Kernel& after() const { return *group.kernels[variant]; }
  // Its figures then depend on the other sources and the link.
  [[nodiscard]] bool is_separable() const { return before().separable || after().separable; }
  [[nodiscard]] bool differs_only_in_callees() const {
    return before().bytes_hash == after().bytes_hash && before().callees_hash != after().callees_hash;
  }
  [[nodiscard]] const std::string& name(size_t which) const { return run.plan.variants[which].name; }
};

// `item` is a glob of kernels or of cases, which stand for the kernels that they launched. With no `variant`,
// there is a subject for each but the baseline. An item that leads to no pair of kernels is bad input.
std::vector<Subject> find_subjects(const Run& run, const std::string& item, const std::string& variant);

}  // namespace cubench
