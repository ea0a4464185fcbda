#ifndef MODEL_MLIR_TOOLS_MODEL_RUN_PRINTABLE_H
#define MODEL_MLIR_TOOLS_MODEL_RUN_PRINTABLE_H

#include <string>
#include <string_view>

namespace model_mlir::runner {

/// Spells out control characters, so that a name from a model cannot drive the terminal.
inline std::string printable(std::string_view text, bool keepLines = false) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string shown;
  for (const unsigned char c : text) {
    if ((c < ' ' && (c != '\n' || !keepLines)) || c == '\x7f')
      shown += {'\\', 'x', kDigits[c / 16], kDigits[c % 16]};
    else
      shown += char(c);
  }
  return shown;
}

} // namespace model_mlir::runner

#endif // MODEL_MLIR_TOOLS_MODEL_RUN_PRINTABLE_H
