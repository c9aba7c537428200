// What the program's calls mean for its memory, and for what it copies back. Functions of one family begin
// with the same parameters, so one's record serves for all.
#pragma once

#include "calls.hpp"
#include "downloads.hpp"
#include "memory.hpp"

namespace cubench::tracer {

// What a call puts in the way of all further replay. `captures` says whether a graph is being captured.
inline Obstacle obstacle_after(Call call, bool captures) {
  if (call == Call::allocate_async && captures) return Obstacle::graph;  // it may exist only while that runs
  return call == Call::share_with_others ? Obstacle::several_gpus
         : call == Call::hide_memory     ? Obstacle::unknown_memory
                                         : Obstacle::none;
}

inline void note_allocation(Call call, const CUpti_CallbackData& data, Memory& memory, Downloads& downloads) {
  using Kind = Region::Kind;
  const auto add = [&](Count address, size_t bytes, Kind kind) {
    memory.add({address, bytes, kind, data.context});
  };
  const auto& allocation = given<cuMemAlloc_v2_params>(data);
  const auto& range = given<cuMemUnmap_params>(data);
  switch (call) {
    case Call::allocate:
    case Call::allocate_async:
      return add(*allocation.dptr, allocation.bytesize, Kind::device);
    case Call::allocate_managed:
      return add(*allocation.dptr, allocation.bytesize, Kind::managed);
    case Call::allocate_pinned:
      return add(*allocation.dptr, allocation.bytesize, Kind::pinned);
    case Call::allocate_pitched: {
      const auto& pitched = given<cuMemAllocPitch_v2_params>(data);
      return add(*pitched.dptr, *pitched.pPitch * pitched.Height, Kind::device);
    }
    case Call::register_pinned:
      return add(range.ptr, range.size, Kind::pinned);
    case Call::open_mapping:
      if (given<cuMemSetAccess_params>(data).desc->flags != CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
        return memory.remove(range.ptr, range.size);
      return add(range.ptr, range.size, Kind::device);
    case Call::unmap:
      return memory.remove(range.ptr, range.size);
    case Call::free:
      if (const Region* region = memory.holding(range.ptr); region != nullptr && region->kind == Kind::pinned)
        downloads.forget_awaited();
      return memory.remove(range.ptr);
    default:
      return;
  }
}

inline void note_copy(Call call, const CUpti_CallbackData& data, bool captures, const Memory& memory,
                      Downloads& downloads) {
  if (call == Call::wait && !captures) downloads.read_finished();
  if (call == Call::destroy_stream) downloads.forget_awaited();
  if (call != Call::download && call != Call::download_async && call != Call::copy &&
      call != Call::copy_async)
    return;
  const auto& copy = given<cuMemcpyDtoHAsync_v2_params>(data);
  const auto* target = static_cast<const char*>(copy.dstHost);
  const Region* into = memory.holding(reinterpret_cast<Count>(target));
  const bool is_pinned = into != nullptr && into->kind == Region::Kind::pinned;
  if (call == Call::copy || call == Call::copy_async) {
    const Region* from = memory.holding(copy.srcDevice);
    unsigned type = 0;
    const bool is_pageable =
        into == nullptr && CUBENCH_TRY(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       reinterpret_cast<CUdeviceptr>(target)) != CUDA_SUCCESS;
    if (from == nullptr || from->kind == Region::Kind::pinned || !(is_pinned || is_pageable)) return;
  }
  const bool is_async = call == Call::download_async || call == Call::copy_async;
  if (is_async && captures && is_capturing(meant_stream(copy.hStream, data))) return;
  // A copy to pageable memory is complete when the call returns.
  if (is_async && is_pinned)
    return downloads.expect(target, copy.ByteCount, meant_stream(copy.hStream, data));
  downloads.add(target, copy.ByteCount);
}

}  // namespace cubench::tracer
