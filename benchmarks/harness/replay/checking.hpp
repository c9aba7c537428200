// Runs each build once, and judges what it wrote.
#pragma once

#include "lineup.hpp"
#include "outputs.hpp"

namespace cubench::replay {

class OutputChecker {
 public:
  explicit OutputChecker(Lineup& lineup) : lineup_(lineup), task_(lineup.task) {}

  // Returns each build's time; nothing if they cannot be told apart.
  std::vector<double> check_outputs() {
    const bool wrote = !lineup_.checkpoint.written().empty();
    lineup_.session.activity.times();
    std::map<int, Comparison> comparisons;
    std::map<int, double> times;
    lineup_.for_each_build([&](Build& build) {
      comparisons[build.variant()] = run_and_compare(build, false);
      for (const double time : lineup_.session.activity.times()) times[build.variant()] = time;
    });
    note_baseline(comparisons[kNoVariant]);
    const auto differs = [](const auto& entry) {
      return entry.second.judgement.agreement == Agreement::wrong;
    };
    if (std::any_of(comparisons.begin(), comparisons.end(), differs)) look_for_races();

    for (const Build& build : lineup_.builds) {
      if (build.side == nullptr) continue;
      Comparison& comparison = comparisons[build.variant()];
      const bool is_wrong = comparison.judgement.agreement == Agreement::wrong;
      if (task_.is_erratic || (is_unstable_ && !is_wrong)) comparison.judgement = {Agreement::unstable};
      write_output(build, comparison, wrote);
      if (comparison.judgement.agreement == Agreement::identical && build.side->tolerance == 0)
        identical_.insert(build.variant());
      // In a struct the difference may be padding, which cubench can tell later; so it is still timed.
      build.side->is_out = comparison.judgement.agreement == Agreement::wrong && !comparison.reading.is_guess;
    }
    lineup_.drop_those_out();
    std::vector<double> in_order;
    for (const Build& build : lineup_.builds) {
      if (times.count(build.variant()) == 0) return {};
      in_order.push_back(times[build.variant()]);
    }
    return in_order;
  }

  // A launch that changes nothing may still store what was there already, as zeros over zeros, and a variant
  // that skips those stores would pass. So what it may write is poisoned, and each build must mend as much of
  // that.
  void check_stores() {
    // Poisoned inputs may round otherwise.
    const double least_share = task_.leeway.rounds() ? 0.9 : 1;
    const std::map<unsigned, std::vector<Chunk>> outputs = lineup_.checkpoint.possible_outputs();
    std::map<int, std::map<unsigned, Count>> mended;
    lineup_.is_poisoned = true;
    lineup_.for_each_build([&](Build& build) {
      lineup_.checkpoint.rewind();
      mended[build.variant()] = count_mended(lineup_.workspace, outputs, [&] {
        build.instance->launch(lineup_.launch);
        lineup_.workspace.await(task_.patience);
      });
      lineup_.checkpoint.differences();
    });
    lineup_.is_poisoned = false;
    for (size_t i = 1; i < lineup_.builds.size(); ++i) {
      // One that wrote other bytes has shown that it stores, and could not mend the poison in any case.
      if (identical_.count(lineup_.builds[i].variant()) == 0) continue;
      for (const auto& [buffer, wanted] : mended[kNoVariant]) {
        if (wanted == 0) continue;
        const Count got = mended[lineup_.builds[i].variant()][buffer];
        Comparison comparison;
        if (static_cast<double>(got) < least_share * static_cast<double>(wanted)) {
          comparison.judgement = {Agreement::wrong, Flaw::unwritten};
          comparison.tally.differing = wanted - got;
          comparison.extent = wanted;
          comparison.buffer = &lineup_.checkpoint.buffers()[buffer];
          comparison.reading.element = comparison.buffer->element;
          lineup_.builds[i].side->is_out = true;
        }
        write_output(lineup_.builds[i], comparison, true, 0);
      }
    }
  }

 private:
  Comparison run_and_compare(const Build& build, bool is_cold) {
    lineup_.queue(build, is_cold);
    build.instance->give_variables();
    lineup_.workspace.await(task_.patience);
    Leeway leeway = task_.leeway;
    if (build.side != nullptr) leeway.tolerance = build.side->tolerance;
    return compare_outputs(lineup_.workspace, lineup_.checkpoint, leeway);
  }

  // Before a variant is called wrong, the baseline gets more chances to show that a race decides its result.
  void look_for_races() {
    constexpr int kRepeats = 8;
    for (int i = 0; i < kRepeats && !task_.is_erratic; ++i)
      note_baseline(run_and_compare(lineup_.builds[0], i % 2 == 0));
  }

  void note_baseline(const Comparison& comparison) {
    const Agreement agreement = comparison.judgement.agreement;
    is_unstable_ = is_unstable_ || agreement != Agreement::identical;
    task_.is_erratic = task_.is_erratic || comparison.tally.far > 0 || agreement > Agreement::close;
  }

  void write_output(const Build& build, const Comparison& comparison, bool wrote, int new_launches = 1) {
    const Buffer* buffer = comparison.buffer;
    lineup_.session.journal.write(
        "output", task_.id, build.variant(), comparison.judgement.agreement, comparison.judgement.flaw,
        new_launches, wrote, comparison.tally.largest_error, comparison.tally.differing, comparison.extent,
        comparison.reading.element, comparison.reading.is_guess, buffer != nullptr ? buffer->argument : -1,
        buffer != nullptr ? buffer->variable : "", comparison.first_values);
  }

  Lineup& lineup_;
  Task& task_;
  bool is_unstable_ = false;
  std::set<int> identical_;  // the variants
};

}  // namespace cubench::replay
