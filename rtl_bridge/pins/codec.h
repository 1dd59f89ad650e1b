#pragma once

#include <optional>
#include <utility>

#include "models/base/error.h"
#include "models/wire/aeth.h"
#include "models/wire/psn.h"
#include "rtl_bridge/pins/layout.h"

namespace hcasim::rtl {

/// Walks the fields of a port's struct. One description, the struct's `fields(Codec&)`, serves to
/// list them, to pack them and to unpack them.
class Codec {
public:
    template <class Struct>
    static const Layout& layout_of() {
        static const Layout kLayout = [] {
            Layout layout;
            Codec codec(layout);
            Struct{}.fields(codec);
            codec.place_fields();
            return layout;
        }();
        return kLayout;
    }

    template <class Struct>
    static Packed pack(Struct value) {
        Packed packed;
        Codec codec(layout_of<Struct>(), &packed, nullptr);
        value.fields(codec);
        return packed;
    }

    template <class Struct>
    static Struct unpack(const Bits& bits) {
        Struct value{};
        Codec codec(layout_of<Struct>(), nullptr, &bits);
        value.fields(codec);
        return value;
    }

    /// Describes a field that is an integer or an enumeration.
    template <class Value>
    void field(std::string_view name, Value& value, unsigned width, Style style = {}) {
        value = static_cast<Value>(pass(name, static_cast<std::uint64_t>(value), width, style));
    }

    void field(std::string_view name, bool& value) { field(name, value, 1); }

    void field(std::string_view name, wire::Psn& psn) {
        psn = wire::Psn{static_cast<std::uint32_t>(pass(name, psn.value(), 24, {}))};
    }

    void field(std::string_view name, wire::Syndrome& syndrome) {
        syndrome = wire::Syndrome{static_cast<std::uint8_t>(pass(name, syndrome.bits(), 8, kHex))};
    }

    /// Describes a field that is only packed, never unpacked, and is derived from the struct.
    void input(std::string_view name, std::uint64_t value, unsigned width, Style style = {}) {
        pass(name, value, width, style);
    }

    /// Describes one element of a packed array. The highest index comes first.
    void element(std::string_view name, unsigned index, std::uint64_t value, unsigned width);

    /// The fields that `body` describes are "don't care" unless `matters`.
    template <class Body>
    void when(bool matters, Body body) {
        const bool mattered = std::exchange(m_matters, m_matters && matters);
        body();
        m_matters = mattered;
    }

    /// Describes a nested struct, whose fields are "don't care" unless `matters`.
    template <class Body>
    void group(std::string_view name, bool matters, Body body) {
        const std::size_t length = m_prefix.size();
        if (m_listing != nullptr) {
            m_prefix.append(name).append(".");
        }
        when(matters, body);
        m_prefix.resize(length);
    }

    /// Describes a nested struct that starts with a `valid` bit.
    template <class Value, class Body>
    void optional(std::string_view name, std::optional<Value>& value, Body body) {
        group(name, true, [&] {
            bool valid = value.has_value();
            field("valid", valid);
            Value content = value.value_or(Value{});
            when(valid, [&] { body(content); });
            value = valid ? std::optional{content} : std::nullopt;
        });
    }

private:
    explicit Codec(Layout& listing) : m_listing(&listing) {}
    Codec(const Layout& layout, Packed* target, const Bits* source)
        : m_next(layout.fields.data()), m_target(target), m_source(source) {}

    std::uint64_t pass(std::string_view name, std::uint64_t value, unsigned width,
                       const Style& style) {
        if (m_listing != nullptr) [[unlikely]] {
            list(name, width, style);
            return value;
        }
        const unsigned offset = m_next++->offset;
        if (!m_matters) {
            return value;
        }
        if (m_source != nullptr) {
            return m_source->get(offset, width);
        }
        invariant(value <= Bits::ones(width), "a value fits its pins");
        m_target->bits.put(offset, width, value);
        m_target->care.put(offset, width, Bits::ones(width));
        return value;
    }

    void list(std::string_view name, unsigned width, const Style& style);
    void place_fields();

    const Field* m_next = nullptr;
    Layout* m_listing = nullptr;
    Packed* m_target = nullptr;
    const Bits* m_source = nullptr;
    bool m_matters = true;
    std::string m_prefix;
};

}  // namespace hcasim::rtl
