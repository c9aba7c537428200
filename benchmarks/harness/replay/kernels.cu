// Replay's own kernels. Each block handles one chunk, and all are bound by memory: the hash reads each byte
// once, the copy reads and writes it, and the comparison reads three copies of it.
#include "chunk.hpp"

using namespace cubench;
using namespace cubench::replay;

namespace {

struct alignas(16) Pair {
  Count low;
  Count high;
};

// Marked as streaming, so that saved copies do not push the program's data out of the L2.
__device__ Pair load_once(const Pair* from) {
  Pair pair;
  asm volatile("ld.global.cs.v2.u64 {%0, %1}, [%2];" : "=l"(pair.low), "=l"(pair.high) : "l"(from));
  return pair;
}

__device__ unsigned whole_pairs(const Chunk& chunk) {
  return chunk.address[kLive] % sizeof(Pair) == 0 ? chunk.bytes / sizeof(Pair) : 0;
}

template <class T>
__device__ T* place(const Chunk& chunk, int copy) {
  return reinterpret_cast<T*>(chunk.address[copy]);  // NOLINT(performance-no-int-to-ptr)
}

// The last value of an opaque buffer may be cut short.
__device__ Count bits_at(const Chunk& chunk, int copy, unsigned offset, unsigned size) {
  const unsigned char* from = place<unsigned char>(chunk, copy) + offset;
  const bool is_whole = chunk.address[kLive] % size == 0 && offset + size <= chunk.bytes;
  if (is_whole && size == 8) return *reinterpret_cast<const Count*>(from);
  if (is_whole && size == 4) return *reinterpret_cast<const unsigned*>(from);
  Count bits = 0;
  for (unsigned i = 0; i < size && offset + i < chunk.bytes; ++i) bits |= Count{from[i]} << (8 * i);
  return bits;
}

template <class Combine>
__device__ Count across_warp(Count value, Combine combine) {
  for (int gap = 16; gap > 0; gap /= 2) value = combine(value, __shfl_xor_sync(~0U, value, gap));
  return value;
}

__device__ void add_to(Count* total, Count value) {
  value = across_warp(value, [](Count a, Count b) { return a + b; });
  if (threadIdx.x % 32 == 0 && value != 0) atomicAdd(total, value);
}

__device__ void lower_to(Count* least, Count value) {
  value = across_warp(value, [](Count a, Count b) { return a < b ? a : b; });
  if (threadIdx.x % 32 == 0 && value < *least) atomicMin(least, value);
}

// The least change that shows: an index moves by one, a float by its last bit, and an address stays.
__device__ unsigned poisoned(const Chunk& chunk, unsigned word) {
  const unsigned* words = place<unsigned>(chunk, kBefore);
  const unsigned upper = (word | 1) < chunk.bytes / sizeof(unsigned) ? words[word | 1] : 0;
  const bool is_in_address = upper >> 8 != 0 && upper >> 16 == 0;
  return words[word] ^ (is_in_address ? 0 : 1);
}

}  // namespace

// `hashes` starts as zeros.
extern "C" __global__ void cubench_hash(const Chunk* chunks, Count* hashes) {
  constexpr Count kStep = 0x9E3779B97F4A7C15ULL;
  const Chunk chunk = chunks[blockIdx.x];
  const unsigned pairs = whole_pairs(chunk);
  Count hash = 0;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < pairs; i += blockDim.x) {
    const Pair pair = place<Pair>(chunk, kLive)[i];
    hash += mix_bits(mix_bits(pair.low + (i * kStep)) + pair.high);
  }
  for (unsigned i = (pairs * sizeof(Pair)) + threadIdx.x; i < chunk.bytes; i += blockDim.x)
    hash += mix_bits(place<unsigned char>(chunk, kLive)[i] + (i * kStep));
  add_to(&hashes[blockIdx.x], hash);
}

extern "C" __global__ void cubench_copy(const Chunk* chunks, int from, int to) {
  const Chunk& chunk = chunks[blockIdx.x];
  const unsigned pairs = whole_pairs(chunk);
  const auto* source = place<Pair>(chunk, from);
  auto* target = place<Pair>(chunk, to);
  if (source == nullptr || target == nullptr) return;
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < pairs; i += blockDim.x) target[i] = load_once(source + i);
  for (unsigned i = (pairs * sizeof(Pair)) + threadIdx.x; i < chunk.bytes; i += blockDim.x)
    place<unsigned char>(chunk, to)[i] = place<unsigned char>(chunk, from)[i];
}

// Counts how the live bytes differ from those after the program's launch.
extern "C" __global__ void cubench_compare(const Chunk* chunks, Reading reading, Tally* total) {
  __shared__ float sums[2];
  const Chunk chunk = chunks[blockIdx.x];
  const unsigned size = size_of(reading.element);
  const unsigned stride = size * blockDim.x;

  if (threadIdx.x < 2) sums[threadIdx.x] = 0;
  __syncthreads();
  Scale scale;
  for (unsigned at = size * threadIdx.x; at < chunk.bytes; at += stride)
    scale.add(value_of(reading.element, bits_at(chunk, kAfter, at, size)));
  atomicAdd(&sums[0], scale.exponents);
  atomicAdd(&sums[1], scale.values);
  __syncthreads();
  const double typical = Scale{sums[0], sums[1]}.typical();

  Tally tally;
  for (unsigned at = size * threadIdx.x; at < chunk.bytes; at += stride) {
    tally.add(reading, typical, chunk.address[kLive] + at, bits_at(chunk, kBefore, at, size),
              bits_at(chunk, kAfter, at, size), bits_at(chunk, kLive, at, size));
  }
  add_to(&total->written, tally.written);
  add_to(&total->differing, tally.differing);
  add_to(&total->far, tally.far);
  add_to(&total->unwritten, tally.unwritten);
  add_to(&total->not_finite, tally.not_finite);
  add_to(&total->checksum, tally.checksum);
  lower_to(&total->first, tally.first);
  lower_to(&total->first_far, tally.first_far);
  if (tally.last > total->last) atomicMax(&total->last, tally.last);
  // Floats that are not negative are ordered as their bits are.
  if (tally.largest_error > total->largest_error)
    atomicMax(reinterpret_cast<int*>(&total->largest_error), __float_as_int(tally.largest_error));
}

extern "C" __global__ void cubench_poison(const Chunk* chunks) {
  const Chunk chunk = chunks[blockIdx.x];
  for (unsigned i = threadIdx.x; i < chunk.bytes / sizeof(unsigned); i += blockDim.x)
    place<unsigned>(chunk, kLive)[i] = poisoned(chunk, i);
}

// Counts the poisoned words that are again what they were.
extern "C" __global__ void cubench_count_mended(const Chunk* chunks, Count* total) {
  const Chunk chunk = chunks[blockIdx.x];
  Count mended = 0;
  for (unsigned i = threadIdx.x; i < chunk.bytes / sizeof(unsigned); i += blockDim.x) {
    const unsigned original = place<unsigned>(chunk, kBefore)[i];
    mended += place<unsigned>(chunk, kLive)[i] == original && poisoned(chunk, i) != original ? 1 : 0;
  }
  add_to(total, mended);
}

// Empties the L2 by reading zeros. The store never happens; it keeps the loads alive.
extern "C" __global__ void cubench_evict(Pair* zeros) {
  Pair* own = zeros + (size_t{blockIdx.x} * (kChunkBytes / sizeof(Pair)));
  Count seen = 0;
  for (unsigned i = threadIdx.x; i < kChunkBytes / sizeof(Pair); i += blockDim.x)
    seen |= own[i].low | own[i].high;
  if (seen != 0) zeros->low = seen;
}
