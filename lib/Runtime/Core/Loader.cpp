// Turns a program's FlatBuffer into Methods, checking everything that execution relies on.

#include "Method.h"
#include "model-mlir/Format/Program_generated.h"
#include "model-mlir/Ops/StaticShapes.h"

namespace model_mlir {

static std::string_view view(const flatbuffers::String *text) {
  return {text->c_str(), text->size()};
}
template <typename T> static std::span<const T> view(const flatbuffers::Vector<T> *list) {
  return {list->data(), list->size()};
}

constexpr std::string_view kVulkan = "vulkan", kNative = "native";

static Status expect(bool condition, const char *problem) {
  return condition ? Status() : makeError("the program is damaged: ", problem);
}

/// The FlatBuffers verifier checks only the alignment of a list's length.
static bool aligned(Ints list) {
  return list.empty() || reinterpret_cast<uintptr_t>(list.data()) % alignof(int64_t) == 0;
}

namespace {
/// Counts the results that have their declared type and rank. Kernels rely on those from `prepare`
/// on, before any sizes are known.
struct DeclaredResults final : StaticShapes {
  DeclaredResults(const OpUse &use, std::span<const Tensor> results)
      : StaticShapes(use, results.empty() ? DType() : results[0].type,
                     results.empty() ? Shape() : results[0].shape),
        results(results) {}

  void setResult(size_t index, DType type, const Dims &dims) override {
    matches += index < results.size() && results[index].type == type &&
               results[index].rank() == dims.size();
  }

  std::span<const Tensor> results;
  size_t matches = 0;
};
} // namespace

class Loader {
public:
  Loader(Program &program, const Container &container, const KernelRegistry &registry)
      : program(program), container(container), registry(registry) {}

  static Program::Loaded load(Bytes bytes, std::shared_ptr<MappedFile> file,
                              const KernelRegistry &registry, Buffer *holder = nullptr) {
    MODEL_ASSIGN(container, openContainer(bytes));
    auto program = std::make_shared<Program>();
    if (holder)
      program->copies.emplace_back() = std::move(*holder);
    program->file = std::move(file);
    program->checksums.attach(bytes, container.checksums, program->file.get());
    Tensor head{
        DType::U8, {container.data.data() - bytes.data()}, const_cast<std::byte *>(bytes.data())};
    const Bytes original = head.span();
    MODEL_TRY(program->copies.emplace_back().copy(head, head));
    container.program = fb::GetProgram(head.as<std::byte>() + sizeof(Header));
    program->container = container;
    program->packed.attach(container.data, program->file.get());
    Loader loader(*program, container, registry);
    loader.usesLeft = int64_t(bytes.size() - container.data.size());
    MODEL_TRY(expect(container.program->methods()->size() > 0, "it has no method"));
    MODEL_TRY(loader.loadGlobals());
    Loader onCpu = loader;
    onCpu.inlinesVulkan = true;
    program->lacksVulkan = loader.inlinesVulkan = !registry.find(kVulkan, "delegate", std::nullopt);
    MODEL_TRY(loader.loadMethods(program->methods));
    if (!std::ranges::count(program->backendNames, kVulkan))
      program->lacksVulkan = false;
    else if (!onCpu.loadMethods(program->methodsOnCpu).ok())
      program->methodsOnCpu.clear();
    MODEL_TRY(program->checksums.check(original));
    return program;
  }

private:
  struct Binding {
    /// What the value stands for once regions are inlined; kAbsent while it is not in scope.
    ValueId value = kAbsent;
    bool defined = false;
    bool owned = false;
  };

  Status loadMethods(std::vector<Method> &methods) {
    methods = std::vector<Method>(container.program->methods()->size());
    for (uint32_t i = 0; i < methods.size(); ++i)
      MODEL_TRY(loadMethod(*container.program->methods()->Get(i), methods[i]));
    if (!missing.empty())
      return makeError("this runtime lacks the kernels for", missing,
                       "; they are newer than it, left out of its build, or not registered");
    for (Method &loaded : methods)
      schedule(loaded);
    return {};
  }

  Status loadMethod(const fb::Method &source, Method &target) {
    method = &target;
    bindings = std::vector<Binding>(source.values()->size());
    method->values = std::vector<ValueInfo>(bindings.size());
    for (uint32_t i = 0; i < bindings.size(); ++i)
      MODEL_TRY(loadValue(*source.values()->Get(i), ValueId(i)));
    MODEL_TRY(loadBlock(*source.body(), method->body, 0));

    Signature &signature = method->signature;
    signature.name = view(source.name());
    for (const fb::Symbol *symbol : *source.symbols())
      signature.symbols.push_back({view(symbol->name()), symbol->min(), symbol->max()});
    MODEL_TRY(loadPorts(*source.inputs(), method->body.arguments, signature.inputs));
    MODEL_TRY(loadPorts(*source.outputs(), method->body.results, signature.outputs));
    for (const fb::Assumption *assumption : *source.assumptions()) {
      Ints code = view(assumption->code());
      MODEL_TRY(expect(aligned(code), "a list is misaligned"));
      MODEL_TRY(
          expect(*countResults(code, signature.symbols.size()) == 1, "an assumption is malformed"));
      method->assumptions.push_back({code, view(assumption->text())});
    }
    return {};
  }

  Status loadGlobals() {
    const auto *globals = container.program->globals();
    program.states = std::vector<Global>(globals ? globals->size() : 0);
    for (uint32_t i = 0; i < program.states.size(); ++i) {
      Global &global = program.states[i];
      global.name = view(globals->Get(i)->name());
      MODEL_TRY(loadTensor(*globals->Get(i)->value(), global.initial));
      const Ints shape = global.initial.shape.span();
      MODEL_TRY(expect(!std::ranges::count(shape, kDynamic), "a value's type is invalid"));
      if (!byteSize(global.initial.type, shape))
        return makeError("state '", global.name, "' is too large");
    }
    return {};
  }

  Status loadValue(const fb::Value &source, ValueId id) {
    ValueInfo &info = method->values[id];
    MODEL_TRY(loadTensor(source, info.declared));
    if (source.encoding())
      info.encoding = view(source.encoding());
    if (source.global() != -1) {
      MODEL_TRY(expect(size_t(source.global()) < program.states.size(), "a state is unknown"));
      info.global = source.global();
      info.declared = program.states[info.global].initial;
      info.declared.data = nullptr;
    }
    if (info.declared.data || info.global >= 0)
      bindings[id] = {id, true, info.global < 0};
    return {};
  }

  Status loadTensor(const fb::Value &source, Tensor &tensor) const {
    Ints shape = view(source.shape());
    MODEL_TRY(expect(source.type() < kNumDTypes && shape.size() <= kMaxRank && aligned(shape) &&
                         std::ranges::all_of(shape, [](int64_t size) { return size >= kDynamic; }),
                     "a value's type is invalid"));
    tensor = {DType(source.type()), shape};
    if (source.offset() == -1)
      return {};
    auto offset = uint64_t(source.offset());
    std::optional<int64_t> bytes = byteSize(tensor.type, shape);
    MODEL_TRY(expect(bytes && offset % byteWidth(tensor.type) == 0 &&
                         offset <= container.data.size() &&
                         uint64_t(*bytes) <= container.data.size() - offset,
                     "a constant lies outside the data"));
    tensor.data = const_cast<std::byte *>(container.data.data()) + offset;
    return {};
  }

  Status loadPorts(const flatbuffers::Vector<flatbuffers::Offset<fb::Port>> &source,
                   const std::vector<ValueId> &values, std::vector<Port> &ports) {
    MODEL_TRY(expect(source.size() == values.size(), "a signature does not match its body"));
    ports = std::vector<Port>(values.size());
    for (uint32_t i = 0; i < values.size(); ++i) {
      Port &port = ports[i] = {view(source[i]->name()),
                               declared(values[i]).type,
                               declared(values[i]).shape,
                               {},
                               source[i]->is_complex()};
      if (const fb::Value *given = source[i]->default_value())
        MODEL_TRY(loadTensor(*given, port.defaultValue));
      std::span<const uint32_t> symbols = view(source[i]->symbols());
      size_t next = 0;
      for (int64_t size : port.shape) {
        bool named = size == kDynamic && &ports == &method->signature.inputs;
        MODEL_TRY(expect(
            !named || (next < symbols.size() && symbols[next] < method->signature.symbols.size()),
            "a dimension has no symbol"));
        port.symbols.push_back(named ? int64_t(symbols[next++]) : -1);
      }
    }
    return {};
  }

  const Tensor &declared(ValueId id) const { return method->values[id].declared; }

  bool alike(ValueId a, ValueId b) const {
    return declared(a).type == declared(b).type && declared(a).rank() == declared(b).rank();
  }

  /// Brings values into scope, as themselves or, if `aliases` is given, as those.
  Status define(std::span<const ValueId> ids, const std::vector<ValueId> *aliases = nullptr) {
    MODEL_TRY(
        expect(!aliases || aliases->size() == ids.size(), "a region does not match its operator"));
    for (size_t i = 0; i < ids.size(); ++i) {
      MODEL_TRY(expect(size_t(ids[i]) < bindings.size() && !bindings[ids[i]].defined,
                       "a value is defined twice"));
      bindings[ids[i]] = {aliases ? (*aliases)[i] : ids[i], true, false};
      scope.push_back(ids[i]);
    }
    return {};
  }

  Status use(std::span<const ValueId> ids, std::vector<ValueId> &values, bool byKernel = false) {
    MODEL_TRY(expect((usesLeft -= int64_t(ids.size())) >= 0, "its lists overlap"));
    for (ValueId id : ids) {
      bool absent = byKernel && id == kAbsent;
      MODEL_TRY(expect(absent || (size_t(id) < bindings.size() && bindings[id].value != kAbsent &&
                                  (byKernel || method->values[id].global < 0)),
                       "a value is used where it is not defined"));
      values.push_back(absent ? kAbsent : bindings[id].value);
    }
    return {};
  }

  Status loadBlock(const fb::Block &source, Block &block, unsigned depth) {
    size_t outerScope = scope.size();
    MODEL_TRY(define(view(source.arguments())));
    MODEL_TRY(use(view(source.arguments()), block.arguments));
    MODEL_TRY(loadInstructions(source, block, {}, depth));
    MODEL_TRY(use(view(source.results()), block.results));
    for (; scope.size() > outerScope; scope.pop_back())
      bindings[scope.back()].value = kAbsent;
    return {};
  }

  Status loadInstructions(const fb::Block &source, Block &block, std::string_view backend,
                          unsigned depth) {
    MODEL_TRY(expect(depth <= kMaxNesting, "regions nest too deeply"));
    for (const fb::Instruction *instruction : *source.instructions()) {
      MODEL_TRY(expect(instruction->op() < container.program->operators()->size(),
                       "an operator is unknown"));
      const fb::Operator &op = *container.program->operators()->Get(instruction->op());
      Instruction loaded;
      loaded.name = view(op.name());
      loaded.backend = backend;
      loaded.location = view(instruction->location());
      bool isDelegate = loaded.name == "delegate";
      bool isControl = loaded.name == "if" || loaded.name == "loop";
      MODEL_TRY(use(view(instruction->inputs()), loaded.inputs, !isDelegate && !isControl));
      if (isDelegate) {
        MODEL_TRY(loadDelegate(*instruction, op, std::move(loaded), block, depth));
        continue;
      }
      if (instruction->blocks() && isControl)
        for (const fb::Block *nested : *instruction->blocks())
          MODEL_TRY(loadBlock(*nested, loaded.blocks.emplace_back(), depth + 1));
      MODEL_TRY(define(view(instruction->outputs())));
      MODEL_TRY(use(view(instruction->outputs()), loaded.outputs));
      MODEL_TRY((isControl ? checkControl(loaded) : resolve(*instruction, op, loaded))
                    .within({loaded.name, " at ", loaded.location}));
      block.instructions.push_back(std::move(loaded));
    }
    return {};
  }

  Status loadDelegate(const fb::Instruction &source, const fb::Operator &op, Instruction loaded,
                      Block &block, unsigned depth) {
    MODEL_TRY(expect(source.blocks() && source.blocks()->size() == 1 && !whole,
                     "a delegate has no body, or lies in another"));
    const std::string_view backend = loaded.backend = view(op.backend());
    if (std::ranges::find(program.backendNames, backend) == program.backendNames.end())
      program.backendNames.push_back(backend);
    const fb::Block &body = *source.blocks()->Get(0);
    const bool isInlined = inlinesVulkan && backend == kVulkan;
    whole = isInlined ? nullptr : registry.find(backend, loaded.name, std::nullopt);
    if (whole) {
      MODEL_TRY(loadBlock(body, loaded.blocks.emplace_back(), depth + 1));
      loaded.kind = Instruction::Delegate;
      loaded.kernel = std::exchange(whole, nullptr);
      MODEL_TRY(define(view(source.outputs())));
      MODEL_TRY(use(view(source.outputs()), loaded.outputs));
      block.instructions.push_back(std::move(loaded));
      return {};
    }
    // A CPU back end is a set of kernels, so its region's instructions join the enclosing block and
    // share its memory plan.
    std::vector<ValueId> results;
    MODEL_TRY(define(view(body.arguments()), &loaded.inputs));
    MODEL_TRY(loadInstructions(body, block, isInlined ? "" : backend, depth + 1));
    MODEL_TRY(use(view(body.results()), results));
    return define(view(source.outputs()), &results);
  }

  Status checkControl(Instruction &instruction) const {
    const auto &[inputs, outputs, blocks] =
        std::tie(instruction.inputs, instruction.outputs, instruction.blocks);
    auto hasType = [&](ValueId id, DType type) { return declared(id).type == type; };
    bool valid = false;
    if (instruction.name == "if") {
      instruction.kind = Instruction::If;
      valid = inputs.size() == 1 && hasType(inputs[0], DType::Bool) && blocks.size() == 2;
      for (const Block &block : blocks)
        valid &= block.arguments.empty() &&
                 std::ranges::equal(block.results, outputs,
                                    [&](ValueId a, ValueId b) { return alike(a, b); });
    } else if (blocks.size() == 1 && inputs.size() >= 2) {
      instruction.kind = Instruction::Loop;
      const Block &body = blocks[0];
      size_t carried = inputs.size() - 2;
      valid = body.arguments.size() == carried + 1 && outputs.size() >= carried &&
              body.results.size() == outputs.size() + 1 && hasType(inputs[0], DType::I64) &&
              hasType(inputs[1], DType::Bool) && hasType(body.results[0], DType::Bool) &&
              hasType(body.arguments[0], DType::I64) && declared(body.arguments[0]).rank() == 0;
      for (size_t i = 0; valid && i < outputs.size(); ++i) {
        ValueId next = body.results[i + 1];
        valid = i < carried ? alike(next, inputs[i + 2]) && alike(next, body.arguments[i + 1]) &&
                                  alike(next, outputs[i])
                            : hasType(outputs[i], declared(next).type) &&
                                  declared(outputs[i]).rank() == declared(next).rank() + 1;
      }
    }
    return expect(valid, "a region does not match its operator");
  }

  static Status decode(const fb::Instruction &source, Instruction &instruction) {
    std::vector<AttrValue> values(source.attributes()->size());
    for (uint32_t i = 0; i < values.size(); ++i) {
      const fb::Attribute &attribute = *source.attributes()->Get(i);
      AttrValue &value = values[i];
      value.name = view(attribute.name());
      if (const auto *integer = attribute.value_as_Int()) {
        value.integer = integer->value();
      } else if (const auto *real = attribute.value_as_Float()) {
        value.kind = AttrKind::Float;
        value.real = real->value();
      } else if (const auto *text = attribute.value_as_Text()) {
        value.kind = AttrKind::Text;
        value.text = view(text->value());
      } else if (const auto *reals = attribute.value_as_Floats()) {
        value.kind = AttrKind::Floats;
        value.reals = view(reals->value());
      } else {
        const auto *integers = attribute.value_as_Ints();
        MODEL_TRY(expect(integers && aligned(view(integers->value())), "an attribute is invalid"));
        value.kind = AttrKind::Ints;
        value.integers = view(integers->value());
      }
    }
    return instruction.attrs.decode(instruction.def->attrs, values);
  }

  Status keepCopy(Tensor &constant) {
    // Rules take a few numbers for each axis.
    if (offsetIn(container.data, constant.data) >= container.data.size() ||
        constant.size() > int64_t(2 * kMaxRank))
      return {};
    MODEL_TRY(program.checksums.check(constant.span()));
    return program.copies.emplace_back().copy(constant, constant);
  }

  Status resolve(const fb::Instruction &source, const fb::Operator &op, Instruction &instruction) {
    std::vector<OperandInfo> operands(instruction.inputs.size());
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (ValueId id = source.inputs()->Get(i); id != kAbsent) {
        const Tensor &tensor = declared(instruction.inputs[i]);
        operands[i] = {true, tensor.type, tensor.shape, bindings[id].owned};
        instruction.owned |= i < 32 && bindings[id].owned ? 1U << i : 0;
      }
    }
    std::string_view backend = view(op.backend());
    // Of the operators that Vulkan has, only a linear gains by packing its weight on the CPU.
    if (inlinesVulkan && backend == kVulkan)
      backend =
          instruction.name == "linear" && (instruction.owned & 2) && product(operands[1].shape)
              ? kNative
              : "";
    const Kernel *kernel = whole;
    if (whole) {
      instruction.def = whole->findOp(instruction.name);
    } else {
      kernel = instruction.kernel =
          registry.find(backend, instruction.name,
                        operands.empty() ? std::nullopt : std::optional(operands[0].type));
      instruction.def = kernel ? kernel->op : nullptr;
    }
    if (!instruction.def || instruction.def->version < op.version()) {
      std::string name = join({" ", backend, backend.empty() ? "" : ":", instruction.name,
                               " (version ", op.version(), ")"});
      if (missing.find(name) == std::string::npos)
        missing += missing.empty() ? name : "," + name;
      return {};
    }
    const OpDef &def = *instruction.def;
    MODEL_TRY(decode(source, instruction));
    MODEL_TRY(expect(instruction.outputs.empty() == def.has(OpFlags::HasEffect),
                     "its results do not match it"));
    OpUse use{def, instruction.attrs, operands};
    std::vector<Tensor> results;
    results.reserve(instruction.outputs.size());
    for (ValueId output : instruction.outputs)
      results.push_back(declared(output));
    DeclaredResults shapes(use, results);
    MODEL_TRY(shapes.run(def));
    MODEL_TRY(expect(shapes.matches == results.size(), "its results do not match it"));
    MODEL_TRY(checkKernelTypes(use));
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!use.has(i))
        continue;
      ValueInfo &info = method->values[instruction.inputs[i]];
      MODEL_TRY(expect(def.operand(i).isState == (info.global >= 0),
                       "a state and a tensor are mixed up"));
      if (def.operand(i).readByRule)
        MODEL_TRY(keepCopy(info.declared));
    }
    const SupportTable *table = kernel->backend;
    const char *reason = table ? table->refusal(use) : nullptr;
    return reason ? makeError(backend, " does not take it: ", reason) : Status();
  }

  Program &program;
  const Container &container;
  const KernelRegistry &registry;
  Method *method = nullptr;
  /// The kernel that runs the region which is being loaded, if it is not inlined.
  const Kernel *whole = nullptr;
  bool inlinesVulkan = false;
  std::vector<Binding> bindings;
  std::vector<ValueId> scope;
  std::string missing;
  /// A FlatBuffer may refer to one long list any number of times. No compiler does, so this keeps
  /// the memory for loading in proportion to the file.
  int64_t usesLeft = 0;
};

Program::Program() = default;
Program::~Program() = default;

Program::Loaded Program::load(Bytes bytes, const KernelRegistry &registry) {
  return Loader::load(bytes, nullptr, registry);
}

Program::Loaded Program::load(const std::string &path, const KernelRegistry &registry) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  Loaded program = file.ok() ? Loader::load((*file)->bytes(), *file, registry) : file.takeError();
  return program.ok() ? std::move(program) : program.takeError().within({path});
}

Program::Loaded Program::loadCopy(Bytes bytes, const KernelRegistry &registry) {
  Buffer copy;
  MODEL_TRY(copy.reserve(bytes.size()));
  std::ranges::copy(bytes, copy.data());
  return Loader::load({copy.data(), bytes.size()}, nullptr, registry, &copy);
}

Program::Loaded Program::loadPart(const std::string &path, uint64_t offset, uint64_t size,
                                  const KernelRegistry &registry) {
  Loaded program = [&]() -> Loaded {
    MODEL_ASSIGN(file, MappedFile::open(path));
    const Bytes whole = file->bytes();
    if (offset > whole.size() || size > whole.size() - offset)
      return makeError("the file has only ", whole.size(), " bytes");
    const Bytes part = whole.subspan(offset, size);
    return offset % 16 ? loadCopy(part, registry) : Loader::load(part, file, registry);
  }();
  return program.ok() ? std::move(program)
                      : program.takeError().within({path, " at byte ", offset});
}

Result<std::string> Program::attachment(std::string_view name) const {
  const auto *list = container.program->attachments();
  for (uint32_t i = 0; list && i < list->size(); ++i) {
    const fb::Attachment &entry = *list->Get(i);
    if (view(entry.name()) != name)
      continue;
    const Bytes data = container.data;
    MODEL_TRY(expect(entry.offset() <= data.size() && entry.size() <= data.size() - entry.offset(),
                     "an attachment lies outside the data"));
    const Bytes bytes = data.subspan(entry.offset(), entry.size());
    MODEL_TRY(checksums.check(bytes));
    return std::string(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  }
  return std::string();
}

size_t Program::numMethods() const { return methods.size(); }

const Signature &Program::signature(size_t method) const { return methods[method].signature; }

Result<size_t> Program::findMethod(std::string_view name) const {
  for (size_t i = 0; i < methods.size(); ++i)
    if (methods[i].signature.name == name)
      return i;
  return makeError("the program has no method '", name, "'");
}

} // namespace model_mlir
