#pragma once

#include "traces/training/plan.h"

namespace hcasim::traces::training {

/// The seconds that some work takes, forward and backward.
struct Cost {
    Cost operator+(const Cost& more) const {
        return {forward + more.forward, backward + more.backward};
    }

    double forward = 0;
    double backward = 0;
};

/// The times of a GPU's kernels, from their FLOPs and from the bytes that they read and write.
class Kernels {
public:
    Kernels(const Model& model, const Plan& plan);

    double stream(double bytes) const { return m_gap + bytes / m_bytes_per_s; }
    /// A kernel each way over so many numbers, which moves so many bytes for each.
    Cost elementwise(double numbers, double forward_bytes, double backward_bytes) const {
        return {stream(numbers * forward_bytes), stream(numbers * backward_bytes)};
    }
    /// `count` matrices that each multiply so many tokens.
    Cost linear(double tokens, Matrix matrix, Precision precision, double count = 1) const;
    /// From queries, keys and values to the heads' outputs, for one microbatch.
    Cost attention() const;
    /// The scores that plain attention has for one microbatch.
    double scores() const;

private:
    double flops_per_s(Precision precision) const;
    double product(double rows, Matrix matrix, Precision precision, double count) const;

    const Model& m_model;
    const Plan& m_plan;
    double m_gap;
    double m_bytes_per_s;
};

}  // namespace hcasim::traces::training
