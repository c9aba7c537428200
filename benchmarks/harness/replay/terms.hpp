// The closed sets that replay reports in. The cubench program includes this file too, and the two exchange
// the values as numbers; so a new value goes at the end of its set.
#pragma once

#include <cstdint>

namespace cubench {

// The type of a buffer's values. `opaque` is a struct, or anything that the signature does not tell.
enum class Element : std::uint8_t { opaque, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64 };

// How what a variant wrote stands to what the baseline wrote, from the best to the worst.
enum class Agreement : std::uint8_t { identical, close, unstable, wrong };

// What makes it `wrong`.
enum class Flaw : std::uint8_t { none, unwritten, not_finite, gross };

// Why a kernel was not replayed, or its replayed times do not count.
enum class Obstacle : std::uint8_t {
  none,
  old_tools,         // the driver, or the run's tracer
  several_gpus,      // or processes that share memory
  unknown_memory,    // it may write memory that cannot be saved
  device_heap,       // malloc in device code
  device_launch,     // dynamic parallelism
  function_pointer,  // or a virtual call
  waits,             // for the host or another kernel
  too_large,         // what it writes cannot be saved
  graph,             // with nodes or updates that cannot be followed
  no_code,           // not found, not loaded, or several kernels have its name
  other_interface,   // its parameters or variables differ
  other_launches,
  other_results,   // where the variants' sources differ, or are meant to
  not_reached,     // none of its chosen launches could be held
  unlike_program,  // replayed, it takes another time than in the program
  disturbed,       // the program failed with replay and not without
  faulted,
  hung
};

// What can make two right builds of a kernel write other bytes.
struct Leeway {
  bool f16 = false;  // it does arithmetic in this type
  bool bf16 = false;
  bool f32 = false;
  bool f64 = false;
  bool atomics = false;
  float tolerance = 0;  // the relative error that is allowed, where that is more than the type's own

  [[nodiscard]] bool rounds() const { return f16 || bf16 || f32 || f64; }
};

}  // namespace cubench
