/*
 * tlm_target TRACE LATENCY_NS DECLARED_NS STYLE [--OPTION VALUE]...: a memory that says nothing
 * until its time has come, in each of the ways that TLM-2.0 allows.
 */
#include <pmusim/tlm.h>

#include <tlm_utils/simple_target_socket.h>

#include <string>

using sc_core::sc_time;

class slow_memory : public sc_core::sc_module
{
  public:
    tlm_utils::simple_target_socket<slow_memory> socket;

    SC_HAS_PROCESS(slow_memory);

    slow_memory(const sc_core::sc_module_name &name, const sc_time &time, std::string how)
        : sc_module(name), socket("socket"), latency(time), style(std::move(how)), done("done")
    {
        socket.register_b_transport(this, &slow_memory::wait_inside);
        socket.register_nb_transport_fw(this, &slow_memory::take_phase);
        SC_THREAD(respond);
    }

  private:
    const sc_time latency;
    const std::string style;
    tlm_utils::peq_with_get<tlm::tlm_generic_payload> done;
    sc_core::sc_event ended;

    void wait_inside(tlm::tlm_generic_payload &payload, sc_time &delay)
    {
        wait(latency + delay);
        delay = sc_core::SC_ZERO_TIME;
        payload.set_response_status(style == "refusing" ? tlm::TLM_ADDRESS_ERROR_RESPONSE
                                                        : tlm::TLM_OK_RESPONSE);
    }

    tlm::tlm_sync_enum take_phase(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                  sc_time &delay)
    {
        if (phase == tlm::END_RESP) {
            ended.notify(delay);
            return tlm::TLM_COMPLETED;
        }
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
        if (style == "completing") {
            delay += latency;
            return tlm::TLM_COMPLETED;
        }
        done.notify(payload, latency + delay);
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
    }

    void respond()
    {
        for (;;) {
            tlm::tlm_generic_payload *payload = done.get_next_transaction();
            tlm::tlm_phase phase = tlm::BEGIN_RESP;
            sc_time delay;

            if (!payload)
                wait(done.get_event());
            else if (socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED)
                wait(ended);
        }
    }
};

int sc_main(int argc, char *argv[])
{
    static pmusim *machine = pmusim_new();
    const std::string style = argv[4];

    for (int i = 5; i < argc; i += 2)
        if (pmusim_option(machine, argv[i], argv[i + 1]))
            return 2;
    if (pmusim_option(machine, "--db", "pmusim.db") || pmusim_add_trace(machine, argv[1], nullptr))
        return 2;

    slow_memory memory("memory", sc_time(std::stod(argv[2]), sc_core::SC_NS), style);
    pmusim_module soc("soc", machine, sc_time(std::stod(argv[3]), sc_core::SC_NS),
                      style == "phases" || style == "completing" ? pmusim_module::non_blocking
                                                                 : pmusim_module::blocking);

    soc.socket.bind(memory.socket);
    sc_core::sc_start();
    pmusim_free(machine);
    return 0;
}

int main(int argc, char *argv[])
{
    return sc_core::sc_elab_and_sim(argc, argv);
}
