// Preloaded, this makes a process see a CPU with AVX2 and nothing later, whatever library asks.
// Linux then traps each cpuid instruction of that process, and the handler answers in its place.

#include <asm/prctl.h>
#include <cpuid.h>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

static bool trapCpuid(bool traps) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, !traps) == 0; }

static void answer(int, siginfo_t *fault, void *context) {
  greg_t *registers = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the register holds an address.
  const auto *instruction = reinterpret_cast<const char *>(registers[REG_RIP]);
  if (fault->si_code != SI_KERNEL || std::memcmp(instruction, "\x0F\xA2", 2) != 0) {
    std::signal(SIGSEGV, SIG_DFL);
    return;
  }
  const auto leaf = unsigned(registers[REG_RAX]), part = unsigned(registers[REG_RCX]);
  unsigned a = 0, b = 0, c = 0, d = 0;
  trapCpuid(false);
  __cpuid_count(leaf, part, a, b, c, d);
  trapCpuid(true);
  if (leaf == 7) {
    b &= bit_BMI | bit_AVX2 | bit_BMI2;
    a = c = d = 0;
  }
  registers[REG_RAX] = a;
  registers[REG_RBX] = b;
  registers[REG_RCX] = c;
  registers[REG_RDX] = d;
  registers[REG_RIP] += 2;
}

[[gnu::constructor]] static void install() {
  struct sigaction action = {};
  action.sa_sigaction = answer;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (!trapCpuid(true)) {
    std::perror("this machine cannot trap cpuid");
    _exit(1);
  }
}
