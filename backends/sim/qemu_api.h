// The part of QEMU's plugin interface, version 1, that the timing models use.
// Debian ships no header for it.

#ifndef BACKENDS_SIM_QEMU_API_H_
#define BACKENDS_SIM_QEMU_API_H_

#include <cstddef>
#include <cstdint>

inline constexpr int kQemuPluginVersion = 1;
inline constexpr int kQemuNoRegisters = 0;
inline constexpr int kQemuLoadsAndStores = 3;

struct QemuBlock;
struct QemuInstruction;  // On Hexagon, a packet.

extern "C" {

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, QemuBlock*));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void*), void* data);
void qemu_plugin_register_vcpu_insn_exec_cb(QemuInstruction* instruction,
                                            void (*callback)(unsigned, void*), int flags,
                                            void* data);
void qemu_plugin_register_vcpu_mem_cb(QemuInstruction* instruction,
                                      void (*callback)(unsigned, uint32_t, uint64_t, void*),
                                      int flags, int accesses, void* data);

size_t qemu_plugin_tb_n_insns(const QemuBlock* block);
QemuInstruction* qemu_plugin_tb_get_insn(const QemuBlock* block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const QemuInstruction* instruction);
const void* qemu_plugin_insn_data(const QemuInstruction* instruction);
char* qemu_plugin_insn_disas(const QemuInstruction* instruction);  // For the caller to free.
void* qemu_plugin_insn_haddr(const QemuInstruction* instruction);
unsigned qemu_plugin_mem_size_shift(uint32_t access);
bool qemu_plugin_mem_is_store(uint32_t access);

}  // extern "C"

#endif  // BACKENDS_SIM_QEMU_API_H_
