#include "Pickle.h"
#include "ImportError.h"
#include "Zip.h"

namespace mlir::model::torch {
namespace {

[[noreturn]] void malformed() { fail("a pickle in it is damaged, or is not one of torch.save"); }

struct Object {
  const Object &operator[](size_t index) const {
    if (index >= items.size())
      malformed();
    return *items[index];
  }
  bool calls(Text name) const { return callee && callee->text == name; }

  int64_t integer = 0;
  /// A string, or a global's name without its module.
  Text text = {};
  /// Those of a tuple or a list, or a dictionary's keys and values in turn.
  std::vector<const Object *> items = {};
  const Object *callee = nullptr, *arguments = nullptr;
};

class Unpickler {
public:
  explicit Unpickler(Bytes code) : rest(reinterpret_cast<const char *>(code.data()), code.size()) {}

  const Object &run() {
    for (uint8_t opcode = 0; (opcode = number(1)) != '.';)
      step(opcode);
    return *pop();
  }

private:
  /// The opcodes are those of Python's pickletools.
  void step(uint8_t opcode) {
    switch (opcode) {
    case 0x80: take(1); break; // PROTO
    case 0x95: take(8); break; // FRAME
    case '(': marks.push_back(stack.size()); break;
    case ')':
    case ']':
    case '}':
    case 'N':
    case 0x89: push({}); break;  // NEWFALSE
    case 0x88: push({1}); break; // NEWTRUE
    case 'K': push({int64_t(number(1))}); break;
    case 'M': push({int64_t(number(2))}); break;
    case 'J': push({int32_t(number(4))}); break;
    case 0x8a: pushLong(number(1)); break; // LONG1
    case 'G': push({.text = take(8)}); break;
    case 'C':
    case 0x8c: push({.text = take(number(1))}); break; // SHORT_BINUNICODE
    case 'B':
    case 'X': push({.text = take(number(4))}); break;
    case 'c': line(), push({.text = line()}); break;
    case 0x93: push({.text = popFrom(stack.size() - 2).back()->text}); break; // STACK_GLOBAL
    case 'q': memo[number(1)] = top(); break;
    case 'r': memo[number(4)] = top(); break;
    case 0x94: memo.emplace(memo.size(), top()); break; // MEMOIZE
    case 'h': recall(number(1)); break;
    case 'j': recall(number(4)); break;
    case 't': push({.items = popFrom(popMark())}); break;
    case 0x85:
    case 0x86:
    case 0x87: push({.items = popFrom(stack.size() - (opcode - 0x84))}); break; // TUPLE1 to 3
    case 'a': extend(stack.size() - 1); break;
    case 's': extend(stack.size() - 2); break;
    case 'e':
    case 'u': extend(popMark()); break;
    case 'Q': break; // A storage stays the tuple that names it.
    case 'b': pop(); break;
    case 'R':
    case 0x81: { // NEWOBJ
      const Object *arguments = pop(), *callee = pop();
      push({.callee = callee, .arguments = arguments});
      break;
    }
    default: malformed();
    }
  }

  Text take(uint64_t size) {
    if (size > rest.size())
      malformed();
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }
  Text line() {
    const Text text = take(rest.find('\n'));
    take(1);
    return text;
  }
  uint64_t number(size_t width) {
    uint64_t value = 0;
    std::memcpy(&value, take(width).data(), std::min(width, sizeof(value)));
    return value;
  }
  void pushLong(size_t width) {
    push({width ? llvm::SignExtend64(number(width), 8 * std::min<size_t>(width, 8)) : 0});
  }

  void push(Object object) { stack.push_back(&objects.emplace_back(std::move(object))); }
  Object *top() const { return stack.empty() ? (malformed(), nullptr) : stack.back(); }
  const Object *pop() { return popFrom(stack.size() - 1).back(); }
  size_t popMark() { return marks.empty() ? (malformed(), 0) : marks.pop_back_val(); }
  std::vector<const Object *> popFrom(size_t first) {
    if (first > stack.size())
      malformed();
    std::vector<const Object *> items(stack.begin() + ptrdiff_t(first), stack.end());
    stack.resize(first);
    return items;
  }
  void extend(size_t first) {
    const std::vector<const Object *> items = popFrom(first);
    llvm::append_range(top()->items, items);
  }
  void recall(uint64_t key) {
    stack.push_back(memo.contains(key) ? memo[key] : (malformed(), nullptr));
  }

  Text rest;
  std::deque<Object> objects;
  std::vector<Object *> stack;
  SmallVector<size_t> marks;
  std::map<uint64_t, Object *> memo;
};

/// The number that the schema of torch.export has for a class of storage, or for a dtype.
int64_t scalarTypeOf(StringRef name) {
  static const std::map<StringRef, int64_t> types = {
      {"Byte", 1},  {"Char", 2},      {"Short", 3},   {"Int", 4},           {"Long", 5},
      {"Half", 6},  {"Float", 7},     {"Double", 8},  {"ComplexFloat", 10}, {"ComplexDouble", 11},
      {"Bool", 12}, {"BFloat16", 13}, {"uint16", 28}, {"uint32", 34},       {"uint64", 35}};
  name.consume_back("Storage");
  if (!types.contains(name))
    fail("a weight has the element type ", Text(name), ", which is not supported");
  return types.at(name);
}

class TensorCollector {
public:
  TensorCollector(Bytes file, SavedTensors &tensors) : tensors(tensors) {
    for (const auto &[name, entry] : listZip(file))
      if (!entry.isCompressed)
        entries[StringRef(name).split('/').second] = entry.data;
  }

  void run(Text name) {
    Unpickler unpickler(entries["data.pkl"]);
    budget = entries["data.pkl"].size();
    const Object &root = unpickler.run();
    add(std::string(name), root, 0);
    addMembers("", root, 0);
  }

private:
  void addMembers(const std::string &prefix, const Object &dictionary, int depth) {
    for (size_t i = 0; i + 1 < dictionary.items.size(); i += 2)
      add(join({prefix, dictionary[i].text}), dictionary[i + 1], depth + 1);
  }

  void add(const std::string &name, const Object &object, int depth) {
    // Objects may be shared, and may hold themselves.
    constexpr int kMostDepth = 8;
    if (depth > kMostDepth || budget-- == 0)
      malformed();
    if (object.calls("_rebuild_parameter") || object.calls("_rebuild_parameter_with_state")) {
      add(name, (*object.arguments)[0], depth + 1);
    } else if (object.calls("_rebuild_tensor_v2") || object.calls("_rebuild_tensor_v3")) {
      addTensor(name, *object.arguments, object.calls("_rebuild_tensor_v3"));
    } else if (object.calls("_rebuild_from_type_v2")) {
      const Object &arguments = *object.arguments;
      if (arguments[0].text == "_rebuild_wrapper_subclass") {
        tensors[name] = std::nullopt;
        addMembers(name + ".", arguments[3], depth);
      } else if (arguments[1].text == "Tensor") {
        add(name, {.callee = &arguments[0], .arguments = &arguments[2]}, depth + 1);
      }
    }
  }

  void addTensor(const std::string &name, const Object &arguments, bool namesType) {
    auto sizes = [](const Object &tuple) {
      return llvm::map_to_vector<4>(tuple.items,
                                    [](const Object *size) { return Size{size->integer, {}}; });
    };
    const Object &storage = arguments[0];
    const TensorMeta meta{scalarTypeOf((namesType ? arguments[6] : storage[1]).text),
                          sizes(arguments[2]),
                          sizes(arguments[3]),
                          {arguments[1].integer, {}}};
    auto data = entries.find(join({"data/", storage[2].text}));
    if (data == entries.end() || meta.sizes.size() != meta.strides.size())
      malformed();
    if (const size_t flags = 6 + namesType;
        arguments.items.size() > flags && !arguments[flags].items.empty())
      fail("weight '", name, "' is a conjugated or negated view");
    auto &[key, weight] = *tensors.try_emplace(name).first;
    weight = Weight{key, meta.asPairs(), data->second};
  }

  SavedTensors &tensors;
  std::map<Text, Bytes> entries;
  size_t budget = 0;
};

} // namespace

void readSavedTensors(Bytes file, Text name, SavedTensors &tensors) {
  if (!file.empty())
    TensorCollector(file, tensors).run(name);
}

} // namespace mlir::model::torch
