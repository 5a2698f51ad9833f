// Secrets that arrive by other ways than calls and returns. The names are read as in cases.c.
#include <passwright.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#define CASE extern "C" __attribute__((noinline))

volatile int sink, input;
unsigned char table[256], key PW_FACT(secret);
unsigned char thrown, jumped, registered, signalled, exited;
jmp_buf buffer;

CASE void clean_throw() { if (input) throw 1; sink = thrown; }
CASE void clean_work() { thrown = key; clean_throw(); thrown = 0; }
CASE void clean_returned() { clean_work(); sink = table[thrown]; }
CASE void address_caught() { try { clean_work(); } catch (int) { sink = table[thrown]; } }

CASE void clean_jump() { jumped = key; if (input) longjmp(buffer, 1); jumped = 0; }
CASE void address_jumped() { if (setjmp(buffer)) sink = table[jumped]; else clean_jump(); }

CASE void address_at_exit() { sink = table[registered]; }
CASE void address_signal(int number) { if (number) sink = table[signalled]; }
extern "C" __attribute__((destructor)) void address_destructor();
CASE void address_destructor() { sink = table[exited]; }
CASE void address_member(unsigned char byte) { sink = table[byte]; }
struct Global { unsigned char byte; ~Global() { address_member(byte); } } global;

int main() {
  clean_returned(), address_caught(), address_jumped();
  address_signal(0), address_destructor();
  struct sigaction action = {};
  action.sa_handler = address_signal;
  sigaction(SIGUSR1, &action, nullptr);
  atexit(address_at_exit);
  registered = global.byte = signalled = exited = key;
  if (input) exit(1);
  exited = 0;
}
