// The ways to move bytes between places that a GPU can address. Bound: each byte read and written once.
#pragma once

#include "../common/launch.cuh"

using Byte = std::uint8_t;

// Queues the copy on a stream of the current device. Both ends are aligned to 16 bytes.
using Mover = void (*)(Byte* to, const Byte* from, size_t bytes, cudaStream_t);

inline void move_by_engine(Byte* to, const Byte* from, size_t bytes, cudaStream_t stream) {
  CUBENCH_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
}

// One Word for each thread; the first threads also take the bytes after the last whole Word.
template <class Word>
__global__ void copy_words(Byte* to, const Byte* from, size_t bytes) {
  const size_t i = global_thread();
  const size_t words = bytes / sizeof(Word);
  if (i < words) reinterpret_cast<Word*>(to)[i] = reinterpret_cast<const Word*>(from)[i];
  if (i < bytes % sizeof(Word)) to[(words * sizeof(Word)) + i] = from[(words * sizeof(Word)) + i];
}

template <class Word>
void move_by_words(Byte* to, const Byte* from, size_t bytes, cudaStream_t stream) {
  constexpr int kThreads = 256;
  copy_words<Word><<<blocks_for(bytes, kThreads * sizeof(Word)), kThreads, 0, stream>>>(to, from, bytes);
}

// Four bytes a thread leave too few in flight to fill the memory system; sixteen are enough.
constexpr Mover kPlainMover = move_by_words<unsigned>;
constexpr Mover kTunedMover = move_by_words<uint4>;

inline size_t transfer_size(cubench::Case& c) {
  if (c.size() == 0) cubench::Case::skip("a transfer needs at least one byte");
  return c.size();
}

// No byte is the harness's poison, so even one byte that is not written shows.
inline const Byte* make_payload(cubench::Case& c, size_t bytes) {
  return c.random<Byte>(bytes, 0, 0xFE);
}

inline void check_payload(cubench::Case& c, const Byte* arrived, const Byte* payload, size_t bytes) {
  c.expect_equal(arrived, payload, bytes, "each byte arrives unchanged");
}

// For bytes that the current device cannot read in place, or only slowly.
inline void fetch_and_check_payload(cubench::Case& c, const Byte* arrived, const Byte* payload,
                                    size_t bytes) {
  Byte* fetched = c.scratch<Byte>(bytes);
  CUBENCH_CHECK(cudaMemcpy(fetched, arrived, bytes, cudaMemcpyDefault));
  check_payload(c, fetched, payload, bytes);
}

// 1 B to 256 MiB in steps of four, each followed by `suffix`.
inline Sizes size_sweep(const std::string& suffix = "") {
  Sizes sizes;
  for (size_t bytes = 1; bytes <= size_t{256} << 20; bytes *= 4)
    sizes.push_back(std::to_string(bytes) + suffix);
  return sizes;
}
