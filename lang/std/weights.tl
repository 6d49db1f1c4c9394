# Safetensors handles. Their subscripts are in handles.c.

extern fn safetensors_open(path: string) -> i64 = tl_weights_open
extern fn safetensors_close(handle: i64) = tl_weights_close
extern fn safetensors_count(handle: i64) -> i64 = tl_weights_count
extern fn safetensors_name(handle: i64, index: i64) -> string = tl_weights_name
extern fn safetensors_has(handle: i64, name: string) -> bool = tl_weights_has
extern fn safetensors_type(handle: i64, name: string) -> string = tl_weights_type
extern fn safetensors_rank(handle: i64, name: string) -> i64 = tl_weights_rank
extern fn safetensors_size(handle: i64, name: string, axis: i64) -> i64 = tl_weights_size
extern fn safetensors_preload(handle: i64) = tl_weights_preload
extern fn safetensors_trim(handle: i64) = tl_weights_trim
