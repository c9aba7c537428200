// Transfers that need one GPU: within its memory, and to and from the host.
#pragma once

#include "movers.cuh"

inline void run_copy(cubench::Case& c, Mover move) {
  const size_t bytes = transfer_size(c);
  const Byte* from = make_payload(c, bytes);
  Byte* to = c.output<Byte>(bytes);
  c.bytes(2 * bytes);
  c.time([&](cudaStream_t stream) { move(to, from, bytes, stream); });
  check_payload(c, to, from, bytes);
}

inline void run_host_to_device(cubench::Case& c, Mover move) {
  const size_t bytes = transfer_size(c);
  const Byte* payload = make_payload(c, bytes);
  Byte* from = c.pinned<Byte>(bytes);
  CUBENCH_CHECK(cudaMemcpy(from, payload, bytes, cudaMemcpyDefault));
  Byte* to = c.output<Byte>(bytes);
  c.bytes(bytes, cubench::Link::host);
  c.time([&](cudaStream_t stream) { move(to, from, bytes, stream); });
  check_payload(c, to, payload, bytes);
}

inline void run_device_to_host(cubench::Case& c, Mover move) {
  const size_t bytes = transfer_size(c);
  const Byte* from = make_payload(c, bytes);
  Byte* to = c.pinned<Byte>(bytes);
  c.poison_before_check(to, bytes);
  c.bytes(bytes, cubench::Link::host);
  c.time([&](cudaStream_t stream) { move(to, from, bytes, stream); });
  fetch_and_check_payload(c, to, from, bytes);
}

// The driver stages pageable memory on the CPU, which the GPU's clock would miss.
inline void time_pageable(cubench::Case& c, Byte* to, const Byte* from, size_t bytes) {
  c.bytes(bytes, cubench::Link::host);
  c.time_on_host([&] {
    move_by_engine(to, from, bytes, nullptr);
    CUBENCH_CHECK(cudaStreamSynchronize(nullptr));
  });
}

inline void run_pageable_to_device(cubench::Case& c) {
  const size_t bytes = transfer_size(c);
  const Byte* payload = make_payload(c, bytes);
  const std::vector<Byte> from = c.download(payload, bytes);
  Byte* to = c.output<Byte>(bytes);
  time_pageable(c, to, from.data(), bytes);
  check_payload(c, to, payload, bytes);
}

inline void run_device_to_pageable(cubench::Case& c) {
  const size_t bytes = transfer_size(c);
  const Byte* from = make_payload(c, bytes);
  std::vector<Byte> to(bytes);
  c.poison_before_check(to.data(), bytes);
  time_pageable(c, to.data(), from, bytes);
  fetch_and_check_payload(c, to.data(), from, bytes);
}
