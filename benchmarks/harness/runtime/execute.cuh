// Runs one case, and holds what it owns meanwhile.
#pragma once

#include <chrono>
#include <thread>

#include "registry.cuh"
#include "timer.cuh"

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
};

struct CaseState {
  Bench& bench;
  const Entry& entry;
  std::uint64_t seed;
  size_t launches;  // 0: as many as fill a short slice

  Outcome outcome{};
  std::vector<DeviceMemory> memory{};
  size_t memory_bytes = 0;
  std::set<int> devices{0};
  std::vector<std::pair<void*, size_t>> outputs{};
  Operation reset{};
  Mismatches* mismatches = nullptr;
  std::uint64_t inputs_drawn = 0;
  bool checked = false;
};

// The driver wipes freed memory in the background, at about 590 GB/s on an H100. A scan timed meanwhile
// was 15% slower, and no call waits for the wipe.
inline void free_and_let_wipe(CaseState& state) {
  constexpr double kWipedBytesPerSecond = 500e9;
  state.memory.clear();
  std::this_thread::sleep_for(std::chrono::duration<double>(state.memory_bytes / kWipedBytesPerSecond));
}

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
  // Leaves neither work, records nor an error behind for the next case.
  cudaSetDevice(0);
  cudaDeviceSynchronize();
  cudaGetLastError();
  bench.timer.drain();
  free_and_let_wipe(state);
  return state.outcome;
}

}  // namespace cubench::detail
