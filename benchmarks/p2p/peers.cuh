// Transfers between two GPUs. The size is BYTESxFROMxTO; where FROM is TO, both ranks share that GPU and the
// transfer stays in its memory.
#pragma once

#include "../common/ranks.cuh"
#include "movers.cuh"

enum class Carrier : std::uint8_t {
  engine,    // the sender's copy engine
  sm_read,   // a kernel on the receiver
  sm_write,  // a kernel on the sender
};

struct PeerTransfer {
  Carrier carrier;
  bool both_ways;
  bool peer_access;  // without it the driver stages the bytes in host memory
};

// Sets both directions whatever they were, because an earlier case, or NCCL, may have left them either way.
inline void set_peer_access(const Ranks& pair, bool wanted) {
  if (pair.device(0) == pair.device(1)) return;
  pair.each([&](int rank) {
    const int other = pair.device(1 - rank);
    int possible = 0;
    CUBENCH_CHECK(cudaDeviceCanAccessPeer(&possible, pair.device(rank), other));
    if (possible == 0) {
      if (wanted) cubench::Case::skip("the driver grants no peer access between these two GPUs");
      return;
    }
    const cudaError_t status =
        wanted ? cudaDeviceEnablePeerAccess(other, 0) : cudaDeviceDisablePeerAccess(other);
    if (status == (wanted ? cudaErrorPeerAccessAlreadyEnabled : cudaErrorPeerAccessNotEnabled)) {
      static_cast<void>(cudaGetLastError());
    } else {
      CUBENCH_CHECK(status);
    }
  });
}

inline void run_peer_transfer(cubench::Case& c, PeerTransfer how) {
  const size_t bytes = transfer_size(c);
  const Ranks pair({c.size(1), c.size(2)});
  set_peer_access(pair, how.peer_access);

  // Rank r sends from[r] to to[r], which is on the other rank.
  const int senders = how.both_ways ? 2 : 1;
  const Byte* from[2] = {};
  Byte* to[2] = {};
  pair.each([&](int rank) {
    if (rank < senders) from[rank] = make_payload(c, bytes);
    if (1 - rank < senders) to[1 - rank] = c.output<Byte>(bytes);
  });
  if (pair.device(0) == pair.device(1)) {
    c.bytes(2 * bytes * senders);
  } else {
    c.bytes(bytes * senders, cubench::Link::peer);
  }

  c.time([&](cudaStream_t timed) {
    pair.fork(timed);
    for (int sender = 0; sender < senders; ++sender) {
      const int driver = how.carrier == Carrier::sm_read ? 1 - sender : sender;
      pair.select(driver);
      if (how.carrier == Carrier::engine) {
        CUBENCH_CHECK(cudaMemcpyPeerAsync(to[sender], pair.device(1 - sender), from[sender],
                                          pair.device(sender), bytes, pair.stream(driver)));
      } else {
        kTunedMover(to[sender], from[sender], bytes, pair.stream(driver));
      }
    }
    pair.join(timed);
  });
  pair.each([&](int rank) {
    if (rank < senders) fetch_and_check_payload(c, to[rank], from[rank], bytes);
  });
}
