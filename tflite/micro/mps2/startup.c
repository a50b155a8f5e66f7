/* Starts a program on QEMU's mps2-an386, a Cortex-M4. Newlib's _start does the rest through semihosting. */
#include <stdint.h>
#include <unistd.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define FAULT_STATUS 99

extern char stack_top[];
void _start(void);

static void reset(void) {
  CPACR |= 0xFu << 20; /* turns the FPU on */
  __asm volatile("dsb\n\tisb");
  _start();
}

static void fault(void) { _exit(FAULT_STATUS); }

__attribute__((section(".vectors"), used)) static const struct {
  void *stack;
  void (*reset)(void), (*nmi)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, fault, fault};
