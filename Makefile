PYTHON ?= python3
BIN := .venv/bin
POSE_MODEL := .venv/pose-model
POSE_WEIGHTS := $(POSE_MODEL)/pose_landmark_full.tflite
WITH_WEIGHTS := SKELJAX_POSE_MODEL="$(CURDIR)/$(POSE_MODEL)"

.PHONY: demo test lint docs pictures

demo: .venv/.installed
	$(BIN)/skeljax demo

test: lint $(POSE_WEIGHTS)
	$(WITH_WEIGHTS) $(BIN)/pytest --numprocesses=2 --dist=loadgroup

lint: .venv/.installed-for-development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/.installed-for-development
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir build/doctrees docs build/site
	@echo "Open build/site/index.html"

pictures: .venv/.installed-for-development $(POSE_WEIGHTS)
	$(WITH_WEIGHTS) $(BIN)/python docs/scripts/draw_pictures.py

.venv/.installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	touch $@

.venv/.installed-for-development: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --constraint requirements.txt --constraint requirements-dev.txt --editable ".[test,docs,onnx,video,formats]"
	touch $@

# The tests take BlazePose's weights from Google's own wheel, which is only unpacked and so may be for any system.
$(POSE_WEIGHTS): | .venv/.installed
	$(BIN)/pip download --quiet --no-deps --dest $(POSE_MODEL)/wheel mediapipe==0.10.21 \
		--only-binary :all: --python-version 3.11 --platform manylinux_2_28_x86_64
	$(BIN)/python -m zipfile --extract $(POSE_MODEL)/wheel/*.whl $(POSE_MODEL)/wheel
	cd $(POSE_MODEL) && mv wheel/mediapipe/modules/pose_*/pose_*.tflite . && rm -r wheel
