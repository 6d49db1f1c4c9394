# A whole program. Its parameters become options: build/terrain --seed 3 --path island.ppm
import "terrain.tl"

extern fn write_ppm(path: string, picture: Tensor<u8, [H, W, 3]>)  # in ppm.c

fn main(path: string = "terrain.ppm", size: i64 = 768, seed: i64 = 1) {
  const height = terrain(size + 1, seed)  # shading costs a row and a column
  write_ppm(path, paint(height))
  print("wrote", path, "with", round(100 * mean(height > SEA_LEVEL)) as i32, "percent land")
}
