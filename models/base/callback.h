#pragma once

namespace hcasim {

/// An object and one of its methods: half the size of std::function, and never on the heap.
template <class... Arguments>
class Callback {
public:
    Callback() = default;

    template <auto Method, class Owner>
    static Callback to(Owner* owner) {
        Callback callback;
        callback.m_owner = owner;
        callback.m_call = [](void* object, Arguments... arguments) {
            (static_cast<Owner*>(object)->*Method)(arguments...);
        };
        return callback;
    }

    /// Calls the method. An unset callback does nothing.
    void operator()(Arguments... arguments) const {
        if (m_call != nullptr) {
            m_call(m_owner, arguments...);
        }
    }

private:
    void (*m_call)(void*, Arguments...) = nullptr;
    void* m_owner = nullptr;
};

}  // namespace hcasim
