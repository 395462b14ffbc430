#include "io/world.h"

#include <algorithm>
#include <cstdlib>

#include "core/origin.h"
#include "ranks/launch.h"
#include "support/system.h"
#include "support/thread_pool.h"

#ifdef TRACERY_HAS_MPI
#include <chrono>
#include <mutex>
#include <numeric>
#include <thread>
#include <utility>

#include "ranks/mpi_library.h"
#endif

namespace tracery::detail::inline io::world {

#ifdef TRACERY_HAS_MPI
namespace {

bool is_finalized() {
  int flag = 0;
  TRACERY_MPI(MPI_Finalized)(&flag);
  return flag != 0;
}

constexpr const char* other_launcher =
    "the launcher is not one of the MPI that Tracery was built with, " TRACERY_MPI_NAME
    ". Use that MPI's mpirun, or srun --mpi=pmix";

struct Mpi {
  Mpi() {
    if (is_told_to_run_alone()) return;
    const std::optional<Launch> launch = find_launch();
    const bool is_offered = launch && launch->offers_mpi;
    if (const std::string missing = load_mpi(/*only_if_in_use=*/!is_offered); !missing.empty()) {
      if (launch && launch->least_ranks > 1)
        failure = launch->refusal(is_offered ? missing : other_launcher);
      return;
    }
    if (is_finalized()) return;
    int is_running = 0;
    TRACERY_MPI(MPI_Initialized)(&is_running);
    is_ours = is_running == 0 && is_offered;
    if (is_ours)
      TRACERY_MPI(MPI_Init_thread)(nullptr, nullptr, MPI_THREAD_SERIALIZED, &thread_level);
    if (is_ours || is_running != 0) join();
    if (launch && size == 1 && launch->least_ranks > 1) failure = launch->refusal(other_launcher);
  }
  ~Mpi() {
    if (is_ours && !is_finalized()) TRACERY_MPI(MPI_Finalize)();
  }

  void join() {
    TRACERY_MPI(MPI_Query_thread)(&thread_level);
    TRACERY_MPI(MPI_Comm_dup)(MPI_COMM_WORLD, &all);
    TRACERY_MPI(MPI_Comm_rank)(all, &rank);
    TRACERY_MPI(MPI_Comm_size)(all, &size);
    launched = {rank, size};
    MPI_Comm machine = MPI_COMM_NULL;
    TRACERY_MPI(MPI_Comm_split_type)(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    TRACERY_MPI(MPI_Comm_size)(machine, &neighbours);
    TRACERY_MPI(MPI_Comm_free)(&machine);
  }

  std::string failure;
  bool is_ours = false;
  int thread_level = MPI_THREAD_SERIALIZED;
  MPI_Comm all{};
  int rank = 0;
  int size = 1;
  Place launched;
  int neighbours = 1;  // on this machine, with itself
  std::mutex mutex;
};

Mpi& mpi() {
  static Mpi state;
  if (!state.failure.empty()) throw Error(state.failure);
  return state;
}

// Chains exchange their messages from threads of their own.
void require_threads() {
  if (mpi().thread_level >= MPI_THREAD_SERIALIZED) return;
  throw SharedError("to share a fit among ranks, start MPI with MPI_THREAD_SERIALIZED or more");
}

int count_of(std::size_t size) {
  if (size > INT32_MAX) throw Error("a message between ranks is past the limit of 2 GiB");
  return static_cast<int>(size);
}

// MPI's own waits spin, and would take the processor from a chain.
void sleep_until(const std::function<void(int* is_done)>& ask) {
  using std::chrono::microseconds;
  for (microseconds pause(20);; pause = std::min(2 * pause, microseconds(2000))) {
    int is_done = 0;
    {
      const std::scoped_lock lock(mpi().mutex);
      ask(&is_done);
    }
    if (is_done != 0) return;
    std::this_thread::sleep_for(pause);
  }
}

// The standard promises no more tags.
int tag_of(int channel) { return channel % 32768; }

}  // namespace

int rank() { return mpi().rank; }
int size() { return mpi().size; }
Place place_in_launch() { return mpi().launched; }

void split(int group) {
  if (size() == 1) return;
  Mpi& state = mpi();
  MPI_Comm whole = state.all;
  TRACERY_MPI(MPI_Comm_split)(whole, group, state.rank, &state.all);
  TRACERY_MPI(MPI_Comm_free)(&whole);
  TRACERY_MPI(MPI_Comm_rank)(state.all, &state.rank);
  TRACERY_MPI(MPI_Comm_size)(state.all, &state.size);
}

int threads(int threads) {
  if (threads > 0) return threads;
  const int machine = static_cast<int>(std::thread::hardware_concurrency());
  const int share = os::processor_quota().value_or(machine);
  return std::clamp(std::min(machine, share) / mpi().neighbours, 1, threads_or_processors(0));
}

std::vector<std::string> gather_everywhere(const std::string& bytes) {
  if (size() == 1) return {bytes};
  const int count = count_of(bytes.size());
  std::vector<int> counts(size());
  TRACERY_MPI(MPI_Allgather)(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, mpi().all);
  std::string joined(count_of(std::reduce(counts.begin(), counts.end(), std::size_t{0})), '\0');
  std::vector<int> starts(size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  TRACERY_MPI(MPI_Allgatherv)(bytes.data(), count, MPI_CHAR, joined.data(), counts.data(),
                              starts.data(), MPI_CHAR, mpi().all);
  std::vector<std::string> parts(size());
  for (int i = 0; i < size(); ++i) parts[i] = joined.substr(starts[i], counts[i]);
  return parts;
}

void broadcast(std::span<double> numbers) {
  if (size() > 1)
    TRACERY_MPI(MPI_Bcast)(numbers.data(), count_of(numbers.size()), MPI_DOUBLE, 0, mpi().all);
}

void sum_at_first(std::span<double> numbers) {
  if (size() == 1) return;
  TRACERY_MPI(MPI_Reduce)(rank() == 0 ? MPI_IN_PLACE : numbers.data(),
                          rank() == 0 ? numbers.data() : nullptr, count_of(numbers.size()),
                          MPI_DOUBLE, MPI_SUM, 0, mpi().all);
}

void send(int to, int channel, const std::string& bytes) {
  const int count = count_of(bytes.size());
  MPI_Request request = MPI_REQUEST_NULL;
  sleep_until([&](int* is_done) {
    if (request == MPI_REQUEST_NULL)
      TRACERY_MPI(MPI_Issend)(bytes.data(), count, MPI_CHAR, to, tag_of(channel), mpi().all,
                              &request);
    TRACERY_MPI(MPI_Test)(&request, is_done, MPI_STATUS_IGNORE);
  });
}

std::string receive(int from, int channel) {
  MPI_Status status{};
  sleep_until([&](int* has_come) {
    TRACERY_MPI(MPI_Iprobe)(from, tag_of(channel), mpi().all, has_come, &status);
  });
  std::string bytes;
  MPI_Request request = MPI_REQUEST_NULL;
  sleep_until([&](int* is_done) {
    if (request == MPI_REQUEST_NULL) {
      int count = 0;
      TRACERY_MPI(MPI_Get_count)(&status, MPI_CHAR, &count);
      bytes.resize(count);
      TRACERY_MPI(MPI_Irecv)(bytes.data(), count, MPI_CHAR, from, tag_of(channel), mpi().all,
                             &request);
    }
    TRACERY_MPI(MPI_Test)(&request, is_done, MPI_STATUS_IGNORE);
  });
  return bytes;
}

void abort(int status) {
  if (size() > 1) TRACERY_MPI(MPI_Abort)(mpi().all, status);
  std::_Exit(status);
}

#else

namespace {

void require_threads() {}

}  // namespace

int rank() { return 0; }

int size() {
  static const std::optional<Launch> launch = find_launch();
  if (!launch || launch->least_ranks == 1) return 1;
  throw Error(launch->refusal("Tracery was built without MPI"));
}

Place place_in_launch() { return {rank(), size()}; }
void split(int /*group*/) {}
int threads(int threads) { return threads_or_processors(threads); }
std::vector<std::string> gather_everywhere(const std::string& bytes) { return {bytes}; }
void broadcast(std::span<double> /*numbers*/) {}
void sum_at_first(std::span<double> /*numbers*/) {}
void send(int to, int /*channel*/, const std::string& /*bytes*/) { fail("there is no rank ", to); }
std::string receive(int from, int /*channel*/) { fail("there is no rank ", from); }
void abort(int status) { std::_Exit(status); }

#endif

void together(const std::function<void()>& work) {
  if (size() == 1) return work();
  require_threads();
  std::string failure;
  try {
    work();
  } catch (const std::exception& error) {
    failure = text(error.what(), ' ');  // never empty
  } catch (...) {
    failure = "the model threw something that is not a std::exception ";
  }
  const std::vector<std::string> failures = gather_everywhere(failure);
  const auto first = std::ranges::find_if_not(failures, &std::string::empty);
  if (first == failures.end()) return;
  const bool is_everywhere = std::ranges::count(failures, *first) == size();
  throw SharedError(text(is_everywhere ? "" : text("on rank ", first - failures.begin(), ": "),
                         first->substr(0, first->size() - 1)));
}

}  // namespace tracery::detail::inline io::world
