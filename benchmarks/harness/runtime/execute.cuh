// Runs one case, and holds what it owns meanwhile.
#pragma once

#include "memory_pool.cuh"
#include "registry.cuh"

namespace cubench::detail {

struct PinnedBlock {
  PinnedMemory memory;
  size_t bytes;
  bool taken;
};

// What outlives a case. Pinning costs about half a millisecond a megabyte, so pinned blocks are reused.
struct Bench {
  Timer timer;
  std::vector<PinnedBlock> pinned;
  MemoryPool memory;
  size_t most_memory_kept = 0;
};

struct CaseState {
  Bench& bench;
  const Entry& entry;
  std::uint64_t seed;
  size_t launches;  // 0: as many as fill a short slice

  Outcome outcome{};

  std::set<int> devices{0};
  std::vector<std::pair<void*, size_t>> outputs{};
  Operation reset{};
  Mismatches* mismatches = nullptr;
  std::uint64_t inputs_drawn = 0;
  bool checked = false;
};

inline Outcome execute(Bench& bench, const Entry& entry, std::uint64_t seed, size_t launches) {
  CaseState state{bench, entry, seed, launches};
  try {
    Case running(state);
    entry.body(running);
    CUBENCH_CHECK(cudaGetLastError());
    if (state.outcome.seconds.empty()) Case::fail("the case times nothing: call Case::time");
    if (!state.checked) Case::fail("the case checks nothing: call one of Case::expect* after Case::time");
  } catch (const Stop& stop) {
    state.outcome.status = stop.status;
    state.outcome.message = stop.what();
  } catch (const std::exception& error) {
    state.outcome.status = Status::failed;
    state.outcome.message = error.what();
  }
  if (state.outcome.status != Status::ok) state.outcome.seconds.clear();
  for (PinnedBlock& block : bench.pinned) block.taken = false;
  // Leaves neither work, marked launches nor an error behind for the next case.
  cudaSetDevice(0);
  cudaDeviceSynchronize();
  cudaGetLastError();
  if (state.outcome.status != Status::ok) bench.timer.drain();
  bench.memory.give_all_back(bench.most_memory_kept);
  return state.outcome;
}

}  // namespace cubench::detail
