"""tlc profile, the cycle model behind it, and the hand-written matmul that it is fitted with."""

import json
import re
import sys
from collections import defaultdict

import numpy as np
from support import ROOT, TLC, TlcTest

DESCRIBE = ROOT / "examples/tensix/metalium_matmul/describe.py"
CALIBRATE = ROOT / "test/tensix/calibration/calibrate.py"

AWKWARD = '</script><!-- "quoted" \\ é'
SOFTEN = f"""fn soften(x: Tensor<bf16, [M, 64]>, s: f32) -> Tensor<bf16, [M, 64]> {{
  const scaled = x * s
  return exp(scaled)  # {AWKWARD}
}}
"""

# It takes as many turns as the first element of x doubled, so its time depends on a result.
STEERED = {
    "reader": """#include "api/dataflow/dataflow_api.h"
void kernel_main() {
    cb_reserve_back(0, 1);
    noc_async_read_page(0, TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0)),
                        get_write_ptr(0));
    noc_async_read_barrier();
    cb_push_back(0, 1);
    cb_wait_front(1, 1);
    const uint32_t bits = *reinterpret_cast<volatile uint16_t *>(get_read_ptr(1)) << 16;
    DeviceZoneScopedN("</script>");
    for (float turns = __builtin_bit_cast(float, bits); turns > 0; turns--) {
        *reinterpret_cast<volatile uint32_t *>(get_write_ptr(2)) = 1;
        noc_async_read(get_noc_addr(MEM_ZEROS_BASE), get_write_ptr(2), 32);
        noc_async_read_barrier();
    }
}
""",
    "compute": """#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/eltwise_binary.h"
void kernel_main() {
    compute_kernel_hw_startup(0, 0, 1);
    add_init(0, 0);
    cb_wait_front(0, 1);
    tile_regs_acquire();
    add_tiles(0, 0, 0, 0, 0);
    tile_regs_commit();
    cb_reserve_back(1, 1);
    tile_regs_wait();
    pack_tile(0, 1);
    tile_regs_release();
    cb_push_back(1, 1);
}
""",
}


class Profile(TlcTest):
    def page_data(self, name):
        page = self.read(name)
        self.assertEqual(page.count("</script>"), 2)
        self.assertNotIn("<!--", page)
        self.assertNotRegex(page, r"\b(src|href)=|https?:")
        return json.loads(re.search(r'id="profile">(.*?)</script>', page, re.DOTALL)[1])

    def cycles(self):
        return json.loads(self.read("s.json"))["cycles"]

    def test_source_lines_and_all_three_forms(self):
        self.write("été.tl", SOFTEN)
        call = ("été.tl", "-t", "tensix", "-DM=256", "--cores", "1x1", "--s", "2")
        text = self.tlc("profile", *call, "--html=p.html", "--trace=t.json", "--stats=s.json")
        cycles = self.cycles()
        self.assertIn(f"an estimated {cycles:,} cycles", text)
        self.assertRegex(text, r"bottleneck +vector unit, \d+% .* math thread at\s+été.tl:3\n")
        self.assertIn("uses 1 of 64 cores", text)
        self.assertIn("32.0 KiB read, 32.0 KiB written", text)
        self.assertIn(f"été.tl:3  return exp(scaled)  # {AWKWARD}", text)

        data = self.page_data("p.html")
        self.assertIn(SOFTEN, [file["text"] for file in data["files"]])
        (launch,) = data["launches"]
        self.assertEqual(sum(s["critical"] for s in launch["spots"]) + data["launchCost"], cycles)
        exps = [s["cycles"] for s in launch["spots"] if s["call"] == "exp_tile"]
        self.assertEqual(sum(exps), 16 * 2530)

        tracks = defaultdict(list)
        for event in json.loads(self.read("t.json"))["traceEvents"]:
            if event["ph"] == "X":
                start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
                tracks[event["pid"], event["tid"]].append((start, start + length))
        self.assertEqual(tracks.pop((0, 1)), [(0, cycles)])
        self.assertEqual(len(tracks), 5)
        for slices in tracks.values():
            self.assertEqual([end for _, end in slices[:-1]], [start for start, _ in slices[1:]])
            self.assertLessEqual(slices[-1][1], cycles)

    def test_a_result_that_steers_is_computed_and_a_long_timeline_is_bounded(self):
        for kind, code in STEERED.items():
            self.write(f"{kind}.cpp", code)
        x = {"name": "x", "role": "input", "dtype": "f32", "shape": [1], "format": "Float16_b"}
        reader = {"compile_args": [{"accessor": "x"}], "runtime_args": [{"address": "x"}]}
        launch = {
            "name": AWKWARD,
            "cores": [[0, 0, 0, 0]],
            "buffers": [
                {"index": i, "name": f"b{i}", "format": "Float16_b", "pages": 1} for i in range(3)
            ],
            "kernels": [
                {"kind": "reader", "file": "reader.cpp", **reader},
                {"kind": "compute", "file": "compute.cpp"},
            ],
        }
        program = {"version": 1, "entry": "steered", "chip": "blackhole", "metalium": "0.81"}
        self.write("program.json", json.dumps(program | {"parameters": [x], "launches": [launch]}))
        np.save(self.folder / "x.npy", np.float32([16384]))
        text = self.tlc("profile", "program.json", "x=x.npy", "--html=p.html", "--trace=t.json")
        again = "profile", "absent.tl", "-ttensix", "--html=p.html", "--trace=t.json"
        self.refuses(1, "absent.tl: error: cannot open", *again)  # so both may be replaced
        self.assertIn("The arithmetic was done", text)
        self.assertIn("zone '</script>' in the reader thread: 1 of", text)
        self.assertIn(AWKWARD, [e["name"] for e in json.loads(self.read("t.json"))["traceEvents"]])

        (shown,) = self.page_data("p.html")["launches"]
        self.assertEqual(shown["name"], AWKWARD)
        (issue,) = (s for s in shown["spots"] if s["activity"] == 1 and s["places"][0][1] == 13)
        (first,) = (s for s in shown["spots"] if s["activity"] == 1 and s is not issue)
        self.assertEqual(issue["cycles"], 32768 * first["cycles"])
        spans = shown["threads"][0]["spans"]
        self.assertLess(len(spans) // 3, 40000)
        self.assertEqual(sum(spans[::3]), sum(shown["threads"][0]["cycles"]))

        self.write("reader.cpp", STEERED["reader"].replace("cb_push_back(0, 1);", ""))
        self.refuses(1, "deadlock", "profile", "program.json", "--html=p.html")

    def test_refusals(self):
        call = ("profile", "scale.tl", "-DSIZE=4", "by_factor=2")
        self.refuses(2, "'tlc profile' does not apply to -t ref", *call, "-tref")
        self.refuses(2, "--html does not apply to 'tlc run'", "run", "scale.tl", "--html=p")
        call += ("-t", "tensix")
        self.refuses(2, "--out does not apply to 'tlc profile'", *call, "--out=y.npy")
        self.refuses(2, "is also an input", *call, "--trace=t.json", "--html=scale.tl")

    def test_the_handwritten_matmul_is_right_and_takes_as_long_without_arithmetic(self):
        options = ("--grid=4", "--block=2", "--block-k=2", "-o", "mm/program.json")
        self.command(sys.executable, DESCRIBE, "256", "256", "512", *options)
        random = np.random.default_rng(0)
        a, b = (np.float32(random.integers(-1, 2, (256, n))) for n in (256, 512))
        np.save(self.folder / "a.npy", a)
        np.save(self.folder / "b.npy", b)
        self.tlc("run", "mm/program.json", "a=a.npy", "b=b.npy", "--out=c.npy", "--stats=s.json")
        np.testing.assert_array_equal(np.load(self.folder / "c.npy"), a @ b)
        text = self.tlc("profile", "mm/program.json", "--seed=5")
        self.assertIn(f"an estimated {self.cycles():,} cycles", text)
        self.assertNotIn("The arithmetic was done", text)
        self.assertRegex(text, r"compute.cpp:\d+  matmul_block\(")

    def test_the_model_meets_its_calibration(self):
        table = self.command(sys.executable, CALIBRATE, "--tlc", TLC, "--only", "dram", "2048")
        self.assertEqual(len(re.findall(r"\| [+-]\d+% \|", table.stdout)), 9)
