#ifndef EXAMPLES_FIRMWARE_STARTUP_H_
#define EXAMPLES_FIRMWARE_STARTUP_H_

// Writes to the debugger's console.
void Print(const char* text);

// Its result becomes the emulator's exit status.
int main(void);

#endif  // EXAMPLES_FIRMWARE_STARTUP_H_
