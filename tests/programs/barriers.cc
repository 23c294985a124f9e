// Two phases on eight threads, divided by an OpenMP barrier or by std::barrier. Thread 1 has few
// instructions but many cycles, so it arrives first when it is recorded and last in replay.
#include <barrier>
#include <omp.h>
#include <pmusim/pix3.h>
#include <string_view>
#include <thread>
#include <vector>

static constexpr int thread_count = 8;

static void phase(int index, const char *name)
{
    unsigned long value = -1;

    PIXBeginEvent(0, name);
    for (int i = 0; index == 1 && i < 2000; i++)
        asm volatile("xor %%edx, %%edx; div %1" : "+a"(value) : "r"(1L) : "rdx");
    for (int i = 0; index != 1 && i < 9000 + 500 * index; i++)
        asm volatile("");
    PIXEndEvent();
}

int main(int argc, char **argv)
{
    PmusimRecordingOn();
    if (argc == 2 && std::string_view(argv[1]) == "openmp") {
#pragma omp parallel num_threads(thread_count)
        {
            phase(omp_get_thread_num(), "one");
#pragma omp barrier
            phase(omp_get_thread_num(), "two");
        }
        phase(0, "three");
        return 0;
    }
    std::barrier barrier(thread_count);
    std::vector<std::jthread> threads;

    for (int index = 0; index < thread_count; index++)
        threads.emplace_back([&barrier, index] {
            phase(index, "one");
            barrier.arrive_and_wait();
            phase(index, "two");
            barrier.arrive_and_wait();
            phase(index, "three");
        });
}
