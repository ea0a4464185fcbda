#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "model-mlir/Dialect/Expressions.h"
#include "model-mlir/Format/Checksums.h"
#include "model-mlir/Format/Container.h"
#include "model-mlir/Format/Program_generated.h"
#include "model-mlir/Target/Program.h"

#include <deque>

namespace mlir::model {
namespace {

using flatbuffers::Offset;

class ProgramWriter {
public:
  ProgramWriter(ModuleOp module, ArrayRef<const SupportTable *> backends)
      : module(module), backends(backends), constants(module.getContext()) {}

  LogicalResult write(function_ref<void(Bytes)> output, const Attachments &attachments) {
    std::vector<Offset<fb::Global>> globals;
    for (auto global : module.getOps<GlobalOp>())
      globals.push_back(writeGlobal(global));
    std::vector<Offset<fb::Method>> methods;
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic() && !function.isExternal())
        methods.push_back(writeMethod(function));
    if (methods.empty())
      return emitError(module.getLoc(), "there is no public function to make a method of");
    if (!problems.empty()) {
      InFlightDiagnostic error = emitError(module.getLoc(), "the runtime cannot run this model:");
      for (const auto &[problem, places] : problems)
        error << "\n  " << problem << ", at " << places.front()
              << (places.size() > 1 ? join({" and ", places.size() - 1, " more"}) : "");
      return error;
    }
    std::vector<Offset<fb::Attachment>> attached;
    for (const auto &[name, bytes] : attachments)
      attached.push_back(fb::CreateAttachment(
          builder, text(name), place(std::as_bytes(std::span(bytes))), bytes.size()));
    builder.Finish(fb::CreateProgramDirect(builder, &operators, &methods,
                                           globals.empty() ? nullptr : &globals,
                                           attached.empty() ? nullptr : &attached));

    Header header;
    header.flatBufferSize = builder.GetSize();
    header.dataOffset = llvm::alignTo(sizeof header + builder.GetSize(), kAlignment);
    header.dataSize = dataSize;
    static constexpr std::byte kZeros[kAlignment] = {};
    ChecksumWriter checksums;
    auto sink = [&](Bytes bytes) {
      checksums.add(bytes);
      output(bytes);
    };
    auto padAfter = [&](size_t size) { sink(Bytes(kZeros, -size % kAlignment)); };
    sink(std::as_bytes(std::span(&header, 1)));
    const Bytes flatBuffer =
        std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
    uint64_t hash = mixHash(0, flatBuffer);
    sink(flatBuffer);
    padAfter(sizeof header + builder.GetSize());
    for (Bytes constant : constants.distinct()) {
      streamConstant(module.getContext(), constant, [&](Bytes piece) {
        hash = mixHash(hash, piece);
        sink(piece);
        return true;
      });
      padAfter(constant.size());
    }
    const std::vector<uint64_t> sums = checksums.finish();
    const Trailer trailer{hash, sums.size()};
    output(std::as_bytes(std::span(&trailer, 1)));
    output(std::as_bytes(std::span(sums)));
    return success();
  }

private:
  void refuse(Operation *op, std::string_view problem) {
    problems[join({std::string_view(op->getName().getStringRef()), ": ", problem})].push_back(
        sourcePlace(op->getLoc()));
  }

  Offset<flatbuffers::String> text(std::string_view value) {
    return builder.CreateSharedString(value.data(), value.size());
  }
  template <typename T> Offset<flatbuffers::Vector<T>> list(std::span<const T> items) {
    return builder.CreateVector(items.data(), items.size());
  }

  int64_t place(Operation *owner, std::optional<ConstantData> data) {
    if (!data) {
      refuse(owner, "its data was elided, has the wrong size, or is a splat of over 1 GiB");
      return 0;
    }
    return place(held.emplace_back(std::move(*data)).bytes());
  }

  int64_t place(Bytes bytes) {
    const size_t index = constants.add(bytes);
    if (index == offsets.size())
      offsets.push_back(
          int64_t(std::exchange(dataSize, dataSize + llvm::alignTo(bytes.size(), kAlignment))));
    return offsets[index];
  }

  Offset<fb::Value> writeValue(Type type, int64_t offset, int32_t global = -1) {
    const std::string encoding = encodingText(type);
    const auto shape = list(sizesOf(type).span());
    return fb::CreateValue(builder, uint8_t(dtypeOf(type)), shape, offset,
                           encoding.empty() ? 0 : text(encoding), global);
  }

  Offset<fb::Global> writeGlobal(GlobalOp global) {
    globalIndices.try_emplace(global.getSymName(), globalIndices.size());
    const Attribute initial = global.getInitialAttr();
    const auto name = text(global.getSymName());
    return fb::CreateGlobal(
        builder, name,
        writeValue(global.getType(),
                   initial ? place(global, ConstantData::of(initial, global.getType())) : -1));
  }

  int32_t idOf(Value value) {
    if (!value)
      return -1;
    auto [entry, isNew] = ids.try_emplace(value, values.size());
    const int32_t id = entry->second;
    if (isNew) {
      Operation *producer = value.getDefiningOp();
      const ElementsAttr hosts = hostConstant(value);
      const int64_t offset = hosts ? place(producer, ConstantData::of(hosts, value.getType()))
                             : isConstant(value) ? place(producer, ConstantData::of(value))
                                                 : -1;
      auto state = value.getDefiningOp<GetGlobalOp>();
      values.push_back(
          writeValue(value.getType(), offset, state ? globalIndices[state.getGlobal()] : -1));
    }
    return id;
  }

  Offset<flatbuffers::Vector<int32_t>> idsOf(ValueRange range) {
    return list<int32_t>(llvm::map_to_vector(range, [&](Value value) { return idOf(value); }));
  }

  uint32_t operatorIndex(std::string_view backend, std::string_view name, uint32_t version) {
    auto [entry, isNew] = operatorIndices.try_emplace({backend, name}, operators.size());
    if (isNew) {
      const auto backendText = text(backend);
      operators.push_back(fb::CreateOperator(builder, backendText, text(name), version));
    }
    return entry->second;
  }

  Offset<fb::Attribute> writeAttribute(const AttrValue &value) {
    const auto name = text(value.name);
    auto holding = [&](fb::AttributeValue kind, auto held) {
      return fb::CreateAttribute(builder, name, kind, held.Union());
    };
    switch (value.kind) {
    case AttrKind::Float:
      return holding(fb::AttributeValue::Float, fb::CreateFloat(builder, value.real));
    case AttrKind::Text:
      return holding(fb::AttributeValue::Text, fb::CreateText(builder, text(value.text)));
    case AttrKind::Ints:
      return holding(fb::AttributeValue::Ints, fb::CreateInts(builder, list(value.integers)));
    case AttrKind::Floats:
      return holding(fb::AttributeValue::Floats, fb::CreateFloats(builder, list(value.reals)));
    default: return holding(fb::AttributeValue::Int, fb::CreateInt(builder, value.integer));
    }
  }

  /// The back end whose kernel runs the operator: its region's, or none for the plain kernel.
  std::string_view kernelBackend(Operation *op, const OpInfo &info) {
    if (Status status = checkKernelTypes(info.use()); !status.ok())
      refuse(op, status.message());
    auto delegate = dyn_cast<DelegateOp>(op->getParentOp());
    // A back end keeps the states of its regions to itself.
    const StringRef keeper = delegate ? delegate.getBackend() : "";
    for (Value operand : op->getOperands())
      if (auto state = operand.getDefiningOp<GetGlobalOp>();
          state && keepers.try_emplace(state.getGlobal(), keeper).first->second != keeper)
        refuse(op, "its state is used both inside and outside a back end's regions");
    if (!delegate)
      return {};
    const std::string_view backend = delegate.getBackend();
    if (const auto *found = std::ranges::find(backends, backend, &SupportTable::backend);
        found != backends.end()) {
      const SupportTable *table = *found;
      if (const char *reason = table->refusal(info.use()))
        refuse(op, join({backend, " does not take it: ", reason}));
      else if (table->find(info.def.name)->flags & SupportRow::Plain)
        return {};
    }
    return backend;
  }

  Offset<fb::Instruction> writeInstruction(Operation *op, unsigned depth) {
    SmallVector<Value> operands = op->getOperands();
    std::vector<Offset<fb::Attribute>> attributes;
    std::vector<Offset<fb::Block>> blocks;
    uint32_t index = 0;
    if (defOf(op)) {
      const OpInfo info(op);
      operands = info.operands;
      index = operatorIndex(kernelBackend(op, info), info.def.name, info.def.version);
      // This flag is left out unless it is set, so that a runtime from before it can run the rest.
      for (const AttrValue &value : info.attrValues)
        if (value.name != "relaxed" || value.integer)
          attributes.push_back(writeAttribute(value));
    } else if (auto custom = dyn_cast<CustomOp>(op)) {
      index = operatorIndex({}, custom.getKernel(), 1);
      for (NamedAttribute option : custom.getOptions()) {
        if (std::optional<AttrValue> value = toAttrValue(option))
          attributes.push_back(writeAttribute(*value));
        else
          refuse(op, "an option is of a kind that programs cannot hold");
      }
    } else if (isa<DelegateOp, IfOp, LoopOp>(op) && depth < kMaxNesting) {
      auto delegate = dyn_cast<DelegateOp>(op);
      index = operatorIndex(delegate ? delegate.getBackend() : "", op->getName().stripDialect(), 1);
      for (Region &region : op->getRegions())
        blocks.push_back(writeBlock(region.front(), depth + 1));
    } else {
      refuse(op, depth < kMaxNesting ? "there is no kernel for it" : "regions nest too deeply");
    }
    // One at a time: the order of a call's arguments is not fixed, and the bytes must be.
    const auto inputs = idsOf(operands);
    const auto outputs = idsOf(op->getResults());
    const auto attributeList = builder.CreateVector(attributes);
    const auto blockList = blocks.empty() ? 0 : builder.CreateVector(blocks);
    return fb::CreateInstruction(builder, index, inputs, outputs, attributeList, blockList,
                                 text(sourceName(op->getLoc())));
  }

  Offset<fb::Block> writeBlock(Block &block, unsigned depth) {
    const auto arguments = idsOf(block.getArguments());
    std::vector<Offset<fb::Instruction>> instructions;
    for (Operation &op : block.without_terminator())
      if (!isa<ConstantOp, ConstantShapeOp, GetGlobalOp>(op) &&
          !(op.hasTrait<OpTrait::ConstantLike>() && hostConstant(op.getResult(0))))
        instructions.push_back(writeInstruction(&op, depth));
    const auto results = idsOf(block.back().getOperands());
    return fb::CreateBlock(builder, arguments, builder.CreateVector(instructions), results);
  }

  Offset<fb::Port> writePort(const std::string &name, ArrayRef<uint32_t> symbols, bool isComplex,
                             Offset<fb::Value> defaultValue = 0) {
    const auto nameText = text(name);
    return fb::CreatePort(builder, nameText, list<uint32_t>(symbols), isComplex, defaultValue);
  }

  Offset<fb::Assumption> writeAssumption(AssumeAttr assumption,
                                         const llvm::MapVector<Attribute, Interval> &symbols) {
    IntList code(assumption.getCondition().asArrayRef());
    const auto description = text(printExpressions(code, [&](int64_t leaf) {
                                    return cast<StringAttr>(assumption.getSymbols()[leaf]).str();
                                  }).front());
    for (size_t i = 0; i < code.size(); i += ExprOp(code[i]) <= ExprOp::Leaf ? 2 : 1)
      if (ExprOp(code[i]) == ExprOp::Leaf)
        code[i + 1] = symbols.find(assumption.getSymbols()[code[i + 1]]) - symbols.begin();
    return fb::CreateAssumption(builder, list<int64_t>(code), description);
  }

  Offset<fb::Method> writeMethod(func::FuncOp function) {
    ids.clear();
    values.clear();
    if (!function.getBody().hasOneBlock() ||
        !llvm::all_of(
            llvm::concat<const Type>(function.getArgumentTypes(), function.getResultTypes()),
            isModelType))
      refuse(function, "a method needs one block, and ranked tensors as its arguments and results");
    const auto body = writeBlock(function.front(), 0);

    llvm::MapVector<Attribute, Interval> bounds;
    std::vector<Offset<fb::Port>> inputs, outputs;
    for (unsigned i = 0; i < function.getNumArguments(); ++i) {
      SmallVector<uint32_t> indices;
      for (DimAttr dim : dimsOfArgument(function, i)) {
        Interval &range = bounds[dim.getSymbol()];
        range = {std::max(range.min, dim.getMin()), std::min(range.max, dim.getMax())};
        indices.push_back(bounds.find(dim.getSymbol()) - bounds.begin());
      }
      Offset<fb::Value> defaultValue;
      if (auto elements = function.getArgAttrOfType<ElementsAttr>(i, kDefaultAttr))
        defaultValue = writeValue(elements.getType(),
                                  place(function, ConstantData::of(elements, elements.getType())));
      inputs.push_back(writePort(argumentName(function, i), indices,
                                 bool(function.getArgAttr(i, kComplexAttr)), defaultValue));
    }
    for (unsigned i = 0; i < function.getNumResults(); ++i) {
      auto name = function.getResultAttrOfType<StringAttr>(i, kNameAttr);
      outputs.push_back(writePort(name ? name.str() : join({"output", i}), {},
                                  bool(function.getResultAttr(i, kComplexAttr))));
    }
    std::vector<Offset<fb::Symbol>> symbols;
    for (auto [name, range] : bounds)
      symbols.push_back(
          fb::CreateSymbol(builder, text(cast<StringAttr>(name).getValue()), range.min, range.max));
    std::vector<Offset<fb::Assumption>> assumptions;
    for (AssumeAttr assumption : assumptionsOf(function))
      assumptions.push_back(writeAssumption(assumption, bounds));
    return fb::CreateMethodDirect(builder, function.getName().str().c_str(), &values, body, &inputs,
                                  &outputs, &symbols, &assumptions);
  }

  ModuleOp module;
  ArrayRef<const SupportTable *> backends;
  flatbuffers::FlatBufferBuilder builder;
  std::map<std::string, SmallVector<std::string>> problems;
  std::vector<Offset<fb::Operator>> operators;
  std::map<std::pair<std::string_view, std::string_view>, uint32_t> operatorIndices;

  llvm::StringMap<int32_t> globalIndices;
  llvm::StringMap<StringRef> keepers;

  std::deque<ConstantData> held;
  BytesIndex constants;
  std::vector<int64_t> offsets;
  uint64_t dataSize = 0;

  // Of the current method.
  DenseMap<Value, int32_t> ids;
  std::vector<Offset<fb::Value>> values;
};

} // namespace

LogicalResult emitProgram(ModuleOp module, function_ref<void(Bytes)> write,
                          ArrayRef<const SupportTable *> backends, const Attachments &attachments) {
  return ProgramWriter(module, backends).write(write, attachments);
}

} // namespace mlir::model
