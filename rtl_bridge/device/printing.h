// Verilator's runtime is compiled with this in place of printf.
#pragma once

/// Prints on standard error, which keeps a block's output apart from the run's results.
int hcasim_rtl_printf(const char* format, ...);
