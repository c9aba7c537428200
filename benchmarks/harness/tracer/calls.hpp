// What each of the driver's functions means to the tracer.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>

#include "driver_api.hpp"

namespace cubench::tracer {

enum class Call : std::uint8_t {
  ignored,
  other_work,  // it must not run during a replay
  wait,
  launch,
  launch_ex,
  launch_cooperative,
  launch_graph,
  begin_capture,
  end_capture,
  instantiate,
  update_graph,
  update_kernel_node,
  update_other_node,
  destroy_graph,
  allocate,
  allocate_async,
  allocate_pitched,
  allocate_managed,
  allocate_pinned,
  register_pinned,
  open_mapping,
  unmap,
  free,
  allocate_other,  // memory that kernels do not write through pointers
  ask_free_memory,
  download,
  download_async,
  copy,  // in any direction
  copy_async,
  destroy_stream,
  share_with_others,
  hide_memory  // kernels can write something that cannot be saved
};

// `name` is the function's without _ptsz, _ptds or a version.
inline Call call_named(std::string_view name) {
  // The first match counts. A name with * stands for all that start so.
  constexpr std::pair<std::string_view, Call> kCalls[] = {
      {"cuLaunchKernel", Call::launch},
      {"cuLaunchKernelEx", Call::launch_ex},
      {"cuLaunchCooperativeKernel", Call::launch_cooperative},
      {"cuGraphLaunch", Call::launch_graph},
      {"cuStreamBeginCapture*", Call::begin_capture},
      {"cuStreamEndCapture", Call::end_capture},
      {"cuGraphInstantiate*", Call::instantiate},
      {"cuGraphExecUpdate", Call::update_graph},
      {"cuGraphExecKernelNodeSetParams", Call::update_kernel_node},
      {"cuGraphExecDestroy", Call::destroy_graph},
      {"cuGraphExecGet*", Call::ignored},
      {"cuGraphExecEvent*", Call::ignored},
      {"cuGraphExec*", Call::update_other_node},
      {"cuGraphNodeSetEnabled", Call::update_other_node},
      {"cuMemAlloc", Call::allocate},
      {"cuMemAllocAsync", Call::allocate_async},
      {"cuMemAllocFromPoolAsync", Call::allocate_async},
      {"cuMemAllocPitch", Call::allocate_pitched},
      {"cuMemAllocManaged", Call::allocate_managed},
      {"cuMemAllocHost", Call::allocate_pinned},
      {"cuMemHostAlloc", Call::allocate_pinned},
      {"cuMemHostRegister", Call::register_pinned},
      {"cuMemSetAccess", Call::open_mapping},
      {"cuMemUnmap", Call::unmap},
      {"cuMemFree*", Call::free},
      {"cuMemHostUnregister", Call::free},
      {"cuMemCreate", Call::allocate_other},
      {"cuArrayCreate", Call::allocate_other},
      {"cuArray3DCreate", Call::allocate_other},
      {"cuMipmappedArrayCreate", Call::allocate_other},
      {"cuMemGetInfo", Call::ask_free_memory},
      {"cuMemcpyDtoH", Call::download},
      {"cuMemcpyDtoHAsync", Call::download_async},
      {"cuMemcpy", Call::copy},
      {"cuMemcpyAsync", Call::copy_async},
      {"cuStreamDestroy", Call::destroy_stream},
      {"cuCtxEnablePeerAccess", Call::share_with_others},
      {"cuIpcGetMemHandle", Call::share_with_others},
      {"cuIpcOpenMemHandle", Call::share_with_others},
      {"cuMemExportToShareableHandle", Call::share_with_others},
      {"cuMemImportFromShareableHandle", Call::share_with_others},
      {"cuMemPoolExportPointer", Call::share_with_others},
      {"cuMemPoolImportPointer", Call::share_with_others},
      {"cuSurfObjectCreate", Call::hide_memory},
      {"cuGraphAddMemAllocNode", Call::hide_memory},
      {"cuGraphicsMapResources", Call::hide_memory},
      {"cuImportExternalMemory", Call::hide_memory},
      {"cuCtxSynchronize", Call::wait},
      {"cuStreamSynchronize", Call::wait},
      {"cuEventSynchronize", Call::wait},
      {"cuLaunch*", Call::other_work},
      {"cuMemcpy*", Call::other_work},
      {"cuMemset*", Call::other_work},
      {"cuMemPrefetch*", Call::other_work},
      {"cuStreamWrite*", Call::other_work},
      {"cuStreamBatchMemOp", Call::other_work},
      {"cuStreamAddCallback", Call::other_work},
      {"cuModuleUnload", Call::other_work},
      {"cuLibraryUnload", Call::other_work},
      {"cuCtxDestroy", Call::other_work},
      {"cuDevicePrimaryCtxReset", Call::other_work}};
  name = name.substr(0, name.find('_'));
  for (const auto& [pattern, call] : kCalls) {
    const size_t start = pattern.size() - 1;
    if (pattern.back() == '*' ? name.substr(0, start) == pattern.substr(0, start) : name == pattern)
      return call;
  }
  return Call::ignored;
}

template <class Parameters>
const Parameters& given(const CUpti_CallbackData& data) {
  return *static_cast<const Parameters*>(data.functionParams);
}

// Null means the thread's own stream to the functions whose names end in _ptsz or _ptds.
inline CUstream meant_stream(CUstream stream, const CUpti_CallbackData& data) {
  return stream == nullptr && std::strstr(data.functionName, "_pt") != nullptr ? CU_STREAM_PER_THREAD
                                                                               : stream;
}

inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (stream != nullptr) CUBENCH_TRY(cuStreamIsCapturing, stream, &status);
  return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace cubench::tracer
