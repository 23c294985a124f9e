/*
 * SystemC elaborates once in a process and is not thread-safe. So a fixed pool of SC_METHODs is
 * made on first use, each run borrows it under a lock, and time is counted from the run's origin.
 */
#include "kernel/kernel.h"

#include <mutex>
#include <systemc>

namespace
{

const kernel_client *client;
uint64_t origin;

class Process : public sc_core::sc_module
{
  public:
    SC_HAS_PROCESS(Process);

    Process(const sc_core::sc_module_name &name, unsigned id) : sc_module(name), unit(id)
    {
        SC_METHOD(activate);
        sensitive << wake_up;
        dont_initialize();
    }

    void wake_at(uint64_t time)
    {
        wake_up.notify(sc_core::sc_time::from_value(origin + time - now()));
    }

  private:
    unsigned unit;
    sc_core::sc_event wake_up;

    uint64_t now() const
    {
        return simcontext()->time_stamp().value();
    }

    void activate()
    {
        client->activate(client->context, unit, now() - origin);
    }
};

Process *processes[KERNEL_MAX_UNITS];

void elaborate()
{
    sc_core::sc_report_handler::set_actions(sc_core::SC_WARNING, sc_core::SC_DO_NOTHING);
    for (unsigned unit = 0; unit < KERNEL_MAX_UNITS; unit++)
        processes[unit] = new Process(sc_core::sc_gen_unique_name("unit"), unit);
    sc_core::sc_start(sc_core::SC_ZERO_TIME);
}

} // namespace

/* libsystemc refers to this, though only its own main() would call it. */
extern "C" __attribute__((weak)) int sc_main(int /*argc*/, char * /*argv*/[])
{
    return 1;
}

void kernel_wake(unsigned unit, uint64_t time)
{
    processes[unit]->wake_at(time);
}

bool kernel_run(const kernel_client *new_client)
{
    static std::mutex turn;
    std::lock_guard<std::mutex> lock(turn);

    try {
        if (!processes[0])
            elaborate();
        client = new_client;
        origin = sc_core::sc_time_stamp().value();
        client->start(client->context);
        sc_core::sc_start();
    } catch (const std::exception &) {
        return false;
    }
    return true;
}
