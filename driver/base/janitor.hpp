// Ends cubench's children and removes its temporary folders, even after kill -9. A compiler that lived on
// would write into a run that is being continued, and a program would hold the GPU.
#pragma once

#include <sys/types.h>

#include <string>

namespace cubench {

// While one exists, a second process waits for this one to end, and orphaned descendants become this one's
// children. Make it before any thread starts.
class Janitor {
 public:
  Janitor();
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

 private:
  pid_t pid_;
};

enum class Litter : char { process_group = 'g', folder = 'f' };

// Without a Janitor these do nothing.
void tell_janitor(Litter kind, const std::string& name);
void spare_janitor(Litter kind, const std::string& name);

}  // namespace cubench
