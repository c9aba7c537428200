// The program on its own: a Google Benchmark executable.
#pragma once

#include <benchmark/benchmark.h>

#include <numeric>
#include <random>

#include "execute.cuh"

namespace cubench::detail {

struct StandaloneOptions {
  bool full = false;
  std::vector<std::string> cases;
  size_t launches = 0;
};

// Takes the --cubench_* flags out of `arguments`.
inline StandaloneOptions take_options(std::vector<char*>& arguments) {
  StandaloneOptions options;
  const auto take = [&](const std::string& argument) {
    const std::string flag = argument.substr(0, argument.find('='));
    const std::string value = argument.substr(std::min(flag.size() + 1, argument.size()));
    if (argument == "--cubench_full") {
      options.full = true;
    } else if (flag == "--cubench_case") {
      options.cases.push_back(value);
    } else if (flag == "--cubench_launches" && parse_size(value).size() == 1) {
      options.launches = parse_size(value)[0];
    } else {
      return false;
    }
    return true;
  };
  arguments.erase(std::remove_if(arguments.begin(), arguments.end(), take), arguments.end());
  return options;
}

// Google Benchmark 1.8 brought SkipWithMessage, and a unit on --benchmark_min_time.
template <class State, class = void>
constexpr bool kFromVersion18 = false;
template <class State>
constexpr bool kFromVersion18<State, std::void_t<decltype(&State::SkipWithMessage)>> = true;

template <class State>
void report_stop(State& state, const Outcome& outcome) {
  const std::string message = name_of(outcome.status) + (": " + outcome.message);
  if constexpr (kFromVersion18<State>) {
    if (outcome.status == Status::skipped) return state.SkipWithMessage(message);
  }
  state.SkipWithError(message.c_str());  // NOLINT(readability-redundant-string-cstr): 1.7 takes a C string
}

// Google Benchmark's CSV aborts on a counter that its first case lacked, and a case with no time has none.
enum class Rates { known, all, none };

inline void report_times(benchmark::State& state, const Outcome& outcome, Rates rates) {
  size_t launch = 0;
  while (state.KeepRunning()) state.SetIterationTime(outcome.seconds[launch++]);
  const auto add_rate = [&](const char* name, double amount) {
    if (rates == Rates::all || (rates == Rates::known && amount > 0))
      state.counters[name] = {amount, benchmark::Counter::kIsIterationInvariantRate};
  };
  add_rate("bytes_per_second", outcome.bytes);
  add_rate("flops", outcome.flops);
  add_rate("bus_bytes_per_second", outcome.bus_bytes);
}

inline int run_standalone(int argc, char** argv) {
  // Google Benchmark counts only the manual time, and its 0.5 s of a short kernel means minutes of L2
  // flushes.
  std::string min_time =
      kFromVersion18<benchmark::State> ? "--benchmark_min_time=0.01s" : "--benchmark_min_time=0.01";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, min_time.data());
  const StandaloneOptions options = take_options(arguments);
  const bool csv = std::any_of(arguments.begin(), arguments.end(), [](const char* argument) {
    return std::strstr(argument, "_format=csv") != nullptr;
  });
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;

  std::vector<Entry> chosen;
  for (const std::string& name : options.cases) {
    const std::optional<Entry> entry = find_entry(name);
    if (!entry) reject_name(name, "is not in this program; --cubench_list shows those that are");
    chosen.push_back(*entry);
  }
  for (const Entry& entry : entries()) {
    if (options.cases.empty() && (options.full || !entry.full_only)) chosen.push_back(entry);
  }

  std::optional<Bench> bench;  // made by the first case, so that listing needs no GPU
  std::random_device seeds;
  bool all_right = true;
  Rates rates = Rates::known;
  for (const Entry& entry : chosen) {
    const auto run = [&](benchmark::State& state) {
      Outcome outcome;
      try {
        if (!bench) bench.emplace();
        outcome = execute(*bench, entry, seeds(), static_cast<size_t>(state.max_iterations));
      } catch (const Stop& stop) {
        outcome.status = stop.status;
        outcome.message = stop.what();
      }
      all_right = all_right && (outcome.status == Status::ok || outcome.status == Status::skipped);
      if (csv && rates == Rates::known) rates = outcome.status == Status::ok ? Rates::all : Rates::none;
      if (outcome.status == Status::ok) {
        report_times(state, outcome, rates);
      } else {
        report_stop(state, outcome);
      }
    };
    // NOLINTNEXTLINE(readability-redundant-string-cstr): 1.7 takes a C string
    auto* registered = benchmark::RegisterBenchmark(entry.name.c_str(), run);
    registered->UseManualTime()->Unit(benchmark::kMicrosecond);
    if (options.launches != 0)
      registered->Iterations(static_cast<benchmark::IterationCount>(options.launches));
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return all_right ? 0 : 1;
}

}  // namespace cubench::detail
