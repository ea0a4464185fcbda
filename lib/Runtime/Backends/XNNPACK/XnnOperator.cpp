#include "Backends/XNNPACK/XnnOperator.h"
#include "Backends/XNNPACK/Pthreadpool.h"
#include "Kernels/Widen.h"

#include <bit>

namespace model_mlir::kernels {

/// Shows XNNPACK one entry of the program's packed weights. Its own keys are not used: they mix the
/// sizes with exclusive or, so a weight and its transpose collide. An "offset" is an address.
class XnnOperator::Cache {
public:
  Cache(PackedWeights &store, PackedWeights::Key key) : store(store), key(key) {}

  xnn_weights_cache_provider provider = {
      this,
      [](void *self, const xnn_weights_cache_look_up_key *) {
        return static_cast<Cache *>(self)->lookUp();
      },
      [](void *self, size_t bytes) { return static_cast<Cache *>(self)->reserve(bytes); },
      [](void *self, const xnn_weights_cache_look_up_key *, void *, size_t) {
        return static_cast<Cache *>(self)->lookUp();
      },
      [](void *) { return true; },
      [](void *, size_t offset) { return std::bit_cast<void *>(offset); },
      [](void *) { return xnn_status_success; }};
  /// Some operators pack before they look in the cache. A second copy goes here, and is dropped.
  Buffer spare;

private:
  size_t lookUp() const {
    Bytes packed = store.find(key);
    return packed.empty() ? SIZE_MAX : reinterpret_cast<size_t>(packed.data());
  }

  void *reserve(size_t bytes) {
    if (!store.find(key).empty())
      return spare.reserve(bytes).ok() ? spare.data() : nullptr;
    std::byte *memory = store.allocate(bytes + XNN_EXTRA_BYTES);
    if (memory)
      store.insert(key, {memory, bytes});
    return memory;
  }

  PackedWeights &store;
  PackedWeights::Key key;
};

static Status check(xnn_status status, const char *action) {
  if (status == xnn_status_success)
    return {};
  return makeError("XNNPACK could not ", action, " it: ",
                   status == xnn_status_out_of_memory ? "out of memory"
                                                      : join({"status ", int(status)}));
}

XnnOperator::~XnnOperator() {
  if (handle)
    xnn_delete_operator(handle);
}

xnn_weights_cache_t XnnOperator::cacheFor(const Call &call, std::initializer_list<int64_t> format) {
  PackedWeights &store = call.resources->packed;
  cache = std::make_shared<Cache>(
      store, store.keyFor(call.input(1), call.has(2) ? &call.input(2) : nullptr, format));
  return &cache->provider;
}

std::array<size_t, kMaxRank> XnnOperator::sizesOf(Ints shape) {
  std::array<size_t, kMaxRank> sizes = {};
  std::ranges::copy(shape, sizes.begin());
  return sizes;
}

Status XnnOperator::prepare(const Call &call) {
  MODEL_TRY(check(xnn_initialize(nullptr), "start for"));
  threads = &call.resources->shared<pthreadpool>();
  threads->threads = &call.pool();
  PackedWeights &store = call.resources->packed;
  std::lock_guard lock(store.mutex());
  Buffer room;
  if (call.has(1) && call.owns(1) && isFloat(call.input(1).type)) {
    MODEL_ASSIGN(floats, widenWeight(call.input(1), room));
    weight = floats;
  }
  MODEL_TRY(check(create(call), "create"));
  weight = nullptr;
  if (cache) {
    cache->spare = Buffer();
    store.release({call.data<std::byte>(1), call.input(1).bytes()});
  }
  return {};
}

Status XnnOperator::resize(const Call &call) {
  hasEmptyInput = std::ranges::any_of(
      call.inputs, [](const Tensor *input) { return input && input->size() == 0; });
  return hasEmptyInput ? Status() : check(reshape(call, threads), "resize");
}

Status XnnOperator::run(const Call &call) {
  if (hasEmptyInput)
    return plain->run(call);
  MODEL_ASSIGN(workspace, call.workspace<std::byte>(int64_t(workspaceBytes)));
  MODEL_TRY(check(setup(call, workspace), "set up"));
  MODEL_TRY(check(xnn_run_operator(handle, threads), "run"));
  // XNNPACK's clamps and approximations lose NaN, and some make it from an infinity. On each such
  // path an instruction raises the flag for an invalid operation, as x86's minimum and maximum do
  // on any NaN; Arm's keep the NaN.
  return threads->sawInvalid.exchange(false) ? runInstead(*plain, call) : Status();
}

} // namespace model_mlir::kernels
