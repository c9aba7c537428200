// The tracer inside a program that knows nothing of it: the CUDA driver loads it from CUDA_INJECTION64_PATH.
// Each process reads the file `orders` in the folder CUBENCH_TRACE, if there is one, and leaves its trace
// there. driver/measure/trace.hpp describes the trace.
#include <link.h>

#include "activities.hpp"
#include "recorder.hpp"
#include "totals.hpp"

namespace {

using namespace cubench;
using namespace cubench::tracer;

struct State {
  explicit State(const std::string& folder) : file(folder + "/trace-XXXXXX"), orders(folder + "/orders") {}

  pid_t owner = getpid();
  std::string file;
  replay::Orders orders;
  std::optional<Recorder> recorder;
  std::array<Call, CUPTI_DRIVER_TRACE_CBID_SIZE> calls{};
  std::atomic<bool> finished{false};

  std::mutex mutex;  // for these
  Totals totals;
  std::string error;
};

// Never destroyed: CUPTI's thread may deliver records while the process exits.
State* state = nullptr;

void count(const CubenchActivity& activity) {
  if (state->recorder && state->recorder->takes(activity)) return;
  const std::lock_guard lock(state->mutex);
  state->totals.add(activity);
}

void add_pause(std::uint64_t start, std::uint64_t end) {
  const std::lock_guard lock(state->mutex);
  state->totals.add_pause(start, end);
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

void note_error(const CUpti_CallbackData& call) {
  const int status = *static_cast<const int*>(call.functionReturnValue);
  if (status == 0 || !(is_fault(status) || launches(call.functionName))) return;
  const std::lock_guard lock(state->mutex);
  if (state->error.empty()) state->error = std::to_string(status) + "\t" + call.functionName;
}

void note_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED)
    state->recorder->add_cubin(*static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor));
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) state->recorder->note_unloading();
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) state->recorder->forget_context(resource.context);
}

// The driver loads the program's modules when they are first needed, which may be in a call of the
// recorder's. Those that replay loads are not the program's.
void watch(void* /*context*/, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    if (!is_replaying) note_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    return;
  }
  if (is_own_call) return;
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_EXIT) note_error(call);
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API || state->calls[id] == Call::ignored) return;
  is_own_call = true;
  if (call.callbackSite == CUPTI_API_ENTER) {
    state->recorder->enter(state->calls[id], call);
  } else {
    state->recorder->leave(state->calls[id], call);
  }
  is_own_call = false;
}

bool watch_calls() {
  CUpti_SubscriberHandle subscriber = nullptr;
  if (cuptiSubscribe(&subscriber, watch, nullptr) != CUPTI_SUCCESS) return false;
  for (const auto& [domain, calls] :
       {std::pair<CUpti_CallbackDomain, unsigned>{CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_RUNTIME_TRACE_CBID_SIZE},
        {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_SIZE}}) {
    for (unsigned id = 1; id < calls; ++id) {
      const char* name = nullptr;
      if (cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS) continue;
      const bool is_recorded =
          state->recorder && domain == CUPTI_CB_DOMAIN_DRIVER_API && call_named(name) != Call::ignored;
      if (is_recorded) state->calls[id] = call_named(name);
      if (is_recorded || launches(name) || waits(name)) cuptiEnableCallback(1, subscriber, domain, id);
    }
  }
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
        CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}) {
    if (state->recorder) cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  return true;
}

void write_trace(bool is_partial) {
  if (state == nullptr || state->owner != getpid() || state->finished.exchange(true)) return;
  std::ostringstream out;
  out.imbue(std::locale::classic());
  if (state->recorder) state->recorder->write(out, state->file + "-");
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  const std::lock_guard lock(state->mutex);
  state->totals.write(out, dropped);
  if (!state->error.empty()) out << "error\t" << state->error << '\n';
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* into) {
        if (library->dlpi_name[0] == '/')
          *static_cast<std::ostringstream*>(into) << "library\t" << library->dlpi_name << '\n';
        return 0;
      },
      &out);
  std::ofstream(state->file) << out.str() << (is_partial ? "partial\n" : "") << "end\n";
}

void finish() {
  write_trace(false);
}

// cubench ends the program soon after.
void write_partial_trace() {
  std::this_thread::sleep_for(state->orders.stop_at - replay::Clock::now().time_since_epoch());
  write_trace(true);
}

}  // namespace

extern "C" int InitializeInjection() {  // NOLINT(readability-identifier-naming): the driver's name for it
  const char* folder = std::getenv("CUBENCH_TRACE");
  if (folder == nullptr || state != nullptr) return 1;
  state = new State(folder);
  const int file = mkstemp(state->file.data());  // left empty by a process that dies
  if (file < 0) return 1;
  const bool can_record = driver_symbol("cuFuncGetParamInfo") != nullptr;  // from CUDA 12.4
  if (state->orders.records && can_record)
    state->recorder.emplace(state->orders, state->file + ".journal", add_pause);
  const bool errors_only = std::getenv("CUBENCH_TRACE_ERRORS_ONLY") != nullptr;
  if (watch_calls() && (errors_only || record_activities<count>())) {
    std::atexit(finish);
    std::at_quick_exit(finish);
    if (void* hook = dlsym(RTLD_DEFAULT, "cubench_before_exit")) *static_cast<void (**)()>(hook) = finish;
    if (state->orders.stop_at.count() > 0) std::thread(write_partial_trace).detach();
  } else {
    state->finished = true;
    dprintf(file, "unavailable\nend\n");
  }
  close(file);
  return 1;
}
