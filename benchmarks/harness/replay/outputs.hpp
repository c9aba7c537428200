// Sets what a replayed launch wrote against what the program's own launch wrote.
#pragma once

#include <optional>

#include "checkpoint.hpp"

namespace cubench::replay {

// Of the buffer that agrees least.
struct Comparison {
  Judgement judgement;
  Tally tally;
  Count extent = 1;
  Reading reading{Element::opaque, false, 0};
  const Buffer* buffer = nullptr;
  std::string first_values;  // "INDEX WANTED GOT" for each

  [[nodiscard]] auto gravity() const { return std::pair(judgement.agreement, tally.largest_error); }
};

inline Comparison compare_buffer(Workspace& workspace, const Buffer& buffer, const std::vector<Chunk>& chunks,
                                 const Leeway& leeway) {
  const Count table = workspace.upload(workspace.some_chunks, chunks);
  std::optional<Comparison> best;
  for (const Reading& reading : readings_of(buffer.element, leeway)) {
    const Count total = workspace.upload(workspace.results, std::vector<Tally>(1));
    workspace.for_chunks(workspace.compare, chunks.size(), table, reading, total);
    const Tally tally = workspace.download<Tally>(total, 1)[0];
    const Count extent = extent_of(tally, reading.element, buffer.bytes);
    const Comparison now{judge(tally, reading.element, extent, leeway), tally, extent, reading, &buffer, ""};
    if (!best || now.gravity() < best->gravity()) best = now;
  }
  return *best;
}

// From the first value that is beyond rounding or, if none is, from the first that differs.
inline std::string first_values(const Workspace& workspace, const Comparison& comparison,
                                const std::vector<Chunk>& chunks) {
  constexpr int kMostValues = 6;
  const Count start = comparison.tally.far > 0 ? comparison.tally.first_far : comparison.tally.first;
  const Element element = comparison.reading.element;
  const unsigned size = size_of(element);
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const Chunk& chunk : chunks) {
    const Count offset = start - chunk.address[kLive];
    if (offset >= chunk.bytes) continue;
    const size_t bytes = std::min<size_t>(chunk.bytes - offset, 4096);
    const std::vector<char> wanted = workspace.download<char>(chunk.address[kAfter] + offset, bytes);
    const std::vector<char> got = workspace.download<char>(start, bytes);
    for (size_t at = 0, found = 0; at + size <= bytes && found < kMostValues; at += size) {
      std::array<Count, 2> bits{};
      std::memcpy(bits.data(), &wanted[at], size);
      std::memcpy(&bits[1], &got[at], size);
      if (bits[0] == bits[1]) continue;
      text << (start + at - comparison.buffer->address) / size << ' ' << bits[0] << ' ' << bits[1] << ' ';
      ++found;
    }
  }
  return text.str();
}

// Poisons the buffers' chunks, calls `launch`, and counts the words that it put right in each buffer.
template <class Launch>
std::map<unsigned, Count> count_mended(Workspace& workspace,
                                       const std::map<unsigned, std::vector<Chunk>>& buffers, Launch launch) {
  for (const auto& [buffer, chunks] : buffers) {
    workspace.for_chunks(workspace.poison, chunks.size(), workspace.upload(workspace.some_chunks, chunks));
    CUBENCH_CALL(cuStreamSynchronize, workspace.stream);
  }
  launch();
  std::map<unsigned, Count> mended;
  for (const auto& [buffer, chunks] : buffers) {
    const Count total = workspace.upload(workspace.results, std::vector<Count>(1));
    workspace.for_chunks(workspace.count_mended, chunks.size(),
                         workspace.upload(workspace.some_chunks, chunks), total);
    mended[buffer] = workspace.download<Count>(total, 1)[0];
  }
  return mended;
}

inline Comparison compare_outputs(Workspace& workspace, Checkpoint& checkpoint, const Leeway& leeway) {
  std::map<unsigned, std::vector<Chunk>> by_buffer;
  for (const Chunk& chunk : checkpoint.differences()) by_buffer[chunk.buffer].push_back(chunk);
  Comparison worst;
  const std::vector<Chunk>* its_chunks = nullptr;
  for (const auto& [buffer, chunks] : by_buffer) {
    const Comparison now = compare_buffer(workspace, checkpoint.buffers()[buffer], chunks, leeway);
    // What is wrong in a buffer of known type is beyond doubt, so it goes first.
    const auto rank = [](const Comparison& some) {
      return std::tuple(some.judgement.agreement, !some.reading.is_guess, some.tally.largest_error);
    };
    if (its_chunks != nullptr && rank(now) <= rank(worst)) continue;
    worst = now;
    its_chunks = &chunks;
  }
  if (its_chunks != nullptr) worst.first_values = first_values(workspace, worst, *its_chunks);
  return worst;
}

}  // namespace cubench::replay
