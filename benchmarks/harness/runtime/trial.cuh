// One trial for `cubench measure`. driver/measure/protocol.hpp describes the exchange.
#pragma once

#include <link.h>
#include <unistd.h>

#include <iostream>

#include "ceilings.cuh"
#include "execute.cuh"

namespace cubench::detail {

// Starts on a new line, in case the program under test left one open.
inline void send(const std::vector<std::string>& fields) {
  std::string line = "\n@cubench";
  for (std::string field : fields) {
    std::replace_if(field.begin(), field.end(), [](char c) { return c == '\t' || c == '\n'; }, ' ');
    line += '\t' + field;
  }
  std::puts(line.c_str());
  std::fflush(stdout);
}

template <class Values>
std::string joined(const Values& values) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(12);
  for (const auto& value : values) text << value << ' ';
  return text.str();
}

inline void send_outcome(const std::string& name, const Outcome& outcome) {
  send({"result", name, name_of(outcome.status), outcome.message, outcome.timer, name_of(outcome.link),
        joined(std::vector<double>{outcome.bytes, outcome.flops, outcome.bus_bytes,
                                   static_cast<double>(outcome.streams.size())}),
        joined(outcome.seconds), joined(outcome.kernels)});
}

// Those that it has loaded since the last call.
inline void send_libraries() {
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* /*context*/) {
        static std::set<std::string> sent;
        if (std::strchr(library->dlpi_name, '/') != nullptr && sent.insert(library->dlpi_name).second)
          send({"library", library->dlpi_name});
        return 0;
      },
      nullptr);
}

inline void run_case(Bench& bench, const std::string& name, std::uint64_t seed, size_t launches,
                     Outcome& outcome) {
  if (const std::optional<Entry> entry = ceiling_entry(name) ? ceiling_entry(name) : find_entry(name)) {
    outcome = execute(bench, *entry, seed, launches);
  } else {
    outcome.status = Status::failed;
    outcome.message = "the program has no such case";
  }
}

using RunCase = decltype(&run_case);

// Each variant's program, as a library. They share this process's context, stream and memory.
inline std::vector<RunCase> load_variants(const std::vector<std::string>& files) {
  std::vector<RunCase> variants;
  for (const std::string& file : files) {
    void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* serve = library != nullptr ? dlsym(library, "cubench_serve") : nullptr;
    if (serve == nullptr) Case::fail(dlerror());
    variants.push_back(reinterpret_cast<RunCase (*)()>(serve)());
  }
  return variants;
}

inline int serve_trial(const std::vector<std::string>& variant_files) {
  std::vector<RunCase> variants{run_case};
  std::optional<Bench> bench;
  try {
    bench.emplace();
    if (!variant_files.empty()) {
      variants = load_variants(variant_files);
      size_t free = 0;
      size_t total = 0;
      CUBENCH_CHECK(cudaMemGetInfo(&free, &total));
      bench->most_memory_kept = free / 4;
    }
  } catch (const Stop& stop) {
    std::fprintf(stderr, "error: %s\n", stop.what());
    return 1;
  }
  send({"ready", bench->timer.name()});

  std::uint64_t seed = 0;
  size_t launches = 0;
  size_t variant = 0;
  for (std::string name; (variant_files.empty() || std::cin >> variant) && std::cin >> seed >> launches &&
                         std::getline(std::cin.ignore(), name) && !name.empty();) {
    send({"begin", name});
    Outcome outcome;
    variants.at(variant)(*bench, name, seed, launches, outcome);
    send_libraries();
    send_outcome(name, outcome);
    if (cudaDeviceSynchronize() != cudaSuccess) break;  // a fault has spoiled the context for good
  }
  send({"done"});

  // Tearing a context down uses the GPU, so it waits until the other programs have had their turn.
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());
  _exit(0);
}

}  // namespace cubench::detail
