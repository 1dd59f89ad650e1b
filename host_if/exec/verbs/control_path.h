#pragma once

#include "host_if/exec/verbs/objects.h"

namespace hcasim::host::programs {

/// The verbs that make, change and destroy a process's objects. Each throws Refusal or
/// CommandError.
class ControlPath {
public:
    ControlPath(const Adapter& adapter, Windows& windows, CompletionChannel& interrupts,
                Objects& objects)
        : m_adapter(adapter),
          m_driver(*adapter.driver),
          m_windows(windows),
          m_interrupts(interrupts),
          m_objects(objects) {}

    Task<> serve(CreatePd& call);
    Task<> serve(CreateMr& call);
    Task<> serve(CreateCq& call);
    Task<> serve(CreateSrq& call);
    Task<> serve(ModifySrq& call);
    Task<> serve(CreateQp& call);
    Task<> serve(ModifyQp& call);
    Task<> serve(QueryQp& call);
    Task<> serve(CreateAh& call);
    Task<> serve(Destroy& call);
    /// Closes an event queue, and if it is a context, destroys its objects.
    Task<> serve(CloseQueue& call);

private:
    void add(Name name, Name context, decltype(Object::body) body);
    Name context_of(Name name) const { return m_objects.by_name.at(name).context; }
    Task<> release(Name name, Object& object);
    void forget_receives(Name queue);

    const Adapter& m_adapter;
    Driver& m_driver;
    Windows& m_windows;
    CompletionChannel& m_interrupts;
    Objects& m_objects;
};

}  // namespace hcasim::host::programs
