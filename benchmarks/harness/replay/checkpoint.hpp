// The program's memory before and after one of its launches, and the way between the two.
//
// Every chunk is hashed, so no write goes unseen. The program's own launch comes first; if it changes a chunk
// that was not saved, replay gives up before it has touched anything.
#pragma once

#include "buffers.hpp"

namespace cubench::replay {

// Thrown when replayed work has changed memory that was not saved. The program cannot go on.
struct Damage {};

class Checkpoint {
 public:
  // Saves all memory if that fits, and else `known_writes`; if there are none, what the arguments allow to be
  // written, on the host too if `may_use_host`. The device must be idle.
  Checkpoint(Workspace& workspace, Stores& stores, std::vector<Buffer> buffers,
             const std::unordered_set<Count>& known_writes, bool may_use_host)
      : workspace_(workspace), stores_(stores), buffers_(std::move(buffers)) {
    cut_into_chunks();
    choose_saved(known_writes, may_use_host);
    upload_all();
    workspace_.for_chunks(workspace_.copy, chunks_.size(), stores_.all_chunks.address(), kLive, kBefore);
    // Reading comes last, or the program's launch would pay for writing the copy out of the L2.
    hashes_before_ = hash_all();
  }

  // After the program's launch has ended. Adds the chunks that it changed to `known_writes`.
  void record_result(std::unordered_set<Count>& known_writes) {
    hashes_ = hash_all();
    size_t bytes = 0;
    bool all_saved = true;
    for (size_t i = 0; i < chunks_.size(); ++i) {
      if (hashes_[i] == hashes_before_[i]) continue;
      // Host memory that no argument names may have been changed by a thread, which must not be undone.
      if (!is_bystander(chunks_[i])) known_writes.insert(chunks_[i].address[kLive]);
      all_saved = all_saved && chunks_[i].address[kBefore] != 0;
      bytes += padded(chunks_[i].bytes);
    }
    if (!all_saved) throw Refusal{Obstacle::too_large, false};
    Count next = stores_.after.reserve(bytes);
    size_t kept = 0;
    for (size_t i = 0; i < chunks_.size(); ++i) {
      Chunk& chunk = chunks_[i];
      if (hashes_[i] != hashes_before_[i]) {
        chunk.address[kAfter] = std::exchange(next, next + padded(chunk.bytes));
        written_.push_back(chunk);
      }
      if (is_bystander(chunk)) continue;  // reading it over the bus again would take long
      chunks_[kept] = chunk;
      hashes_[kept++] = hashes_[i];
    }
    chunks_.resize(kept);
    hashes_.resize(kept);
    upload_all();
    workspace_.upload(stores_.written_chunks, written_);
    copy_written(kLive, kAfter);
  }

  [[nodiscard]] const std::vector<Buffer>& buffers() const { return buffers_; }
  [[nodiscard]] const std::vector<Chunk>& written() const { return written_; }

  // The saved chunks of device memory that the arguments allow to be written, by buffer.
  [[nodiscard]] std::map<unsigned, std::vector<Chunk>> possible_outputs() const {
    std::map<unsigned, std::vector<Chunk>> outputs;
    for (const Chunk& chunk : chunks_) {
      const Buffer& buffer = buffers_[chunk.buffer];
      const bool is_plain = buffer.kind != tracer::Region::Kind::pinned && buffer.variable.empty() &&
                            buffer.address % sizeof(Count) == 0;
      if (is_plain && buffer.is_named && buffer.is_writable && chunk.address[kBefore] != 0)
        outputs[chunk.buffer].push_back(chunk);
    }
    return outputs;
  }

  // Queues the return to the memory before the launch.
  void rewind() const { copy_written(kBefore, kLive); }

  // The chunks that now differ from what the program's launch left. From here on, `rewind` covers them all.
  std::vector<Chunk> differences() {
    const std::vector<Count> now = hash_all();
    const size_t known = written_.size();
    std::vector<Chunk> differing;
    for (size_t i = 0; i < chunks_.size(); ++i) {
      if (now[i] == hashes_[i]) continue;
      Chunk& chunk = chunks_[i];
      if (chunk.address[kBefore] == 0) throw Damage{};
      if (chunk.address[kAfter] == 0) {
        chunk.address[kAfter] = chunk.address[kBefore];
        written_.push_back(chunk);
      }
      differing.push_back(chunk);
    }
    if (written_.size() > known) workspace_.upload(stores_.written_chunks, written_);
    return differing;
  }

  // Leaves the memory exactly as the program's launch did.
  void restore() {
    differences();
    copy_written(kAfter, kLive);
    CUBENCH_CALL(cuStreamSynchronize, workspace_.stream);
  }

 private:
  static size_t padded(size_t bytes) { return (bytes + 255) / 256 * 256; }

  [[nodiscard]] bool is_bystander(const Chunk& chunk) const {
    const Buffer& buffer = buffers_[chunk.buffer];
    return buffer.kind == tracer::Region::Kind::pinned && !buffer.is_named;
  }

  void cut_into_chunks() {
    size_t managed = 0;
    for (unsigned i = 0; i < buffers_.size(); ++i) {
      const Buffer& buffer = buffers_[i];
      if (buffer.kind == tracer::Region::Kind::managed) managed += buffer.bytes;
      for (Count at = 0; at < buffer.bytes; at += kChunkBytes) {
        const auto bytes = static_cast<unsigned>(std::min<Count>(kChunkBytes, buffer.bytes - at));
        chunks_.push_back({{buffer.address + at, 0, 0}, bytes, i});
      }
    }
    // Reading managed memory brings it to the device, where it must fit beside its two copies.
    if (managed > 0 && 3 * managed > spare_memory() + workspace_.saved_bytes())
      throw Refusal{Obstacle::too_large};
  }

  template <class Test>
  size_t bytes_of(Test is_chosen) const {
    size_t bytes = 0;
    for (const Chunk& chunk : chunks_)
      bytes += is_chosen(chunk) && !is_bystander(chunk) ? padded(chunk.bytes) : 0;
    return bytes;
  }

  template <class Test>
  void save(Test is_chosen) {
    Count next = stores_.before.reserve(bytes_of(is_chosen));
    for (Chunk& chunk : chunks_) {
      if (is_chosen(chunk) && !is_bystander(chunk))
        chunk.address[kBefore] = std::exchange(next, next + padded(chunk.bytes));
    }
  }

  void choose_saved(const std::unordered_set<Count>& known_writes, bool may_use_host) {
    const auto any = [](const Chunk& /*chunk*/) { return true; };
    const auto is_known = [&](const Chunk& chunk) { return known_writes.count(chunk.address[kLive]) > 0; };
    const auto is_writable = [&](const Chunk& chunk) { return buffers_[chunk.buffer].is_writable; };
    const auto fits = [&](size_t bytes) {  // twice, for what the launch leaves
      return bytes <= stores_.before.device_bytes() ||
             2 * bytes <= spare_memory() + stores_.before.device_bytes() + stores_.after.device_bytes();
    };
    if (fits(bytes_of(any))) return save(any);
    if (fits(bytes_of(is_writable)))
      return save([&](const Chunk& chunk) { return is_writable(chunk) || is_known(chunk); });
    if (!known_writes.empty()) return save(is_known);
    if (may_use_host) save(is_writable);
  }

  void upload_all() { workspace_.upload(stores_.all_chunks, chunks_); }

  std::vector<Count> hash_all() {
    const Count hashes = workspace_.results.reserve((chunks_.size() + 1) * sizeof(Count));
    CUBENCH_CALL(cuMemsetD8Async, hashes, 0, chunks_.size() * sizeof(Count), workspace_.stream);
    workspace_.for_chunks(workspace_.hash, chunks_.size(), stores_.all_chunks.address(), hashes);
    return workspace_.download<Count>(hashes, chunks_.size());
  }

  void copy_written(Copy from, Copy to) const {
    workspace_.for_chunks(workspace_.copy, written_.size(), stores_.written_chunks.address(), from, to);
  }

  Workspace& workspace_;
  Stores& stores_;
  std::vector<Buffer> buffers_;
  std::vector<Chunk> chunks_;
  std::vector<Count> hashes_before_;
  std::vector<Count> hashes_;  // after the program's launch
  std::vector<Chunk> written_;
};

}  // namespace cubench::replay
