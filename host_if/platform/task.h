#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace hcasim::host {

namespace detail {

template <class Value>
struct TaskResult {
    void return_value(Value result) { value = std::move(result); }
    Value take() { return std::move(*value); }

    std::optional<Value> value;
};

template <>
struct TaskResult<void> {
    void return_void() {}
    void take() {}
};

}  // namespace detail

/// Host software, as a coroutine that takes simulated time where it says co_await. It costs a small
/// heap frame, where an SC_THREAD for each host would cost a stack and a kernel event.
///
/// GCC 12 miscompiles co_await inside an `if` or `while` condition: give the result a name first.
template <class Value = void>
class [[nodiscard]] Task {
public:
    struct Promise;
    using promise_type = Promise;  // NOLINT(readability-identifier-naming)
    using Handle = std::coroutine_handle<Promise>;

    struct ResumeCaller : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle task) const noexcept {
            const std::coroutine_handle<> caller = task.promise().caller;
            return caller ? caller : std::noop_coroutine();
        }
    };

    struct Promise : detail::TaskResult<Value> {
        Task get_return_object() { return Task{Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() const noexcept { return {}; }
        ResumeCaller final_suspend() const noexcept { return {}; }

        void unhandled_exception() {
            if (!caller) {
                // Out through the calendar, to whoever runs the simulation.
                throw;
            }
            failure = std::current_exception();
        }

        std::coroutine_handle<> caller;
        std::exception_ptr failure;
    };

    Task() = default;
    Task(Task&& other) noexcept : m_handle(std::exchange(other.m_handle, {})) {}

    Task& operator=(Task&& other) noexcept {
        std::swap(m_handle, other.m_handle);
        return *this;
    }

    ~Task() {
        if (m_handle) {
            m_handle.destroy();
        }
    }

    /// Runs a task that nothing awaits, as far as its first wait.
    void start() { m_handle.resume(); }
    bool done() const { return m_handle && m_handle.done(); }

    bool await_ready() const { return false; }

    std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
        m_handle.promise().caller = caller;
        return m_handle;
    }

    Value await_resume() {
        if (m_handle.promise().failure) {
            std::rethrow_exception(m_handle.promise().failure);
        }
        return m_handle.promise().take();
    }

private:
    explicit Task(Handle handle) : m_handle(handle) {}

    Handle m_handle;
};

}  // namespace hcasim::host
