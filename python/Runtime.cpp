// The runtime, for model_mlir/_program.py.

#include "Binding.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Runtime/PackedCache.h"
#include "model-mlir/Support/Interruption.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

namespace nb = nanobind;
using namespace model_mlir;
using namespace model_mlir::python;

namespace {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;

nb::dlpack::dtype toDlpack(DType type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = type == DType::Bool            ? Code::Bool
                    : type == DType::BF16          ? Code::Bfloat
                    : isFloat(type)                ? Code::Float
                    : contains(kSignedTypes, type) ? Code::Int
                                                   : Code::UInt;
  return {uint8_t(code), uint8_t(8 * byteWidth(type)), 1};
}

/// Borrows the array if it is contiguous, and otherwise copies it into `spare`.
Result<Tensor> toTensor(const Array &array, Buffer &spare) {
  unsigned type = 0;
  while (type < kNumDTypes && toDlpack(DType(type)) != array.dtype())
    ++type;
  if (type == kNumDTypes || array.ndim() > kMaxRank)
    return makeError("its element type or its rank is not supported");
  Tensor tensor{DType(type), Ints(array.shape_ptr(), array.ndim()),
                const_cast<void *>(array.data())};
  // The last axes lie in one run, and the `outer` ones before them do not.
  size_t outer = tensor.rank();
  while (outer > 0 &&
         (tensor.shape[outer - 1] == 1 || array.stride(outer - 1) == product(tensor.shape, outer)))
    --outer;
  if (outer == 0 || tensor.size() == 0)
    return tensor;
  const auto *from = tensor.as<const std::byte>();
  MODEL_TRY(spare.place(tensor));
  const auto width = int64_t(byteWidth(tensor.type)), run = product(tensor.shape, outer) * width;
  for (int64_t i = 0, count = product(tensor.shape, 0, outer); i < count; ++i) {
    int64_t at = 0, rest = i;
    for (size_t axis = outer; axis-- > 0; rest /= tensor.shape[axis])
      at += rest % tensor.shape[axis] * array.stride(axis);
    std::memcpy(tensor.as<std::byte>() + i * run, from + at * width, run);
  }
  return tensor;
}

/// A copy in NumPy's own memory, which unlike a large Buffer's is not mapped anew on each call.
/// NumPy has no bf16, so that becomes f32.
nb::object toNumpy(const Tensor &tensor) {
  const std::vector<size_t> shape(tensor.shape.begin(), tensor.shape.end());
  if (tensor.type == DType::BF16) {
    nb::object wide = nb::module_::import_("numpy").attr("empty")(shape, "float32");
    float *elements = nb::cast<nb::ndarray<float>>(wide).data();
    for (int64_t i = 0, count = tensor.size(); i < count; ++i)
      elements[i] = loadElement<float>(tensor, i);
    return wide;
  }
  return nb::ndarray<nb::numpy>(tensor.data, shape.size(), shape.data(), nb::handle(), nullptr,
                                toDlpack(tensor.type))
      .cast(nb::rv_policy::copy);
}

nb::list describe(const std::vector<Port> &ports, const Signature &signature) {
  nb::list list;
  for (const Port &port : ports) {
    nb::list shape;
    for (size_t axis = 0; axis < port.shape.size(); ++axis)
      shape.append(port.shape[axis] != kDynamic ? nb::object(nb::int_(port.shape[axis]))
                   : &ports == &signature.inputs
                       ? nb::object(toText(signature.symbols[port.symbols[axis]].name))
                       : nb::none());
    list.append(nb::make_tuple(toText(port.name), toText(nameOf(port.type)), nb::tuple(shape),
                               port.isComplex, port.defaultValue.data != nullptr));
  }
  return list;
}

/// An instance. The package makes Python's threads take turns at it.
class Session {
public:
  Session(const std::filesystem::path &path, unsigned threads, size_t memoryLimit, uint64_t seed,
          const std::optional<std::filesystem::path> &packedCache,
          std::vector<DelegateOption> delegateOptions)
      : program(valueOf(Program::load(path.string()))) {
    const InstanceOptions options{threads, memoryLimit, seed, {}, std::move(delegateOptions)};
    instance = valueOf(packedCache ? createWithPackedCache(program, packedCache->string(), options)
                                   : Instance::create(program, options));
  }

  nb::list signatures() const {
    nb::list list;
    for (size_t method = 0; method < program->numMethods(); ++method) {
      const Signature &signature = program->signature(method);
      nb::dict bounds;
      for (const Symbol &symbol : signature.symbols)
        bounds[toText(symbol.name)] = nb::make_tuple(
            symbol.min, symbol.max == INT64_MAX ? std::nullopt : std::optional(symbol.max));
      list.append(nb::make_tuple(toText(signature.name), describe(signature.inputs, signature),
                                 describe(signature.outputs, signature), bounds));
    }
    return list;
  }

  nb::list run(size_t method, const nb::list &given, bool isMainThread) {
    if (method >= program->numMethods() || given.size() != program->signature(method).inputs.size())
      throw nb::value_error("the inputs do not fit the method");
    const std::vector<Port> &ports = program->signature(method).inputs;
    std::vector<Array> arrays(ports.size());
    for (size_t i = 0; i < ports.size(); ++i)
      if (!given[i].is_none() && !nb::try_cast(given[i], arrays[i], false))
        throw Error(join({"input '", ports[i].name, "' is no array of numbers on the CPU"}));
    // An output may lie in one of these.
    std::vector<Buffer> spares(ports.size());
    std::span<const Tensor> outputs;
    {
      const nb::gil_scoped_release released;
      std::vector<Input> inputs;
      for (size_t i = 0; i < ports.size(); ++i) {
        Result<Tensor> tensor = arrays[i].is_valid() ? toTensor(arrays[i], spares[i]) : Tensor();
        if (!tensor.ok())
          throw Error(join({"input '", ports[i].name, "': ", tensor.message()}));
        inputs.push_back({*tensor, spares[i].data() != nullptr});
      }
      outputs =
          valueOf(isMainThread ? runInterruptibly(inputs, method) : instance->run(inputs, method));
    }
    nb::list list;
    for (const Tensor &output : outputs)
      list.append(toNumpy(output));
    return list;
  }

  nb::str fallbackReason() const { return toText(instance->fallbackReason()); }
  void reset() { instance->reset(); }
  void cancel() { instance->cancel(); }

private:
  /// If Python's handler raises nothing, the run starts again from the state that it had.
  Result<std::span<const Tensor>> runInterruptibly(std::span<const Input> inputs, size_t method) {
    auto cancel = [](void *running) { static_cast<Instance *>(running)->cancel(); };
    while (true) {
      auto outputs = (Interruption(cancel, instance.get()), instance->run(inputs, method));
      if (outputs.ok() || !Interruption::happened())
        return outputs;
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals())
        throw nb::python_error();
    }
  }

  std::shared_ptr<const Program> program;
  std::unique_ptr<Instance> instance;
};

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's signature.
NB_MODULE(_runtime, module) {
  const nb::object error = nb::steal(PyErr_NewExceptionWithDoc(
      "model_mlir.Error", "The compiler or the runtime refused something.", PyExc_RuntimeError,
      nullptr));
  module.attr("Error") = error;
  MappedFile::surviveTruncation();
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error &caught) {
          PyErr_SetObject(static_cast<PyObject *>(type), toText(caught.what()).ptr());
        }
      },
      error.ptr());
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Session>(module, "Session")
      .def(nb::init<std::filesystem::path, unsigned, size_t, uint64_t,
                    std::optional<std::filesystem::path>, std::vector<DelegateOption>>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), released)
      .def("signatures", &Session::signatures)
      .def("fallback_reason", &Session::fallbackReason)
      .def("run", &Session::run)
      .def("reset", &Session::reset, released)
      .def("cancel", &Session::cancel);
  bindGeneration(module);
}
