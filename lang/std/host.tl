# Strings, the clock and random numbers. print and str are in strings.c.

fn layer_key(prefix: string, n, suffix: string) { return prefix + str(n) + suffix }

extern fn write(text: string) = tl_write
extern fn report(line: string) = tl_report
extern fn reject_file(path: string, cause: string) = tl_reject_file

# Seconds since some moment, from a clock that never goes back.
extern fn clock() -> f64 = tl_clock

# Number `counter` of the SplitMix64 sequence from `seed`. It is a function of the two, so it fuses,
# vectorises and runs in parallel as any other, and every target gives the same bits.
fn random_bits(seed, counter) {
  const start = (seed as u64) + ((counter as u64) + 1) * 0x9e3779b97f4a7c15
  const once = (start ^ (start >> 30)) * 0xbf58476d1ce4e5b9
  const twice = (once ^ (once >> 27)) * 0x94d049bb133111eb
  return twice ^ (twice >> 31)
}

# An f32 in [0, 1).
fn random_uniform(seed, counter) {
  return ((random_bits(seed, counter) >> 40) as i32 as f32) * (1 / 16777216)
}

# A standard normal f32, by Box and Muller's transform of the two halves of the bits.
fn random_normal(seed, counter) {
  const bits = random_bits(seed, counter)
  const radius = (((bits >> 40) as i32 + 1) as f32) * (1 / 16777216)
  const turn = ((bits & 0xffffff) as i32 as f32) * (1 / 16777216)
  return sqrt(-2 * log(radius)) * cos(2 * pi * turn)
}

# The next uniform number of a stream, whose state starts as the seed.
fn random(state: ref u64) {
  const number = random_uniform(state, 0)
  state += 0x9e3779b97f4a7c15
  return number
}
