# An entry point for each function that sweep.c measures.
type Row = Tensor<f32, [N]>

fn of_exp(x: Row) -> Row { return exp(x) }
fn of_exp2(x: Row) -> Row { return exp2(x) }
fn of_expm1(x: Row) -> Row { return expm1(x) }
fn of_log(x: Row) -> Row { return log(x) }
fn of_log2(x: Row) -> Row { return log2(x) }
fn of_log1p(x: Row) -> Row { return log1p(x) }
fn of_sin(x: Row) -> Row { return sin(x) }
fn of_cos(x: Row) -> Row { return cos(x) }
fn of_tan(x: Row) -> Row { return tan(x) }
fn of_asin(x: Row) -> Row { return asin(x) }
fn of_acos(x: Row) -> Row { return acos(x) }
fn of_atan(x: Row) -> Row { return atan(x) }
fn of_tanh(x: Row) -> Row { return tanh(x) }
fn of_asinh(x: Row) -> Row { return asinh(x) }
fn of_acosh(x: Row) -> Row { return acosh(x) }
fn of_atanh(x: Row) -> Row { return atanh(x) }
fn of_erf(x: Row) -> Row { return erf(x) }
fn of_erfc(x: Row) -> Row { return erfc(x) }
fn of_sqrt(x: Row) -> Row { return sqrt(x) }
fn of_rsqrt(x: Row) -> Row { return rsqrt(x) }
fn of_floor(x: Row) -> Row { return floor(x) }
fn of_ceil(x: Row) -> Row { return ceil(x) }
fn of_round(x: Row) -> Row { return round(x) }
fn of_trunc(x: Row) -> Row { return trunc(x) }
fn of_sign(x: Row) -> Row { return sign(x) }
fn of_sigmoid(x: Row) -> Row { return sigmoid(x) }
fn of_silu(x: Row) -> Row { return silu(x) }
fn of_softplus(x: Row) -> Row { return softplus(x) }
fn of_elu(x: Row) -> Row { return elu(x) }
fn of_leaky_relu(x: Row) -> Row { return leaky_relu(x) }
fn of_gelu(x: Row) -> Row { return gelu(x) }
fn of_gelu_tanh(x: Row) -> Row { return gelu_tanh(x) }
fn of_pow(x: Row, y: Row) -> Row { return pow(x, y) }
fn of_atan2(x: Row, y: Row) -> Row { return atan2(x, y) }
fn of_mod(x: Row, y: Row) -> Row { return x % y }
