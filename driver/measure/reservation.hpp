// Keeps the cubench processes of one host, whoever runs them, off each other's GPUs.
#pragma once

#include <functional>

#include "measure/gpu.hpp"

namespace cubench {

// Ends with this value, or with the process.
struct Reservation {
  Descriptor host;
  Descriptor gpu;
};

// Waits until no other cubench uses the GPU or has the whole host; nothing once `wanted` says no.
std::optional<Reservation> reserve_gpu(
    const Gpu& gpu, const std::function<bool()>& wanted = [] { return true; });

// Waits until no other cubench uses any GPU of the host, those that this process cannot see too.
Reservation reserve_host();

}  // namespace cubench
