// The tracer inside a program that knows nothing of it: the CUDA driver loads it from CUDA_INJECTION64_PATH.
// It keeps totals, so its memory does not grow with the launches, and each process leaves one file in the
// folder CUBENCH_TRACE. driver/measure/trace.hpp describes the file.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "activities.hpp"

namespace {

struct Total {
  unsigned long long nanoseconds = 0;
  unsigned long long count = 0;
  std::string name;
};

// The length of the union of intervals that arrive nearly in order.
class Coverage {
 public:
  void add(std::uint64_t start, std::uint64_t end) {
    constexpr size_t kWindow = size_t{1} << 17;
    open_.emplace_back(start, end);
    if (open_.size() == kWindow) fold(kWindow / 2);
  }

  // Between the first start and the last end, the time that nothing covers.
  std::uint64_t gaps() {
    fold(open_.size());
    return gaps_;
  }

 private:
  void fold(size_t count) {
    std::sort(open_.begin(), open_.end());
    for (size_t i = 0; i < count; ++i) {
      if (reached_ != 0 && open_[i].first > reached_) gaps_ += open_[i].first - reached_;
      reached_ = std::max(reached_, open_[i].second);
    }
    open_.erase(open_.begin(), open_.begin() + static_cast<std::ptrdiff_t>(count));
  }

  std::vector<std::pair<std::uint64_t, std::uint64_t>> open_;
  std::uint64_t reached_ = 0;
  std::uint64_t gaps_ = 0;
};

struct State {
  pid_t owner = getpid();
  std::string file;
  std::mutex mutex;
  std::unordered_map<const char*, Total> kernels;  // CUPTI keeps one copy of each name
  Total copies;
  Coverage coverage;
  std::string error;
  unsigned long long untimed = 0;
  std::atomic<bool> finished{false};
};

// Never destroyed: CUPTI's thread may deliver records while the process exits.
State* state = nullptr;

void count(const CubenchActivity& activity) {
  const std::lock_guard lock(state->mutex);
  if (activity.start == 0 || activity.end < activity.start) {
    ++state->untimed;
    return;
  }
  Total& total = activity.kernel != nullptr ? state->kernels[activity.kernel] : state->copies;
  total.nanoseconds += activity.end - activity.start;
  if (total.count++ == 0 && activity.kernel != nullptr) total.name = activity.kernel;
  state->coverage.add(activity.start, activity.end);
}

bool launches(const char* function) {
  return std::strstr(function, "Launch") != nullptr;
}

// A kernel's fault surfaces in whichever call next waits for it.
bool waits(const char* function) {
  return std::strstr(function, "Synchronize") != nullptr || std::strstr(function, "Memcpy") != nullptr ||
         std::strstr(function, "Free") != nullptr;
}

// The runtime and the driver number these errors alike.
bool is_fault(int status) {
  constexpr int kTensorMemoryLeak = 721;  // CUDA 12.4 has no name for it
  return status == kTensorMemoryLeak || status == CUDA_ERROR_ILLEGAL_ADDRESS ||
         status == CUDA_ERROR_LAUNCH_TIMEOUT || status == CUDA_ERROR_ASSERT ||
         (status >= CUDA_ERROR_HARDWARE_STACK_ERROR && status <= CUDA_ERROR_LAUNCH_FAILED);
}

void watch_call(void* /*context*/, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/,
                const void* data) {
  const auto* call = static_cast<const CUpti_CallbackData*>(data);
  if (call->callbackSite != CUPTI_API_EXIT) return;
  const int status = *static_cast<const int*>(call->functionReturnValue);
  if (status == 0 || !(is_fault(status) || launches(call->functionName))) return;
  const std::lock_guard lock(state->mutex);
  if (state->error.empty()) state->error = std::to_string(status) + "\t" + call->functionName;
}

bool watch_calls() {
  CUpti_SubscriberHandle subscriber = nullptr;
  if (cuptiSubscribe(&subscriber, watch_call, nullptr) != CUPTI_SUCCESS) return false;
  for (const auto& [domain, calls] :
       {std::pair<CUpti_CallbackDomain, unsigned>{CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE},
        {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE}}) {
    for (unsigned id = 1; id < calls; ++id) {
      const char* name = nullptr;
      if (cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && (launches(name) || waits(name))) {
        cuptiEnableCallback(1, subscriber, domain, id);
      }
    }
  }
  return true;
}

void write_totals(FILE* file) {
  for (const auto& [address, total] : state->kernels) {
    std::fprintf(file, "kernel\t%llu\t%llu\t%s\n", total.nanoseconds, total.count, total.name.c_str());
  }
  std::fprintf(file, "copies\t%llu\t%llu\n", state->copies.nanoseconds, state->copies.count);
  std::fprintf(file, "idle\t%llu\n", static_cast<unsigned long long>(state->coverage.gaps()));
  size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  std::fprintf(file, "untimed\t%llu\n", state->untimed + dropped);
  if (!state->error.empty()) std::fprintf(file, "error\t%s\n", state->error.c_str());
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* into) {
        if (library->dlpi_name[0] == '/')
          std::fprintf(static_cast<FILE*>(into), "library\t%s\n", library->dlpi_name);
        return 0;
      },
      file);
  std::fputs("end\n", file);
}

void finish() {
  if (state == nullptr || state->owner != getpid() || state->finished.exchange(true)) return;
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard lock(state->mutex);
  if (FILE* file = std::fopen(state->file.c_str(), "w")) {
    write_totals(file);
    std::fclose(file);
  }
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver's name for it
  const char* folder = std::getenv("CUBENCH_TRACE");
  if (folder == nullptr || state != nullptr) return 1;
  state = new State;
  state->file = std::string(folder) + "/trace-XXXXXX";
  const int file = mkstemp(state->file.data());  // left empty by a process that dies
  if (file < 0) return 1;
  const bool errors_only = std::getenv("CUBENCH_TRACE_ERRORS_ONLY") != nullptr;
  if (watch_calls() && (errors_only || cubench::tracer::record_activities<count>())) {
    std::atexit(finish);
    std::at_quick_exit(finish);
    if (void* hook = dlsym(RTLD_DEFAULT, "cubench_before_exit")) *static_cast<void (**)()>(hook) = finish;
  } else {
    state->finished = true;
    dprintf(file, "unavailable\nend\n");
  }
  close(file);
  return 1;
}
