// Finds the C library's own function behind one that this library stands in for.
#pragma once

#include <dlfcn.h>

// Gives a function another name for the linker than in C++, where the system's headers have declared that
// one.
#define CUBENCH_EXPORT(name) __asm__(#name) __attribute__((visibility("default")))

// The function `name`, with the type of `like`.
#define CUBENCH_NEXT(name, like)                                                           \
  ([] {                                                                                    \
    static const auto next = reinterpret_cast<decltype(&(like))>(dlsym(RTLD_NEXT, #name)); \
    return next;                                                                           \
  }())
