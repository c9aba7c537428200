// How the tiles of a single-pass scan learn the sum of everything before them (Merrill and Garland's
// decoupled look-back). A tile publishes its own total at once, adds up the totals before it until it meets a
// tile that knows its whole prefix, and then publishes its own prefix.
//
// Every 32 bits of a sum travel in one 64-bit word with a tag, so no fence is needed. The tag holds the
// launch's number, so the words of earlier launches read as empty and no kernel has to clear them.
#pragma once

#include "../common/launch.cuh"

namespace tuned {

template <class T>
__device__ __forceinline__ T warp_total(T value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  return value;
}

template <class Sum>
class TileStates {
 public:
  TileStates(cubench::Case& c, size_t tiles) : words_(c.scratch<Word>(tiles * kStride)) {
    CUBENCH_CHECK(cudaMemset(words_, 0, tiles * kStride * sizeof(Word)));
  }

  // Call it before each launch.
  void next_launch() { total_tag_ += 2; }

  // Returns the sum of the tiles before `tile`. A whole warp calls it.
  __device__ __forceinline__ Sum exchange(int tile, Sum total, int lane) const {
    Sum before = 0;
    if (tile > 0) {
      if (lane == 0) publish(tile, total, total_tag_);
      before = look_back(tile, lane);
    }
    if (lane == 0) publish(tile, before + total, prefix_tag());
    return before;
  }

 private:
  using Word = unsigned long long;
  static constexpr int kWords = sizeof(Sum) / sizeof(unsigned);
  // A 32-byte sector for each tile. Packed tighter, the whole grid polls two or three lines of L2, and the
  // scan is 7% slower on an H100.
  static constexpr int kStride = 32 / sizeof(Word);

  [[nodiscard]] __device__ unsigned prefix_tag() const { return total_tag_ + 1; }

  __device__ __forceinline__ void publish(int tile, Sum sum, unsigned tag) const {
    unsigned halves[kWords];
    memcpy(halves, &sum, sizeof sum);
    volatile Word* words = words_ + (static_cast<size_t>(tile) * kStride);
#pragma unroll
    for (int w = 0; w < kWords; ++w) words[w] = (Word{tag} << 32) | halves[w];
  }

  // Returns the tag, or 0 if the halves belong to different sums.
  __device__ __forceinline__ unsigned read(int tile, Sum& sum) const {
    const volatile Word* from = words_ + (static_cast<size_t>(tile) * kStride);
    Word words[kWords];
    unsigned halves[kWords];
#pragma unroll
    for (int w = 0; w < kWords; ++w) {
      words[w] = from[w];
      halves[w] = static_cast<unsigned>(words[w]);
    }
    memcpy(&sum, halves, sizeof sum);
    return words[0] >> 32 == words[kWords - 1] >> 32 ? static_cast<unsigned>(words[0] >> 32) : 0;
  }

  __device__ __forceinline__ Sum look_back(int tile, int lane) const {
    Sum gathered = 0;
    for (int nearest = tile - 1;;) {
      Sum sum = 0;
      const unsigned tag = nearest >= lane ? read(nearest - lane, sum) : prefix_tag();
      const unsigned prefixes = __ballot_sync(kAllLanes, tag == prefix_tag());
      const unsigned empty = __ballot_sync(kAllLanes, tag < total_tag_);
      const unsigned needed = prefixes ^ (prefixes - 1);  // lanes up to the first prefix, or all of them
      if ((empty & needed) != 0) continue;
      if ((needed >> lane & 1) != 0) gathered += sum;
      if (prefixes != 0) return warp_total(gathered);
      nearest -= kWarp;
    }
  }

  Word* words_;
  unsigned total_tag_ = 0;
};

}  // namespace tuned
