#include "backend/backend.h"

mercer_status backend_import(mercer_context *context, Arena *arena, const Backend *backend,
                             Matrix host, Precision precision, Matrix *device) {
    if (host.precision == precision && host.column_stride == 1 && host.row_stride == host.columns)
        TRY(backend->stage(context, arena, host, device));
    else
        TRY(backend->allocate(context, arena, precision, host.rows, host.columns, device));
    return backend->copy(context, host, *device);
}
