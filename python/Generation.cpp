// Generation, for model_mlir/_chat.py. Texts come as bytes, since they need not be UTF-8.

#include "Binding.h"
#include "model-mlir/Generation/Generator.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace model_mlir::python {
namespace {

using Path = std::filesystem::path;
using Messages = std::vector<std::pair<nb::bytes, nb::bytes>>;

std::string_view view(const nb::bytes &bytes) { return {bytes.c_str(), bytes.size()}; }

std::vector<Message> toMessages(const Messages &given) {
  std::vector<Message> messages;
  for (const auto &[role, content] : given)
    messages.push_back({std::string(view(role)), std::string(view(content))});
  return messages;
}

GenerateOptions toOptions(const nb::dict &given) {
  GenerateOptions options;
  for (const auto &[key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    double number = 0;
    if (nb::isinstance<nb::str>(value))
      check(options.set(name, nb::cast<std::string>(value)));
    else if (nb::try_cast(value, number))
      check(options.set(name, number));
    else
      throw Error(name + " must be a number or a text");
  }
  return options;
}

void bindTokenizer(nb::module_ &module) {
  nb::class_<Tokenizer>(module, "Tokenizer")
      .def_static("upgrade",
                  [](const std::string &json) { return valueOf(Tokenizer::upgrade(json)); })
      .def_static("create",
                  [](const nb::bytes &tokenizer, const nb::bytes &settings) {
                    return valueOf(Tokenizer::create(view(tokenizer), view(settings)));
                  })
      .def("has_chat_template", &Tokenizer::hasChatTemplate)
      .def("encode", [](const Tokenizer &self, const nb::bytes &text,
                        bool raw) { return valueOf(self.encode(view(text), raw)); })
      .def("encode_chat",
           [](const Tokenizer &self, const Messages &messages) {
             return valueOf(self.encode(toMessages(messages)));
           })
      .def("decode", [](const Tokenizer &self, const Tokens &tokens) {
        return valueOf(self.decode(tokens));
      });
  nb::class_<TextStream>(module, "TextStream")
      .def(nb::init<const Tokenizer &>(), nb::keep_alive<1, 2>())
      .def("add", [](TextStream &self, const Tokens &tokens, bool last) {
        return valueOf(self.add(tokens, last));
      });
}

std::unique_ptr<Generator> open(const Path &path, unsigned threads,
                                const std::optional<Path> &packedCache,
                                std::vector<DelegateOption> delegateOptions) {
  auto generator =
      Generator::create(valueOf(Program::load(path.string())),
                        {.threads = threads, .delegateOptions = std::move(delegateOptions)},
                        packedCache.value_or("").string());
  check(generator.takeError().within({path.string()}));
  return std::move(*generator);
}

/// Without a rate, the bytes are a WAV file, and with one they are floats.
void transcribeBytes(Generator &self, const nb::bytes &given, std::optional<uint32_t> rate,
                     uint32_t channels, const nb::dict &options) {
  const auto copy = std::make_shared<std::string>(view(given));
  const Bytes bytes = std::as_bytes(std::span(*copy));
  Audio audio = rate ? Audio{bytes, Audio::Encoding::Float, sizeof(float), channels, *rate}
                     : valueOf(Audio::fromWav(bytes));
  audio.owner = copy;
  check(self.transcribe(std::move(audio), toOptions(options)));
}

nb::tuple next(Generator &self) {
  const Step step = (nb::gil_scoped_release(), valueOf(self.next()));
  return nb::make_tuple(step.text, step.token, step.progress, nameOf(step.stop));
}

} // namespace

void bindGeneration(nb::module_ &module) {
  bindTokenizer(module);
  module.def("check_options", [](const nb::dict &options) { toOptions(options); });
  nb::class_<Generator>(module, "Generator")
      .def_static("open", open, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
                  nb::call_guard<nb::gil_scoped_release>())
      .def("tokenizer", &Generator::tokenizer, nb::rv_policy::reference_internal)
      .def("context", &Generator::context)
      .def("ask", [](Generator &self, const nb::bytes &text,
                     const nb::dict &options) { check(self.ask(view(text), toOptions(options))); })
      .def("complete",
           [](Generator &self, Tokens prompt, const nb::dict &options) {
             check(self.complete(std::move(prompt), toOptions(options)));
           })
      .def("transcribe_file",
           [](Generator &self, const Path &path, const nb::dict &options) {
             check(self.transcribe(valueOf(Audio::load(path.string())), toOptions(options)));
           })
      .def("transcribe_bytes", transcribeBytes, nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("next", next)
      .def("cancel", &Generator::cancel)
      .def("statistics",
           [](const Generator &self) {
             const Statistics &own = self.statistics();
             return nb::make_tuple(own.promptTokens, own.reusedTokens, own.newTokens,
                                   own.prefillSeconds, own.decodeSeconds);
           })
      .def("save", [](const Generator &self) { return valueOf(writeChat(self.messages())); })
      .def("restore",
           [](Generator &self, const nb::bytes &json) {
             check(self.setMessages(valueOf(readChat(view(json)))));
           })
      .def("set_system",
           [](Generator &self, const nb::bytes &text) { check(self.setSystem(view(text))); })
      .def("rewind", [](Generator &self, size_t turns) { check(self.rewind(turns)); });
}

} // namespace model_mlir::python
