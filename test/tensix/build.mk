# `make calibration` prints the table in tlc-sim(7), and fails if the model has left its bounds.
.PHONY: calibration
calibration: $(BUILD)/tlc
	@$(PYTHON) -B test/tensix/calibration/calibrate.py --tlc $(BUILD)/tlc

# `make tensix-speed` prints the tables in tl-tensix(7), and fails if a hand-written matmul wins.
.PHONY: tensix-speed
tensix-speed: $(BUILD)/tlc
	@$(PYTHON) -B test/tensix/speed/estimate.py --tlc $(BUILD)/tlc
