#include "analyze/pairing.hpp"

#include <set>
#include <tuple>
#include <unordered_map>

#include "inspect/kernel_name.hpp"

namespace cubench {
namespace {

std::multiset<std::string> words_of(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  const Strings words = split(name, ' ');
  return {words.begin(), words.end()};
}

// From 0 to 1: the share of words that two names have in common.
double likeness(const std::multiset<std::string>& a, const std::multiset<std::string>& b) {
  Strings common;
  std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(common));
  return 2.0 * static_cast<double>(common.size()) / static_cast<double>(a.size() + b.size() + 1);
}

class Pairing {
 public:
  explicit Pairing(const Plan& plan) : variants_(plan.variants.size()), archs_(plan.archs) {}

  void add(size_t variant, const Compile& compile) {
    std::map<std::string, std::vector<Named>> unmatched;  // by family
    for (const Kernel& kernel : compile.kernels) {
      if (is_harness_kernel(kernel.name)) continue;
      Named named{&kernel, readable_name(kernel.name)};
      const std::string place = compile.source + "\n" + arch_of(kernel) + "\n";
      const auto [first, last] = by_name_.equal_range(place + named.name);
      const auto same =
          std::find_if(first, last, [&](const auto& entry) { return lacks(entry.second, variant); });
      if (same != last) {
        groups_[same->second].kernels[variant] = &kernel;
      } else {
        unmatched[place + base_name(kernel.name)].push_back(std::move(named));
      }
    }
    for (auto& [family, kernels] : unmatched) {
      match_loosely(variant, families_[family], kernels);
      for (const Named& named : kernels) {
        if (named.kernel != nullptr) open_group(variant, compile.source, family, named);
      }
    }
  }

  std::vector<KernelGroup> take() { return std::move(groups_); }

 private:
  struct Named {
    const Kernel* kernel;
    std::string name;
  };

  // The run's architecture that the kernel stands for: sm_90 for a project's own sm_90a, and the first for
  // PTX.
  [[nodiscard]] std::string arch_of(const Kernel& kernel) const {
    if (archs_.empty() || has(archs_, kernel.arch)) return kernel.arch;
    const auto same_gpu = std::ranges::find(archs_, arch_number(kernel.arch), arch_number);
    if (same_gpu != archs_.end()) return *same_gpu;
    return kernel.is_ptx_only() ? archs_[0] : kernel.arch;
  }

  [[nodiscard]] bool lacks(size_t group, size_t variant) const {
    return groups_[group].kernels[variant] == nullptr;
  }

  void open_group(size_t variant, const std::string& source, const std::string& family, const Named& named) {
    by_name_.emplace(source + "\n" + arch_of(*named.kernel) + "\n" + named.name, groups_.size());
    families_[family].push_back(groups_.size());
    groups_.push_back({named.name, source, arch_of(*named.kernel), std::vector<const Kernel*>(variants_),
                       std::vector<bool>(variants_)});
    groups_.back().kernels[variant] = named.kernel;
  }

  // Pairs instances of one template, the most alike first, and nulls the kernels that it places.
  void match_loosely(size_t variant, const std::vector<size_t>& family, std::vector<Named>& kernels) {
    constexpr size_t kMostPairs = 250'000;  // beyond this, guesses are neither quick nor worth much
    std::vector<size_t> open;
    std::copy_if(family.begin(), family.end(), std::back_inserter(open),
                 [&](size_t g) { return lacks(g, variant); });
    if (open.empty() || open.size() * kernels.size() > kMostPairs) return;
    std::vector<std::multiset<std::string>> words;
    words.reserve(kernels.size());
    for (const Named& named : kernels) words.push_back(words_of(named.name));
    std::vector<std::tuple<double, size_t, size_t>> candidates;
    for (const size_t group : open) {
      const auto group_words = words_of(groups_[group].item);
      for (size_t k = 0; k < kernels.size(); ++k)
        candidates.emplace_back(-likeness(group_words, words[k]), group, k);
    }
    std::sort(candidates.begin(), candidates.end());
    for (const auto& [distance, group, k] : candidates) {
      if (!lacks(group, variant) || kernels[k].kernel == nullptr) continue;
      by_name_.emplace(groups_[group].source + "\n" + groups_[group].arch + "\n" + kernels[k].name, group);
      groups_[group].kernels[variant] = std::exchange(kernels[k].kernel, nullptr);
      groups_[group].loose[variant] = true;
    }
  }

  size_t variants_;
  Strings archs_;
  std::vector<KernelGroup> groups_;
  std::unordered_multimap<std::string, size_t> by_name_;
  std::unordered_map<std::string, std::vector<size_t>> families_;
};

// A template that several sources instantiate alike is listed once; other namesakes are told apart.
void name_uniquely(std::vector<KernelGroup>& groups, bool several_archs) {
  std::set<std::string> seen;
  std::erase_if(groups, [&](const KernelGroup& group) {
    std::string identity = group.item + "\n" + group.arch;
    for (const Kernel* kernel : group.kernels)
      identity += "\n" + (kernel != nullptr && !kernel->is_ptx_only() ? kernel->code_identity() : "");
    return !seen.insert(identity).second;
  });
  std::unordered_map<std::string, int> uses;
  for (KernelGroup& group : groups) {
    if (several_archs) group.item += " [" + group.arch + "]";
    ++uses[group.item];
  }
  std::unordered_map<std::string, int> repeats;
  for (KernelGroup& group : groups) {
    if (uses[group.item] > 1) group.item += " in " + group.source;
    if (const int number = ++repeats[group.item]; number > 1) group.item += " #" + std::to_string(number);
  }
}

}  // namespace

std::vector<KernelGroup> pair_kernels(const Run& run, size_t benchmark) {
  Pairing pairing(run.plan);
  for (size_t variant = 0; variant < run.plan.variants.size(); ++variant) {
    for (const Compile& compile : run.build(benchmark, variant).compiles) pairing.add(variant, compile);
  }
  std::vector<KernelGroup> groups = pairing.take();
  name_uniquely(groups, run.plan.archs.size() > 1);
  return groups;
}

}  // namespace cubench
