// What the program copies back to the host: pieces of its first and its last copies.
#pragma once

#include <algorithm>
#include <deque>
#include <fstream>
#include <string>
#include <vector>

#include "../replay/values.hpp"
#include "driver_api.hpp"

namespace cubench::tracer {

class Downloads {
 public:
  void add(const char* data, size_t bytes) { next(bytes).pieces = pieces_of(data, bytes); }

  // For a copy into pinned memory, which is read once its stream is known to be done.
  void expect(const char* data, size_t bytes, CUstream stream) {
    next(bytes);
    awaited_.push_back({count_ - 1, data, stream});
    if (awaited_.size() > kKeptAtEachEnd) awaited_.pop_front();
  }

  // After the program has waited for something.
  void read_finished() {
    const auto is_read = [&](const Awaited& awaited) {
      if (CUBENCH_TRY(cuStreamQuery, awaited.stream) != CUDA_SUCCESS) return false;
      for (Copy& copy : kept_) {
        if (copy.number == awaited.number) copy.pieces = pieces_of(awaited.data, copy.bytes);
      }
      return true;
    };
    awaited_.erase(std::remove_if(awaited_.begin(), awaited_.end(), is_read), awaited_.end());
  }

  // Their memory or their stream may be gone.
  void forget_awaited() { awaited_.clear(); }

  // The pieces go into files whose names start with `stem`.
  void write(std::ostream& out, const std::string& stem) const {
    for (const Copy& copy : kept_) {
      const std::string file = stem + std::to_string(copy.number) + ".copy";
      std::ofstream(file, std::ios::binary) << copy.pieces;
      out << "download\t" << copy.number << '\t' << copy.bytes << '\t' << file << '\n';
    }
  }

 private:
  static constexpr size_t kKeptAtEachEnd = 16;

  struct Copy {
    Count number;
    size_t bytes;
    std::string pieces;
  };
  struct Awaited {
    Count number;
    const char* data;
    CUstream stream;
  };

  Copy& next(size_t bytes) {
    if (kept_.size() == 2 * kKeptAtEachEnd) kept_.erase(kept_.begin() + kKeptAtEachEnd);
    return kept_.emplace_back(Copy{count_++, bytes, ""});
  }

  // All of a small copy; of a large one, pieces from its start to its end.
  static std::string pieces_of(const char* data, size_t bytes) {
    constexpr size_t kPieces = 32;
    constexpr size_t kPiece = 4096;
    constexpr size_t kLargestValue = 16;
    if (bytes <= kPieces * kPiece) return {data, bytes};
    std::string pieces;
    pieces.reserve(kPieces * kPiece);
    for (size_t i = 0; i < kPieces; ++i)
      pieces.append(data + ((bytes - kPiece) * i / (kPieces - 1) / kLargestValue * kLargestValue), kPiece);
    return pieces;
  }

  std::vector<Copy> kept_;
  std::deque<Awaited> awaited_;
  Count count_ = 0;
};

}  // namespace cubench::tracer
