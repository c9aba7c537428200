#include "compile/repeats.hpp"

#include <cmath>
#include <random>
#include <set>

#include "analyze/comparison.hpp"
#include "analyze/compile_rows.hpp"
#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "compile/admission.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

// A source that seems to change by more is worth a verdict.
constexpr double kNotableChange = 0.1;
// An undecided total is known well enough once its interval lies within this.
constexpr double kPreciseTotal = 0.05;
constexpr size_t kMostRounds = 8;
// Other work can slow one compile by a fifth, and now and then two. So a verdict that the total does not
// share rests on this many rounds.
constexpr size_t kRoundsOfLoneVerdict = 3;

// One sample for each of the compile's calls; nothing if one of them failed this time.
using Round = std::optional<std::vector<CompileSample>>;

bool has_sample(const TimedCompile& timed) {
  return timed.compile != nullptr && timed.compile->error.empty() && !timed.compile->samples.empty();
}

bool can_repeat(const TimedCompile& timed) {
  const auto has_commands = [](const Recipe& recipe) { return !recipe.commands.empty(); };
  return has_sample(timed) && !timed.calls.empty() && std::ranges::all_of(timed.calls, has_commands);
}

bool is_link(const TimedItem& item) {
  return std::ranges::any_of(item, [](const TimedCompile& timed) {
    return has_sample(timed) && timed.compile->source == kLinkItem;
  });
}

// The CPU time of one more round.
double cost_of(const TimedItem& item) {
  double cost = 0;
  for (const TimedCompile& timed : item)
    cost += can_repeat(timed) ? timed.compile->samples[0].cpu.count() : 0;
  return cost;
}

size_t rounds_of(const TimedItem& item) {
  size_t rounds = 0;
  for (const TimedCompile& timed : item)
    rounds = std::max(rounds, can_repeat(timed) ? timed.compile->samples.size() : 0);
  return rounds;
}

class Repeater {
 public:
  Repeater(const BuildJob& job, const std::vector<TimedItem>& items, size_t all_items)
      : job_(job),
        items_(items),
        all_items_(all_items),
        baseline_(baseline_index(job.run.plan)),
        random_(job.run.plan.settings.seed + 1) {}

  void take_rounds(int rounds) {
    std::vector<size_t> wave;
    for (size_t item = 0; item < items_.size(); ++item) wave.insert(wave.end(), rounds - 1, item);
    run(wave);
  }

  void seek_verdicts() {
    double spent = 0;
    for (OpenItems open = open_items();; open = open_items()) {
      std::vector<size_t> wave = next_wave(open.items, allowance(open.total_seems_changed) - spent);
      if (wave.empty()) wave = open.unconfirmed;
      if (wave.empty()) return;
      for (const size_t item : wave) spent += cost_of(items_[item]);
      run(wave);
    }
  }

 private:
  struct OpenItems {
    std::vector<size_t> items;
    bool total_seems_changed = false;  // and is undecided
    std::vector<size_t> unconfirmed;   // they have a lone verdict from too few rounds
  };

  // Whether more rounds would be paired with the baseline's.
  [[nodiscard]] bool is_paired(size_t item) const {
    return can_repeat(items_[item][baseline_]) && std::ranges::count_if(items_[item], can_repeat) > 1;
  }

  // A link is too short to be worth rounds that seek a verdict.
  [[nodiscard]] bool is_worth_rounds(size_t item) const { return is_paired(item) && !is_link(items_[item]); }

  [[nodiscard]] bool can_gain(size_t item) const {
    return is_worth_rounds(item) && !stuck_.contains(item) && rounds_of(items_[item]) < kMostRounds;
  }

  // In CPU seconds: two more rounds of a few files, and a quarter of one of many. A small build gets more.
  [[nodiscard]] double allowance(bool total_seems_changed) const {
    const double always_affordable = total_seems_changed ? 25 : 10;
    constexpr double kRepeatedFiles = 12;
    double first = 0;
    double files = 0;
    for (size_t item = 0; item < items_.size(); ++item) {
      if (!is_worth_rounds(item)) continue;
      first += cost_of(items_[item]);
      ++files;
    }
    constexpr double kRounding = 1e-6;
    return std::max(always_affordable, first * std::clamp(kRepeatedFiles / std::max(files, 1.0), 0.25, 2.0)) +
           kRounding;
  }

  // The items that seem to change and have no verdict; all, while a total is open.
  [[nodiscard]] OpenItems open_items() const {
    std::vector<CompileItem> named;
    for (const TimedItem& item : items_) {
      named.push_back({"", std::to_string(named.size()), {}});
      for (const TimedCompile& timed : item) named.back().compiles.push_back(timed.compile);
    }
    const Plan& plan = job_.run.plan;
    const Rows rows = compile_rows(plan, named, all_items_);
    std::map<std::string, const Row*> baselines;
    for (const Row& row : rows) {
      if (row.metric == "cpu_time" && row.verdict == Verdict::baseline) baselines[row.item] = &row;
    }
    std::set<std::string> notable;
    std::map<std::string, std::vector<CompilePair>> by_variant;
    for (const Row& row : rows) {
      if (row.metric != "cpu_time" || !row.ratio) continue;
      by_variant[row.variant].emplace_back(baselines.at(row.item), &row);
      if (row.verdict == Verdict::undecided && std::abs(*row.ratio - 1) > kNotableChange)
        notable.insert(row.item);
    }
    OpenItems open;
    bool has_open_total = false;
    std::map<std::string, Verdict> totals;
    for (const auto& [variant, pairs] : by_variant) {
      const Estimate total = total_compile_time(pairs, plan.variants.size());
      totals[variant] = verdict_of(total.interval, plan.settings.threshold);
      if (totals[variant] != Verdict::undecided || verdict_of(total.interval, kPreciseTotal) == Verdict::same)
        continue;
      has_open_total = true;
      open.total_seems_changed = open.total_seems_changed || std::abs(total.ratio - 1) > kPreciseTotal;
    }
    std::set<std::string> lone;
    for (const Row& row : rows) {
      const bool has_changed = row.verdict == Verdict::faster || row.verdict == Verdict::slower;
      if (has_changed && row.verdict != totals[row.variant]) lone.insert(row.item);
    }
    for (size_t item = 0; item < items_.size(); ++item) {
      if (lone.contains(named[item].name) && is_paired(item) && !stuck_.contains(item) &&
          rounds_of(items_[item]) < kRoundsOfLoneVerdict)
        open.unconfirmed.push_back(item);
      if (can_gain(item) && (has_open_total || notable.contains(named[item].name)))
        open.items.push_back(item);
    }
    return open;
  }

  // Of many files a few go first, the cheapest, since what they show of the noise may decide the rest.
  [[nodiscard]] std::vector<size_t> next_wave(std::vector<size_t> open, double left) const {
    std::ranges::stable_sort(
        open, {}, [&](size_t item) { return std::pair(rounds_of(items_[item]), cost_of(items_[item])); });
    constexpr size_t kLeastWave = 8;
    const size_t side_by_side = job_.options.jobs / job_.toolchains.size();
    std::vector<size_t> wave;
    // Cores that would stand idle take a second round at once.
    const size_t rounds = 2 * open.size() <= side_by_side ? 2 : 1;
    for (size_t round = 0; round < rounds; ++round) {
      for (const size_t item : open) {
        if (wave.size() >= std::max(kLeastWave, side_by_side) || cost_of(items_[item]) > left) continue;
        left -= cost_of(items_[item]);
        wave.push_back(item);
      }
    }
    // The longest first, so that no core is left alone with one at the end.
    std::ranges::stable_sort(wave, std::greater(), [&](size_t item) { return cost_of(items_[item]); });
    return wave;
  }

  Round time_once(const TimedCompile& timed) {
    std::vector<CompileSample> samples;
    for (const Recipe& recipe : timed.calls) {
      Invocation invocation;
      admission_.run([&] {
        const TempFolder scratch(job_.work);
        invocation = invoke_again(recipe, scratch.path(), {patience_with(*timed.compile)}, timed.environment);
        return invocation.starved;
      });
      if (!invocation.error.empty()) return std::nullopt;
      samples.push_back(invocation.sample);
    }
    return samples;
  }

  static Seconds patience_with(const Compile& compile) {
    return Seconds(60) + (20 * compile.samples[0].wall);
  }

  // One more round of each. Samples are paired by position, so a round counts for all variants or for none.
  void run(const std::vector<size_t>& wave) {
    std::vector<std::pair<size_t, size_t>> steps;  // a position in the wave, and a variant
    for (size_t position = 0; position < wave.size(); ++position) {
      const auto first = std::ssize(steps);
      for (size_t variant = 0; variant < job_.toolchains.size(); ++variant) {
        if (can_repeat(items_[wave[position]][variant])) steps.emplace_back(position, variant);
      }
      std::shuffle(steps.begin() + first, steps.end(), random_);
    }
    std::vector<std::map<size_t, Round>> rounds(wave.size());
    for (const auto& [position, variant] : steps) rounds[position][variant] = std::nullopt;
    Progress progress("timing again", steps.size());
    parallel_for(steps.size(), job_.options.jobs, [&](size_t i) {
      const auto [position, variant] = steps[i];
      const TimedCompile& timed = items_[wave[position]][variant];
      rounds[position].at(variant) = time_once(timed);
      progress.step(timed.compile->source + " under " + job_.toolchains[variant].spec.name);
    });
    for (size_t position = 0; position < wave.size(); ++position) record(wave[position], rounds[position]);
  }

  void record(size_t item, const std::map<size_t, Round>& rounds) {
    if (std::ranges::any_of(rounds, [](const auto& entry) { return !entry.second; })) {
      stuck_.insert(item);
      return;
    }
    for (const auto& [variant, samples] : rounds) {
      const TimedCompile& timed = items_[item][variant];
      CompileSample whole;
      for (size_t call = 0; call < samples->size(); ++call) {
        whole.add((*samples)[call]);
        Cache::add_sample(timed.calls[call].cache_entry, timed.compile->batch, (*samples)[call]);
      }
      for (const TimedCompile& other : items_[item]) {
        const bool shares_it = has_sample(other) && !can_repeat(other) && !other.compile->identity.empty() &&
                               other.compile->identity == timed.compile->identity;
        if (&other == &timed || shares_it) other.compile->samples.push_back(whole);
      }
    }
  }

  const BuildJob& job_;
  const std::vector<TimedItem>& items_;
  size_t all_items_;
  size_t baseline_;
  std::mt19937_64 random_;
  Admission admission_;
  std::set<size_t> stuck_;  // items that did not compile again, as where a build removes what it generated
};

}  // namespace

void repeat_compiles(const BuildJob& job, const std::vector<TimedItem>& items, size_t all_items) {
  Repeater repeater(job, items, all_items);
  if (job.options.rounds) {
    repeater.take_rounds(*job.options.rounds);
  } else {
    repeater.seek_verdicts();
  }
}

}  // namespace cubench
