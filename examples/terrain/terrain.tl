# An island of fractal gradient noise, lit from the north-west. The helpers have no types, so they
# apply to whole tensors just as they do to one point.
const OCTAVES = 7
const SEA_LEVEL = 0.0

fn mix(a, b, t) { return a + (b - a) * t }

# The height at (x, y) of a plane through the grid point (i, j), with a random slope.
fn plane(seed, i, j, x, y) {
  const angle = 2 * pi * random_uniform(seed, j * 65536 + i)
  return cos(angle) * (x - i) + sin(angle) * (y - j)
}

# Gradient noise: a smooth blend of the planes at the four corners of a cell.
fn noise(seed, x, y) {
  const i = floor(x) as i32
  const j = floor(y) as i32
  const north = mix(plane(seed, i, j, x, y), plane(seed, i + 1, j, x, y), ease(x - i))
  const south = mix(plane(seed, i, j + 1, x, y), plane(seed, i + 1, j + 1, x, y), ease(x - i))
  return mix(north, south, ease(y - j))
}

fn ease(t) { return t ** 3 * (t * (6 * t - 15) + 10) }

# Red, green and blue for each height, with shadows where the land faces away from the light.
fn paint(height: Tensor<f32, [N, N]>) -> Tensor<u8, [N - 1, N - 1, 3]> {
  # From deep water, through the beach at entry 3, up to snow.
  const palette: Tensor<f32, [10, 3]> = [
    [12, 36, 84], [20, 62, 122], [52, 126, 170], [214, 200, 150], [96, 150, 70],
    [54, 112, 54], [84, 104, 62], [122, 110, 96], [160, 154, 150], [250, 250, 250],
  ]
  const here = height[1:, 1:]
  const level = clamp(2.7 + 12 * (here - SEA_LEVEL), 0, 9)
  const band = min(level as i32, 8)
  const rise = (here - height[:N - 1, :N - 1]) * N
  const light = where(here > SEA_LEVEL, clamp(1 + 0.04 * rise, 0.5, 1.3), 1)

  var picture: Tensor<u8, [N - 1, N - 1, 3]>
  picture[y, x, c] = (light[y, x] * mix(palette[band[y, x], c], palette[band[y, x] + 1, c],
                                        level[y, x] - band[y, x])) as u8
  return picture
}

# Each octave has twice the detail of the one before, and half its height.
fn terrain(size: i64, seed: i64) -> Tensor<f32, [size, size]> {
  const x = iota(size)[new, :] as f32 / size
  const y = iota(size)[:, new] as f32 / size
  var height = 0.35 - 2.5 * ((x - 0.5) ** 2 + (y - 0.5) ** 2)  # a dome, to make it an island
  for octave in 0..OCTAVES {
    const cells = 4 << octave
    height += noise(seed + octave, x * cells, y * cells) * 2 / cells
  }
  return height
}

# The check against NumPy, for test/cases/run.py:
# targets: ref cpu c
# input: size, seed = 13, 5
# expect: y, x = np.mgrid[:size, :size] / size
# expect: result = 0.35 - 2.5 * ((x - 0.5) ** 2 + (y - 0.5) ** 2)
# expect: for octave, dj, di in np.ndindex(OCTAVES, 2, 2):
# expect:     n = 4 << octave
# expect:     i, j = np.floor(x * n) + di, np.floor(y * n) + dj
# expect:     z = np.uint64(j * 65536 + i + 1) * np.uint64(0x9E3779B97F4A7C15) + (seed + octave)
# expect:     z = (z ^ z >> 30) * np.uint64(0xBF58476D1CE4E5B9)
# expect:     z = (z ^ z >> 27) * np.uint64(0x94D049BB133111EB)
# expect:     angle, offset = 2 * np.pi * (z >> 40) / 2**24, np.array([x * n - i, y * n - j])
# expect:     near = np.polyval([6, -15, 10, 0, 0, 0], 1 - abs(offset)).prod(axis=0)
# expect:     result += near * (np.cos(angle) * offset[0] + np.sin(angle) * offset[1]) * 2 / n
