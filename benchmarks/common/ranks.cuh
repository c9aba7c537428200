// The GPUs of a case that uses several, each with a stream that forks from and joins the timed stream.
#pragma once

#include <memory>

#include "launch.cuh"

// `folded` puts every rank on GPU 0. It exercises the logic of a multi-GPU case on one GPU, and the cases
// that use it say so in their names.
enum class Placement : std::uint8_t { spread, folded };

class Ranks {
 public:
  // Rank r runs on GPU `devices[r]`. Skips the case where there is no such GPU.
  explicit Ranks(const std::vector<size_t>& devices) {
    const size_t present = gpu_count();
    size_t highest = 0;
    for (const size_t device : devices) highest = device > highest ? device : highest;
    if (highest >= present) skip_for(highest + 1);
    for (const size_t device : devices) {
      CUBENCH_CHECK(cudaSetDevice(static_cast<int>(device)));
      cudaStream_t stream = nullptr;
      CUBENCH_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
      ranks_.push_back({static_cast<int>(device), {stream, cudaStreamDestroy}, make_event()});
    }
    CUBENCH_CHECK(cudaSetDevice(0));
    start_ = make_event();
  }

  static Ranks first(size_t count, Placement placement = Placement::spread) {
    constexpr size_t kMostRanks = 64;
    if (count == 0 || count > kMostRanks) cubench::Case::skip("the number of ranks must be from 1 to 64");
    std::vector<size_t> devices(count);
    for (size_t rank = 0; placement == Placement::spread && rank < count; ++rank) devices[rank] = rank;
    return Ranks(devices);
  }

  [[nodiscard]] int count() const { return static_cast<int>(ranks_.size()); }
  [[nodiscard]] int device(int rank) const { return ranks_[rank].device; }
  [[nodiscard]] cudaStream_t stream(int rank) const { return ranks_[rank].stream.get(); }

  // Makes the rank's GPU the current one.
  void select(int rank) const { CUBENCH_CHECK(cudaSetDevice(device(rank))); }

  // Calls `work(rank)` with each rank's GPU current in turn, and leaves GPU 0 current.
  template <class Work>
  void each(Work work) const {
    for (int rank = 0; rank < count(); ++rank) {
      select(rank);
      work(rank);
    }
    CUBENCH_CHECK(cudaSetDevice(0));
  }

  // Later work of the ranks waits for what `timed`, a stream of GPU 0, holds now.
  void fork(cudaStream_t timed) const {
    CUBENCH_CHECK(cudaSetDevice(0));
    CUBENCH_CHECK(cudaEventRecord(start_.get(), timed));
    each([&](int rank) { CUBENCH_CHECK(cudaStreamWaitEvent(stream(rank), start_.get())); });
  }

  // Later work of `timed` waits for what the ranks hold now.
  void join(cudaStream_t timed) const {
    each([&](int rank) { CUBENCH_CHECK(cudaEventRecord(ranks_[rank].done.get(), stream(rank))); });
    for (const Rank& rank : ranks_) CUBENCH_CHECK(cudaStreamWaitEvent(timed, rank.done.get()));
  }

 private:
  struct Rank {
    int device;
    std::shared_ptr<CUstream_st> stream;
    std::shared_ptr<CUevent_st> done;
  };

  static size_t gpu_count() {
    int count = 0;
    CUBENCH_CHECK(cudaGetDeviceCount(&count));
    return count;
  }

  [[noreturn]] static void skip_for(size_t needed) {
    cubench::Case::skip(std::string("needs ").append(std::to_string(needed)) + " GPUs, and this host has " +
                        std::to_string(gpu_count()));
  }

  static std::shared_ptr<CUevent_st> make_event() {
    cudaEvent_t event = nullptr;
    CUBENCH_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return {event, cudaEventDestroy};
  }

  std::vector<Rank> ranks_;
  std::shared_ptr<CUevent_st> start_;
};
