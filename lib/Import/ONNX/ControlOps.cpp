// If, Loop, Scan and SequenceMap.

#include "GraphImporter.h"

namespace mlir::model::onnx {

static Items importGraph(Node &n, Text name, ArrayRef<Item> inputs = {}) {
  return n.importer.import(n.graph(name), n.scope.nested(), inputs);
}

static Value tensorIn(const Item &item) {
  if (!item.tensor || item.isPresent)
    fail("a graph gives a sequence or an optional where it must give a tensor");
  if (item.rankVaries)
    fail("a rank depends on data");
  return item.tensor;
}

/// Gives one rank to two tensors of one element, where their ranks may differ.
static bool alignRanks(Node &n, Item &a, Item &b, Draft &taken, Draft &other) {
  auto isSingle = [](const Item &item) {
    return item.tensor && !item.isPresent &&
           llvm::count(sizesOf(item.tensor), 1) == rankOf(item.tensor);
  };
  if (!isSingle(a) || !isSingle(b))
    return false;
  const bool varies = a.rankVaries || b.rankVaries || rankOf(a.tensor) != rankOf(b.tensor);
  a = taken.extend([&] { return n.toRank(a.tensor, rankOf(b.tensor)); });
  b = other.extend([&] { return n.toRank(b.tensor, rankOf(a.tensor)); });
  return varies;
}

static SmallVector<Value> flatten(Node &n, ArrayRef<Form> forms, ArrayRef<Item> items) {
  SmallVector<Value> values;
  for (auto [form, item] : llvm::zip(forms, items))
    form.flatten(n, *n.importer.analysis, item, values);
  return values;
}

/// Gives false, and builds nothing, if a rank depends on a condition on sizes.
static bool buildBothBranches(Node &n, Value condition) {
  Draft taken(n), other(n);
  Items first = taken.extend([&] { return importGraph(n, "then_branch"); }),
        second = other.extend([&] { return importGraph(n, "else_branch"); });
  if (first.size() != second.size())
    fail("the branches give ", first.size(), " and ", second.size(), " outputs");
  SmallVector<Form> forms(first.size());
  SmallVector<bool> varying;
  for (auto [form, a, b] : llvm::zip(forms, first, second)) {
    if (a.tensor && b.tensor && rankOf(a.tensor) != rankOf(b.tensor) &&
        n.importer.analysis->elementsOf(condition))
      return false;
    varying.push_back(alignRanks(n, a, b, taken, other));
    form.admit(a);
    form.admit(b);
  }
  taken.yields = taken.extend([&] { return flatten(n, forms, first); });
  other.yields = other.extend([&] { return flatten(n, forms, second); });
  const SmallVector<Value> results = branch(n, condition, taken, other);
  ArrayRef<Value> rest = results;
  Items items;
  for (auto [form, varies] : llvm::zip(forms, varying))
    items.emplace_back(form.restore(n, rest)).rankVaries = varies;
  n.outputItems(items);
  return true;
}

static void importIf(Node &n) {
  n.ignore({"then_branch", "else_branch"});
  Value condition = n.input(0);
  const std::optional<double> known = n.tryScalar(condition);
  if (!known && buildBothBranches(n, condition))
    return;
  // A traced `squeeze` squeezes in its first branch, as its author mostly meant it to.
  const bool isTaken = known ? *known != 0 : n.guess(true);
  const Text name = isTaken ? "then_branch" : "else_branch";
  if (!known)
    n.require(isTaken ? condition : n.op<NotOp>(condition),
              join({"a rank depends on a size, and the program was compiled for the ", name}));
  n.outputItems(importGraph(n, name));
}

/// Whether the graph would fail anyway unless all tensors of a sequence that the node gives had one
/// shape: it only joins them, along an axis that is new or whose size is static.
static bool mustHaveOneShape(Node &n, size_t output, const Shape &element) {
  if (!n.wants(output))
    return false;
  const Text name = n.proto.outputs[output];
  auto joinsEqualShapes = [&](const NodeProto &reader) {
    std::map<Text, int64_t> settings;
    for (const AttributeProto &attribute : reader.attributes)
      settings[attribute.name] = attribute.ints.empty() ? INT64_MAX : attribute.ints[0];
    const int64_t axis = settings["axis"], rank = int64_t(element.size());
    return reader.opType == "ConcatFromSequence" &&
           (settings["new_axis"] == 1 ||
            (axis >= -rank && axis < rank && element[(axis + rank) % rank] != kDynamic));
  };
  bool isJoined = false;
  for (const NodeProto &reader : n.scope.graph->nodes) {
    std::vector<Text> reads;
    collectReads(reader, reads);
    if (!llvm::is_contained(reads, name))
      continue;
    if (!joinsEqualShapes(reader))
      return false;
    isJoined = true;
  }
  return isJoined;
}

namespace {

/// A loop that carries items. The first try takes their forms from the initial values, and each
/// further one makes room for what the body gave back.
class ItemLoop {
public:
  /// Takes the iteration's number and the carried items, and gives what a Loop's body does.
  using Body = function_ref<Items(Value, Items)>;

  ItemLoop(Node &n, Items initial)
      : n(n), initial(std::move(initial)), forms(this->initial.size()),
        isCollected(this->initial.size()) {
    for (auto [form, item] : llvm::zip(forms, this->initial))
      form.admit(item);
  }

  Items run(Value trips, Value condition, Body body) {
    SmallVector<Value> results;
    while (true) {
      try {
        results = repeat(n, trips, condition, flattenCarried(initial),
                         [&](ValueRange arguments) { return iterate(arguments, body); });
        break;
      } catch (const Again &) { // NOLINT(bugprone-empty-catch)
      }
    }
    ArrayRef<Value> rest = results;
    Items items = restoreCarried(rest);
    for (size_t i : isCollected.set_bits()) {
      items[i] = appended(*initial[i].sequence, Stack::of(rest.front()));
      rest = rest.drop_front();
    }
    llvm::append_range(items, rest);
    return items;
  }

private:
  struct Again {};

  SmallVector<Value> flattenCarried(ArrayRef<Item> items) {
    SmallVector<Value> values;
    for (size_t i = 0; i < forms.size(); ++i)
      if (!isCollected[i])
        values.append(flatten(n, forms[i], items[i]));
    return values;
  }

  /// The body never reads a collected sequence, so it may as well start empty.
  Items restoreCarried(ArrayRef<Value> &values) {
    Items items;
    for (size_t i = 0; i < forms.size(); ++i)
      items.push_back(isCollected[i] ? Sequence(n, std::nullopt) : forms[i].restore(n, values));
    return items;
  }

  Sequence appended(Sequence &start, const Stack &rows) {
    if (start.isEmpty())
      return {n, rows};
    return {n, Stack::join(n, {start.stacked(n, *n.importer.analysis), rows},
                           start.elementType(rows.element))};
  }

  bool hasInvariantShape(Value tensor) {
    ShapeAnalysis &analysis = *n.importer.analysis;
    const Dims sizes = analysis.shapeOf(tensor);
    Operation *spelled = analysis.materialize(n, {sizes.begin(), sizes.end()}).getDefiningOp();
    const bool isInvariant = llvm::none_of(spelled->getOperands(), [&](Value root) {
      return root.getParentBlock() == n.builder.getBlock();
    });
    spelled->erase();
    return isInvariant;
  }

  /// Whether the body only appends one tensor, of the same shape each time. The loop can then stack
  /// those, where carrying the sequence would copy it in every iteration.
  bool onlyAppends(size_t index, const Item &before, const Item &after) {
    if (!before.sequence || !after.sequence || before.isPresent || after.isPresent)
      return false;
    const std::optional<Stack> &given = before.sequence->head, &kept = after.sequence->head;
    ArrayRef<Value> added = after.sequence->tail;
    return given && kept && given->data == kept->data && given->data.use_empty() &&
           added.size() == 1 &&
           (hasInvariantShape(added[0]) || mustHaveOneShape(n, index, sizesOf(added[0])));
  }

  SmallVector<Value> iterate(ValueRange arguments, Body body) {
    const SmallVector<Value> carried = arguments.drop_front();
    ArrayRef<Value> rest = carried;
    const Items before = restoreCarried(rest), given = body(arguments[0], before);
    if (given.size() <= forms.size())
      fail("the body must give a condition and each carried value");
    const ArrayRef<Item> after = ArrayRef(given).drop_front();
    bool changed = false;
    for (size_t i = 0; i < forms.size(); ++i) {
      if (isCollected[i])
        continue;
      const bool isHandedOn = llvm::count_if(after, [&](const Item &item) {
                                return item.sequence && item.sequence->head && before[i].sequence &&
                                       before[i].sequence->head &&
                                       item.sequence->head->data == before[i].sequence->head->data;
                              }) > 1;
      isCollected[i] = !isHandedOn && onlyAppends(i, before[i], after[i]);
      changed |= isCollected[i] || forms[i].admit(after[i]);
    }
    if (changed)
      throw Again();
    SmallVector<Value> yields = {tensorIn(given[0])};
    yields.append(flattenCarried(after));
    for (size_t i : isCollected.set_bits())
      yields.push_back(after[i].sequence->tail.back());
    llvm::append_range(yields, llvm::map_range(after.drop_front(forms.size()), tensorIn));
    return yields;
  }

  Node &n;
  Items initial;
  SmallVector<Form> forms;
  llvm::BitVector isCollected;
};

} // namespace

static void loop(Node &n) {
  Value always = n.scalar(DType::Bool, 1), trips = n.optional(0) ? n.input(0) : n.ints(INT64_MAX),
        condition = n.optional(1);
  Items initial;
  for (size_t i = 2; i < n.numInputs(); ++i)
    if (!initial.emplace_back(n.item(i)))
      fail("input ", i, " is missing");
  n.outputItems(
      ItemLoop(n, initial).run(trips, condition ? condition : always, [&](Value trip, Items items) {
        items.insert(items.begin(), {trip, always});
        return importGraph(n, "body", items);
      }));
}

static void sequenceMap(Node &n) {
  Items inputs;
  for (size_t i = 0; i < n.numInputs(); ++i)
    inputs.push_back(n.content(i));
  const Dim length = n.sequence(0).length(n);
  bool areListed = !length.is(0);
  for (const Item &input : llvm::make_filter_range(inputs, std::mem_fn(&Item::sequence))) {
    n.require(equal(input.sequence->length(n), length), "the sequences differ in length");
    areListed &= input.sequence->length(n).is(length) && !input.sequence->head;
  }
  auto step = [&](Items results, function_ref<Value(Sequence &)> element) {
    Items own = inputs;
    for (Item &input : own)
      input = input.sequence ? element(*input.sequence) : input.tensor;
    const Items given = importGraph(n, "body", own);
    if (given.size() != results.size())
      fail("the body gives ", given.size(), " outputs, and the node has ", results.size());
    for (auto [result, item] : llvm::zip(results, given)) {
      result = Sequence(n, result.sequence->head, result.sequence->tail);
      result.sequence->tail.push_back(tensorIn(item));
    }
    return results;
  };
  n.ignore({"body"});
  Items results(n.numOutputs(), Sequence(n, std::nullopt));
  if (areListed) {
    for (int64_t i = 0; i < length.value(); ++i)
      results = step(results, [&](Sequence &sequence) { return sequence.tail[i]; });
  } else if (!n.sequence(0).isEmpty()) {
    Value always = n.scalar(DType::Bool, 1);
    results = ItemLoop(n, results).run(n.tensorOf(length), always, [&](Value trip, Items items) {
      items = step(std::move(items), [&](Sequence &sequence) {
        return sequence.stacked(n, *n.importer.analysis).at(n, trip);
      });
      items.insert(items.begin(), always);
      return items;
    });
  }
  n.outputItems(results);
}

static int64_t setting(Node &n, Text name, size_t index) {
  const IntList values = n.integers(name, IntList());
  return index < values.size() ? values[index] : 0;
}

static Value directed(Node &n, Value value, Text name, size_t index) {
  return setting(n, name, index) ? n.slice(value, 0, -1, INT64_MIN, -1) : value;
}

/// Runs the body along the first axis of `scanned`.
static SmallVector<Value> scanAlong(Node &n, ArrayRef<Value> states, ArrayRef<Value> scanned) {
  Value always = n.scalar(DType::Bool, 1);
  return repeat(n, n.tensorOf(n.dims(scanned[0])[0]), always, states, [&](ValueRange arguments) {
    Items items = llvm::to_vector_of<Item>(arguments.drop_front());
    for (Value input : scanned)
      items.push_back(n.gather(input, arguments[0]));
    SmallVector<Value> yields = {always};
    llvm::append_range(yields, llvm::map_range(importGraph(n, "body", items), tensorIn));
    return yields;
  });
}

/// In opset 8 every tensor has a batch axis, and each entry of the batch may have its own length.
static void scanBatches(Node &n, ArrayRef<Value> inputs, size_t states) {
  Value always = n.scalar(DType::Bool, 1), lengths = n.optional(0);
  const DimList sizes = n.dims(n.input(1 + states, 2));
  n.outputs(repeat(n, n.tensorOf(sizes[0]), always, {}, [&](ValueRange arguments) {
    auto own = llvm::map_to_vector(inputs, [&](Value x) { return n.gather(x, arguments[0]); });
    const Dim length = lengths ? n.elements(n.gather(lengths, arguments[0]))[0] : sizes[1];
    for (auto [index, x] : llvm::enumerate(MutableArrayRef(own).drop_front(states)))
      x = directed(n, n.part(x, 0, 0, length), "directions", index);
    SmallVector<Value> yields =
        scanAlong(n, ArrayRef(own).take_front(states), ArrayRef(own).drop_front(states));
    for (Value &stack : MutableArrayRef(yields).drop_front(states))
      stack = n.padAxis(stack, 0, 0, sizes[1] - length);
    yields.insert(yields.begin(), always);
    return yields;
  }));
}

static void scan(Node &n) {
  SmallVector<Value> inputs = n.inputsFrom(n.opset < 9 ? 1 : 0);
  const int64_t scanned = n.integer("num_scan_inputs"),
                states = int64_t(inputs.size()) - std::max<int64_t>(scanned, 0);
  if (scanned < 1 || states < 0)
    fail("num_scan_inputs must be from 1 to ", inputs.size());
  if (n.opset < 9)
    return scanBatches(n, inputs, states);
  for (auto [index, input] : llvm::enumerate(MutableArrayRef(inputs).drop_front(states)))
    input = directed(n, n.moveAxis(input, setting(n, "scan_input_axes", index), 0),
                     "scan_input_directions", index);
  SmallVector<Value> results =
      scanAlong(n, ArrayRef(inputs).take_front(states), ArrayRef(inputs).drop_front(states));
  for (auto [index, stack] : llvm::enumerate(MutableArrayRef(results).drop_front(states)))
    stack = n.moveAxis(directed(n, stack, "scan_output_directions", index), 0,
                       setting(n, "scan_output_axes", index));
  n.outputs(results);
}

void addControlOps(Handlers &ops) {
  ops["If"] = importIf;
  ops["Loop"] = loop;
  ops["Scan"] = scan;
  ops["SequenceMap"] = sequenceMap;
}

} // namespace mlir::model::onnx
