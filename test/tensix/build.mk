# `make calibration` prints the table in tlc-sim(7), and fails if the model has left its bounds.
.PHONY: calibration
calibration: $(BUILD)/tlc
	@$(PYTHON) -B test/tensix/calibration/calibrate.py --tlc $(BUILD)/tlc
