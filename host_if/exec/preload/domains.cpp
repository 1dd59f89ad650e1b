// Protection domains, and the regions and address handles in them.

#include <endian.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "host_if/exec/preload/verbs.h"

namespace hcasim::host::preload {
namespace {

using namespace programs;

template <class Object>
int destroy(Object* object) {
    const int error = call(Destroy{object});
    if (error == 0) {
        delete object;
    }
    return as_errno(error);
}

/// Brings the pages in, as pinning does. Gives whether they are all there, with those rights.
bool can_be_pinned(void* start, std::size_t length, bool writes) {
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    const std::uintptr_t offset = address % getpagesize();
    void* page = std::bit_cast<void*>(address - offset);
    if (address + length < address) {
        return false;
    }
    const int advice = writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;
    const bool is_known = madvise(nullptr, 0, advice) == 0;
    return length == 0 || (is_known ? madvise(page, offset + length, advice)
                                    : msync(page, offset + length, MS_ASYNC)) == 0;
}

}  // namespace

HCASIM_EXPORT ibv_pd* ibv_alloc_pd(ibv_context* context) {
    auto pd = std::make_unique<ibv_pd>(ibv_pd{context});
    CreatePd create{pd.get(), context};
    const int error = call(create);
    pd->handle = create.number;
    return error == 0 ? pd.release() : as_null(error);
}

HCASIM_EXPORT int ibv_dealloc_pd(ibv_pd* pd) {
    return destroy(pd);
}

HCASIM_EXPORT ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* start, std::size_t length,
                                       std::uint64_t iova, unsigned access) {
    const bool writes = (access & (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)) != 0;
    if ((access & IBV_ACCESS_ON_DEMAND) == 0 && !can_be_pinned(start, length, writes)) {
        return as_null(EFAULT);
    }
    auto mr = std::make_unique<ibv_mr>();
    CreateMr create{mr.get(), pd, start, length, iova, access};
    if (const int error = call(create)) {
        return as_null(error);
    }
    *mr = {pd->context, pd, start, length, create.key, create.key, create.key};
    return mr.release();
}

HCASIM_EXPORT ibv_mr* ibv_reg_mr_iova(ibv_pd* pd, void* start, std::size_t length,
                                      std::uint64_t iova, int access) {
    return ibv_reg_mr_iova2(pd, start, length, iova, access);
}

HCASIM_EXPORT ibv_mr* ibv_reg_mr(ibv_pd* pd, void* start, std::size_t length, int access) {
    return ibv_reg_mr_iova2(pd, start, length, reinterpret_cast<std::uintptr_t>(start), access);
}

HCASIM_EXPORT int ibv_dereg_mr(ibv_mr* mr) {
    return destroy(mr);
}

HCASIM_EXPORT ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attributes) {
    auto ah = std::make_unique<ibv_ah>(ibv_ah{pd->context, pd});
    const int error = call(CreateAh{ah.get(), pd, *attributes});
    return error == 0 ? ah.release() : as_null(error);
}

HCASIM_EXPORT int ibv_destroy_ah(ibv_ah* ah) {
    return destroy(ah);
}

HCASIM_EXPORT int ibv_init_ah_from_wc(ibv_context* context, std::uint8_t port, ibv_wc* completion,
                                      ibv_grh* grh, ibv_ah_attr* attributes) {
    *attributes = {.dlid = completion->slid, .sl = completion->sl, .port_num = port};
    if ((completion->wc_flags & IBV_WC_GRH) == 0) {
        return 0;
    }
    ibv_gid own = grh->dgid;
    ibv_global_route& route = attributes->grh;
    route = {.dgid = grh->sgid, .hop_limit = 0xFF};
    if (be32toh(grh->version_tclass_flow) >> 28 != 6) {
        // An IPv4 header ends the room for the GRH, and its two addresses end it.
        route.dgid = {.raw = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}};
        own = route.dgid;
        std::copy_n(grh->dgid.raw + 8, 4, route.dgid.raw + 12);
        std::copy_n(grh->dgid.raw + 12, 4, own.raw + 12);
    }
    attributes->is_global = 1;
    for (ibv_gid entry{}; ibv_query_gid(context, port, route.sgid_index, &entry) == 0;
         ++route.sgid_index) {
        if (std::ranges::equal(entry.raw, own.raw)) {
            return 0;
        }
    }
    return -1;
}

HCASIM_EXPORT ibv_ah* ibv_create_ah_from_wc(ibv_pd* pd, ibv_wc* completion, ibv_grh* grh,
                                            std::uint8_t port) {
    ibv_ah_attr attributes{};
    return ibv_init_ah_from_wc(pd->context, port, completion, grh, &attributes) == 0
               ? ibv_create_ah(pd, &attributes)
               : nullptr;
}

}  // namespace hcasim::host::preload
