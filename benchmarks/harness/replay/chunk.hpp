// What the host and kernels.cu share.
#pragma once

#include "values.hpp"

namespace cubench::replay {

constexpr unsigned kChunkBytes = 128 << 10;
constexpr unsigned kChunkThreads = 512;

// The places of a chunk's bytes: in the program's memory, and as saved before and after the program's launch.
enum Copy : int { kLive, kBefore, kAfter };

// A piece of the program's memory, which one block of threads handles.
struct Chunk {
  Count address[3];  // by Copy; 0 where there is none
  unsigned bytes;
  unsigned buffer;  // that it is a part of
};

}  // namespace cubench::replay
