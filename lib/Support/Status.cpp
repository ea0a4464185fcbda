#include "model-mlir/Support/Status.h"

#include <cinttypes>
#include <cstdio>

namespace model_mlir {

void Piece::appendTo(std::string &text) const {
  if (kind == Text) {
    text.append(static_cast<const char *>(data), size_t(number));
  } else if (kind == Number) {
    // std::to_string would put its code and its table of digits into the runtime's core.
    char digits[sizeof "-9223372036854775808"];
    text.append(digits, size_t(std::snprintf(digits, sizeof digits, "%" PRId64, number)));
  } else {
    text += '[';
    for (int64_t i = 0; i < number; ++i) {
      text += i ? ", " : "";
      const int64_t item = static_cast<const int64_t *>(data)[i];
      (kind == Sizes && item == -1 ? Piece("?") : Piece(item)).appendTo(text);
    }
    text += ']';
  }
}

std::string join(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece &piece : pieces)
    piece.appendTo(text);
  return text;
}

Status &Status::operator=(Status &&other) noexcept = default;
Status::~Status() = default;

Status Status::error(std::initializer_list<Piece> pieces) {
  Status status;
  status.text = std::make_unique<std::string>(join(pieces));
  return status;
}

Status Status::within(std::initializer_list<Piece> context) && {
  return ok() ? Status() : makeError(join(context), ": ", message());
}

} // namespace model_mlir
