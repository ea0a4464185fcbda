// GCC 13's headers leave this one function of std::string to the library, and GCC 12's library
// lacks it. With it here, a package that was built with the former links against the latter.

#include <string>

#if _GLIBCXX_RELEASE == 13 && _GLIBCXX_USE_CXX11_ABI
template void std::string::_M_replace_cold(char *, size_type, const char *, size_type, size_type);
#endif
