// Errors as values. Nothing in the runtime throws or aborts.

#ifndef MODEL_MLIR_SUPPORT_STATUS_H
#define MODEL_MLIR_SUPPORT_STATUS_H

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace model_mlir {

/// A part of a message: text, a number, or a list of numbers. It borrows its source.
class Piece {
public:
  Piece(const char *text) : Piece(std::string_view(text)) {}
  Piece(const std::string &text) : Piece(std::string_view(text)) {}
  Piece(std::string_view text) : kind(Text), data(text.data()), number(int64_t(text.size())) {}
  Piece(std::span<const int64_t> list)
      : kind(List), data(list.data()), number(int64_t(list.size())) {}
  template <std::integral T> Piece(T value) : kind(Number), number(int64_t(value)) {}

  /// A list in which -1 stands for a size that is not static.
  static Piece sizes(std::span<const int64_t> list) {
    Piece piece(list);
    piece.kind = Sizes;
    return piece;
  }

  void appendTo(std::string &text) const;

private:
  enum : uint8_t { Text, Number, List, Sizes } kind;
  const void *data = nullptr;
  int64_t number;
};

std::string join(std::initializer_list<Piece> pieces);

class [[nodiscard]] Status {
public:
  Status() = default;
  Status(Status &&) noexcept = default;
  Status &operator=(Status &&other) noexcept;
  ~Status();

  static Status error(std::initializer_list<Piece> pieces);

  bool ok() const { return !text; }
  /// Empty on success.
  std::string_view message() const { return text ? std::string_view(*text) : std::string_view(); }
  /// Puts "context: " before an error's message.
  Status within(std::initializer_list<Piece> context) &&;

private:
  std::unique_ptr<std::string> text;
};

template <typename... Parts> Status makeError(const Parts &...parts) {
  return Status::error({Piece(parts)...});
}

/// A value, or the error that stands in its place.
template <typename T> class [[nodiscard]] Result {
public:
  template <std::convertible_to<T> U> Result(U &&value) : value(std::forward<U>(value)) {}
  Result(Status error) : error(std::move(error)) {}

  bool ok() const { return error.ok(); }
  std::string_view message() const { return error.message(); }
  Status takeError() { return std::move(error); }
  T &operator*() { return value; }
  T *operator->() { return &value; }

private:
  T value{};
  Status error;
};

} // namespace model_mlir

#define MODEL_TRY(expression)                                                                      \
  do {                                                                                             \
    if (::model_mlir::Status tried = (expression); !tried.ok())                                    \
      return tried;                                                                                \
  } while (false)

/// Declares `name` as the value of a Result, or returns its error.
#define MODEL_ASSIGN(name, expression)                                                             \
  auto name##Result = (expression);                                                                \
  if (!name##Result.ok())                                                                          \
    return name##Result.takeError();                                                               \
  auto &name = *name##Result // NOLINT(bugprone-macro-parentheses)

#endif
