// Names of files. Ours are UTF-8, and Windows's own are UTF-16.

#ifndef MODEL_MLIR_SUPPORT_PATHS_H
#define MODEL_MLIR_SUPPORT_PATHS_H

#include <cstdio>
#include <filesystem>
#include <span>

namespace model_mlir {

std::filesystem::path toPath(const std::string &path);

/// For a tool's `main`: the arguments after its own name. On Windows they are read again as UTF-8,
/// and the console is told to show that.
std::span<char *> toolArguments(int argc, char **argv);
/// Of a standard stream.
bool isTerminal(std::FILE *stream);
/// Keeps Windows from changing line breaks in the standard input, and from ending it at Ctrl-Z.
void readInputAsBytes();

} // namespace model_mlir

#endif
