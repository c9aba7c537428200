// A library of the NVIDIA driver, loaded when it is needed, so that cubench runs without one.
#pragma once

#include <dlfcn.h>

namespace cubench {

class SharedLibrary {
 public:
  // It stays loaded until the process ends.
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_LAZY)) {}
  [[nodiscard]] bool loaded() const { return handle_ != nullptr; }

  // Calls a function that returns a status, 0 for success; -1 if there is no such function.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    void* function = loaded() ? dlsym(handle_, name) : nullptr;
    return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
  }

 private:
  void* handle_;
};

}  // namespace cubench
