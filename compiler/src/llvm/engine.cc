#include "llvm/engine.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>
#include <tracery/support/error.h>

#include <algorithm>
#include <array>
#include <list>
#include <mutex>
#include <unordered_map>

#include "support/system.h"

namespace tracery::detail::inline compiler {
namespace {

// The loops arrive fused and vectorised, so only scalar clean-up is left.
constexpr const char* usual_passes =
    "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm))";
// LLVM's scheduler and register allocator are quadratic in straight-line code, which a long C++
// loop in a model leaves. Past this many lines, slower code is the quicker way to the draws.
constexpr std::ptrdiff_t longest_optimised_block = 8000;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check(LLVMErrorRef error) {
  if (error == nullptr) return;
  const Owned<char> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
  throw Error(std::string("jit: ") + message.get());
}

void check(LLVMBool failed, char* const* text) {
  const Owned<char> message(*text, LLVMDisposeMessage);
  if (failed != 0) throw Error(std::string("jit: ") + message.get());
}

LLVMTargetMachineRef make_target_machine(LLVMCodeGenOptLevel level) {
  const Owned<char> triple(LLVMGetDefaultTargetTriple(), LLVMDisposeMessage);
  const Owned<char> cpu(LLVMGetHostCPUName(), LLVMDisposeMessage);
  const Owned<char> features(LLVMGetHostCPUFeatures(), LLVMDisposeMessage);
  LLVMTargetRef target = nullptr;
  char* message = nullptr;
  check(LLVMGetTargetFromTriple(triple.get(), &target, &message), &message);
  return LLVMCreateTargetMachine(target, triple.get(), cpu.get(), features.get(), level,
                                 LLVMRelocPIC, LLVMCodeModelJITDefault);
}

// One LLVM context, and the handle by which the JIT shares in owning it.
struct Context {
#if LLVM_VERSION_MAJOR >= 21
  LLVMContextRef plain = LLVMContextCreate();
  Owned<LLVMOrcOpaqueThreadSafeContext> shared{
      LLVMOrcCreateNewThreadSafeContextFromLLVMContext(plain), LLVMOrcDisposeThreadSafeContext};
#else
  Owned<LLVMOrcOpaqueThreadSafeContext> shared{LLVMOrcCreateNewThreadSafeContext(),
                                               LLVMOrcDisposeThreadSafeContext};
  LLVMContextRef plain = LLVMOrcThreadSafeContextGetContext(shared.get());
#endif
};

class LoadedModule final : public MachineCode {
 public:
  explicit LoadedModule(LLVMOrcResourceTrackerRef tracker) : tracker(tracker) {}
  ~LoadedModule() override {
    LLVMConsumeError(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
  }
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;

  CompiledFunction function() const override { return entry; }

  LLVMOrcResourceTrackerRef tracker;
  CompiledFunction entry = nullptr;
};

class Engine {
 public:
  Engine(const char* passes, LLVMCodeGenOptLevel level) : passes_(passes) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    machine_ = make_target_machine(level);
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(make_target_machine(level)));
    check(LLVMOrcCreateLLJIT(&jit_, builder));
  }

  std::shared_ptr<const MachineCode> find_or_compile(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const MachineCode> code = living_[text].lock();
    if (code == nullptr) living_[text] = code = compile(text);
    latest_.remove(code);
    latest_.push_front(code);
    if (latest_.size() > spare_modules) latest_.pop_back();
    std::erase_if(living_, [](const auto& entry) { return entry.second.expired(); });
    return code;
  }

  void drop_spares() {
    const std::scoped_lock lock(mutex_);
    latest_.clear();
  }

 private:
  std::shared_ptr<const MachineCode> compile(const std::string& text) {
    const Context context;
    LLVMModuleRef parsed = nullptr;
    char* message = nullptr;
    check(LLVMParseIRInContext(
              context.plain,
              LLVMCreateMemoryBufferWithMemoryRange(text.c_str(), text.size(), "model", 1), &parsed,
              &message),
          &message);
    Owned<LLVMOpaqueModule> module(parsed, LLVMDisposeModule);
    check(LLVMVerifyModule(parsed, LLVMReturnStatusAction, &message), &message);
    LLVMSetTarget(parsed, LLVMOrcLLJITGetTripleString(jit_));
    LLVMSetDataLayout(parsed, LLVMOrcLLJITGetDataLayoutStr(jit_));
    const std::string name = "tracery_program_" + std::to_string(++modules_);
    LLVMSetValueName2(LLVMGetNamedFunction(parsed, "run"), name.data(), name.size());
    const Owned<LLVMOpaquePassBuilderOptions> options(LLVMCreatePassBuilderOptions(),
                                                      LLVMDisposePassBuilderOptions);
    check(LLVMRunPasses(parsed, passes_, machine_, options.get()));

    auto code = std::make_shared<LoadedModule>(
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit_)));
    check(LLVMOrcLLJITAddLLVMIRModuleWithRT(
        jit_, code->tracker,
        LLVMOrcCreateNewThreadSafeModule(module.release(), context.shared.get())));
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit_, &address, name.c_str()));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ORC gives addresses as integers
    code->entry = reinterpret_cast<CompiledFunction>(address);
    return code;
  }

  const char* passes_;
  std::mutex mutex_;
  LLVMTargetMachineRef machine_ = nullptr;
  LLVMOrcLLJITRef jit_ = nullptr;
  std::unordered_map<std::string, std::weak_ptr<const MachineCode>> living_;  // by text
  std::list<std::shared_ptr<const MachineCode>> latest_;
  std::uint64_t modules_ = 0;
};

// Never destroyed: compiled functions in static objects may outlive any other static.
std::array<Engine*, 2> engines{};
std::mutex starting;

// Doubles in the widest vectors that we use on this machine.
int host_lanes() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512dq")) return 8;
  if (__builtin_cpu_supports("avx2")) return 4;
#endif
  return 2;
}

// The most lines between two labels.
std::ptrdiff_t longest_block(const std::string& module) {
  std::ptrdiff_t longest = 0;
  std::ptrdiff_t lines = 0;
  for (const char letter : module) {
    lines = letter == ':' ? 0 : lines + (letter == '\n' ? 1 : 0);
    longest = std::max(longest, lines);
  }
  return longest;
}

void* host_function(const std::string& name, int operands) {
  if (void* const function = os::vector_function(name, operands, host_lanes())) return function;
  throw Error("this system's C library has no vector form of " + name +
              ", so Tracery needs SLEEF. Install libsleef3, or sleef from conda-forge");
}

}  // namespace

const Machine& host_machine() {
  static const Machine machine{host_lanes(), host_function};
  return machine;
}

std::shared_ptr<const MachineCode> compile_llvm(const std::string& module) {
  const bool is_long = longest_block(module) > longest_optimised_block;
  std::unique_lock lock(starting);
  Engine*& engine = engines[is_long ? 1 : 0];
  if (engine == nullptr) {
    engine = is_long ? new Engine("function(sroa)", LLVMCodeGenLevelNone)
                     : new Engine(usual_passes, LLVMCodeGenLevelDefault);
  }
  lock.unlock();
  return engine->find_or_compile(module);
}

void drop_spare_modules() {
  const std::scoped_lock lock(starting);
  for (Engine* engine : engines) {
    if (engine != nullptr) engine->drop_spares();
  }
}

}  // namespace tracery::detail::inline compiler
