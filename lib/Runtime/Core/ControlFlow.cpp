#include "BlockRunner.h"

#include <cstring>

namespace model_mlir {

template <typename T> static Result<T> scalar(const Tensor &tensor) {
  if (tensor.size() != 1)
    return makeError("a condition or a count must have one element, but is ", tensor.describe());
  return *tensor.as<T>();
}

Status BlockRunner::runIf(Step &step) {
  MODEL_ASSIGN(condition, scalar<uint8_t>(step.call.input(0)));
  BlockRunner &branch = step.blocks[condition ? 0 : 1];
  MODEL_TRY(branch.run());
  for (size_t i = 0; i < step.call.outputs.size(); ++i)
    MODEL_TRY(step.outputBuffers[i]->copy(frame.tensors[branch.block.results[i]],
                                          *step.call.outputs[i], &frame.resources.budget));
  return {};
}

static Status append(const Tensor &item, Tensor &stack, Buffer &buffer, MemoryBudget &budget) {
  if (stack.shape[0] == 0)
    std::ranges::copy(item.shape, stack.shape.begin() + 1);
  if (stack.shape.slice(1, stack.rank()) != item.shape)
    return makeError("an iteration gives ", item.describe(), ", which does not stack onto ",
                     stack.describe());
  size_t used = stack.bytes();
  MODEL_TRY(buffer.reserve(used + item.bytes(), &budget, used));
  stack.data = buffer.data();
  std::memcpy(buffer.data() + used, item.data, item.bytes());
  ++stack.shape[0];
  return {};
}

Status BlockRunner::runLoop(Step &step) {
  const Call &call = step.call;
  BlockRunner &body = step.blocks[0];
  const std::vector<ValueId> &arguments = body.block.arguments, &yields = body.block.results;
  MemoryBudget &budget = frame.resources.budget;
  size_t carried = call.inputs.size() - 2;
  MODEL_ASSIGN(trips, scalar<int64_t>(call.input(0)));
  MODEL_ASSIGN(proceed, scalar<uint8_t>(call.input(1)));

  for (size_t i = 0; i < carried; ++i)
    MODEL_TRY(step.outputBuffers[i]->copy(call.input(i + 2), *call.outputs[i], &budget));
  for (size_t i = carried; i < call.outputs.size(); ++i) {
    Shape empty = {0};
    for (int64_t size : frame.method.values[yields[i + 1]].declared.shape)
      empty.push_back(std::max<int64_t>(size, 0));
    MODEL_TRY(call.resizeOutput(i, empty));
  }
  for (int64_t trip = 0; trip < trips && proceed; ++trip) {
    MODEL_TRY(frame.resources.checkCancelled());
    MODEL_TRY(frame.buffers[arguments[0]].copy({DType::I64, {}, &trip}, frame.tensors[arguments[0]],
                                               &budget));
    // The outputs become the arguments, so that yielding cannot overwrite what another yield reads.
    for (size_t i = 0; i < carried; ++i) {
      std::swap(frame.buffers[arguments[i + 1]], *step.outputBuffers[i]);
      frame.tensors[arguments[i + 1]] = call.output(i);
    }
    MODEL_TRY(body.run());
    MODEL_ASSIGN(next, scalar<uint8_t>(frame.tensors[yields[0]]));
    proceed = next;
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      const Tensor &value = frame.tensors[yields[i + 1]];
      MODEL_TRY(i < carried ? step.outputBuffers[i]->copy(value, *call.outputs[i], &budget)
                            : append(value, *call.outputs[i], *step.outputBuffers[i], budget));
    }
  }
  return {};
}

} // namespace model_mlir
