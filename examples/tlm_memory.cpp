/*
 * Replays a trace against a memory that is modelled here: eight banks, each busy for a while with
 * every access.
 *
 *     c++ -std=c++17 tlm_memory.cpp $(pkg-config --cflags --libs pmusim systemc)
 *     ./a.out app.trace LATENCY_NS blocking|non-blocking [--OPTION VALUE]...
 */
#include <pmusim/tlm.h>

#include <tlm_utils/simple_target_socket.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <string>

using sc_core::sc_time;

class banked_memory : public sc_core::sc_module
{
  public:
    /* This socket also serves non-blocking calls, by turning them into blocking ones. */
    tlm_utils::simple_target_socket<banked_memory> socket;
    unsigned long reads = 0, writes = 0;

    banked_memory(const sc_core::sc_module_name &name, const sc_time &access_time)
        : sc_module(name), socket("socket"), latency(access_time)
    {
        socket.register_b_transport(this, &banked_memory::access);
    }

  private:
    static const unsigned bank_count = 8;
    const sc_time latency, busy{ 10, sc_core::SC_NS };
    sc_time free_at[bank_count];

    void access(tlm::tlm_generic_payload &payload, sc_time &delay)
    {
        sc_time &bank = free_at[payload.get_address() / payload.get_data_length() % bank_count];
        sc_time start = std::max(sc_core::sc_time_stamp() + delay, bank);

        bank = start + busy;
        delay = start + latency - sc_core::sc_time_stamp();
        (payload.is_write() ? writes : reads)++;
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }
};

int sc_main(int argc, char *argv[])
{
    if (argc < 4 || argc % 2) {
        std::cerr << "usage: " << argv[0]
                  << " TRACE LATENCY_NS blocking|non-blocking [--OPTION VALUE]...\n";
        return 2;
    }
    const std::unique_ptr<pmusim, decltype(&pmusim_free)> machine(pmusim_new(), pmusim_free);
    bool failed = !machine || pmusim_option(machine.get(), "--db", "pmusim.db");

    for (int i = 4; i < argc && !failed; i += 2)
        failed = pmusim_option(machine.get(), argv[i], argv[i + 1]);
    if (failed || pmusim_add_trace(machine.get(), argv[1], nullptr)) {
        std::cerr << pmusim_error(machine.get()) << '\n';
        return 2;
    }

    const sc_time latency(std::stod(argv[2]), sc_core::SC_NS);
    banked_memory memory("memory", latency);
    pmusim_module soc("soc", machine.get(), latency,
                      argv[3] == std::string("blocking") ? pmusim_module::blocking
                                                         : pmusim_module::non_blocking);

    soc.socket.bind(memory.socket);
    sc_core::sc_start();
    std::cout << memory.reads << " reads and " << memory.writes << " writes\n";
    return 0;
}

int main(int argc, char *argv[])
{
    return sc_core::sc_elab_and_sim(argc, argv);
}
