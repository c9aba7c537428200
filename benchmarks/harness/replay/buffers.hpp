// Cuts the program's memory into buffers, each with the type that the kernel's signature gives it.
#pragma once

#include <sys/mman.h>

#include "../tracer/graphs.hpp"
#include "../tracer/memory.hpp"
#include "workspace.hpp"

namespace cubench::replay {

struct Buffer {
  Count address;
  Count bytes;
  tracer::Region::Kind kind;
  std::string_view variable;
  int argument = -1;  // that points to its start
  Element element = Element::opaque;
  bool is_named = false;     // by an argument, or by a word inside one
  bool is_writable = false;  // for all that the arguments tell
};

// An address that the work is given.
struct Pointer {
  Count address;
  int argument;  // -1 unless it is a whole argument
  ArgumentType type;
};

// `types` may be empty.
inline void add_pointers(const tracer::Launch& launch, const std::vector<ArgumentType>& types,
                         std::vector<Pointer>& pointers) {
  const size_t count = launch.function->parameters.size();
  for (size_t i = 0; i < count; ++i) {
    const ArgumentType type = types.size() == count ? types[i] : ArgumentType{};
    launch.each_word(i, [&](Count word) {
      if (word >> 32 != 0) pointers.push_back({word, type.is_pointer ? static_cast<int>(i) : -1, type});
    });
  }
}

// Where a copy of a graph goes.
inline Count target_of(const CUDA_MEMCPY3D& copy) {
  return copy.dstMemoryType == CU_MEMORYTYPE_HOST ? reinterpret_cast<Count>(copy.dstHost) : copy.dstDevice;
}

// Whether a kernel could write there, although the program was not seen to allocate it.
inline bool is_unknown_memory(const Pointer& pointer, const tracer::Memory& memory) {
  if (memory.holding(pointer.address) != nullptr || memory.holding(pointer.address - 1) != nullptr)
    return false;
  CUdeviceptr start = 0;
  size_t bytes = 0;
  if (CUBENCH_TRY(cuMemGetAddressRange, &start, &bytes, pointer.address) == CUDA_SUCCESS) return true;
  // Some systems let kernels use ordinary host memory.
  const auto page = static_cast<Count>(sysconf(_SC_PAGESIZE));
  unsigned char is_resident = 0;
  return pointer.type.is_pointer && pointer.type.is_writable &&
         Workspace::attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0 &&
         // NOLINTNEXTLINE(performance-no-int-to-ptr)
         mincore(reinterpret_cast<void*>(pointer.address / page * page), 1, &is_resident) == 0;
}

// A region that several arguments point into, such as a pool, is cut at each of them.
inline void add_buffers(const tracer::Region& region, const std::vector<Pointer>& sorted_pointers,
                        std::vector<Buffer>& buffers) {
  CUdeviceptr start = region.address;
  if (region.kind == tracer::Region::Kind::pinned) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    CUBENCH_CALL(cuMemHostGetDevicePointer, &start, reinterpret_cast<void*>(region.address), 0);
  }
  const size_t first = buffers.size();
  buffers.push_back({start, region.bytes, region.kind, region.variable});
  bool is_named = false;
  bool is_writable = !region.variable.empty();
  const auto is_below = [](const Pointer& pointer, Count address) { return pointer.address < address; };
  for (auto pointer = std::lower_bound(sorted_pointers.begin(), sorted_pointers.end(), start, is_below);
       pointer != sorted_pointers.end() && pointer->address < start + region.bytes; ++pointer) {
    is_named = true;
    is_writable = is_writable || pointer->type.is_writable;
    if (pointer->argument < 0) continue;
    if (const Count offset = pointer->address - buffers.back().address; offset > 0) {
      const Count rest = buffers.back().bytes - offset;
      buffers.back().bytes = offset;
      buffers.push_back({pointer->address, rest, region.kind, region.variable});
    }
    if (buffers.back().argument >= 0 && !pointer->type.is_writable) continue;
    buffers.back().argument = pointer->argument;
    buffers.back().element = pointer->type.points_to;
  }
  for (size_t i = first; i < buffers.size(); ++i) {
    buffers[i].is_named = is_named;
    buffers[i].is_writable = is_writable;
  }
}

inline std::vector<Buffer> buffers_of(const tracer::Memory& memory, CUcontext context,
                                      std::vector<Pointer> pointers) {
  std::sort(pointers.begin(), pointers.end(),
            [](const Pointer& a, const Pointer& b) { return a.address < b.address; });
  for (const Pointer& pointer : pointers) {
    if (is_unknown_memory(pointer, memory)) throw Refusal{Obstacle::unknown_memory};
  }
  std::vector<Buffer> buffers;
  for (const auto& [address, region] : memory.regions()) {
    if (region.context == context || region.kind != tracer::Region::Kind::device)
      add_buffers(region, pointers, buffers);
  }
  return buffers;
}

}  // namespace cubench::replay
