// NCCL's collectives on doubles, loaded on demand. Without its header or its library, the case is skipped.
#pragma once

#include "ranks.cuh"

// Sums where they reduce; rank 0 is the root. In send_receive each rank sends to the next, in a ring.
enum class Collective : std::uint8_t {
  all_reduce,
  all_gather,
  reduce_scatter,
  broadcast,
  reduce,
  send_receive
};

struct CollectiveBuffers {
  const double* in;
  double* out;
};

#if __has_include(<nccl.h>)
#include <nccl.h>

#define NCCL_FUNCTION(name) cubench::Case::symbol<decltype(name)>("libnccl.so.2", #name)

class Nccl {
 public:
  explicit Nccl(const Ranks& ranks) : ranks_(ranks) {
    std::vector<int> devices(ranks.count());
    for (int rank = 0; rank < ranks.count(); ++rank) devices[rank] = ranks.device(rank);
    std::vector<ncclComm_t> made(devices.size());
    auto* destroy = NCCL_FUNCTION(ncclCommDestroy);
    check(NCCL_FUNCTION(ncclCommInitAll)(made.data(), ranks.count(), devices.data()));
    for (ncclComm_t communicator : made) communicators_.emplace_back(communicator, destroy);
  }

  // Queues the collective on every rank's stream. `count` is NCCL's: one rank's share where the data is
  // gathered or scattered, and otherwise the whole buffer.
  void run(Collective collective, const std::vector<CollectiveBuffers>& buffers, size_t count) const {
    check(group_start_());
    for (int rank = 0; rank < ranks_.count(); ++rank) check(queue(collective, rank, buffers[rank], count));
    check(group_end_());
  }

 private:
  static void check(ncclResult_t result) {
    if (result == ncclSuccess) return;
    cubench::Case::fail(std::string("NCCL: ") + NCCL_FUNCTION(ncclGetErrorString)(result));
  }

  [[nodiscard]] ncclResult_t queue(Collective collective, int rank, CollectiveBuffers b, size_t count) const {
    ncclComm_t own = communicators_[rank].get();
    cudaStream_t stream = ranks_.stream(rank);
    const int n = ranks_.count();
    switch (collective) {
      case Collective::all_reduce:
        return all_reduce_(b.in, b.out, count, ncclDouble, ncclSum, own, stream);
      case Collective::all_gather:
        return all_gather_(b.in, b.out, count, ncclDouble, own, stream);
      case Collective::reduce_scatter:
        return reduce_scatter_(b.in, b.out, count, ncclDouble, ncclSum, own, stream);
      case Collective::broadcast:
        return broadcast_(b.in, b.out, count, ncclDouble, 0, own, stream);
      case Collective::reduce:
        return reduce_(b.in, b.out, count, ncclDouble, ncclSum, 0, own, stream);
      case Collective::send_receive:
        check(send_(b.in, count, ncclDouble, (rank + 1) % n, own, stream));
        return receive_(b.out, count, ncclDouble, (rank + n - 1) % n, own, stream);
    }
    return ncclInvalidArgument;
  }

  decltype(ncclGroupStart)* group_start_ = NCCL_FUNCTION(ncclGroupStart);
  decltype(ncclGroupEnd)* group_end_ = NCCL_FUNCTION(ncclGroupEnd);
  decltype(ncclAllReduce)* all_reduce_ = NCCL_FUNCTION(ncclAllReduce);
  decltype(ncclAllGather)* all_gather_ = NCCL_FUNCTION(ncclAllGather);
  decltype(ncclReduceScatter)* reduce_scatter_ = NCCL_FUNCTION(ncclReduceScatter);
  decltype(ncclBroadcast)* broadcast_ = NCCL_FUNCTION(ncclBroadcast);
  decltype(ncclReduce)* reduce_ = NCCL_FUNCTION(ncclReduce);
  decltype(ncclSend)* send_ = NCCL_FUNCTION(ncclSend);
  decltype(ncclRecv)* receive_ = NCCL_FUNCTION(ncclRecv);
  Ranks ranks_;
  std::vector<std::shared_ptr<ncclComm>> communicators_;
};

#undef NCCL_FUNCTION

#else

class Nccl {
 public:
  explicit Nccl(const Ranks& /*ranks*/) { missing(); }

  template <class... Arguments>
  void run(const Arguments&... /*arguments*/) const {
    missing();
  }

 private:
  static void missing() { cubench::Case::skip("the toolkit that built this program has no nccl.h"); }
};

#endif
