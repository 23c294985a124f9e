/*
 * pmusim as a module in a SystemC simulation, with a TLM-2.0 socket in place of its DRAM
 * controllers. It is all in this header, and uses only <pmusim/pmusim.h>. See docs/systemc.md.
 */
#ifndef PMUSIM_TLM_H
#define PMUSIM_TLM_H

#ifndef SC_INCLUDE_DYNAMIC_PROCESSES
#define SC_INCLUDE_DYNAMIC_PROCESSES
#endif

#include <pmusim/pmusim.h>

#include <deque>
#include <systemc>
#include <tlm>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <vector>

class pmusim_module : public sc_core::sc_module, private tlm::tlm_mm_interface
{
  public:
    enum transport { blocking, non_blocking };

    tlm_utils::simple_initiator_socket<pmusim_module> socket;

    /* Notified once the run has ended, and has been stored. */
    sc_core::sc_event finished;

    SC_HAS_PROCESS(pmusim_module);

    /* `machine` has its options and traces, and stays the caller's. */
    pmusim_module(const sc_core::sc_module_name &name, pmusim *machine,
                  const sc_core::sc_time &least_latency, transport style = blocking)
        : sc_module(name), socket("socket"), machine_(machine), style_(style), due_("due"),
          responses_("responses")
    {
        if (!picosecond().value())
            SC_REPORT_ERROR("pmusim", "the time resolution must be 1 ps or finer");
        check(pmusim_memory_attach(machine_, picoseconds(least_latency)));
        socket.register_nb_transport_bw(this, &pmusim_module::hear_from_target);
        SC_THREAD(run_machine);
        set_stack_size(machine_stack_bytes);
        SC_THREAD(send_requests);
        SC_THREAD(end_responses);
    }

  private:
    static const size_t machine_stack_bytes = 8 << 20;

    struct access : tlm::tlm_generic_payload {
        uint64_t id = 0;
        std::vector<unsigned char> bytes;
    };

    pmusim *machine_;
    transport style_;
    std::deque<access> accesses_;
    std::vector<access *> spare_;
    tlm_utils::peq_with_get<access> due_, responses_;
    size_t in_flight_ = 0;
    access *unaccepted_ = nullptr; /* the base protocol allows one request phase at a time */
    sc_core::sc_event answered_, accepted_;

    static sc_core::sc_time picosecond()
    {
        return sc_core::sc_time(1, sc_core::SC_PS);
    }

    static uint64_t picoseconds(const sc_core::sc_time &time)
    {
        return time.value() / picosecond().value();
    }

    static sc_core::sc_time time_until(uint64_t time)
    {
        sc_core::sc_time then = sc_core::sc_time::from_value(time * picosecond().value());

        return then > sc_core::sc_time_stamp() ? then - sc_core::sc_time_stamp()
                                               : sc_core::SC_ZERO_TIME;
    }

    void check(pmusim_status status)
    {
        if (status != PMUSIM_OK)
            SC_REPORT_ERROR("pmusim", pmusim_error(machine_));
    }

    void free(tlm::tlm_generic_payload *payload) override
    {
        payload->reset();
        spare_.push_back(static_cast<access *>(payload));
    }

    access &make_access(const pmusim_memory_request &request)
    {
        if (spare_.empty()) {
            accesses_.emplace_back();
            spare_.push_back(&accesses_.back());
        }
        access &made = *spare_.back();

        spare_.pop_back();
        made.id = request.id;
        made.bytes.assign(request.size, 0);
        made.set_mm(this);
        made.acquire();
        made.set_command(request.is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
        made.set_address(request.address);
        made.set_data_ptr(made.bytes.data());
        made.set_data_length(request.size);
        made.set_streaming_width(request.size);
        made.set_dmi_allowed(false);
        made.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
        return made;
    }

    void answer(access &done, const sc_core::sc_time &delay)
    {
        if (done.is_response_error())
            SC_REPORT_ERROR("pmusim", ("the memory gave " + done.get_response_string() +
                                       " for address " + std::to_string(done.get_address()))
                                          .c_str());
        check(
            pmusim_memory_answer(machine_, done.id, picoseconds(sc_core::sc_time_stamp() + delay)));
        done.release();
        in_flight_--;
        answered_.notify(sc_core::SC_ZERO_TIME);
    }

    void run_machine()
    {
        for (;;) {
            pmusim_memory_request request;
            uint64_t next = UINT64_MAX;

            check(pmusim_memory_step(machine_, picoseconds(sc_core::sc_time_stamp()), &next));
            for (; pmusim_memory_take(machine_, &request); in_flight_++)
                due_.notify(make_access(request), time_until(request.time));
            if (next != UINT64_MAX)
                wait(time_until(next), answered_);
            else if (in_flight_)
                wait(answered_);
            else
                break;
        }
        check(pmusim_finish(machine_));
        finished.notify(sc_core::SC_ZERO_TIME);
    }

    /* A target may wait inside b_transport, so each call has a process of its own. */
    void send_blocking(access &request)
    {
        sc_core::sc_spawn([this, &request] {
            sc_core::sc_time delay;

            socket->b_transport(request, delay);
            answer(request, delay);
        });
    }

    void send_non_blocking(access &request)
    {
        tlm::tlm_phase phase = tlm::BEGIN_REQ;
        sc_core::sc_time delay;

        unaccepted_ = &request;
        switch (socket->nb_transport_fw(request, phase, delay)) {
        case tlm::TLM_COMPLETED:
            accept(request, delay);
            answer(request, delay);
            break;
        case tlm::TLM_UPDATED:
            hear_from_target(request, phase, delay);
            break;
        case tlm::TLM_ACCEPTED:
            break;
        }
        wait(accepted_);
    }

    void send_requests()
    {
        for (;;) {
            access *request = due_.get_next_transaction();

            if (!request)
                wait(due_.get_event());
            else if (style_ == blocking)
                send_blocking(*request);
            else
                send_non_blocking(*request);
        }
    }

    void accept(const access &request, const sc_core::sc_time &delay)
    {
        if (&request != unaccepted_)
            return;
        unaccepted_ = nullptr;
        accepted_.notify(delay);
    }

    tlm::tlm_sync_enum hear_from_target(tlm::tlm_generic_payload &payload, tlm::tlm_phase &phase,
                                        sc_core::sc_time &delay)
    {
        access &request = static_cast<access &>(payload);

        if (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP)
            accept(request, delay);
        if (phase == tlm::BEGIN_RESP)
            responses_.notify(request, delay);
        return tlm::TLM_ACCEPTED;
    }

    void end_responses()
    {
        for (;;) {
            wait(responses_.get_event());
            while (access *done = responses_.get_next_transaction()) {
                tlm::tlm_phase phase = tlm::END_RESP;
                sc_core::sc_time delay;

                socket->nb_transport_fw(*done, phase, delay);
                answer(*done, sc_core::SC_ZERO_TIME);
            }
        }
    }
};

#endif
